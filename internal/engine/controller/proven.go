package controller

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
)

// past returns the service's finished releases, oldest first.
func (p *pass) past(ctx context.Context) ([]record.Release, error) {
	records := p.records
	records.Status, records.Proven = p.world.Status, p.world.Proven
	return p.store.Past(ctx, records)
}

// recordEnding brings the record of proven images up to date with a release that has ended.
// It is filled in from the history, which also covers a record that was lost or never written.
func (p *pass) recordEnding(ctx context.Context, ended record.Release) error {
	proven, status := p.world.Proven, p.world.Status
	if ended.Intent != record.Adoption && ended.After(proven.Through) {
		proven.Through = ended.ID
	}
	lacksGood := status.Good != record.NoImage && !proven.Has(status.Good)
	if lacksGood || ended.Proves() {
		past, err := p.past(ctx)
		if err != nil {
			return err
		}
		proven = proven.With(past)
	}
	return p.setProven(ctx, proven)
}

// recordProof notes that the good image, which had not run when it was released, has now been seen to work.
func (p *pass) recordProof(ctx context.Context) error {
	past, err := p.past(ctx)
	if err != nil {
		return err
	}
	good := p.world.Status.Good
	brought := func(r record.Release) bool { return r.Brought() && r.Image == good }
	if !slices.ContainsFunc(past, brought) { // the history has outgrown it
		past = append(past, record.Release{ID: record.NewID(0, p.world.Now), State: record.Succeeded, Image: good})
	}
	for i, r := range past {
		past[i].Unproven = r.Unproven && !brought(r)
	}
	return p.setProven(ctx, p.world.Proven.With(past))
}

func (p *pass) setProven(ctx context.Context, proven record.Proven) error {
	if err := p.store.SetProven(ctx, p.service, proven); err != nil {
		return err
	}
	p.world.Proven = proven
	return nil
}
