package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// doomedDeployment returns one whose update of web will roll back, since a process gets a command that crashes.
func doomedDeployment(t *testing.T, config string) deployment {
	d := newDeployment(t)
	d.folder = synth.Config(t, rig.Edit(t, config, "[bin/jobs, mail]", "[bin/jobs, boom]")).Copy(t)
	d.push("v2-failon-boom")
	rig.Equal(t, d.Release(web, "v2-failon-boom").State, record.Succeeded)
	return d
}

func (d deployment) failResources(suffix string) {
	d.FailResource(func(_, _, kind string, _ sandbox.Operation) error {
		if strings.HasSuffix(kind, suffix) {
			return errors.New("it is not valid")
		}
		return nil
	})
}

func TestDeployAgainIsNoSuccessWhileItsUpdateCanStillFail(t *testing.T) {
	d := doomedDeployment(t, deployable)
	d.deploy(1, "--yes --timeout 40s")
	rig.Contains(t, d.deploy(1, "--yes --timeout 10s").Stderr, "while waiting for an update of the stack "+web.StackName())
	rig.Lacks(t, d.deploy(1, "--yes").Stdout, "No change")
	rig.Equal(t, len(d.cdk.Runs), 2)
}

func TestDeployAgainSucceedsOnceItsUpdateHasEnded(t *testing.T) {
	d := newDeployment(t)
	d.killWhen(func() bool { return d.Stack(web.StackName()).StackStatus == "UPDATE_IN_PROGRESS" })
	d.deploy(1, "--yes")
	d.network = nil
	rig.Contains(t, d.deploy(0, "").Stdout, "No change")
	rig.Equal(t, d.Stack(web.StackName()).StackStatus, "UPDATE_COMPLETE")
	rig.Equal(t, len(d.cdk.Runs), 1)
}

func TestDeployPlansAgainAfterAnUpdateOfASharedStackToItsOwnTemplate(t *testing.T) {
	config, release := rig.Edit(t, deployable, "branch: main", "branch: next"), dev.StackName("release")
	for name, asks := range map[string]bool{"before the plan": false, "while it asks": true} {
		t.Run(name, func(t *testing.T) {
			d := newDeployment(t)
			d.folder, d.answer = synth.Config(t, config).Copy(t), "y\ny\n"
			start := func() {
				rig.Must(d.StartDeploy(release, synth.Config(t, config).Stacks[release].Body))(t)
				d.failResources("")
			}
			if asks {
				d.afterPlan(start)
			} else {
				start()
			}
			d.deploy(1, "")
		})
	}
}

func TestDeployDoesNotWaitForTheReleaseOfAServiceThatItLeavesAlone(t *testing.T) {
	d := newDeployment(t)
	d.folder = synth.Config(t, deployable).Copy(t)
	d.Request(web, "v2")
	d.Until(func() bool { return d.Stack(web.StackName()).StackStatus == "UPDATE_IN_PROGRESS" }, func() string { return "the rollout" })
	d.deploy(0, "--yes")
	rig.Equal(t, d.Stack(web.StackName()).StackStatus, "UPDATE_IN_PROGRESS")
}

func TestDeployedNamesTheStacksThatAFailedWaveCompleted(t *testing.T) {
	d := doomedDeployment(t, rig.Edit(t, deployable, "deployment: {strategy: canary}", "deployment: {strategy: canary}\n    env: {OTHERS: x}"))
	rig.Equal(t, decode[struct{ Deployed []string }](t, d.deploy(1, "--yes --json")).Deployed, []string{api.StackName()})
}

func TestDeployedLeavesOutAStackWhoseUpdateNeverBegan(t *testing.T) {
	d := newDeployment(t)
	rig.Equal(t, decode[struct{ Deployed []string }](t, d.deploy(1, "--yes --json --timeout 6s")).Deployed, []string{})
	rig.Equal(t, len(d.cdk.Runs), 1)
	rig.Equal(t, d.Stack(web.StackName()).StackStatus, "UPDATE_COMPLETE")
}

func TestKilledFirstDeployOfAProtectedStackRecovers(t *testing.T) {
	for _, status := range []string{"REVIEW_IN_PROGRESS", "ROLLBACK_IN_PROGRESS"} {
		t.Run(status, func(t *testing.T) {
			d := firstDeployment(t)
			d.failResources("::Listener")
			d.killWhen(func() bool { return string(d.Stack(clusterStack).StackStatus) == status })
			d.deploy(1, "--yes")
			rig.Equal(t, string(d.Stack(clusterStack).StackStatus), status)
			d.network = nil
			d.FailResource(nil)
			d.within(time.Hour)
			d.deploy(0, "--yes")
			d.wantProtected()
		})
	}
}
