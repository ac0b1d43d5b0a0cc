package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

func checks(w *World) { w.Spec.PostRelease = &record.OneOff{Timeout: 60} }

func checkStarted(task health.Task) change {
	return func(w *World) { w.Status.Active.PostReleaseTask, w.Task = "t1", task }
}

var checking = all(rolledOut, checks, stage(record.Checking))

var checkCases = []ruleCase{
	{"needs-check", []change{rolledOut, checks}, effect{To: Checking}},
	{"rolled-out", []change{rolledOut, checks, checkStarted(exited)}, effect{To: Succeeded, Good: "new"}},
	{"rolled-out", []change{rolledOut, checks, asleep}, effect{To: Succeeded, Good: "new", Says: `"postReleaseSkipped":true`}},
	{"rolled-out", []change{rolledOut, checks, rollingBack}, effect{To: Succeeded, Good: "new"}},
	{"stopped-during-check", []change{checking, checkStarted(hanging), rollbackNext}, givenWay("a rollback")},
	{"stopped-during-check", []change{checking, checkStarted(hanging), marked}, givenUp(says.CancelledBy(20))},
	{"check-still-running", []change{restoring(record.Superseded), checkStarted(hanging)}, effect{Action: StopTask}},
	{"check-waits-for-deploy", []change{checking, stackIs("UPDATE_IN_PROGRESS")}, effect{}},
	{"check-lacks-spec", []change{checking, noSpec}, givenUp("spec parameter is missing")},
	{"check-removed", []change{rolledOut, stage(record.Checking)}, effect{To: RollingOut}},
	{"check-refused", []change{checking, refused}, givenUp(says.TaskRefused(says.PostRelease))},
	{"check-unregistered", []change{checking}, effect{Action: RegisterTask}},
	{"check-unstarted", []change{checking, registered}, effect{Action: RunTask}},
	{"check-never-started", []change{checking, registered, since(time.Hour)}, givenUp(says.TaskNeverStarted(says.PostRelease))},
	{"check-lost", []change{checking, checkStarted(health.Task{}), since(time.Hour)}, givenUp(says.TaskLost(says.PostRelease))},
	{"check-overdue", []change{checking, checkStarted(hanging)}, effect{Action: StopTask,
		Says: says.TaskTimedOut(says.PostRelease, "1m0s")}},
	{"check-stopped", []change{checking, checkStarted(exited), func(w *World) { w.Status.Active.Outcome = record.Failed }}, givenUp("")},
	{"check-failed", []change{checking, checkStarted(health.Task{ID: "t1", Stopped: true, Failure: "exit 1"})}, givenUp(`"failedTask":"t1"`)},
	{"check-finished", []change{checking, checkStarted(exited)}, effect{To: RollingOut}},
}
