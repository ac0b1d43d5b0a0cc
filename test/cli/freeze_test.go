package cli

import (
	"errors"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

func TestFreezeRejectsReleasesAndLetsARollbackThrough(t *testing.T) {
	w := released(t, "v1", "v2")
	w.holdfast(0, "freeze api --env dev --reason", "checkout\x1b[2J errors")
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout,
		"the service is "+says.FrozenBy("arn:aws:iam::123456789012:user/admin"), "checkout")
	w.holdfast(0, "rollback api --env dev")
	rig.Contains(t, w.holdfast(1, "release api --env dev --image v3").Stderr, "rejected", "frozen", "errors")
	w.WantRunning(api.StackName(), w.v1, 2)
	w.holdfast(0, "release worker --env dev --image v3")
	w.holdfast(0, "unfreeze api --env dev --wait")
	w.holdfast(0, "release api --env dev --image v3")
}

func TestFreezeWaitOutlastsTheRunningRelease(t *testing.T) {
	w := released(t, "v1")
	w.Request(api, "v2")
	w.Reaches(api, record.RollingOut)
	waiting := w.Request(api, "v3")
	w.StaleParameters(func(name string) bool { return name == dev.Freeze() })
	w.holdfast(0, "freeze --env dev --wait")
	rig.Equal(t, w.Stack(api.StackName()).StackStatus, "UPDATE_COMPLETE")
	rig.Equal(t, w.Status(api).Good, w.v2)
	rig.Equal(t, w.Await(api, waiting).State, record.Rejected)
}

func TestFreezeWaitMakesWayForTheDeployThatAFailedRepairNeeds(t *testing.T) {
	w := released(t, "v1")
	w.Put(api.Parameter(record.AdmittedImage), w.v2)
	parked := rig.Must(w.Prepare(api.StackName(), "parked", synth.Config(t, shop).Stacks[api.StackName()].Body))(t)
	w.Advance(time.Minute)
	rig.Check(t, w.Execute(parked))
	w.Until(func() bool { return w.Status(api).Repair.Token != "" }, func() string { return "the repair" })
	w.FailResource(func(_, _, _ string, op sandbox.Operation) error {
		if op == sandbox.Update {
			return errors.New("the repair fails")
		}
		return nil
	})
	rig.Contains(t, w.holdfast(0, "freeze api --env dev --wait --timeout 10m").Stderr, "api needs attention", "could not be brought back")
}

func TestFreezeWaitDoesNotReturnUnheardOrUndone(t *testing.T) {
	w := released(t, "v1")
	w.Down = true
	w.StaleParameters(func(string) bool { return true })
	rig.Contains(t, w.holdfast(1, "freeze api --env dev --wait --timeout 2m").Stderr,
		says.NotPickedUp("shop-dev-release"), "timeout")
	w.once(func() { w.Put(dev.Freeze(), record.Freeze{By: "someone"}.Encode()) })
	rig.Contains(t, w.holdfast(1, "freeze --env dev --wait").Stderr, "someone has since undone your change")
}

func TestUnfreezeSaysWhatIsStillFrozen(t *testing.T) {
	w := released(t)
	w.holdfast(0, "freeze --env dev --reason deploy")
	w.holdfast(0, "freeze api worker --env dev --reason incident")
	rig.Contains(t, w.holdfast(0, "unfreeze worker --env dev").Stdout, "worker is still frozen: the environment", "deploy", "holdfast unfreeze --env dev")
	out := w.holdfast(0, "unfreeze --env dev").Stdout
	rig.Contains(t, out, "api is still frozen: the service", "incident", "holdfast unfreeze api --env dev")
	rig.Lacks(t, out, "worker")
}

func TestFreezeOfAMistypedNameWritesNothing(t *testing.T) {
	w := released(t)
	rig.Lacks(t, w.callsOf(func() {
		w.holdfast(2, "freeze --env deb")
		w.holdfast(2, "freeze api wroker --env dev")
	}), "PutParameter")
}
