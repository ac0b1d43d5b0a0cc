package jobwatch

import (
	"errors"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model"
	"github.com/holdfast/holdfast/internal/model/record"
)

const (
	// blockingAfter is how long a run with no timeout may keep others from starting before a person hears of it.
	blockingAfter = time.Hour
	// jamQuiet is the least time between two reports of a jam. Runs that overlap a little make a new one each time.
	jamQuiet = 6 * time.Hour
)

// WithTick returns the runs with a tick that has come. It ignores one that has come before, or after a later one.
func WithTick(runs record.Runs, tick record.Tick) record.Runs {
	if tick.At.After(runs.Tick.At) {
		runs.Tick = tick
	}
	return runs
}

// takeTick deals with the open tick, or reports that a run is to start for it. One that gets no run ends as overdue.
func takeTick(now time.Time, job *record.JobState, tasks []Task) (start bool) {
	tick := job.Runs.Tick
	switch running := job.Runs.Running(); {
	case !tick.Open():
		return false
	case slices.ContainsFunc(tasks, func(t Task) bool { return t.Tick.Equal(tick.At) }): // a look started it, and then failed
	case now.Sub(tick.At) > record.JobStartWindow:
	case running >= 0:
		job.Runs.Last[running].Skipped++
		account(job, tick.At, now)
	default:
		return true
	}
	job.Runs.Tick = record.Tick{At: tick.At}
	return false
}

// Started returns the runs after a try to start one for the tick. With no task and no error, none was wanted after all.
func Started(now time.Time, job record.JobState, task string, err error) record.Runs {
	runs := &job.Runs
	if err != nil {
		const longestReason = 300
		runs.Missed.Reason = record.Clip(err.Error(), longestReason)
		if _, spent := errors.AsType[model.Spent](err); spent {
			runs.Tick.Tries++
		}
		return *runs
	}
	if task != "" { // ECS may not show it to the next look
		runs.Last = append([]record.Run{{Task: task, At: record.Stamp(now), Result: record.RunRunning}}, runs.Last...)
		runs.Family = job.Family
		account(&job, runs.Tick.At, now)
	}
	runs.Tick = record.Tick{At: runs.Tick.At}
	return *runs
}

// noteJam brings the jam up to date, and reports whether a person should hear of it now.
func noteJam(now time.Time, runs *record.Runs, tasks []Task) bool {
	var piled, blocking record.Run
	for _, run := range runs.Last { // newest first
		i := slices.IndexFunc(tasks, func(t Task) bool { return t.Run.Task == run.Task })
		if run.Result != record.RunRunning || i < 0 || tasks[i].Stopping || tasks[i].outlasts(now) {
			continue
		}
		if !run.ByHand {
			piled = record.Run{At: run.At, Result: record.RunPiledUp, Running: piled.Running + 1}
		}
		if run.Skipped > 0 && tasks[i].Job.Timeout == 0 && now.Sub(run.At) > blockingAfter {
			blocking = record.Run{Task: run.Task, At: run.At, Result: record.RunBlocking, Skipped: run.Skipped}
		}
	}
	jam := blocking
	if piled.Running > 1 {
		jam = piled
	}
	jam.Unreported = jam.Result != "" && (runs.Jam.Unreported || runs.Jam.Result != jam.Result)
	runs.Jam = jam
	return jam.Unreported && now.Sub(runs.JamReported) > jamQuiet
}
