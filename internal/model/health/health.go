// Package health is the one judge of whether ECS runs an image well. The controller,
// restart and status all ask it, so that they cannot disagree.
package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// ECSLag is how long ECS may go on showing a deployment that has been replaced.
const ECSLag = 30 * time.Second

// SilencedReason is the shortfall of a service that is [Verdict.Silenced].
const SilencedReason = "its tasks were stopping when the count went to 0"

// A Service is what ECS runs. Image is empty if there is no service.
type Service struct {
	Process          string // "" for the main one
	Image            string // of the primary deployment
	Created          time.Time
	Desired, Running int
	Old              int // the running tasks of other deployments
	// Completed is when the primary deployment replaced all others, or zero if it has yet to.
	Completed  time.Time
	RolledBack string // ECS's reason, if it gave up on a deployment
	// Up holds the start times of the primary deployment's running tasks.
	Up []time.Time
	// Crashes holds the service's tasks that failed recently, newest first.
	Crashes []Task
}

// A Goal is what a service is judged against.
type Goal struct {
	record.Health
	Image string
	// Since leaves out the crashes of tasks that were created before it.
	Since time.Time
	// Doubt takes no word from ECS's deployment, for an image that was deployed with no task to try it.
	Doubt bool
	// Proven is set for the good image once it has been seen to work.
	Proven bool
	// Needed asks for a task of a process before any proof, even if its template lets it sleep.
	Needed bool
}

// A Verdict is how a service stands.
type Verdict struct {
	// Shortfall says how ECS falls short of the goal, or is "".
	Shortfall string
	// Asleep is set if the service wants no tasks, and so proves nothing. Among several processes, Sleeper is one
	// that has to run the image for a proof.
	Asleep  bool
	Sleeper string
	// Silenced is set if its tasks were stopping when its count went to zero. That is a failure, and not a sleep.
	Silenced bool
	// Crash is the latest task to have failed, if one has.
	Crash Task
	// Crashing is set while tasks keep stopping, which is worth telling a person.
	Crashing bool
	// Hopeless is set once so many have stopped that a deployment should be given up.
	Hopeless bool
}

// Healthy reports whether the image has been seen to work.
func (v Verdict) Healthy() bool { return v.Shortfall == "" && !v.Asleep }

// Judge is a pure function of a service, read with its tasks.
func Judge(now time.Time, s Service, goal Goal) Verdict {
	crashes := slices.DeleteFunc(slices.Clone(s.Crashes), func(t Task) bool {
		return t.Image != goal.Image || t.Created.Before(goal.Since)
	})
	v := Verdict{Shortfall: s.shortfall(now, goal), Asleep: s.Desired == 0}
	if len(crashes) > 0 {
		v.Crash = crashes[0]
		v.Crashing = s.Image == goal.Image && s.crashing(now, crashes)
		v.Silenced = v.Asleep && s.Image != ""
		v.Hopeless = v.Silenced || s.hopeless(now, goal, crashes)
	}
	if v.Silenced && v.Shortfall == "" {
		v.Shortfall = SilencedReason
	}
	return v
}

func (s Service) shortfall(now time.Time, goal Goal) string {
	// A schedule or a person may have put the count below the minimum. What the service wants now is what counts.
	up, needed := s.Running, min(max(goal.MinCount, 1), s.Desired)
	if settle := goal.Settle.Duration(); settle > 0 {
		up = s.startedBy(now.Add(-settle))
	}
	switch {
	case s.Image == "":
		return "there is no ECS service"
	case s.Image != goal.Image:
		return "ECS runs " + s.Image
	case s.Desired == 0:
		return ""
	case up < needed:
		return fmt.Sprintf("only %d of %d tasks stayed up", up, needed)
	case s.Completed.IsZero():
		return "ECS has not finished its deployment"
	case !goal.Doubt && s.startedBy(s.Completed) > 0:
		// ECS vouches only for the tasks that it had when it completed the deployment. At a count of zero it had none.
		return ""
	case goal.Steady == 0 && !goal.Proven:
		return "the stack does not say how long a task takes to show that it is healthy; deploy this environment"
	case s.startedBy(now.Add(-goal.SteadyAfter())) == 0:
		return fmt.Sprintf("no task has stayed up for %s yet", goal.SteadyAfter())
	}
	return ""
}

// startedBy counts the running tasks that had started by a time.
func (s Service) startedBy(at time.Time) (n int) {
	for _, started := range s.Up {
		if !started.After(at) {
			n++
		}
	}
	return n
}

// margin is by how much a task must outlive one that crashed to count as better off.
const margin = 5 * time.Second

// crashing reports whether several tasks have stopped of late, and their places are still not safely taken.
func (s Service) crashing(now time.Time, crashes []Task) bool {
	const least, lately = 3, 30 * time.Minute
	recent := 0
	for _, t := range crashes {
		if now.Sub(t.Created.Add(t.Lived)) < lately {
			recent++
		}
	}
	// A task that is younger than the last crash's may be the next, but not if it only joins others that replaced them.
	steadyBy := now.Add(-crashes[0].Lived - margin)
	replaced := s.startedBy(steadyBy) > s.startedBy(crashes[0].Created.Add(crashes[0].Lived))
	return recent >= least && s.startedBy(steadyBy) < s.Desired && !replaced
}

// hopeless catches what the circuit breaker may not count: containers that start and
// then exit. The threshold is above the breaker's, which gets to go first. A task that
// has outlived all those that crashed is a sign that the trouble has passed.
func (s Service) hopeless(now time.Time, goal Goal, crashes []Task) bool {
	const least, steady = 6, 2 * time.Minute
	longest := time.Duration(0)
	for _, t := range crashes {
		longest = max(longest, t.Lived)
	}
	recovering := s.Image == goal.Image && s.startedBy(now.Add(-min(longest+margin, steady))) > 0
	return len(crashes) >= max(least, s.Desired+1) && !recovering
}
