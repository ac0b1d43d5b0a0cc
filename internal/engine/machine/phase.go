package machine

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A Phase is where a request, or the service as a whole, stands. It is worked out from
// the status, whose own field has fewer values because released programs read it.
type Phase string

// The phases of a request.
const (
	Pending    Phase = "pending"     // written, and not checked yet
	Queued     Phase = "queued"      // admissible; a newer request can still take its place
	Migrating  Phase = "migrating"   // committed, and its pre-release task runs
	Ready      Phase = "ready"       // committed, and waiting for the stack
	RollingOut Phase = "rolling-out" // admitted-image holds its image
	Restoring  Phase = "restoring"   // given up; the good image is being put back

	AwaitingDeploy = Phase(record.AwaitingDeploy)
	Checking       = Phase(record.Checking)
	Finishing      = Phase(record.Finishing)

	Succeeded  = Phase(record.Succeeded)
	Rejected   = Phase(record.Rejected)
	Failed     = Phase(record.Failed)
	Superseded = Phase(record.Superseded)
)

// The phases of the service, in which a request may be in any of its own.
const (
	Always    Phase = "always"
	Bound     Phase = "bound"     // the status refers to the stack that exists, or there is none
	Repairing Phase = "repairing" // Restoring, Finishing or telling the stack of a held count, unless a repair has failed
	AtRest    Phase = "at rest"   // no request is committed
	OnTrial   Phase = "on trial"  // AtRest, while the good image's post-release task runs
)

// Final reports whether a request in this phase has ended.
func (p Phase) Final() bool { return record.State(p).Final() }

// PhaseOf returns the phase of a committed request, or AtRest if there is none.
func PhaseOf(r record.Rollout) Phase {
	switch r.State {
	case record.Preparing:
		return Migrating
	case record.Waiting:
		return Ready
	case record.RollingOut:
		return cmp.Or(Phase(r.Stage), RollingOut)
	case record.Restoring:
		return Restoring
	}
	return AtRest
}

// in reports whether the rules of a phase apply.
func (w *World) in(phase Phase) bool {
	bound := w.Stack.Absent() || w.Stack.ID == w.Status.StackID
	if phase == Always || !bound { // what a new stack holds is known once it is idle
		return phase == Always
	}
	switch phase {
	case Bound:
		return true
	case Pending:
		return w.Spec != nil && len(w.unchecked()) > 0
	case Queued:
		return w.Spec != nil && w.Status.Next.Exists()
	case Repairing:
		telling := (w.in(Migrating) || w.in(Ready)) && (w.tellsFirst() || w.repairUpdate().Cancellable())
		return (w.in(Restoring) || w.in(Finishing) || telling) && !w.repairFailed()
	case OnTrial:
		return w.in(AtRest) && w.Status.Trial.Exists()
	case AtRest:
		return w.Spec != nil && !w.active().Exists() && !w.called
	}
	return PhaseOf(*w.active()) == phase && !w.called
}
