package release

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/record"
)

// unchecked returns the requests that this decision has not dealt with either.
func (d *decision) unchecked() []record.Release {
	waiting := d.Unchecked
	for len(waiting) > 0 && !waiting[0].After(d.s.Checked) {
		waiting = waiting[1:]
	}
	return waiting
}

// checkRequest takes the oldest unchecked request. An admissible one replaces the
// one that waits; a rejected one replaces nothing.
func (d *decision) checkRequest() bool {
	waiting := d.unchecked()
	if len(waiting) == 0 || d.s.Ended.Exists() {
		return false
	}
	r := waiting[0]
	verdict, inspected := d.Verdicts[r.Version]
	switch {
	case d.frozenOut(r):
		d.end(r, record.Rejected, d.freezeReason())
	case !inspected:
		d.step.Request = r
		return d.act(Inspect, "")
	case verdict.Outage != "":
		return d.yieldToRollback(r, waiting[1:])
	case verdict.Rejection != "":
		d.end(r, record.Rejected, verdict.Rejection)
	default:
		if d.s.Next.Exists() {
			d.end(d.s.Next, record.Superseded, fmt.Sprintf("release %d came before this one had started", r.Version))
		}
		r.State, r.Image = record.Waiting, verdict.Image
		d.s.Next = r
	}
	d.s.Checked = r.ID
	return true
}

// yieldToRollback keeps a request that cannot be checked from holding up an admissible rollback behind it.
func (d *decision) yieldToRollback(stuck record.Release, behind []record.Release) bool {
	for _, r := range behind {
		switch verdict, inspected := d.Verdicts[r.Version]; {
		case r.Intent != record.Rollback:
		case !inspected:
			d.step.Request = r
			return d.act(Inspect, "")
		case verdict.Image != "":
			d.s.Checked = stuck.ID
			return d.end(stuck, record.Superseded, fmt.Sprintf("release %d, a rollback, came before this one could be checked", r.Version))
		}
	}
	return false
}

// frozenOut reports whether a freeze stops a request. A rollback is what a freeze is there to protect.
func (d *decision) frozenOut(r record.Release) bool {
	return d.Frozen != "" && r.Intent != record.Rollback
}

func (d *decision) freezeReason() string {
	return "releases are " + d.Frozen + "; release again after holdfast unfreeze"
}

// enforceFreeze rejects the waiting request. A committed one runs to its end.
func (d *decision) enforceFreeze() bool {
	if !d.s.Next.Exists() || !d.frozenOut(d.s.Next) || !d.end(d.s.Next, record.Rejected, d.freezeReason()) {
		return false
	}
	d.s.Next = record.Release{}
	return true
}

// outage says why the requests cannot be checked, or "".
func (d *decision) outage() string {
	if waiting := d.unchecked(); len(waiting) > 0 {
		return d.Verdicts[waiting[0].Version].Outage
	}
	return ""
}

// commit makes the waiting request the active one. From here on, no newer release overtakes it.
func (d *decision) commit() bool {
	next := d.s.Next
	newest := len(d.unchecked()) == 0 || next.Intent == record.Rollback && d.outage() != ""
	if !next.Exists() || !newest || d.s.Active.Exists() || !d.Stack.Idle() || d.Acted || d.Refusal != "" || d.frozenOut(next) {
		return false
	}
	next.Reason = ""
	unchanged := next.Image == d.s.Good
	if unchanged && d.Stack.Image == next.Image && d.shortfall(next.Image) == "" {
		if !d.end(next, record.Succeeded, "nothing changed: this image is already running") {
			return false
		}
		d.s.Next = record.Release{}
		return true
	}
	if d.Spec.PreRelease != nil && next.Intent != record.Rollback && !unchanged {
		next.State = record.Preparing
	}
	d.s.Active = record.Rollout{Release: next, Attempt: d.newAttempt()}
	d.s.Next, d.s.Repair = record.Release{}, record.Attempt{}
	return true
}

// overtaken says why the active release must give way, or "". Only a rollback makes it.
func (d *decision) overtaken() string {
	if next := d.s.Next; next.Intent == record.Rollback && next.Image != d.s.Active.Image {
		return fmt.Sprintf("cancelled by release %d, a rollback", next.Version)
	}
	return ""
}
