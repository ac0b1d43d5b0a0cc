package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

const cure = "--yes --allow stack-stuck"

var withIAM = []types.Capability{types.CapabilityCapabilityIam, types.CapabilityCapabilityNamedIam}

// deployWithoutRollback is someone's plain cdk deploy of web. It fails, since it would replace a task definition.
func (d deployment) deployWithoutRollback(config string, mode types.DeploymentConfigMode) {
	d.t.Helper()
	rig.Must(d.CFN.UpdateStack(ctx, &cloudformation.UpdateStackInput{
		StackName: new(web.StackName()), TemplateBody: new(synth.Config(d.t, config).Stacks[web.StackName()].Body), Capabilities: withIAM,
		DisableRollback: new(true), DeploymentConfig: &types.DeploymentConfig{Mode: mode},
	}))(d.t)
	rig.Equal(d.t, d.Settle(web.StackName()), "UPDATE_FAILED")
	d.Advance(time.Minute)
}

// failRollback leaves web in UPDATE_ROLLBACK_FAILED, and the cause in place.
func (d deployment) failRollback() {
	d.t.Helper()
	d.FailResource(func(_, _, kind string, op sandbox.Operation) error {
		if kind == "AWS::ECS::Service" && (op == sandbox.Update || op == sandbox.Rollback) {
			return errors.New("the service is broken")
		}
		return nil
	})
	rig.Equal(d.t, d.Release(web, "v2").State, record.Failed)
	rig.Equal(d.t, d.Settle(web.StackName()), "UPDATE_ROLLBACK_FAILED")
}

func (d deployment) cdkCommands() (commands []string) {
	for _, args := range d.cdk.Runs {
		commands = append(commands, args[0])
	}
	return commands
}

func TestDeployCuresAnUpdateThatFailedWithTheRollbackOff(t *testing.T) {
	d := newDeployment(t)
	d.deployWithoutRollback(rig.Edit(t, deployable, "OLD_NAME", "NEW_NAME"), types.DeploymentConfigModeStandard)
	rig.Contains(t, d.holdfast(1, "status web --env dev").Stdout, "--allow stack-stuck")
	rig.Contains(t, d.deploy(1, "--yes").Stderr, "deletes what", "--allow stack-stuck")
	rig.Equal(t, d.cdkCommands(), nil)

	out := d.deploy(0, cure+" -- --force -r arn:narrow --outputs-file "+rig.WriteFile(t, "out.json", ""))
	rig.Contains(t, out.Output(), "rolling back shop-dev-service-web", "Deployed shop-dev-service-web.")
	rig.Equal(t, d.cdkCommands(), []string{"rollback", "deploy"})
	rollback := strings.Join(d.cdk.Runs[0], " ")
	rig.Contains(t, rollback, "--role-arn arn:narrow", "--no-force")
	rig.Lacks(t, rollback, " --force", "--outputs-file")
	d.wantRevision(d.v1, "NEW_NAME")
	rig.Equal(t, d.Release(web, "v2").State, record.Succeeded)
}

// Until the rollback, the stack shows the template that failed, so the first plan finds no change.
func TestDeployStopsAtADangerThatOnlyTheRollbackBringsToLight(t *testing.T) {
	d := newDeployment(t)
	next := rig.Edit(t, rig.Edit(t, deployable, "OLD_NAME", "NEW_NAME"), "    processes: {mail: {command: [bin/jobs, mail]}}\n", "")
	d.folder = synth.Config(t, next).Copy(t)
	d.deployWithoutRollback(next, types.DeploymentConfigModeStandard)
	rig.Contains(t, d.deploy(1, cure).Stderr, "--allow service-deleted")
	d.wantRevision(d.v1, "OLD_NAME")
}

func TestDeployContinuesAFailedRollbackAndSkipsNothing(t *testing.T) {
	d := newDeployment(t)
	d.folder = synth.Config(t, deployable).Copy(t)
	d.failRollback()
	rig.Contains(t, d.deploy(1, cure).Stderr, "UPDATE_ROLLBACK_FAILED", "fix the resource")
	rig.Equal(t, d.cdkCommands(), []string{"rollback"})

	d.FailResource(nil)
	d.deploy(0, cure)
	rig.Equal(t, d.Settle(web.StackName()), "UPDATE_ROLLBACK_COMPLETE")
	d.wantRevision(d.v1, "OLD_NAME")
}

func TestCuredStackTakesTheDeployAndTheReleaseThatWaited(t *testing.T) {
	d := newDeployment(t)
	d.failRollback()
	d.FailResource(nil)
	request := d.Request(web, "v3")
	d.deploy(0, cure)
	rig.Equal(t, d.Await(web, request).State, record.Succeeded)
	d.wantRevision(d.v3, "NEW_NAME")
}

func TestDeployCuresACreationThatFailedWithTheRollbackOff(t *testing.T) {
	d := newDeployment(t)
	next := synth.Config(t, rig.Edit(t, deployable, "  web:\n", "  worker: {image: {ecr: shop/api}}\n  web:\n"))
	d.folder = next.Copy(t)
	d.Deploy("shop-dev-release", next.Stacks["shop-dev-release"].Body)
	d.FailResource(func(string, string, string, sandbox.Operation) error { return errors.New("a quota is used up") })
	rig.Must(d.CFN.CreateStack(ctx, &cloudformation.CreateStackInput{
		StackName: new(worker.StackName()), TemplateBody: new(next.Stacks[worker.StackName()].Body), Capabilities: withIAM,
		DisableRollback: new(true),
	}))(t)
	rig.Equal(t, d.Settle(worker.StackName()), "CREATE_FAILED")
	d.FailResource(nil)
	d.deploy(0, cure)
	rig.Equal(t, d.Settle(worker.StackName()), "CREATE_COMPLETE")
}

func TestImageForAStuckStackIsRefusedAtOnce(t *testing.T) {
	d := newDeployment(t)
	d.failRollback()
	rig.Contains(t, d.deploy(2, cure+" --timeout 10m --image web=v3").Stderr, "UPDATE_ROLLBACK_FAILED", "without its --image")
	rig.Equal(t, d.cdkCommands(), nil)
}

func TestFailedExpressUpdateGetsTheRemedyThatWorks(t *testing.T) {
	d := newDeployment(t)
	d.deployWithoutRollback(rig.Edit(t, deployable, "OLD_NAME", "NEW_NAME"), types.DeploymentConfigModeExpress)
	for _, text := range []string{
		d.Status(web).Attention,
		d.holdfast(1, "status web --env dev").Stdout,
		d.holdfast(1, "plan --env dev --assembly "+d.folder).Stdout,
		d.deploy(2, "--yes").Stderr,
		d.deploy(2, cure).Stderr,
	} {
		rig.Contains(t, text, "--express --method=direct --no-rollback")
		rig.Lacks(t, text, "rollback-stack", "--allow stack-stuck")
	}
	rig.Equal(t, d.cdkCommands(), nil)
}
