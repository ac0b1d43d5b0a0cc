package jobwatch

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// account notes that the schedule has had a run, or a skipped one, at some time.
//
// A frequent job's next run comes before a missed one is overdue. So it counts the firings that the run has passed
// over. A run that had no firing of its own is a late one, and makes up for one of those.
func account(job *record.JobState, at, now time.Time) {
	runs := &job.Runs
	if !at.After(runs.Through) || noteMiss(job, at, now) {
		return
	}
	if runs.Missed.Count == 0 {
		runs.Missed.Since, _ = job.Expected()
	}
	if runs.Missed.Count += job.Firings(at) - 1; runs.Missed.Count <= 0 {
		runs.Missed = record.Missed{}
	}
	runs.Through = at
}

// noteMiss adds a run without a task, if one should have started before the given time. It stands for all that should have.
func noteMiss(job *record.JobState, before, now time.Time) bool {
	// ECS remembers a stopped task for about an hour. Later than this, to see none proves nothing.
	const proofLasts = 30 * time.Minute
	due, late := job.Expected()
	if due.IsZero() || !before.After(late) {
		return false
	}
	run := overdue(job, due)
	if now.Sub(late) > proofLasts {
		run.Result, run.Reason = record.RunUnknown, "the controller was not watching, and ECS no longer knows whether a task ran"
	}
	job.Runs.Last, job.Runs.Through, job.Runs.Missed = append(job.Runs.Last, run), record.Stamp(before), record.Missed{}
	return true
}

// noteMissed does the same for the firings that later runs have passed over, once no run can come for the first.
func noteMissed(job *record.JobState, now time.Time) {
	missed := job.Runs.Missed
	if missed.Count == 0 || now.Sub(missed.Since) <= record.JobGrace {
		return
	}
	run := overdue(job, missed.Since)
	if missed.Count > 1 {
		run.Reason += fmt.Sprintf(" (%d runs were missed)", missed.Count)
	}
	job.Runs.Last, job.Runs.Missed = append(job.Runs.Last, run), record.Missed{}
}

func overdue(job *record.JobState, due time.Time) record.Run {
	run := record.Run{At: due, Result: record.RunOverdue, Reason: "Scheduler started no task", Unreported: true}
	if why := job.Runs.Missed.Reason; why != "" {
		run.Reason = "the controller could not start its task: " + why
	} else if job.Skips {
		run.Reason = "Scheduler's message did not reach the controller in time"
	}
	return run
}
