package jobwatch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/engine/jobwatch"
	"github.com/holdfast/holdfast/internal/model/record"
)

var midnight = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

func at(minute int) time.Time { return midnight.Add(time.Duration(minute) * time.Minute) }

// task is one that starts at a minute. Unless it is running, it ends a minute later.
func task(minute int, result record.Result) jobwatch.Task {
	t := jobwatch.Task{Run: record.Run{Task: fmt.Sprintf("%032d", minute), At: at(minute), Result: result}}
	if result != record.RunRunning {
		t.Run.EndedAt, t.Stopping = at(minute+1), true
	}
	return t
}

// A watcher does what the controller does with each step, by way of the stored text.
type watcher struct {
	t    *testing.T
	job  record.JobState
	told []string
}

func watch(t *testing.T, schedule string) *watcher {
	return &watcher{t: t, job: record.JobState{JobSpec: record.JobSpec{Schedule: schedule}, Listed: midnight}}
}

func (w *watcher) look(minute int, tasks ...jobwatch.Task) *watcher {
	w.t.Helper()
	step := jobwatch.Decide(at(minute), w.job, tasks)
	if size := len(step.Runs.Encode()); size > record.MaxBytes {
		w.t.Fatalf("the record takes %d bytes", size)
	}
	for _, run := range step.Report {
		w.told, step.Runs = append(w.told, fmt.Sprint(run.At.Sub(midnight).Minutes(), " ", run.Result)), jobwatch.MarkReported(at(minute), step.Runs, run)
	}
	w.job.Runs, _ = record.Decode[record.Runs](step.Runs.Encode())
	return w
}

func (w *watcher) wantTold(want ...string) *watcher {
	w.t.Helper()
	equal(w.t, w.told, want)
	return w
}

func equal[V any](t *testing.T, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

const hourly = "cron(0 * * * ? *)"

func TestFailureIsToldOnceEvenIfECSThenShowsTheTaskRunning(t *testing.T) {
	running, failed := task(60, record.RunRunning), task(60, record.RunFailed)
	watch(t, hourly).look(60, running).wantTold().
		look(61, running, failed).look(62, running).look(63, failed).look(121, task(120, record.RunSucceeded)).wantTold("60 failed")
}

func TestRunThatCouldNotBeToldOfIsOfferedAgain(t *testing.T) {
	w := watch(t, hourly)
	w.job.Runs = jobwatch.Decide(at(62), w.job, []jobwatch.Task{task(60, record.RunFailed)}).Runs
	equal(t, jobwatch.Busy(at(63), w.job), true)
	w.look(63).wantTold("60 failed")
	equal(t, jobwatch.Busy(at(64), w.job), false)
}

func TestRunIsOverdueOnceSchedulerHasGivenUp(t *testing.T) {
	w := watch(t, hourly)
	equal(t, []bool{jobwatch.Busy(at(59), w.job), jobwatch.Busy(at(61), w.job)}, []bool{false, true})
	w.look(80).wantTold().look(81).look(82).wantTold("60 overdue").look(141).wantTold("60 overdue", "120 overdue")

	watch(t, hourly).look(75).look(76, task(76, record.RunRunning)).look(81, task(76, record.RunSucceeded)).wantTold()
}

func TestRunByHandDoesNotStandInForTheSchedule(t *testing.T) {
	byHand := task(65, record.RunSucceeded)
	byHand.Run.ByHand = true
	watch(t, hourly).look(81, byHand).wantTold("60 overdue")
}

func TestRateMayLoseOnePeriodToARelease(t *testing.T) {
	w := watch(t, "rate(2 hours)").look(2, task(1, record.RunSucceeded))
	equal(t, []time.Time{w.job.Next(at(2)), w.job.Next(at(130))}, []time.Time{at(121), at(241)})
	w.look(261).wantTold().look(262).wantTold("121 overdue")
}

func TestTimesFromBeforeTheScheduleWasWrittenAreNotOwed(t *testing.T) {
	w := watch(t, hourly).look(62, task(60, record.RunSucceeded))
	w.job.Listed = at(610)
	w.look(670).wantTold()
	watch(t, "cron(0 0 1 1 ? 2029)").look(9000).wantTold()
}

func TestWhatECSHasForgottenIsUnknown(t *testing.T) {
	watch(t, hourly).look(60, task(60, record.RunRunning)).look(61).wantTold().
		look(302, task(300, record.RunSucceeded)).look(303).wantTold("60 unknown", "120 unknown")
}

func TestMoreRunsThanTheRecordHoldsAreEachToldOnce(t *testing.T) {
	var tasks []jobwatch.Task
	var want []string
	for minute := 1; minute < 40; minute += 2 {
		failed := task(minute, record.RunFailed)
		failed.Run.Reason, failed.Run.ExitCode = strings.Repeat("{{", 250), new(int32(137))
		tasks, want = append(tasks, failed, task(minute+1, record.RunRunning)), append(want, fmt.Sprint(minute, " failed"))
	}
	want = append(want, "2 piled-up")
	w := watch(t, "rate(1 minute)").look(41, tasks...).look(42, tasks...).wantTold(want...)

	tasks[1].Run.Result, tasks[1].Run.EndedAt = record.RunTimedOut, at(43) // the oldest, for which there was no room
	w.look(44, tasks...).look(45, tasks...).wantTold(append(want, "2 timed-out")...)
}

func TestOnlyATaskPastItsOwnTimeoutIsStopped(t *testing.T) {
	past, within, stopping, unlimited := task(1, record.RunRunning), task(2, record.RunRunning), task(3, record.RunRunning), task(4, record.RunRunning)
	past.Job.Timeout, within.Job.Timeout, stopping.Job.Timeout, stopping.Stopping = 600, 3600, 600, true
	equal(t, jobwatch.Decide(at(30), watch(t, hourly).job, []jobwatch.Task{past, within, stopping, unlimited}).Stop, []jobwatch.Task{past})
}
