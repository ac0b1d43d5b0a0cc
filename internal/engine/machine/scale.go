package machine

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A count that someone holds is set in ECS at once, whatever the stack is doing. The stack is then told
// in an update of its own, by repairRules, so that neither a later update nor its rollback moves the count.

// tellWithin is how long a release waits for a held count's tasks to start, so that the stack can be told first.
const tellWithin = 5 * time.Minute

// A Capacity is what decides a process's count: a scalable target, or else the count itself, as both bounds.
type Capacity struct {
	Process string
	record.Bounds
	Scales    bool
	Suspended bool // its schedules are
	// Problem is why it could not be read or set.
	Problem string
}

var scaleRules = []Rule{{
	Name: "held-process-gone",
	when: func(w *World) bool { return len(w.orphanedHolds()) > 0 },
	then: func(t *turn) {
		ended := t.orphanedHolds()
		for i := range ended {
			ended[i].Reset = true
		}
		t.step.Action, t.step.Scale = EndHolds, t.Scale.With(ended...)
	},
}, {
	Name: "count-off",
	when: func(w *World) bool { return len(w.corrections()) > 0 },
	then: func(t *turn) { t.step.Action, t.step.Capacity = SetCapacity, t.corrections()[0] },
}, {
	Name: "counts-changed",
	when: func(w *World) bool { return w.Spec != nil && w.Status.Scaled != w.scaled() },
	then: func(t *turn) { t.Status.Scaled = t.scaled() },
}}

// orphanedHolds returns the holds that are in force for a process which has been removed since.
func (w *World) orphanedHolds() []record.HeldCount {
	return slices.DeleteFunc(slices.Clone(w.Scale.Counts), func(hold record.HeldCount) bool {
		return !hold.InForce(w.Now) || !w.wasRemoved(hold.Process)
	})
}

// wasRemoved judges only a stack at rest, since an update that removes a process may yet roll back.
func (w *World) wasRemoved(process string) bool {
	if !w.Stack.Idle() {
		return w.Stack.Absent()
	}
	told, exists := w.Stack.HeldCounts[process]
	unreleased := w.Stack.Image == record.NoImage && w.Status.Good == record.NoImage && !w.active().Exists()
	// The controller may have missed the removal. A process that was added again has a new ECS service, and
	// parameters that have lost the hold. One whose service was only replaced keeps its parameters.
	scaled := w.Status.Scaled
	forgotten := told == record.NoBounds && !scaled.Stored.IsZero() && w.Scale.Since[process] <= scaled.StoredRevision
	addedAgain := forgotten && slices.ContainsFunc(w.processes(), func(s health.Service) bool {
		return s.Process == process && s.Created.After(scaled.Stored)
	})
	return !exists || unreleased || addedAgain
}

// Heeded returns the processes whose count is held, or has yet to go back to the template's.
func (w *World) Heeded() []string {
	return slices.DeleteFunc(w.Spec.ProcessNames(), func(process string) bool {
		hold, ok := w.Scale.Of(process)
		told, tellable := w.Stack.HeldCounts[process]
		open := ok && (hold.InForce(w.Now) || w.Scale.End(hold).After(w.Status.Scaled.Restored))
		stackHoldsIt := tellable && told != record.NoBounds
		return !open && !stackHoldsIt
	})
}

// HeldAt returns the bounds of a process's hold, or NoBounds.
func (w *World) HeldAt(process string) record.Bounds {
	if hold, ok := w.Scale.Of(process); ok && hold.InForce(w.Now) {
		return hold.Bounds
	}
	return record.NoBounds
}

// corrections returns what each capacity that is off ought to be.
func (w *World) corrections() (wanted []Capacity) {
	if w.Spec == nil {
		return nil
	}
	for _, is := range w.Capacities {
		want := is
		if want.Bounds = w.HeldAt(is.Process); want.Bounds == record.NoBounds {
			want.Bounds = w.Spec.Of(is.Process).Bounds()
		}
		if want.Bounds == record.NoBounds || is.Problem != "" || !slices.Contains(w.Heeded(), is.Process) {
			continue
		}
		if want.Suspended = is.Scales && w.HeldAt(is.Process) != record.NoBounds; !is.Scales {
			want.Bounds = record.Bounds{Min: want.Clamp(is.Min), Max: want.Clamp(is.Min)}
		}
		if want != is {
			wanted = append(wanted, want)
		}
	}
	return wanted
}

// scaled returns what the status ought to say, once no capacity is off.
func (w *World) scaled() record.Scaled {
	was := w.Status.Scaled
	s := record.Scaled{
		Seen: w.Scale.Written, Revision: w.Scale.Revision, Unstored: w.untold(),
		Stored: was.Stored, StoredRevision: was.StoredRevision, Restored: was.Restored,
	}
	if w.Stack.Idle() && !s.Unstored && w.Status.Good != record.NoImage {
		s.Stored, s.StoredRevision = w.Scale.Written, w.Scale.Revision
	}
	for _, c := range w.Capacities {
		if c.Problem != "" {
			s.Problem = record.Clip(record.Label(w.Name, c.Process)+": "+c.Problem, 300)
		}
	}
	// An update that is under way may yet put a hold's bounds back, or roll back to parameters that lack them.
	if s.Unstored = s.Unstored || w.Stack.Busy() && w.Status.Scaled.Unstored; w.Stack.Idle() && !s.Unstored && s.Problem == "" {
		for _, hold := range w.Scale.Counts {
			if end := w.Scale.End(hold); !hold.InForce(w.Now) && end.After(s.Restored) {
				s.Restored = end
			}
		}
	}
	for _, hold := range w.Scale.Counts {
		if end := w.Scale.End(hold); (hold.Reset || !hold.Until.IsZero()) && end.After(s.Restored) && (s.Next.IsZero() || end.Before(s.Next)) {
			s.Next = end
		}
	}
	return s
}

// untold reports whether the stack's parameters say anything but what is held.
func (w *World) untold() bool {
	for process, told := range w.Stack.HeldCounts {
		if told != w.HeldAt(process) {
			return w.Status.Good != record.NoImage
		}
	}
	return false
}

// canTell reports whether an update would only tell the stack. CloudFormation would replace an image that was set
// through ECS, and would wait for tasks that cannot start, while a rollback waited for it.
func (w *World) canTell() bool {
	unsteady := func(s health.Service) bool { return s.Running != s.Desired || s.Completed.IsZero() }
	return w.untold() && w.Status.Next.Intent != record.Rollback && w.runs(w.Stack.Image) &&
		!slices.ContainsFunc(w.processes(), unsteady) && !w.goodHealth().Crashing
}

// tellsFirst reports whether the active release waits until the stack has been told. Otherwise its own update does that.
func (w *World) tellsFirst() bool {
	phase, intent := PhaseOf(*w.active()), w.active().Intent
	return (phase == Migrating || phase == Ready) && intent == "" && w.untold() && !w.repairFailed() &&
		(w.canTell() || w.Now.Sub(w.Scale.Written) < tellWithin)
}
