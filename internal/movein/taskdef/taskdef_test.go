package taskdef

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/drafted"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/workload"
)

// definition returns a Fargate task definition with more fields in its main container and at its top.
func definition(inMain, atTop string) string {
	return `{"family": "api", "networkMode": "awsvpc", "requiresCompatibilities": ["FARGATE"], "cpu": "512", "memory": "1024"` + atTop + `,
"containerDefinitions": [{"name": "web", "image": "ghcr.io/acme/api:7"` + inMain + `}]}`
}

// imported returns the one service of the config, as Holdfast reads it, and the notes.
func imported(t rig.T, text string, o draft.Options) (*config.Service, string) {
	t.Helper()
	r, err := Import([]draft.File{{Name: "task.json", Text: []byte(text)}}, o)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return drafted.Services(t, r)[r.Services[0].Name], fmt.Sprint(r.Notes)
}

const described = `{"tags": [{"key": "team", "value": "web"}], "taskDefinition": {
"taskDefinitionArn": "arn:aws:ecs:eu-west-1:123456789012:task-definition/Shop_API:9", "revision": 9, "status": "ACTIVE",
"family": "Shop_API", "networkMode": "awsvpc", "cpu": "0.5 vCPU", "memory": "2 GB", "runtimePlatform": {"cpuArchitecture": "ARM64"},
"volumes": [{"name": "tmp", "host": {}}, {"name": "data", "efsVolumeConfiguration": {"fileSystemId": "fs-0123abcd"}}],
"containerDefinitions": [
 {"name": "app", "image": "nginx:1.27", "cpu": 0, "memory": 64, "portMappings": [{"containerPort": 80, "hostPort": 80}],
  "dependsOn": [{"containerName": "web", "condition": "HEALTHY"}]},
 {"name": "migrate", "image": "ghcr.io/acme/api:7", "essential": false, "command": ["migrate", "", "--to=1.10"]},
 {"name": "web", "image": "ghcr.io/acme/api:7", "portMappings": [{"containerPort": 53, "protocol": "udp"}, {"containerPort": "8080", "name": "http"}],
  "healthCheck": {"command": ["CMD", "ping"]}, "mountPoints": [{"sourceVolume": "data", "containerPath": "/data", "readOnly": true}],
  "secrets": [
   {"name": "URL", "valueFrom": "arn:aws:ssm:eu-west-1:123456789012:parameter/shop/url"},
   {"name": "FAR", "valueFrom": "arn:aws:ssm:us-east-1:123456789012:parameter/shop/far"},
   {"name": "PASSWORD", "valueFrom": "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbC123:password::"}]}]}}`

func TestDescribedTaskKeepsItsSidecarsSecretsAndVolumes(t *testing.T) {
	s, notes := imported(t, described, draft.Options{})
	rig.Alike(t, []any{s.Image.Repository, s.CPU, s.Memory, s.Architecture, s.Port}, []any{"ghcr.io/acme/api", 512, 2048, "arm64", 8080})
	rig.Alike(t, s.Ports, []workload.Port{{Port: 53, UDP: true}})
	rig.Alike(t, *s.Probe, workload.Probe{Command: []string{"ping"}, Interval: 30 * time.Second, StartPeriod: time.Second})
	rig.Alike(t, s.Mounts, []workload.Mount{{Volume: "data", Path: "/data", ReadOnly: true}})
	rig.Alike(t, slices.Sorted(maps.Keys(s.Volumes)), []string{"data", "tmp"})
	rig.Alike(t, s.Secrets, map[string]config.Secret{
		"URL":      {SSM: "/shop/url"},
		"PASSWORD": {SecretsManager: "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-AbC123", Field: "password"},
	})
	rig.Alike(t, fmt.Sprint(s.Tags, s.Overrides.Container), "map[team:web] map[PortMappings:[map[ContainerPort:8080 Name:http]]]")
	proxy, migrate := s.Sidecars["app-sidecar"], s.Sidecars["migrate"]
	rig.Alike(t, []any{proxy.Image, proxy.Memory, proxy.After}, []any{"nginx:1.27", 64, map[string]string{"app": "healthy"}})
	rig.Alike(t, []any{migrate.Image, migrate.IsEssential(), strings.Join(migrate.Command, "|")}, []any{"", false, "migrate||--to=1.10"})
	rig.Contains(t, notes, "taskDefinitionArn, revision, status", "not carried: containerDefinitions[2].secrets[FAR]: the parameter is in us-east-1",
		"default: region: eu-west-1", "default: capacity: fargate", "called shop-api", "default: count")
}

