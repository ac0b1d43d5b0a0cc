package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/record"
)

// observeSlot reads a copy's slot. A rejection is final, so it does not turn away a request on a read
// that may have missed the claim which came just before it.
func (p *pass) observeSlot(ctx context.Context) error {
	w, roster, place := &p.world, p.records.Roster, p.records.Copy()
	if !place.Exists() {
		return nil
	}
	read := func() error {
		slots, err := p.store.Slots(ctx, p.Environment, place.Slot)
		if err == nil {
			w.Tenancy = machine.Tenancy{Slot: slots[0], Removed: roster.Format != 0 && roster.Previews.Copy(p.service.Name) != place}
		}
		return err
	}
	readAt := p.Now()
	if err := read(); err != nil {
		return err
	}
	for _, r := range slices.Backward(w.Unchecked) {
		if w.TurnsAway(r) && readAt.Sub(r.RequestedAt) < record.SpreadTime {
			p.letSpread(r.RequestedAt)
			if err := read(); err != nil {
				return err
			}
			break
		}
	}
	if p.records.Status.Format == 0 {
		return p.recallTenancy(ctx)
	}
	return nil
}

// recallTenancy lets a copy that has lost its status keep the preview that it has. Whatever
// CloudFormation has left behind since that preview's first release still counts.
func (p *pass) recallTenancy(ctx context.Context) error {
	status := &p.world.Status
	status.Turn = p.world.Slot.Turn.Count
	if admitted := p.records.Admitted; record.IsImage(admitted.Value) {
		status.UsedSince = admitted.Modified.Truncate(time.Second)
	}
	if !p.records.LastEnded.Exists() {
		return nil
	}
	past, err := p.past(ctx)
	for _, r := range past {
		if r.State != record.Rejected {
			status.UsedSince = earliest(status.UsedSince, r.RequestedAt.Truncate(time.Second))
		}
	}
	return err
}

// misdirected says why a request does not suit a copy, or one of the environment's own services.
// A pull request may write anything to a copy, and none of it may touch another service or a deploy.
func (p *pass) misdirected(request record.Request) error {
	slot := p.records.Copy().Slot
	isElsewhere := func(member string) bool {
		return member != p.service.Name && p.records.Roster.Previews.Copy(member).Slot != slot
	}
	switch {
	case slot == 0 && request.Preview != "":
		return fmt.Errorf("%s is one of the environment's own services, and takes no preview's image", p.service.Name)
	case slot != 0 && request.Intent == record.Deploy:
		return errors.New("a preview's copy takes no image from a deploy; deploy first, and then run holdfast preview up")
	case p.records.Roster.Format != 0 && slices.ContainsFunc(request.Set.Members(), isElsewhere):
		return errors.New("a set has either the environment's own services, or the copies in one slot; release those apart")
	}
	return nil
}

// tellSlot wakes a copy's slot after a step that may let it close, or be freed. If that fails, the sweep makes up for it.
func (p *pass) tellSlot(ctx context.Context, before, after record.Status) {
	hasFailed := after.Ended.Exists() && after.Good == record.NoImage
	if slot := p.world.Slot; slot.Number > 0 && !p.world.Removed && (hasFailed || after.Turn != before.Turn) {
		if err := p.wakeSlot(ctx, slot.Number); err != nil {
			p.log.Warn("could not wake the slot", "error", err)
		}
	}
}

// forget clears the records from which the next preview could learn of this one, or go back to its images.
func (p *pass) forget(ctx context.Context) error {
	w := &p.world
	if p.records.OwnFreeze.Frozen {
		lifted := record.Freeze{By: "the controller, on closing a preview"}
		if _, err := p.store.SetFreeze(ctx, p.service.Parameter(record.FreezeRecord), lifted); err != nil {
			return err
		}
	}
	if w.Status.Checked.Version == 0 && !p.records.LastEnded.Exists() {
		return nil
	}
	if err := p.store.ForgetRuns(ctx, p.service, p.Now().UTC().Truncate(time.Second)); err != nil {
		return err
	}
	if err := p.store.ForgetHistory(ctx, p.service); err != nil {
		return err
	}
	p.records.LastEnded = record.Release{}
	if err := p.setProven(ctx, record.Proven{Through: w.Status.Checked}); err != nil {
		return err
	}
	wait := record.SpreadTime // the next preview's first pass must not read the earlier versions
	if deleted, err := p.store.DeleteIfAltered(ctx, p.service); err != nil {
		return err
	} else if deleted {
		wait = 30 * time.Second // which AWS asks for before a name is used again
	}
	p.Sleep(wait)
	return nil
}
