package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// holdAsOther writes the hold of another deploy on web.
func (d deployment) holdAsOther(lease time.Duration) {
	rig.Check(d.t, d.Store.SetPause(ctx, dev, record.Pause{ID: "other", Services: []string{web.Name}, Lease: record.InSeconds(lease)}))
}

func (d deployment) awaitOtherHold(lease time.Duration) {
	d.holdAsOther(lease)
	d.Advance(10 * time.Second)
	rig.Equal(d.t, d.Status(web).Pauses.Has("other"), true)
}

// behind makes the next deploy wait for another, which does its work meanwhile.
func (d deployment) behind(work func()) {
	d.awaitOtherHold(time.Hour)
	d.once(func() {
		work()
		d.holdAsOther(0)
	})
}

// deployOthers deploys stacks from a config in which api has a variable, and a pipeline has another branch.
func (d deployment) deployOthers(stacks ...string) {
	config := rig.Edit(d.t, deployable, "deployment: {strategy: canary}", "deployment: {strategy: canary}\n    env: {OTHERS: x}")
	config = rig.Edit(d.t, config, "branch: main", "branch: OTHERS")
	for _, stack := range stacks {
		d.Deploy(stack, synth.Config(d.t, config).Stacks[stack].Body)
	}
}

// wantNothingLeft wants that a further deploy would change no stack.
func (d deployment) wantNothingLeft() {
	d.t.Helper()
	d.stdout = nil
	rig.Equal(d.t, decode[struct{ Deployed []string }](d.t, d.deploy(0, "--yes --json")).Deployed, []string{})
}

// within fails the test if the next command is still waiting after some time on the fake clock.
func (w *world) within(limit time.Duration) {
	end := w.Now().Add(limit)
	w.meanwhile = func() {
		if w.Now().After(end) {
			w.t.Fatalf("the command is still waiting after %s", limit)
		}
	}
}

func TestDeployThatHasWaitedDeploysAndHoldsWhatTheNewPlanSays(t *testing.T) {
	d := newDeployment(t)
	d.behind(func() { d.deployOthers(api.StackName(), dev.StackName("release")) })
	d.cdk.Executed = func(stack assembly.Stack) {
		if stack.Name == api.StackName() {
			rig.Equal(t, len(d.Status(api).Pauses), 1)
		}
	}
	result := decode[struct {
		Plan     struct{ ChangedStacks []string }
		Deployed []string
	}](t, d.deploy(0, "--yes --json"))
	rig.Equal(t, result.Deployed, []string{dev.StackName("release"), api.StackName(), web.StackName()})
	rig.Equal(t, slices.Contains(result.Plan.ChangedStacks, dev.StackName("release")), true)
	d.wantNothingLeft()
}

func TestDeployLeavesOutWhatTheOtherDeployHasDone(t *testing.T) {
	d := newDeployment(t)
	d.behind(func() {
		d.Deploy(web.StackName(), synth.Config(t, rig.Edit(t, deployable, "OLD_NAME", "NEW_NAME")).Stacks[web.StackName()].Body)
	})
	d.answer = "y\n"
	rig.Contains(t, d.deploy(0, "").Stderr, "nothing is left to deploy")
	rig.Equal(t, len(d.cdk.Runs), 0)
}

func TestDeployAsksAgainIfThePlanHasChanged(t *testing.T) {
	for name, c := range map[string]struct {
		other    func(d deployment)
		question string
	}{
		"another service, while it waits": {func(d deployment) { d.behind(func() { d.deployOthers(api.StackName()) }) }, api.StackName()},
		"another service, while it asks":  {func(d deployment) { d.afterPlan(func() { d.deployOthers(api.StackName()) }) }, api.StackName()},
		"the same service": {func(d deployment) {
			other := synth.Config(d.t, rig.Edit(d.t, deployable, "OLD_NAME", "OTHER_NAME")).Stacks[web.StackName()].Body
			d.behind(func() { d.Deploy(web.StackName(), other) })
		}, web.StackName()},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeployment(t)
			c.other(d)
			d.answer = "y\nn\n"
			_, again, _ := strings.Cut(d.deploy(1, "").Stderr, "The plan has changed")
			rig.Contains(t, again, "Deploy "+c.question, "[y/N]")
			rig.Equal(t, len(d.cdk.Runs), 0)
		})
	}
}

