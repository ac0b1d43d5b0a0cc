package machine

import (
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
)

func TestEveryPhaseOfACommittedRequestComesBackFromItsStoredForm(t *testing.T) {
	for phase := range storedAs {
		if phase == Pending || phase == Queued || phase.Final() {
			continue
		}
		stoppings := []bool{false, true}
		if phase.Restoring() { // the way back does not wait for a task
			stoppings = stoppings[:1]
		}
		for _, stopping := range stoppings {
			stored := request{Phase: phase, TaskStopping: stopping}.stored()
			if got := committed(stored); got.Phase != phase || got.TaskStopping != stopping {
				t.Errorf("%s, stopping %t, came back as %s, stopping %t", phase, stopping, got.Phase, got.TaskStopping)
			}
		}
	}
}

// A status may say so: the outcome of the first try was left in it until the second began.
func TestStoredReleaseThatWaitsForItsSecondTryIsReady(t *testing.T) {
	got := committed(record.Rollout{Release: record.Release{State: record.Waiting}, Outcome: record.Waiting})
	if got.Phase != Ready || got.TaskStopping {
		t.Errorf("got %+v", got)
	}
}