func TestWhatHoldfastWouldRefuseIsDroppedWholeAndNamed(t *testing.T) {
	s, notes := imported(t, definition(`, "command": ["run", "{Token[x]}"], "stopTimeout": 900,
"environment": [{"name": "A.B", "value": "{Token[x]}"}, {"name": "C", "value": "1"}, {"name": "C", "value": "2"}],
"mountPoints": [{"sourceVolume": "disk", "containerPath": "/d"}]`, `, "volumes": [{"name": "disk", "efsVolumeConfiguration": {"fileSystemId": "fs-x"}}]`), draft.Options{})
	rig.Alike(t, []any{len(s.Command), s.StopTimeout, s.Env, len(s.Volumes), len(s.Mounts)}, []any{0, "0s", map[string]string{"C": "2"}, 0, 0})
	for _, field := range []string{"[0].command", "[0].stopTimeout", "[0].environment[A.B]", "[0].mountPoints[0]", "volumes[0]"} {
		rig.Contains(t, notes, field+": "+says.WouldBeRefused)
	}
	rig.Contains(t, notes, "environment[C]: C is set again")
}

func TestLogRouterWithSettingsOfItsOwnIsASidecar(t *testing.T) {
	s, notes := imported(t, `{"containerDefinitions": [
{"name": "logs", "image": "acme/bit:2", "firelensConfiguration": {"type": "fluentbit", "options": {"config-file-type": "s3"}}},
{"name": "app", "image": "acme/api:1", "memory": 900, "logConfiguration": {"logDriver": "awsfirelens", "options": {"Name": "firehose"}}}]}`, draft.Options{})
	rig.Alike(t, fmt.Sprint(s.Sidecars["logs"].Overrides.Container), "map[FirelensConfiguration:map[Options:map[config-file-type:s3] Type:fluentbit]]")
	rig.Alike(t, []any{len(s.Sidecars), s.Capacity, s.NetworkMode, s.Memory}, []any{1, "ec2", "bridge", 900})
	rig.Contains(t, notes, "default: memory: 900")
}

func TestContainersKeepHowTheyAreRun(t *testing.T) {
	s, notes := imported(t, definition(`, "linuxParameters": {"initProcessEnabled": true}, "memoryReservation": 256, "dockerLabels": {"a.b": "c"},
"ulimits": [{"name": "memlock", "softLimit": -1, "hardLimit": -1}], "environmentFiles": [{"type": "s3", "value": "arn:aws:s3:::conf/a.env"}],
"logConfiguration": {"logDriver": "awsfirelens", "options": {"Name": "http"}, "secretOptions": [{"name": "key", "valueFrom": "/key"}]}},
{"name": "bit", "image": "acme/bit:2", "essential": false, "firelensConfiguration": {"type": "fluentbit"}},
{"name": "agent", "image": "acme/agent:7", "essential": false, "restartPolicy": {"enabled": true}, "repositoryCredentials": {"credentialsParameter": "hub"}`, ""), draft.Options{})
	rig.Alike(t, fmt.Sprint(s.Init, s.MemoryReservation, s.Labels, s.Ulimits, s.EnvFiles), "true 256 map[a.b:c] map[memlock:{-1 -1}] [arn:aws:s3:::conf/a.env]")
	rig.Alike(t, []any{s.Sidecars["agent"].Restart, s.Sidecars["agent"].Credentials}, []any{true, "hub"})
	rig.Alike(t, []any{*s.Logs.FireLens.Essential, s.Logs.FireLens.Secrets["key"].SSM}, []any{false, "/key"})
	rig.Alike(t, strings.Contains(notes, "not carried"), false)
}

const twins = `{"containerDefinitions": [{"name": "a", "image": "acme/a:1"}, {"name": "b", "image": "acme/b:1"}]}`

func TestFlagsSettleWhatTheFileLeavesOpen(t *testing.T) {
	s, _ := imported(t, twins, draft.Options{Containers: []string{"b"}})
	rig.Alike(t, []string{s.Image.Repository, s.ReleasedSidecars()["a"].Repository}, []string{"docker.io/acme/b", "docker.io/acme/a"})
	s, _ = imported(t, `{"containerDefinitions": [{"name": "a", "image": "<IMAGE>"}]}`, draft.Options{Image: "ghcr.io/acme/a:3"})
	rig.Alike(t, s.Image.Repository, "ghcr.io/acme/a")
}

