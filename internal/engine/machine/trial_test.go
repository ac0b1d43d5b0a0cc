package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

func steady(w *World) { w.Service.Up[0] = ago(time.Hour) }

var untested = all(unproven, checks, steady)

// trialSince gives the good image a trial, which began some time ago.
func trialSince(began time.Duration) change {
	return all(untested, func(w *World) {
		w.Status.Trial = record.Rollout{Release: release(4, record.RollingOut, "", "good"), Stage: record.Checking}
		w.Status.Trial.Since = ago(began)
	})
}

func trialRegistered(w *World) { w.Status.Trial.TaskDefinition = "copy" }
func trialStopping(w *World)   { w.Status.Trial.Outcome = record.Failed }

func trialStarted(task health.Task) change {
	return func(w *World) { w.Status.Trial.PostReleaseTask, w.Task = "t1", task }
}

var (
	trying, tryingLong = trialSince(time.Minute), trialSince(time.Hour)
	failedTask         = health.Task{ID: "t1", Stopped: true, Failure: "exit 1"}
	noTrial            = effect{Says: `"goodProof":"unproven","checked"`}
)

func tested(result record.State) change {
	return all(untested, func(w *World) { w.Status.GoodTest = result })
}

func checkedOne(w *World) { w.Status.Checked.Version = 1 }

var trialCases = []ruleCase{
	{"unproven-image-untested", []change{untested}, effect{Says: `"trial":{"release":0,"state":"rolling-out"`}},
	{"trial-waits-for-deploy", []change{trying, stackIs("UPDATE_IN_PROGRESS")}, effect{}},
	{"trial-removed", []change{trying, func(w *World) { w.Spec.PostRelease = nil }}, effect{Says: `"goodTest":"succeeded"`}},
	{"trial-refused", []change{trying, refused}, effect{Says: "went out untested, and now " + says.TaskRefused(says.PostRelease)}},
	{"trial-unregistered", []change{trying}, effect{Action: RegisterTask}},
	{"trial-unstarted", []change{trying, trialRegistered}, effect{Action: RunTask}},
	{"trial-never-started", []change{tryingLong, trialRegistered}, effect{Says: says.TaskNeverStarted(says.PostRelease)}},
	{"trial-lost", []change{tryingLong, trialStarted(health.Task{})}, effect{Says: says.TaskLost(says.PostRelease)}},
	{"trial-overdue", []change{trying, trialStarted(hanging)}, effect{Action: StopTask,
		Says: says.TaskTimedOut(says.PostRelease, "1m0s")}},
	{"trial-stopped", []change{trying, trialStarted(exited), trialStopping}, effect{Says: `"goodTest":"failed"`}},
	{"trial-failed", []change{trying, trialStarted(failedTask)}, effect{Says: "failed: exit 1 (task t1); roll back"}},
	{"trial-failed", []change{trying, trialStarted(failedTask), asleep, checkedOne}, noTrial},
	{"trial-finished", []change{trying, trialStarted(exited)}, effect{Says: `"goodTest":"succeeded"`}},
	{"unproven-image-healthy", []change{tested(record.Succeeded)}, effect{Action: RecordProof}},
	{"lapsed-trial-still-running", []change{trying, trialStarted(hanging), rollbackNext}, effect{Action: StopTask}},
	{"trial-lapsed", []change{trying, rollbackNext, checkedOne}, noTrial},
	{"trial-lapsed", []change{trying, noSpec, checkedOne}, noTrial},
	{"needs-no-migration", []change{tested(record.Failed), queued("", "good")}, effect{To: Ready}},
	{"failed-test-cannot-run-again", []change{tested(record.Failed), queued("", "good"), asleep}, effect{To: Rejected}},
}
