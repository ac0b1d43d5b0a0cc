package machine

import (
	"errors"
	"path"
	"slices"

	"github.com/holdfast/holdfast/internal/model/decline"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Stored takes note that a step's status has been written.
func (w *World) Stored(status record.Status) {
	if !status.Active.Is(w.active().ID) {
		w.refusal = "" // it was about another release
	}
	w.Status = status
}

// Answered takes note of how AWS answered a step's call, for the next decision. Made is
// the task definition or the task that the call made. It returns an error that was no answer.
func (w *World) Answered(step Step, made string, err error) error {
	switch step.Action { // whatever the answer to one of these, a release goes on
	case SetCapacity:
		w.capacitySet(step.Capacity, err)
		return nil
	case EndHolds:
		w.Scale.Counts = step.Scale.Counts
		return nil
	}
	refusal, refused := errors.AsType[decline.Refusal](err)
	_, spent := errors.AsType[decline.Spent](err)
	_, notYet := errors.AsType[decline.NotYet](err)
	switch a := w.Status.Tasked(); {
	case refused:
		// Once is for the rules to hear of it. Twice means that they have nothing else to try.
		w.called, w.refusal = w.refusal != "", string(refusal)
		return nil
	case err != nil && !spent && !notYet:
		return err
	case step.Action == RegisterTask && err == nil:
		a.TaskDefinition, a.Since = made, w.Now
		return nil // the task can start in this pass
	case step.Action == RunTask && err == nil:
		task := taskOf(*a)
		*task.id(&a.Release), a.Reason, a.Since = made, "", w.Now
		a.TaskCluster, a.TaskTimeout = path.Base(w.Spec.Cluster), task.spec(w.Spec).Timeout
	case step.Action == StopTask && (a.State == record.Restoring || w.trialLapsed()):
		w.Task.Stopping = true
		return nil // the way back does not wait for it
	case step.Action == RunTask:
		if a.Reason = "ECS could not start the task: " + err.Error(); spent {
			a.Sent++
		}
	case step.Action == UpdateStack && spent:
		for _, attempt := range []*record.Attempt{&w.active().Attempt, &w.Status.Repair} {
			if attempt.Token == step.Token {
				attempt.Token = w.newAttempt().Token
			}
		}
	}
	w.called = true
	return nil
}

func (w *World) capacitySet(set Capacity, err error) {
	if err != nil {
		set.Problem = err.Error()
	}
	w.Capacities[slices.IndexFunc(w.Capacities, func(c Capacity) bool { return c.Process == set.Process })] = set
	if set.Process == "" {
		w.Service.Desired = set.Clamp(w.Service.Desired)
	} else if i := slices.IndexFunc(w.Processes, func(s health.Service) bool { return s.Process == set.Process }); i >= 0 {
		w.Processes[i].Desired = set.Clamp(w.Processes[i].Desired)
	}
}
