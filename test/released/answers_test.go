package released

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

const twoEnvironments = shop + "  prod: {region: us-east-1, promotion: {from: dev}}\n"

// A transcript notes what a script can see of each command: its exit code, and its JSON's fields and their types.
type transcript struct {
	*world
	lines []string
}

func TestExitCodesAndJSONFieldsStay(t *testing.T) {
	tr := &transcript{world: newWorld(t, sim.Options{}, synth.Config(t, twoEnvironments))}
	tr.withFiles()
	tr.releasing()
	tr.freezing()
	tr.planning()
	tr.inTrouble()
	today := slices.Concat(tr.lines, dayToDayAnswers(t), shapes(t))
	eachRelease(t, func(t *testing.T, r pins) { r.wantKept(t, "answers.txt", today) })
}

func (tr *transcript) note(label, line string) {
	result := tr.holdfast(line)
	tr.t.Logf("%s: holdfast %s\n%s", label, line, result.Stderr)
	tr.lines = append(tr.lines, fmt.Sprintf("%s: exit = %d", label, result.Exit))
	if strings.Contains(line, "--json") {
		for decoder := json.NewDecoder(strings.NewReader(result.Stdout)); decoder.More(); {
			var value any
			rig.Check(tr.t, decoder.Decode(&value))
			tr.lines = append(tr.lines, fields(label+": $", value, words)...)
		}
	}
}

// words are the fields whose values scripts compare.
var words = []string{".state", ".intent", ".verdict", ".kind", ".rule", ".scope", ".result", ".stage", ".store"}

// fields returns the path and the type of everything in a JSON value, and the values of the given words.
func fields(at string, value any, words []string) (found []string) {
	kind := fmt.Sprintf("%T", value)
	switch value := value.(type) {
	case map[string]any:
		kind = "object"
		for key, field := range value {
			if strings.HasSuffix(at, ".images") {
				key = "IMAGE"
			}
			found = append(found, fields(at+"."+key, field, words)...)
		}
	case []any:
		kind = "list"
		for _, item := range value {
			found = append(found, fields(at+"[]", item, words)...)
		}
	case string:
		if slices.Contains(words, filepath.Ext(at)) {
			kind += " " + value
		}
	}
	return append(found, at+" = "+kind)
}

const handWritten = `
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties: {ContainerDefinitions: [{Name: web, Image: "ghcr.io/acme/web:v1"}]}
  Service:
    Type: AWS::ECS::Service
    Properties: {TaskDefinition: !Ref Task, DesiredCount: 2}
`

const taskDefinition = `{"family": "api", "cpu": "256", "memory": "512", "networkMode": "awsvpc",
"requiresCompatibilities": ["FARGATE"], "containerDefinitions": [{"name": "app", "image": "ghcr.io/acme/web:v1"}]}`

func (tr *transcript) withFiles() {
	file := func(text string) string { return rig.WriteFile(tr.t, "file", text) }
	tr.note("unknown verb", "relase")
	tr.note("unknown flag", "status --env dev --nonsense")
	tr.note("missing flag", "release api --env dev")
	tr.note("version", "--version")
	tr.note("completion", "completion bash")
	tr.note("validate", "validate --json "+file(shop))
	tr.note("validate, wrong", "validate --json "+file(shop+"nonsense: 1\n"))
	tr.note("validate, no file", "validate absent.yaml")
	tr.note("check", "check --json "+file(synth.Config(tr.t, shop).Stacks[apiStack].Body))
	tr.note("check, hazards", "check --json "+file(handWritten))
	tr.note("check, no file", "check absent.yaml")
	tr.note("import", "import --region us-east-1 "+file(taskDefinition))
	tr.note("import, no file", "import absent.json")
	// An init that succeeds fetches modules, so it is left to test/outside.
	tr.note("init, folder in use", "init --app shop "+filepath.Dir(rig.WriteFile(tr.t, "holdfast.yaml", shop)))
}

