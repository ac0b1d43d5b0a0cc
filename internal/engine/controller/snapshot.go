package controller

import "context"

// takeSnapshot brings the status's snapshot up to date, for the next step to store. No rule
// reads it, and `holdfast status` can do without it, so a failure is only logged.
func (p *pass) takeSnapshot(ctx context.Context) {
	status := &p.world.Status
	if status.Revision == 0 || p.stack.Owner().KnownNotToBe(p.Environment) { // a snapshot is no reason for a first status
		return
	}
	var err error
	if status.Snapshot, err = p.live.Snapshot(ctx, p.stack, p.world.Spec, status.Snapshot); err != nil {
		p.log.Warn("cannot read the stack's task definitions", "error", err)
	}
}