func TestFilesThatCannotBeImportedGiveTheCause(t *testing.T) {
	for cause, text := range map[string]string{
		"any of a, b could be the main":               twins,
		"no containerDefinitions":                     `[1]`,
		"holdfast check":                              `{"Resources": {}}`,
		"with --image":                                `{"containerDefinitions": [{"name": "a", "image": "<IMAGE>"}]}`,
		"Linux tasks only":                            definition("", `, "runtimePlatform": {"operatingSystemFamily": "WINDOWS_SERVER_2022_CORE"}`),
		"task.json:2: containerDefinitions[0].memory": definition(`, "memory": "1,024"`, ""),
		"command: ECS wants a list":                   definition(`, "command": "a b"`, ""),
		"if ${cpu} is a template's":                   definition(`, "cpu": ${cpu}`, ""),
		"already set":                                 definition(`, "name": "again"`, ""),
		"more than 10000 values":                      definition(`, "command": [`+strings.Repeat("1,", draft.MaxValues)+"1]", ""),
	} {
		_, err := Import([]draft.File{{Name: "task.json", Text: []byte(text)}}, draft.Options{})
		rig.Contains(t, fmt.Sprint(err), cause)
	}
}

func TestOrdinaryVariablesArriveAsTheTextThatTheyWere(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"", "1.10", "007", "true", "no", "null", "~", "<<", "${HOME}", "a: b", " x ", "#", "!Ref X", "*a", "l1\r\nl2\n", "2026-01-02"})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringMatching(`[\w.<#-]{1,8}`), rapid.OneOf(awkward, rapid.String())).Draw(t, "variables")
		maps.DeleteFunc(want, func(name, value string) bool {
			variables := &template.Value{Kind: template.Map, Key: "variables", Children: []*template.Value{{Key: name, Text: value}}}
			return len(sensitive.Find(&template.Value{Kind: template.Map, Children: []*template.Value{variables}})) > 0
		})
		var list []map[string]string
		for name, value := range want {
			list = append(list, map[string]string{"name": name, "value": value})
		}
		text, _ := json.Marshal(list)
		if s, _ := imported(t, definition(`, "environment": `+string(text), `, "taskDefinitionArn": "registered"`), draft.Options{}); !maps.Equal(s.Env, want) {
			t.Fatalf("got %q; want %q", s.Env, want)
		}
	})
}

func TestUnknownFieldIsNamedWhereverItIs(t *testing.T) {
	objects := strings.Count(described, `{"`)
	rapid.Check(t, func(t *rapid.T) {
		parts := strings.SplitAfterN(described, `{"`, rapid.IntRange(1, objects).Draw(t, "object")+1)
		last := len(parts) - 1
		_, before := imported(t, described, draft.Options{})
		_, after := imported(t, strings.Join(parts[:last], "")+`novelty": 1, "`+parts[last], draft.Options{})
		inDroppedField := strings.HasPrefix(parts[last], `key"`) || strings.HasPrefix(parts[last], `name": "FAR"`)
		if strings.Contains(before, "novelty") || !inDroppedField && !strings.Contains(after, "novelty: holdfast.yaml has no key") {
			t.Fatalf("not named: %s", after)
		}
	})
}

func TestAnySizeBecomesOneThatFargateOffersAndNoSmaller(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cpu, memory := rapid.IntRange(1, 16384).Draw(t, "cpu"), rapid.IntRange(1, 122880).Draw(t, "memory")
		text := strings.NewReplacer(`"512"`, fmt.Sprint(cpu), `"1024"`, fmt.Sprint(memory)).Replace(definition("", ""))
		if s, _ := imported(t, text, draft.Options{}); s.CPU < cpu || s.Memory < memory {
			t.Fatalf("got %d and %d", s.CPU, s.Memory)
		}
	})
}

func FuzzImport(f *testing.F) {
	f.Add(described)
	f.Add(twins)
	f.Add("family: api\ncontainerDefinitions:\n- &c {name: a, image: nginx, environment: [{name: V, value: 1.10}]}\n- {<<: *c, name: b, essential: false}")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Import([]draft.File{{Name: "task.json", Text: []byte(text)}}, draft.Options{})
		if err != nil {
			return
		}
		if _, err := config.Parse("out", r.YAML); err != nil {
			t.Fatal(err)
		}
	})
}
