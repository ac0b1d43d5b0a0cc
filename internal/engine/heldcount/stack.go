package heldcount

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Unstored reports whether the stack's parameters say anything but what is held.
func (v View) Unstored() bool {
	for process, stored := range v.Stack.HeldCounts {
		if stored != v.HeldAt(process) {
			return v.Released // before that, the first release's update stores them
		}
	}
	return false
}

// Parameters returns the values by which an update stores the held counts in the stack.
func (v View) Parameters() map[string]string {
	values := map[string]string{}
	for process := range v.Stack.HeldCounts {
		least, most := record.BoundsParameters(process)
		held := v.HeldAt(process)
		values[least] = strconv.Itoa(held.Min)
		values[most] = strconv.Itoa(held.Max)
	}
	return values
}

// Resets says which counts an update of the stack would put back, since nobody holds them. It is "" if none.
func (v View) Resets() string {
	var resets []string
	for _, p := range v.Processes {
		fixed := v.Spec.Of(p.Process).Count
		if fixed == nil || p.Image == "" || p.Desired == *fixed || v.isHeld(p.Process) {
			continue
		}
		what := "the count"
		if p.Process != "" {
			what += " of " + p.Process
		}
		const reset = "%s went from %d, which was set outside CloudFormation, back to the template's %d"
		resets = append(resets, fmt.Sprintf(reset, what, p.Desired, *fixed))
	}
	return strings.Join(resets, "; ")
}

// Orphans returns the held counts that are in force for a process which has been removed since.
func (v View) Orphans() (orphans []record.HeldCount) {
	for _, held := range v.Scale.Counts {
		if held.InForce(v.Now) && v.wasRemoved(held.Process) {
			orphans = append(orphans, held)
		}
	}
	return orphans
}

// WithOrphansReset returns the next version of the scale record, which ends the Orphans.
func (v View) WithOrphansReset() record.Scale {
	orphans := v.Orphans()
	for i := range orphans {
		orphans[i].Reset = true
	}
	return v.Scale.With(orphans...)
}

// wasRemoved judges only a stack at rest, since an update that removes a process may yet roll back.
func (v View) wasRemoved(process string) bool {
	if !v.Stack.Idle() {
		return v.Stack.Absent()
	}
	_, exists := v.Stack.HeldCounts[process]
	unreleased := v.Stack.Image == record.NoImage && !v.Released && !v.Releasing
	return !exists || unreleased || v.wasAddedAgain(process)
}

// wasAddedAgain finds a removal that the controller missed. A process that was added again has a new ECS service,
// and parameters that have lost the held count. One whose ECS service was only replaced keeps its parameters.
func (v View) wasAddedAgain(process string) bool {
	wasStored := !v.Scaled.Stored.IsZero() && v.Scale.Since[process] <= v.Scaled.StoredRevision
	lost := wasStored && v.Stack.HeldCounts[process] == record.NoBounds
	isNew := func(p health.Service) bool { return p.Process == process && p.Created.After(v.Scaled.Stored) }
	return lost && slices.ContainsFunc(v.Processes, isNew)
}
