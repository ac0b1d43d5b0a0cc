// Package scale is all that the verbs know of held counts. It writes the record of them, and reads that for status.
// The controller sets the count in ECS, stores it in the stack's parameters, and ends it when its time is up.
package scale

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Wish is the count or the bounds that someone asks for. With nothing set, it is the template's.
type Wish struct{ Count, Min, Max *int }

// bounds returns what a wish comes to for a process.
func (w Wish) bounds(label string, template record.Health) (record.Bounds, error) {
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

// Held returns the held count that is in force for a process, or nil.
func Held(r store.Records, process string, now time.Time) *record.HeldCount {
	if held, ok := r.Scale.Of(process); ok && held.InForce(now) {
		return &held
	}
	return nil
}

// Problem says why the controller cannot set one of a service's counts, or is "".
func Problem(r store.Records) string { return r.Status.Scaled.Problem }
