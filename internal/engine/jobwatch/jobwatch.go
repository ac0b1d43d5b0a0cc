// Package jobwatch decides, from a job's record and its tasks as ECS shows them, how its
// runs went, which to stop, and which a person should hear of. It makes no calls.
package jobwatch

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

const (
	// keptEnded and keptRunning are how many runs the record holds. ECS shows the other running ones again.
	keptEnded, keptRunning = 10, 5
	// visibleWithin is how long ECS may take to show a task everywhere.
	visibleWithin = 5 * time.Minute
)

// A Step is what to do about one job.
type Step struct {
	Runs record.Runs
	// Stop holds the tasks that have outlasted their timeouts.
	Stop []Task
	// Report holds the runs that went wrong and have not been reported, oldest first. Runs may have no room for them all.
	Report []record.Run
}

// Decide takes all of the job's tasks that ECS shows, in any order.
func Decide(now time.Time, job record.JobState, tasks []Task) Step {
	var step Step
	runs := &job.Runs
	runs.Last = slices.Clone(runs.Last)
	for i, run := range runs.Last {
		shown := slices.ContainsFunc(tasks, func(t Task) bool { return t.Run.Task == run.Task })
		if run.Result == record.RunRunning && !shown && now.Sub(run.At) > visibleWithin {
			run.Result, run.Reason, run.Unreported = record.RunUnknown, "ECS forgot the task before the controller saw it end", true
			runs.Last[i] = run
		}
	}
	for _, task := range slices.SortedFunc(slices.Values(tasks), func(a, b Task) int { return a.Run.At.Compare(b.Run.At) }) {
		if task.outlasts(now) {
			step.Stop = append(step.Stop, task)
		}
		if at := task.Run.At; !task.Run.ByHand && at.After(runs.Through) {
			noteMiss(&job, at, now)
			runs.Through = at
		}
		note(runs, task.Run)
	}
	noteMiss(&job, now, now)

	slices.SortStableFunc(runs.Last, func(a, b record.Run) int { return b.At.Compare(a.At) })
	for _, run := range slices.Backward(runs.Last) {
		if run.Unreported {
			step.Report = append(step.Report, run)
		}
	}
	trim(runs)
	step.Runs = *runs
	return step
}

// note adds a run or brings it up to date. An end that has been seen stands.
func note(runs *record.Runs, run record.Run) {
	run.Unreported = run.Result.Bad()
	switch i := slices.IndexFunc(runs.Last, func(r record.Run) bool { return r.Task == run.Task }); {
	case i >= 0 && runs.Last[i].EndedAt.IsZero():
		runs.Last[i] = run
	case i < 0 && (run.EndedAt.IsZero() || run.EndedAt.After(runs.Forgotten)):
		runs.Last = append(runs.Last, run)
	}
}

// noteMiss adds a run without a task, if one should have started before the given time. It stands for all that should have.
func noteMiss(job *record.JobState, before, now time.Time) {
	// ECS remembers a stopped task for about an hour. Later than this, to see none proves nothing.
	const proofLasts = 30 * time.Minute
	due, late := job.Expected()
	if due.IsZero() || !before.After(late) {
		return
	}
	run := record.Run{At: due, Result: record.RunOverdue, Reason: "Scheduler started no task", Unreported: true}
	if now.Sub(late) > proofLasts {
		run.Result, run.Reason = record.RunUnknown, "the controller was not watching, and ECS no longer knows whether a task ran"
	}
	job.Runs.Last, job.Runs.Through = append(job.Runs.Last, run), record.Stamp(before)
}

func trim(runs *record.Runs) {
	var kept []record.Run
	ended, running := 0, 0
	for _, run := range runs.Last {
		count, most := &ended, keptEnded
		if run.Result == record.RunRunning {
			count, most = &running, keptRunning
		}
		*count++
		if *count <= most {
			kept = append(kept, run)
		} else if run.EndedAt.After(runs.Forgotten) {
			runs.Forgotten = run.EndedAt
		}
	}
	runs.Last = kept
}

// MarkReported returns the runs with one of them marked as reported.
func MarkReported(runs record.Runs, reported record.Run) record.Runs {
	runs.Last = slices.Clone(runs.Last)
	for i, run := range runs.Last {
		runs.Last[i].Unreported = run.Unreported && (run.Task != reported.Task || !run.At.Equal(reported.At))
	}
	return runs
}

// Busy reports whether the records alone give a reason to look at a job's tasks.
func Busy(now time.Time, job record.JobState) bool {
	due, _ := job.Expected()
	return !due.IsZero() && now.After(due) ||
		slices.ContainsFunc(job.Runs.Last, func(r record.Run) bool { return r.Unreported || r.Result == record.RunRunning })
}
