package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// onCall has what the runbook's commands name.
const onCall = `
app: shop
registry: {region: us-east-1}
services:
  api:
    image: {ecr: shop/api}
    exec: true
    preRelease: {command: [migrate]}
    secrets: {DB_URL: {ssm: /shop/prod/db-url}}
    jobs: {report: {schedule: 'cron(0 3 * * ? *)', command: [report]}}
  web:
    image: {ecr: shop/api}
    jobs: {report: {schedule: 'cron(0/10 * * * ? *)', command: [report]}}
environments:
  prod:
    region: us-east-1
` + operator

var (
	// A command fills a line of a fenced block, or stands between backticks.
	pageCommand = regexp.MustCompile("(?m)(?:^|`)((?:holdfast|aws|npx|cdk) [^`#\n]*)")
	shellWord   = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

func commandsIn(text string) (commands []string) {
	for _, match := range pageCommand.FindAllStringSubmatch(text, -1) {
		commands = append(commands, strings.TrimSpace(match[1]))
	}
	return commands
}

// operatorsCommands returns the runbook's commands, less those that it gives to someone else.
func operatorsCommands(t *testing.T) []string {
	page := rig.ReadFile(t, filepath.Join(rig.Root(), "docs", "runbook.md"))
	_, section, _ := strings.Cut(page, "\n## Who runs what\n")
	section, _, _ = strings.Cut(section, "\n## ")
	others := commandsIn(section)
	return slices.DeleteFunc(commandsIn(page), func(command string) bool {
		return slices.ContainsFunc(others, func(start string) bool { return strings.HasPrefix(command, start) })
	})
}

// mentions completes the commands that the page's sentences give by name alone.
var mentions = map[string]string{
	"holdfast status":      " --env prod",
	"holdfast secret list": " api --env prod",
	"holdfast restart":     " api --env prod",
	"holdfast rollback":    " api --env prod",
	"holdfast release":     " api --env prod --image v1",
}

func TestOperatorRoleCanFollowTheRunbook(t *testing.T) {
	commands := operatorsCommands(t)
	w, prod := newWorld(t, onCall), record.Environment{App: "shop", Name: "prod"}
	api, web := prod.Service("api"), prod.Service("web")
	w.caller = sandbox.Caller{ARN: w.Output("shop-prod-release", "OperatorRole")}
	t.Chdir(filepath.Dir(rig.WriteFile(t, "holdfast.yaml", onCall)))
	standIns(t, `printf '%s\n' "$@"`, "aws", "session-manager-plugin")
	w.push("hangtask")
	w.Release(web, "v1")
	w.Release(api, "v1")
	w.piped = "postgres://db"
	w.holdfast(0, "secret set api DB_URL --env prod")
	w.Advance(15 * time.Minute)
	jobRun := regexp.MustCompile(`"task": "(\w+)"`).FindStringSubmatch(w.holdfast(0, "jobs web --env prod --json").Stdout)[1]
	placeholders := strings.NewReplacer("STACK", api.StackName(), "ROLE", *w.ExecutionRole(), "TASK", jobRun, " ID", " 1")

	verbs := map[string]bool{}
	for i, command := range commands {
		var words []string
		for _, word := range shellWord.FindAllString(placeholders.Replace(command+mentions[command]), -1) {
			words = append(words, strings.Trim(word, `"'`))
		}
		t.Log(command)
		verbs[words[1]] = true
		switch words[1] { // bring about the trouble that the command is for
		case "freeze", "rollback":
			tag := fmt.Sprint("bad", i)
			w.push(tag)
			w.Release(api, tag) // a freeze may reject it
		case "cancel":
			w.Request(api, "hangtask")
			w.Reaches(api, record.Preparing)
			w.Advance(time.Minute)
		}
		if w.answer = ""; slices.Contains(words, "--interactive") {
			w.answer = "exit\n"
		}
		if words[0] != "holdfast" {
			w.aws(api, words[1:])
		} else if result := w.holdfast(0, "", words[1:]...); words[1] == "exec" {
			w.aws(api, strings.Fields(result.Stdout))
		}
	}
	for _, verb := range []string{"freeze", "unfreeze", "rollback", "cancel", "exec", "scale", "run", "cloudformation"} {
		if !verbs[verb] {
			t.Errorf("found no %s among the operator's commands in the runbook", verb)
		}
	}
	w.WantNothingUnmodelled()
}

// aws makes the call of a command of the AWS CLI, as the caller.
func (w *world) aws(service record.Service, words []string) {
	w.t.Helper()
	flag := func(name string) *string { return &words[slices.Index(words, name)+1] }
	as := rig.NewAccount(w.t, w.Sandbox, w.caller)
	switch command := strings.Join(words[:2], " "); command {
	case "cloudformation describe-stack-events":
		rig.Must(as.CFN.DescribeStackEvents(ctx, &cloudformation.DescribeStackEventsInput{StackName: flag("--stack-name")}))(w.t)
	case "cloudformation describe-events":
		rig.Must(as.CFN.DescribeEvents(ctx, &cloudformation.DescribeEventsInput{StackName: flag("--stack-name")}))(w.t)
	case "cloudformation continue-update-rollback": // IAM comes before the stack's state
		_, err := as.CFN.ContinueUpdateRollback(ctx, &cloudformation.ContinueUpdateRollbackInput{
			StackName: flag("--stack-name"), RoleARN: flag("--role-arn"),
		})
		rig.Refused(w.t, err, "can not continue rollback")
	case "ecs execute-command":
		rig.Must(as.ECS.ExecuteCommand(ctx, &ecs.ExecuteCommandInput{
			Cluster: flag("--cluster"), Task: flag("--task"), Container: flag("--container"), Command: new("/bin/sh"), Interactive: true,
		}))(w.t)
	case "ecs stop-task":
		rig.Must(as.ECS.StopTask(ctx, &ecs.StopTaskInput{Cluster: w.Service(service.StackName()).ClusterArn, Task: flag("--task")}))(w.t)
	case "ecs update-service":
		released := w.Service(service.StackName())
		w.ShipThroughECS(service.StackName(), w.v3)
		rig.Must(as.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{
			Cluster: released.ClusterArn, Service: released.ServiceArn, TaskDefinition: released.TaskDefinition,
		}))(w.t)
		w.Advance(5 * time.Minute)
	default:
		w.t.Errorf("the runbook gives the operator %q; teach this test that command, or say whose it is", command)
	}
}
