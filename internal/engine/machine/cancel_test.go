package machine

import (
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

// cancelOf adds request 20, a cancel.
func cancelOf(version int64) change {
	return func(w *World) {
		cancel := release(20, record.Pending, record.Cancel, "")
		cancel.Cancels = version
		w.Unchecked = append(w.Unchecked, cancel)
	}
}

func marked(w *World) { w.Status.Active.CancelledBy = 20 }

var cancelCases = []ruleCase{
	{"cancel-of-committed", []change{updating, outage, cancelOf(5)}, effect{Says: `"cancelledBy":20`}},
	{"cancel-of-queued", []change{queued("", "new"), cancelOf(9)}, effect{To: Failed, Says: says.CancelledBy(20)}},
	{"cancel-of-unchecked", []change{outage, cancelOf(2), noSpec}, effect{To: Failed, Says: says.CancelledBy(20)}},
	{"cancel-taken", []change{restoring(record.Failed), marked, stackIs("UPDATE_ROLLBACK_IN_PROGRESS"), cancelOf(5), frozen},
		effect{To: Succeeded, Says: `"image":"","reason":"release 5 is cancelled"`}},
	{"request-uninspected", []change{queued("", "new"), cancelOf(4)}, effect{Action: Inspect}}, // it cannot hit a later release
	{"cancelled-before-migration", []change{migrating, marked}, effect{To: Failed}},
	{"migration-unstarted", []change{migrating, marked, registered}, effect{Action: RunTask}},
	{"cancelled-during-migration", []change{migrating, marked, started(hanging)}, effect{Action: StopTask,
		Says: says.MigrationInterrupted}},
	{"stopped-before-rollout", []change{ready, marked}, effect{To: Failed}},
	{"stopped-during-rollout", []change{rolledOut, marked}, givenUp(says.CancelledBy(20))},
}
