package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// inSource leaves out the services that the source does not have.
func (v *promoteVerb) inSource(ctx context.Context, targets []store.Records) ([]store.Records, error) {
	theirs, err := v.source.listed(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(targets, func(r store.Records) bool {
		isAbsent := !slices.Contains(theirs, r.Service.Name)
		if isAbsent {
			v.note("Leaving out %s, which %s does not have.", r.Service.Name, v.source.env.Name)
		}
		return isAbsent
	}), nil
}

// readSources reads the services in the source. It looks again if one is busy: a pipeline promotes as soon as its
// release has ended, and a read that misses that ending would have it promote the image before.
func (v *promoteVerb) readSources(ctx context.Context, names []string) ([]store.Records, error) {
	sources, err := v.source.read(ctx, names, exists)
	isBusy := func(r store.Records) bool { return r.Status.Busy() }
	if err != nil || !slices.ContainsFunc(sources, isBusy) {
		return sources, err
	}
	if err := v.Sleep(ctx, record.SpreadTime); err != nil {
		return nil, err
	}
	return v.source.read(ctx, names, exists)
}

// openSource finds the way to the source: by the flags, else by the target's promotion setting,
// else by the config file, else as to the target.
func (v *promoteVerb) openSource(ctx context.Context, promotion *record.Promotion) error {
	source := &v.source
	source.env.App = v.env.App
	if promotion != nil && promotion.From == source.env.Name {
		source.region = cmp.Or(source.region, promotion.Region)
		if source.profile == "" { // a profile is a way into that account already
			v.role = cmp.Or(v.role, promotion.Role)
		}
	}
	at := source.locate()
	if source.profile == "" {
		if v.role != "" || v.profile != "" || at.profile == "" { // the role trusts the target's account
			source.profile, at.profile = v.profile, v.home.profile
		}
		at.region = cmp.Or(at.region, v.aws.Region)
	} else if cfg, err := v.LoadAWS(ctx, at.profile, at.region); err == nil {
		at.region = cmp.Or(cfg.Region, v.aws.Region)
	}
	source.region = at.region // for the commands that it prints
	if err := source.connect(ctx, at); err != nil {
		return err
	}
	if v.role == "" {
		return source.refuseOtherAccount(ctx)
	}
	source.use(awsclient.AsRole(source.aws, v.role, "holdfast-promote"))
	return nil
}
