// Package scale holds a process's count by hand. It only writes a record and watches: the
// controller sets the count, tells the stack, and ends the hold when its time is up.
package scale

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Wish is what someone asks for. With nothing set, it is the template's.
type Wish struct{ Count, Min, Max *int }

// Bounds returns what a wish comes to for a process.
func (w Wish) Bounds(label string, template record.Health) (record.Bounds, error) {
	switch {
	case template.Bounds() == record.NoBounds:
		return record.NoBounds, fmt.Errorf("the count of %s cannot be set: it is a daemon", label)
	case w.Count != nil:
		return check(record.Bounds{Min: *w.Count, Max: *w.Count})
	case w == Wish{}:
		return template.Bounds(), nil
	case template.Count != nil:
		return record.NoBounds, fmt.Errorf("%s has a fixed count and no auto scaling, so --min and --max do not apply; use --count", label)
	case w.Min == nil:
		return check(record.Bounds{Min: min(template.MinCount, *w.Max), Max: *w.Max})
	case w.Max != nil:
		return check(record.Bounds{Min: *w.Min, Max: *w.Max})
	}
	return check(record.Bounds{Min: *w.Min, Max: max(*w.Min, template.MaxCount)})
}

func check(b record.Bounds) (record.Bounds, error) {
	if b.Min < 0 || max(b.Min, b.Max) > record.MostTasks {
		return b, fmt.Errorf("an ECS service cannot have %s tasks; give a number from 0 to %d", b, record.MostTasks)
	} else if b.Max < b.Min {
		return b, fmt.Errorf("--max %d is below --min %d; give a larger one, or leave it out", b.Max, b.Min)
	}
	return b, nil
}

// A Change is a new hold, or the reset of one.
type Change struct {
	record.HeldCount
	Store *store.Store
	Now   func() time.Time
	Sleep once.Sleep
	// Records are the service's, as last read.
	Records store.Records

	version int64 // of its last write
	written time.Time
}

// The ways in which a hold can be gone before the controller has carried it out.
var (
	ErrOvertaken = errors.New("someone else scaled this process at the same moment, and their numbers stand")
	ErrEnded     = errors.New("the hold has ended, since someone reset it or its ECS service was removed")
)

// Write stores the change beside the holds of the other processes.
func (c *Change) Write(ctx context.Context) error {
	old, restored := c.Records.Scale, c.Records.Status.Scaled.Restored
	next := old.With(c.HeldCount)
	next.Counts = slices.DeleteFunc(next.Counts, func(h record.HeldCount) bool {
		return h.Process != c.Process && !h.InForce(c.Now()) && !old.End(h).After(restored)
	})
	return c.put(ctx, next)
}

func (c *Change) put(ctx context.Context, value record.Scale) error {
	service := c.Records.Service
	write := func(ctx context.Context) (int64, error) { return c.Store.SetScale(ctx, service, value) }
	version, err := once.Put(ctx, c.Sleep, write, func(ctx context.Context) (int64, error) {
		r, err := c.Store.Read(ctx, service)
		if r.Scale.Revision >= value.Revision && c.isIn(r.Scale) {
			return r.Scale.Revision, nil
		}
		return 0, err
	})
	c.version, c.written = version, c.Now()
	return err
}

// isIn reports whether a record says of the process what the change does.
func (c *Change) isIn(scale record.Scale) bool {
	hold, found := scale.Of(c.Process)
	if c.Reset {
		return !found || hold.Reset
	}
	return found && !hold.Reset && hold.Bounds == c.Bounds && hold.Until.Equal(c.Until)
}

// Look reports whether the controller has carried the change out. No sweep reads
// the record, so it writes that again, with no change, if the event seems to have been lost.
func (c *Change) Look(ctx context.Context) (done bool, err error) {
	const patience = 20 * time.Second
	r, err := c.Store.Read(ctx, c.Records.Service)
	if err != nil || r.Scale.Revision < c.version {
		return false, err
	}
	c.Records = r
	switch hold, found := r.Scale.Of(c.Process); {
	case c.isIn(r.Scale):
	case found && !hold.Reset:
		return false, ErrOvertaken
	default:
		return false, ErrEnded
	}
	done = r.Status.Scaled.Seen.Equal(r.Scale.Written)
	if !done && c.Now().Sub(c.written) > patience {
		return false, c.put(ctx, r.Scale.With())
	}
	return done, nil
}