func TestDeployShowsEachPlanThatItAsksAboutAlsoUnderJSON(t *testing.T) {
	d := newDeployment(t)
	d.behind(func() { d.deployOthers(dev.StackName("release")) })
	d.answer = "y\ny\n"
	said := strings.Split(d.deploy(0, "--json").Stderr, "[y/N]")
	rig.Contains(t, said[0], "NEW_NAME")
	rig.Contains(t, said[1], says.PauseLifted, "NEW_NAME", "Deploy shop-dev-release")
	d.wantNothingLeft()
}

func TestDeployStopsAtAResetThatCameUpWhileItAsked(t *testing.T) {
	d := newDeployment(t)
	d.afterPlan(func() { d.Scale(web.StackName(), 4) })
	d.answer = "y\ny\n"
	rig.Contains(t, d.deploy(1, "").Stderr, "--allow count-reset")
	rig.Equal(t, len(d.cdk.Runs), 0)
}

func TestDeployWaitsForASharedStackThatIsBusy(t *testing.T) {
	d, release := newDeployment(t), dev.StackName("release")
	rig.Must(d.StartDeploy(release, rig.Edit(t, synth.Config(t, deployable).Stacks[release].Body, "refs/heads/main", "refs/heads/next")))(t)
	d.cdk.Started = func(string) { rig.Equal(t, d.Stack(release).StackStatus, "UPDATE_COMPLETE") }
	d.deploy(0, "--yes")
	d.wantNothingLeft()
}

func TestDeployIgnoresAHoldThatHasRunOutWhileTheControllerIsDown(t *testing.T) {
	d := newDeployment(t)
	d.awaitOtherHold(5 * time.Minute)
	d.Down = true
	d.Advance(6 * time.Minute)
	d.within(10 * time.Minute)
	said := d.deploy(2, "--yes").Stderr
	rig.Contains(t, said, says.PauseRefused+"web", "the controller")
	rig.Lacks(t, said, "another deploy")

	d.once(func() { d.Down = false })
	d.deploy(0, "--yes")
	d.wantRevision(d.v1, "NEW_NAME")
}

func TestTimeoutEndsEachWaitOfADeploy(t *testing.T) {
	downOnce := func(d deployment, now func() bool) {
		limit := d.meanwhile
		d.meanwhile = func() {
			d.Down = d.Down || now()
			limit()
		}
	}
	for awaited, c := range map[string]struct {
		flags string
		stall func(d deployment)
	}{
		"another deploy": {"", func(d deployment) { d.awaitOtherHold(time.Hour) }},
		"release 2 of web": {"", func(d deployment) {
			d.Request(web, "v2")
			d.Reaches(web, record.RollingOut)
			downOnce(d, func() bool { return len(d.Status(web).Pauses) > 0 })
		}},
		"the image of web": {"--image web=v2", func(d deployment) { downOnce(d, func() bool { return len(d.Status(web).Pauses) > 0 }) }},
		"cdk":              {"", func(d deployment) { d.cdk.Executed = func(assembly.Stack) { d.Advance(10 * time.Minute) } }},
	} {
		t.Run(awaited, func(t *testing.T) {
			d := newDeployment(t)
			d.within(15 * time.Minute)
			c.stall(d)
			rig.Contains(t, d.deploy(1, "--yes --timeout 10m "+c.flags).Stderr,
				says.Timeout("10m0s")+", while waiting for "+awaited)
			for _, hold := range rig.Must(d.Store.Pauses(ctx, dev))(t) {
				rig.Equal(t, hold.Lease > 0, hold.ID == "other")
			}
		})
	}
}
