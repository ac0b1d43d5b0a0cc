package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/internal/review/plan"
)

// The copies in slots run pull requests' code, so nothing may depend on how they fare. They are deployed once the
// environment's own stacks have been, and its releases go on again, in runs of their own.

// mostHeld is about how many copies one run has. A pause must fit in a parameter, with names of any length.
const mostHeld = 60

// goesLast reports whether a stack is a copy's, and no other kind of stack needs it.
func (w Work) goesLast(stack assembly.Stack) bool {
	return w.slotOf(stack) > 0 &&
		!slices.ContainsFunc(w.all, func(s assembly.Stack) bool { return w.slotOf(s) == 0 && w.needs(s, stack) })
}

func (w Work) slotOf(stack assembly.Stack) int { return w.plan.CopyIn(stack.Name).Slot }

// slotsInRuns splits the slots whose copies change. A slot's copies may need each other, so they stay together.
func (w Work) slotsInRuns() (runs [][]int) {
	counts, held := map[int]int{}, 0
	var slots []int
	for _, stack := range w.Copies {
		counts[w.slotOf(stack)]++
		slots = append(slots, w.slotOf(stack))
	}
	slices.Sort(slots)
	for _, slot := range slices.Compact(slots) {
		if runs == nil || held+counts[slot] > mostHeld {
			runs, held = append(runs, nil), 0
		}
		runs[len(runs)-1], held = append(runs[len(runs)-1], slot), held+counts[slot]
	}
	return runs
}

// inSlots returns the work of deploying just the copies in some slots.
func (w Work) inSlots(slots []int) Work {
	copies := slices.DeleteFunc(slices.Clone(w.Copies), func(s assembly.Stack) bool { return !slices.Contains(slots, w.slotOf(s)) })
	w.First, w.Rest, w.Copies, w.Paused, w.Unsettled, w.Images = nil, copies, nil, nil, nil, nil
	for _, stack := range copies {
		if w.found[stack.Name].template != nil {
			w.Paused = append(w.Paused, w.serviceOf(stack))
		}
	}
	return w
}

// A copiesRun deploys the copies in some slots. A slot that cannot be deployed is set aside, and the others go on.
type copiesRun struct {
	*Session
	approved, latest Proposal
	slots            []int
	deployed         []string
	faults           []error
}

// deployCopies returns the stacks that it has deployed.
func (s *Session) deployCopies(ctx context.Context, approved Proposal) ([]string, error) {
	r := &copiesRun{Session: s, approved: approved, latest: approved}
	for _, r.slots = range approved.Work.slotsInRuns() {
		if err := r.finish(ctx); err != nil {
			r.faults = append(r.faults, err)
			break
		}
	}
	if r.faults == nil {
		return r.deployed, nil
	}
	summary := errors.New("the environment's own stacks are up to date, but not all of its previews' copies; " +
		"if a preview is the cause, take it down with holdfast preview down, and deploy again")
	return r.deployed, Failed(errors.Join(append([]error{summary}, r.faults...)...))
}

// finish tries again for as long as each failure is that of a slot which it can set aside.
func (r *copiesRun) finish(ctx context.Context) error {
	for {
		r.setAsideStuck()
		d := r.Base
		if d.Work, d.By = r.latest.Work.inSlots(r.slots), r.latest.caller; len(d.Rest) == 0 {
			return nil
		}
		d.Recheck = func(ctx context.Context, _ bool) error { return r.recheck(ctx, &d) }
		err := d.Run(ctx)
		r.deployed = append(r.deployed, d.Deployed...)
		if errors.Is(err, errOutdated) {
			continue
		}
		if err == nil || d.stopped || ctx.Err() != nil || !r.setAsideFailed(ctx, &d) {
			return err
		}
		r.faults = append(r.faults, err)
		r.latest.Work.Copies = slices.DeleteFunc(slices.Clone(r.latest.Work.Copies), func(s assembly.Stack) bool {
			return slices.Contains(d.Deployed, s.Name)
		})
	}
}

// recheck goes on with a newer plan, unless that is no longer the one that was approved. Previews open and close
// at any time, so it is the kinds of danger that count, and not in which slots they are.
func (r *copiesRun) recheck(ctx context.Context, d *Deploy) error {
	next, err := r.Propose(ctx)
	if err != nil {
		return err
	}
	next.Work.Copies = slices.DeleteFunc(next.Work.Copies, func(s assembly.Stack) bool {
		return slices.Contains(r.deployed, s.Name) || !slices.Contains(namesOf(r.latest.Work.Copies), s.Name)
	})
	work := next.Work.inSlots(r.slots)
	for _, danger := range next.Plan.Dangers {
		isKnown := func(f plan.Finding) bool { return f.Kind == danger.Kind }
		if slices.Contains(work.Names(), danger.Stack) &&
			!slices.ContainsFunc(r.approved.Plan.Dangers, isKnown) && !r.allows(danger.Kind) {
			return fmt.Errorf("the plan has a new danger in %s: %s", danger.Stack, danger.Text)
		}
	}
	for _, s := range work.Rest {
		if was := r.approved.Work.found[s.Name]; !was.failed && !was.busy && !work.found[s.Name].template.Equal(was.template) {
			return fmt.Errorf("someone else has deployed %s meanwhile", s.Name)
		}
	}
	r.latest = next
	if slices.ContainsFunc(work.Rest, r.isStuck) {
		return errOutdated
	}
	d.Work = work
	return nil
}

func (s *Session) allows(kind plan.Kind) bool { return slices.Contains(s.Allowed, string(kind)) }

// isStuck reports whether a stack takes no update, and this deploy may not roll it back.
func (r *copiesRun) isStuck(s assembly.Stack) bool {
	return r.latest.Work.found[s.Name].remedy != "" && !r.allows(plan.StackStuck)
}

func (r *copiesRun) setAsideStuck() {
	for _, s := range r.latest.Work.inSlots(r.slots).Rest {
		if r.isStuck(s) {
			r.setAside(s)
			r.faults = append(r.faults, errors.New(r.latest.Work.found[s.Name].remedy))
		}
	}
}

// setAsideFailed sets aside the slots in which a run has failed, and reports whether it found any.
func (r *copiesRun) setAsideFailed(ctx context.Context, d *Deploy) bool {
	var failed []string
	for i, now := range d.tryReadStacks(ctx, d.Rest) {
		if s := d.Rest[i]; now != nil && !slices.Contains(d.Deployed, s.Name) && hasFailed(*now, d.began) {
			r.setAside(s)
			failed = append(failed, s.Name)
		}
	}
	if failed != nil {
		r.faults = append(r.faults, errors.New("not deployed: "+strings.Join(failed, ", ")))
	}
	return failed != nil
}

// hasFailed tells a stack that a run could not deploy from one that it never reached, or that a release rolled back earlier.
func hasFailed(stack live.Stack, began time.Time) bool {
	wasUpdated := !began.IsZero() && !stack.Updated.Before(began)
	return stack.Stuck() || strings.Contains(stack.Status, "ROLLBACK") && (wasUpdated || stack.Absent())
}

func (r *copiesRun) setAside(s assembly.Stack) {
	r.slots = slices.DeleteFunc(slices.Clone(r.slots), func(slot int) bool { return slot == r.latest.Work.slotOf(s) })
}
