package release

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/record"
)

// repairPause leaves the stack free for people between attempts to repair it.
const repairPause = 15 * time.Minute

// restore ends a release that was given up, once the stack is back on the good image.
func (d *decision) restore() bool {
	a := &d.s.Active
	switch {
	case d.Stack.update(a.Token).Cancellable():
		return d.act(CancelUpdate, a.Token)
	case !d.repairFailed() && d.repair():
		return true
	case d.Stack.Busy(), d.Stack.Idle() && d.Stack.Image != d.s.Good && !d.repairFailed():
		return false
	case a.Outcome == record.Waiting && !d.repairFailed():
		a.State = record.Waiting
		return true
	case a.Outcome == record.Waiting:
		return d.endActive(record.Failed, a.Reason)
	}
	return d.endActive(a.Outcome, a.Reason)
}

// repairUnasked deals with a stack that holds another image while no release runs. A
// change set does that if it was made while the parameter briefly held that image.
func (d *decision) repairUnasked() bool {
	if d.s.Active.Exists() || d.Acted {
		return false
	}
	if d.Stack.Idle() && d.Stack.Image != d.s.Good && d.s.Repair.Token == "" {
		if d.s.Good == record.NoImage && d.Service.Image == d.Stack.Image && len(d.Service.Crashes) == 0 {
			return d.adopt(d.Stack.Image) && d.admit() // going back would delete a working service
		}
		d.notice("a deploy left %s in the stack, which is not the admitted image; going back to %s", d.Stack.Image, d.s.Good)
	}
	return d.repair()
}

// repair updates the stack until it holds the good image.
func (d *decision) repair() bool {
	r := &d.s.Repair
	own := d.Stack.update(r.Token)
	switch {
	case own.Cancellable() && d.late(own.Started):
		return d.act(CancelUpdate, r.Token)
	case !d.Stack.Idle():
		return false
	case d.Stack.Image == d.s.Good:
		started := r.Token != ""
		*r = record.Attempt{}
		return started
	case d.repairFailed() && d.Now.Sub(cmp.Or(own.Changed, r.Since)) < repairPause:
		return false
	case r.Token == "" || own.seen() || d.repairFailed():
		*r = d.newAttempt()
	}
	return d.send(r)
}

func (d *decision) repairFailed() bool {
	const mostSends = 10
	r := d.s.Repair
	return r.Token != "" && d.Stack.Idle() && (d.Stack.update(r.Token).failed() || r.Sent >= mostSends)
}
