// Package oneoff is a task that runs once: the service's own, with another command and
// perhaps another image. [Run.Stage] says, from what has been recorded and what ECS shows,
// which call is next or how the task ended. Package runner makes the calls.
package oneoff

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
)

const (
	// StartWindow is how long a task may wait for capacity. ECS honours RunTask's
	// token for at least an hour, so within it a second call starts no second task.
	StartWindow = 30 * time.Minute
	// visibleWithin is how long ECS may take to show a task that it has started.
	visibleWithin = 5 * time.Minute
)

// A Run is what has been done so far to run a task.
type Run struct {
	Definition string // the revision, once it is registered
	ID         string // the task, once it has started
	// Since is when the later of those two happened.
	Since time.Time
	// Timeout is the one that the task started with.
	Timeout time.Duration
	// Stopping is set once the task has been told to stop.
	Stopping bool
}

// A Stage is how far a run has come.
type Stage int

// The stages on the way.
const (
	Unregistered Stage = iota
	Unstarted
	Running
	Overdue // still running at its timeout, or after being told to stop
)

// The ways in which a run ends.
const (
	NeverStarted Stage = iota + Overdue + 1 // nothing had room for it within StartWindow
	Lost                                    // ECS no longer knows the task
	Stopped                                 // on request, whatever it then exited with
	Failed
	Finished
)

// Stage is a pure function of the run and of its task, as ECS shows it.
func (r Run) Stage(now time.Time, task health.Task) Stage {
	switch waited := now.Sub(r.Since); {
	case r.ID == "" && r.Definition == "":
		return Unregistered
	case r.ID == "" && waited > StartWindow:
		return NeverStarted
	case r.ID == "":
		return Unstarted
	case task.ID != r.ID && waited > visibleWithin:
		return Lost
	case task.ID != r.ID:
		return Running
	case !task.Stopped && (r.Stopping || now.Sub(task.Created) > r.Timeout):
		return Overdue
	case !task.Stopped:
		return Running
	case r.Stopping:
		return Stopped
	case task.Failure != "":
		return Failed
	}
	return Finished
}