func (tr *transcript) releasing() {
	const on = " api --env dev --json"
	tr.note("status, before any release", "status --env dev --json")
	tr.note("status, unknown environment", "status --env absent")
	tr.note("release, unknown service", "release absent --env dev --image v1")
	tr.note("restart, before any release", "restart api --env dev")
	tr.note("promote, before any release", "promote api --from dev --to prod")
	tr.note("release", "release"+on+" --image v1 --note why")
	tr.note("rollback, nowhere to go", "rollback api --env dev")
	tr.note("release, rejected", "release"+on+" --image absent")
	tr.note("release, failed migration", "release"+on+" --image badtask")
	tr.note("logs", "logs"+on+" --release 3")
	tr.note("release, crash", "release"+on+" --image crash")
	tr.note("status, after a failure", "status"+on)
	tr.note("release, no wait", "release"+on+" --image v2 --no-wait")
	tr.Reaches(api, record.RollingOut)
	tr.Until(func() bool { return len(tr.Running(apiStack)) == 2 }, func() string { return "both images to run" })
	tr.note("status, in a rollout", "status"+on)
	tr.Await(api, 5)
	tr.note("promote", "promote api --from dev --to prod --json --note why")
	tr.note("rollback", "rollback"+on+" --note why")
	tr.note("status", "status"+on)
	tr.note("history", "history"+on)
	tr.note("restart", "restart"+on)
	tr.note("exec, not enabled", "exec api --env dev")
	tr.note("release, timeout", "release"+on+" --image v3 --timeout 10s")
	tr.Await(api, 7)
}

func (tr *transcript) freezing() {
	tr.note("freeze", "freeze api --env dev --json --reason why --wait")
	tr.note("status, frozen", "status api --env dev --json")
	tr.note("release, frozen", "release api --env dev --image v2 --json")
	tr.note("unfreeze", "unfreeze api --env dev --json --wait")
	tr.note("freeze, environment", "freeze --env dev --json")
	tr.note("unfreeze, environment", "unfreeze --env dev --json --wait")
}

func (tr *transcript) planning() {
	same := synth.Config(tr.t, twoEnvironments).Dir
	changed := synth.Config(tr.t, rig.Edit(tr.t, twoEnvironments, "env: {NOTE: before}", "secrets: {A: {ssm: /shop/a}}")).Dir
	tr.note("plan", "plan --env dev --json --assembly "+same)
	tr.note("plan, base", "plan --json --base "+same+" --assembly "+changed)
	tr.note("plan, no assembly", "plan --env dev --assembly absent")
	tr.note("plan, danger", "plan --json --base "+tr.assemble("AWS::RDS::DBInstance")+" --assembly "+
		tr.assemble("Acme::Unknown::Thing"))

	tr.ShipThroughECS(apiStack, tr.images["v2"])
	tr.Advance(time.Minute)
	tr.note("status, drift", "status api --env dev --json")
	tr.note("plan, drift", "plan --env dev --json --assembly "+same)
	tr.note("plan, reset", "plan --env dev --json --assembly "+changed)
	tr.do("release api --env dev --image v2")
}

// assemble writes a cloud assembly of one resource.
func (tr *transcript) assemble(resourceType string) string {
	template := fmt.Sprintf(`{"Resources": {%q: {"Type": %q, "DeletionPolicy": "Delete"}}}`,
		strings.ReplaceAll(resourceType, ":", ""), resourceType)
	dir := filepath.Dir(rig.WriteFile(tr.t, "one.json", template))
	const manifest = `{"version": "48.0.0", "artifacts": {"one": {"type": "aws:cloudformation:stack",
"environment": "aws://123456789012/us-east-1", "properties": {"templateFile": "one.json"}}}}`
	rig.Check(tr.t, os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(manifest), 0o600))
	return dir
}

func (tr *transcript) inTrouble() {
	tr.Put(apiPath+"admitted-image", tr.images["v1"])
	tr.Advance(time.Minute)
	tr.note("status, notice", "status api --env dev --json")

	tr.Put("/holdfast/shop/prod/services", `{"format":1,"services":[]}`)
	tr.note("status, removed", "status api --env prod --json")

	tr.FailResource(func(_, _, resourceType string, _ sandbox.Operation) error {
		if resourceType == "AWS::ECS::Service" {
			return errors.New("refused")
		}
		return nil
	})
	tr.note("release, stuck stack", "release api --env dev --image v3 --json")
	tr.note("status, attention", "status api --env dev --json")

	tr.PushManifest("shop/api", "now-crashes", manifest("v2"))
	tr.note("restart, failed", "restart api --env dev --json")
}
