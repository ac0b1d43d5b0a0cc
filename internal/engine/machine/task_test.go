package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

func migrates(w *World)   { w.Spec.PreRelease = &record.OneOff{Timeout: 300} }
func registered(w *World) { w.Status.Active.TaskDefinition = "family:1" }

// started starts the task with a timeout of two minutes, which is not the spec's.
func started(task health.Task) change {
	return func(w *World) {
		w.Status.Active.PreReleaseTask, w.Status.Active.TaskTimeout, w.Task = "t1", 120, task
	}
}

var (
	migrating = all(migrates, activeIn(record.Preparing))
	exited    = health.Task{ID: "t1", Stopped: true}
	hanging   = health.Task{ID: "t1", Created: ago(3 * time.Minute)}
)

var migrationCases = []ruleCase{
	{"migration-waits-for-deploy", []change{migrating, stackIs("UPDATE_IN_PROGRESS")}, effect{}},
	{"migration-lacks-spec", []change{migrating, noSpec}, effect{To: Failed, Says: "spec parameter is missing"}},
	{"migration-removed", []change{activeIn(record.Preparing)}, effect{To: Ready}},
	{"migration-refused", []change{migrating, refused}, effect{To: Failed,
		Says: says.TaskRefused(says.PreRelease) + ": not allowed"}},
	{"migration-unregistered", []change{migrating}, effect{Action: RegisterTask}},
	{"migration-unstarted", []change{migrating, registered}, effect{Action: RunTask}},
	{"migration-never-started", []change{migrating, registered, since(time.Hour)}, effect{To: Failed,
		Says: says.TaskNeverStarted(says.PreRelease)}},
	{"migration-lost", []change{migrating, started(health.Task{}), since(time.Hour)}, effect{To: Failed,
		Says: says.TaskLost(says.PreRelease)}},
	{"migration-overdue", []change{migrating, started(hanging)}, effect{Action: StopTask,
		Says: says.TaskTimedOut(says.PreRelease, "2m0s")}},
	{"migration-overdue", []change{migrating, started(hanging), noSpec}, effect{Action: StopTask,
		Says: says.TaskTimedOut(says.PreRelease, "2m0s")}},
	{"migration-stopped", []change{migrating, started(exited), func(w *World) { w.Status.Active.Outcome = record.Failed }}, effect{To: Failed}},
	{"migration-failed", []change{migrating, started(health.Task{ID: "t1", Stopped: true, Failure: "exit 1"})}, effect{To: Failed, Says: `"failedTask":"t1"`}},
	{"migration-finished", []change{migrating, started(exited)}, effect{To: Ready}},
}
