package plan

import (
	"errors"
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

func TestFailedReleaseLeavesNothingToPlan(t *testing.T) {
	w := newWorld(t)
	rig.Equal(t, w.Release(api, w.Push("shop/api", "crash")).State, record.Failed)
	rig.Contains(t, w.plan(0, shop).text, says.StaysAt(w.v1), says.NoChanges)
}

func TestStackThatNeedsAPersonIsADanger(t *testing.T) {
	w := newWorld(t)
	w.FailResource(func(_, _, _ string, op sandbox.Operation) error {
		if op == sandbox.Rollback {
			return errors.New("the rollback fails too")
		}
		return nil
	})
	w.Release(api, w.Push("shop/api", "crash"))
	p := w.plan(1, withVariables)
	rig.Contains(t, kinds(p.Dangers), "stack-stuck")
	rig.Contains(t, p.text, "continue-update-rollback")
}

func TestCountInPlaceOfScalingIsSaidAndHappens(t *testing.T) {
	w := newWorld(t)
	next := rig.Edit(t, shop, "scaling: {min: 2, max: 10, cpuPercent: 60}", "count: 3")
	p := w.plan(1, next)
	rig.Contains(t, p.text, "from 7 to 3")
	w.DeployConfig(next)
	w.WantRunning(apiStack, w.v1, 3)
}
