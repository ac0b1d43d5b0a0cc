// Package heldcount decides what to do about the counts that people hold with holdfast scale. It makes no calls.
//
// A held count is in three places. The scale record has what was asked for. ECS has the count or the bounds that
// apply, which are set at once, even while the stack is busy. The stack's parameters have a copy, which is stored
// later, and keeps CloudFormation from putting the template's count back. A [View] compares the three.
package heldcount

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A View is what one pass knows of a service's counts.
type View struct {
	Now     time.Time
	Service string
	Spec    *record.Spec // nil if it is missing
	Stack   cfn.Stack
	// Scale is what people have asked for, and Scaled how far the controller had come with that.
	Scale  record.Scale
	Scaled record.Scaled
	// Processes are all of the service's. Capacities are those of the Watched ones.
	Processes  []health.Service
	Capacities []Capacity
	// Released is set if the service has a good image, and Releasing while a release is active.
	Released, Releasing bool
}

// HeldAt returns the bounds at which a process's count is held, or NoBounds.
func (v View) HeldAt(process string) record.Bounds {
	if held, ok := v.Scale.Of(process); ok && held.InForce(v.Now) {
		return held.Bounds
	}
	return record.NoBounds
}

func (v View) isHeld(process string) bool { return v.HeldAt(process) != record.NoBounds }

// Watched returns the processes whose count is held, or has yet to go back to the template's.
func (v View) Watched() []string {
	return slices.DeleteFunc(v.Spec.ProcessNames(), func(process string) bool { return !v.watches(process) })
}

func (v View) watches(process string) bool {
	if stored, ok := v.Stack.HeldCounts[process]; ok && stored != record.NoBounds {
		return true
	}
	held, ok := v.Scale.Of(process)
	return ok && (held.InForce(v.Now) || v.Scale.End(held).After(v.Scaled.Restored))
}
