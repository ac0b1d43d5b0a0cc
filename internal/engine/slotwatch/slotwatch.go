// Package slotwatch decides when a preview's slot closes, and when it is free again. It makes no calls.
//
// It only decides that. Each copy in a closing slot empties itself, by the rules of package machine.
package slotwatch

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// patience is how long a claim may go without a request. The command that made it may have been killed.
const patience = 3 * time.Minute

// A View is what the controller has read of one slot.
type View struct {
	Now      time.Time
	Previews record.Previews
	Slot     record.Slot
	All      []record.Slot // the environment's
	Copies   []Copy        // the slot's
}

// A Copy is what a service's records say. Any of them may be missing.
type Copy struct {
	Name     string
	Desired  record.ID
	Admitted string
	Status   record.Status
}

// A Step is what to do about a slot. The zero value is nothing.
type Step struct {
	// Close is to be stored in the slot's turn.
	Close record.Closing
	// Wake names the copies that have yet to empty themselves.
	Wake []string
	// Free ends the turn.
	Free bool
	// Abandon deletes the claims of a slot that has been removed.
	Abandon bool
}

// Acts reports whether there is anything to do.
func (s Step) Acts() bool { return s.Close.Exists() || len(s.Wake) > 0 || s.Free || s.Abandon }

// Decide returns the next step.
func Decide(v View) (step Step) {
	if cause := v.cause(); cause != "" && !v.Slot.Turn.Closing.Exists() {
		step.Close = record.Closing{Preview: v.Slot.Preview(), Cause: cause, Since: v.Now.UTC().Truncate(time.Second)}
	}
	// A removed slot stays closing, and its copies empty themselves. Should it come back, it is freed once they have.
	step.Abandon = !v.Previews.Has(v.Slot.Number)
	if step.Abandon {
		return step
	}
	isClosing := step.Close.Exists() || v.Slot.Turn.Closing.Exists()
	for _, c := range v.Copies {
		lostClaim := v.Slot.IsFree() && c.hasGoodImage()
		if lostClaim || isClosing && c.Status.Turn != v.Slot.Turn.Count+1 {
			step.Wake = append(step.Wake, c.Name)
		}
	}
	step.Free = v.Slot.Turn.Closing.Exists() && len(step.Wake) == 0
	return step
}

// cause says why the slot has to close, or is "".
func (v View) cause() record.Cause {
	var requested []time.Time
	for _, c := range v.Copies {
		requested = append(requested, c.Desired.RequestedAt)
	}
	switch slot := v.Slot; {
	case !slot.IsOpen():
		return slot.Cause()
	case !v.Previews.Has(slot.Number):
		return record.SlotRemoved
	case slot.Yields(v.All):
		return record.Doubled
	case v.Now.After(slot.ExpiresAt(v.Previews, requested...)):
		return record.Expired
	case slices.ContainsFunc(v.Copies, Copy.isInUse):
		return ""
	case slices.ContainsFunc(v.Copies, v.hasFailed), v.Now.Sub(slot.Claim.Written) > patience:
		return record.NeverUp
	}
	return ""
}

func (c Copy) hasGoodImage() bool { return record.IsImage(c.Status.Good) }

// isInUse reports whether a copy has an image, or may be about to.
func (c Copy) isInUse() bool {
	hasImage := c.hasGoodImage() || record.IsImage(c.Admitted)
	isUnchecked := c.Desired.Version != 0 && c.Desired.After(c.Status.Checked)
	return hasImage || isUnchecked || c.Status.Next.Exists() || c.Status.Active.Exists()
}

// hasFailed reports whether the slot's preview has asked an unused copy for an image, and has had its answer.
func (v View) hasFailed(c Copy) bool {
	latest := c.Status.Release
	return latest.State.Final() && !latest.LostSlot && !latest.RequestedAt.Before(v.Slot.Claim.Written)
}
