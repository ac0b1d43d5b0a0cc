package machine

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/engine/heldcount"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// What ought to be done about the counts that people hold is worked out in package heldcount. This file is all
// that the machine adds: when to do it, and how that takes turns with releases.

// countRules set a held count in ECS at once, whatever the stack is doing. A repair then stores it in the stack.
var countRules = []Rule{{
	Name: "held-process-gone",
	when: func(s *situation) bool { return len(s.counts().Orphans()) > 0 },
	then: func(t *turn) {
		t.step.Scale = t.counts().WithOrphansReset()
		t.call(WriteScale)
	},
}, {
	Name: "count-differs",
	when: func(s *situation) bool { return len(s.counts().Corrections()) > 0 },
	then: func(t *turn) {
		t.step.Capacity = t.counts().Corrections()[0]
		t.call(SetCapacity)
	},
}, {
	Name: "counts-changed",
	when: func(s *situation) bool { return s.Spec != nil && s.Status.Scaled != s.counts().Progress() },
	then: func(t *turn) { t.Status.Scaled = t.counts().Progress() },
}}

// countParameters keep the held counts in the stack, so that neither a later update nor its rollback moves them.
var countParameters = stackParameter{
	differs: func(s *situation) bool { return s.counts().Unstored() },
	canMend: (*situation).canStoreCounts,
	values:  func(s *situation, _ bool) map[string]string { return s.counts().Parameters() },
	advice: func(s *situation) string {
		return "the counts from holdfast scale could not be stored in the stack " + s.Stack.Name +
			", so a deploy may change them for a moment; see the stack's events"
	},
}

func (s *situation) counts() heldcount.View {
	return heldcount.View{
		Now: s.Now, Service: s.Name, Spec: s.Spec, Stack: s.Stack,
		Scale: s.Scale, Scaled: s.Status.Scaled,
		Processes: s.AllProcesses(), Capacities: s.Capacities,
		Released: s.hasGoodImage(), Releasing: s.active().Exists(),
	}
}

// WatchedCounts returns the processes whose Capacities a decision needs.
func (w *World) WatchedCounts() []string {
	s := situationOf(*w)
	return s.counts().Watched()
}

// canStoreCounts reports whether an update would store the held counts and do nothing else. CloudFormation would
// replace an image that was set through ECS. It would wait for tasks that cannot start, and a rollback would wait for it.
func (s *situation) canStoreCounts() bool {
	unsteady := func(p health.Service) bool { return p.Running != p.Desired || p.Completed.IsZero() }
	steady := !slices.ContainsFunc(s.AllProcesses(), unsteady) && !s.goodHealth().Crashing
	return steady && s.runs(s.Stack.Image) && s.Status.Next.Intent != record.Rollback
}

// countsGoFirst reports whether the active release waits until the stack has the held counts.
// Otherwise its own update stores them.
func (s *situation) countsGoFirst() bool {
	const patience = 5 * time.Minute // for the tasks of a new count to start
	a := s.active()
	if !a.Phase.beforeRollout() || a.Intent != "" || !s.counts().Unstored() || s.repairFailed() {
		return false
	}
	return s.canStoreCounts() || s.Now.Sub(s.Scale.Written) < patience
}

// countCallAnswered makes the world show a call's effect, or its failure, so that this pass does not repeat it.
func (w *World) countCallAnswered(step Step, err error) {
	if step.Action == WriteScale {
		w.Scale.Counts = step.Scale.Counts
		return
	}
	set := step.Capacity
	if err != nil {
		set.Problem = err.Error()
	}
	for i, capacity := range w.Capacities {
		if capacity.Process == set.Process {
			w.Capacities[i] = set
		}
	}
	if set.Process == "" {
		w.Service.Desired = set.Clamp(w.Service.Desired)
	}
	for i, process := range w.Processes {
		if process.Process == set.Process {
			w.Processes[i].Desired = set.Clamp(process.Desired)
		}
	}
}
