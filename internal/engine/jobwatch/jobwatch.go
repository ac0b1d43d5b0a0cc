// Package jobwatch decides, from a job's record and its tasks as ECS shows them, how its
// runs went, which to start and to stop, and which a person should hear of. It makes no calls.
package jobwatch

import (
	"cmp"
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
	// Start asks for a run for Runs.Tick. Pass the outcome to [Started].
	Start bool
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
		if !task.Run.ByHand {
			account(&job, cmp.Or(task.Tick, task.Run.At), now)
		}
		note(runs, task.Run)
	}
	sortRuns(runs)
	step.Start = takeTick(now, &job, tasks)
	noteMiss(&job, now, now)
	noteMissed(&job, now)

	sortRuns(runs)
	for _, run := range slices.Backward(runs.Last) {
		if run.Unreported {
			step.Report = append(step.Report, run)
		}
	}
	if noteJam(now, runs, tasks) {
		step.Report = append(step.Report, runs.Jam)
	}
	if runs.Family = ""; runs.Running() >= 0 {
		runs.Family = job.Family
	}
	trim(runs)
	step.Runs = *runs
	return step
}

func sortRuns(runs *record.Runs) {
	slices.SortStableFunc(runs.Last, func(a, b record.Run) int { return b.At.Compare(a.At) })
}

// note adds a run or brings it up to date. An end that has been seen stands.
func note(runs *record.Runs, run record.Run) {
	run.Unreported = run.Result.Bad()
	switch i := slices.IndexFunc(runs.Last, func(r record.Run) bool { return r.Task == run.Task }); {
	case i >= 0 && runs.Last[i].EndedAt.IsZero():
		run.Skipped = runs.Last[i].Skipped
		runs.Last[i] = run
	case i < 0 && (run.EndedAt.IsZero() || run.EndedAt.After(runs.Forgotten)):
		runs.Last = append(runs.Last, run)
	}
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
func MarkReported(now time.Time, runs record.Runs, reported record.Run) record.Runs {
	if reported.Result == runs.Jam.Result {
		runs.Jam.Unreported, runs.JamReported = false, record.Stamp(now)
		return runs
	}
	runs.Last = slices.Clone(runs.Last)
	for i, run := range runs.Last {
		runs.Last[i].Unreported = run.Unreported && (run.Task != reported.Task || !run.At.Equal(reported.At))
	}
	return runs
}

// Busy reports whether the records alone give a reason to look at a job's tasks.
func Busy(now time.Time, job record.JobState) bool {
	due, _ := job.Expected()
	return !due.IsZero() && now.After(due) || job.Runs.Tick.Open() || job.Runs.Missed.Count > 0 ||
		slices.ContainsFunc(job.Runs.Last, func(r record.Run) bool { return r.Unreported || r.Result == record.RunRunning })
}
