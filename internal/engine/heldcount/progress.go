package heldcount

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// Progress returns what the status ought to say of the held counts, once there are no Corrections.
func (v View) Progress() record.Scaled {
	p := v.Scaled
	p.Seen, p.Revision = v.Scale.Written, v.Scale.Revision
	p.Problem = v.problem()
	// An update that is under way may yet put held bounds back, or roll back to parameters that lack them.
	p.Unstored = v.Unstored() || v.Stack.Busy() && v.Scaled.Unstored

	stored := v.Stack.Idle() && !p.Unstored
	if stored && v.Released {
		p.Stored, p.StoredRevision = v.Scale.Written, v.Scale.Revision
	}
	if stored && p.Problem == "" {
		p.Restored = v.latestEnd(p.Restored)
	}
	p.Next = v.nextEnd(p.Restored)
	return p
}

func (v View) problem() (problem string) {
	for _, c := range v.Capacities {
		if c.Problem != "" {
			problem = record.Clip(record.Label(v.Service, c.Process)+": "+c.Problem, 300)
		}
	}
	return problem
}

// latestEnd returns when a held count last ended, or the given time if that is later.
func (v View) latestEnd(latest time.Time) time.Time {
	for _, held := range v.Scale.Counts {
		if end := v.Scale.End(held); !held.InForce(v.Now) && end.After(latest) {
			latest = end
		}
	}
	return latest
}

// nextEnd returns the first end of a held count after a time, or zero if there is none.
func (v View) nextEnd(after time.Time) (next time.Time) {
	for _, held := range v.Scale.Counts {
		ends := held.Reset || !held.Until.IsZero()
		end := v.Scale.End(held)
		if ends && end.After(after) && (next.IsZero() || end.Before(next)) {
			next = end
		}
	}
	return next
}
