package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/test/harness/rig"
)

// paste does what a printed aws command says.
func (w *world) paste(command string) {
	w.t.Helper()
	words := strings.Fields(strings.TrimSuffix(command, " --region us-east-1"))
	switch last := words[len(words)-1]; {
	case strings.HasPrefix(command, "aws cloudformation update-termination-protection --no-enable-termination-protection --stack-name "):
		w.protect(last, false)
	case strings.HasPrefix(command, "aws cloudformation delete-stack --stack-name "):
		rig.Must(w.CFN.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &words[4], RoleARN: &last}))(w.t)
	case strings.HasPrefix(command, "aws cloudformation wait stack-delete-complete --stack-name "):
		rig.Equal(w.t, w.Settle(last), "")
	case strings.HasPrefix(command, "aws ssm delete-parameters --names "):
		rig.Must(w.SSM.DeleteParameters(ctx, &ssm.DeleteParametersInput{Names: words[slices.Index(words, "--names")+1:]}))(w.t)
	default:
		w.t.Fatalf("unexpected command: %s", command)
	}
}

func (w *world) protect(stack string, on bool) {
	w.t.Helper()
	in := &cloudformation.UpdateTerminationProtectionInput{StackName: &stack, EnableTerminationProtection: &on}
	rig.Must(w.CFN.UpdateTerminationProtection(ctx, in))(w.t)
}

func TestPrintedCommandsRemoveAProtectedService(t *testing.T) {
	w := released(t)
	w.protect(worker.StackName(), true)
	w.DeployConfig(rig.Edit(t, shop, "  dev:\n", "  dev:\n    services: {worker: {enabled: false}}\n"))
	for _, command := range decode[[]struct{ Remove []string }](t, w.holdfast(0, "status worker --env dev --json"))[0].Remove {
		w.paste(command)
	}
	rig.Equal(t, w.Stack(worker.StackName()).StackStatus, "")
}

func TestPrintedCommandsRemoveAServiceThatLeftTheApp(t *testing.T) {
	type leftover struct{ Remove []string }
	for name, pasteFirst := range map[string]int{"with its stack": 0, "with only parameters left": 2} {
		t.Run(name, func(t *testing.T) {
			w := released(t)
			w.holdfast(0, "release worker --env dev --image v1")
			w.DeployConfig(rig.Edit(t, shop, "  dev:\n", "  dev:\n    services: {worker: {enabled: false}}\n"))
			w.holdfast(0, "release worker --env dev --image v2")
			w.holdfast(0, "freeze worker --env dev")

			for _, command := range decode[[]leftover](t, w.holdfast(0, "status worker --env dev --json"))[0].Remove[:pasteFirst] {
				w.paste(command)
			}
			commands := decode[[]leftover](t, w.holdfast(0, "status worker --env dev --json"))[0].Remove
			rig.Equal(t, len(commands), 3-pasteFirst)
			rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, append(commands, "no longer in the app")...)
			for _, command := range commands {
				w.paste(command)
			}
			w.Advance(10 * time.Minute)
			rig.Equal(t, fmt.Sprint(rig.Must(w.Store.List(ctx, worker.Path()))(t)), "[]")
			rig.Lacks(t, w.holdfast(0, "status --env dev").Stdout, "worker")
		})
	}
}

func TestStatusAfterATeardownDoesNotSayThatAServiceLeftTheApp(t *testing.T) {
	w := released(t, "v1")
	for _, stack := range []string{api.StackName(), worker.StackName(), releaseStack} {
		w.Destroy(stack)
	}
	said := w.holdfast(0, "status --env dev").Stdout
	rig.Contains(t, said, "it has no stack", "ssm delete-parameters")
	rig.Lacks(t, said, "no longer in the app")
}
