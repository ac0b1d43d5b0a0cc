package deploy

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/review/assembly"
)

// complete holds the states of a stack whose last operation has succeeded.
var complete = []string{"CREATE_COMPLETE", "IMPORT_COMPLETE", "UPDATE_COMPLETE", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"}

// deployAndRecord runs cdk, and adds to Deployed. If cdk fails or is stopped, only the stacks can say how far it came.
func (d *Deploy) deployAndRecord(ctx context.Context, wave []assembly.Stack) error {
	before := d.tryReadStacks(ctx, wave)
	err := d.deployStacks(ctx, wave, d.checkMayGoOn)
	if err == nil {
		d.Deployed = append(d.Deployed, namesOf(wave)...)
		return nil
	}
	_ = d.awaitStacks(ctx, d.othersUnderWay(ctx, wave)) // if this is cut short too, the first cause is the one to report
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeWithin)
	defer cancel()
	for i, now := range d.tryReadStacks(ctx, wave) {
		was := before[i]
		if was == nil || now == nil {
			continue
		}
		hasChanged := was.Absent() || now.Updated.After(was.Updated)
		if hasChanged && slices.Contains(complete, now.Status) {
			d.Deployed = append(d.Deployed, wave[i].Name)
		}
	}
	return d.withLeftRepositories(err, wave)
}

// tryReadStacks returns nil for a stack that it cannot read, which is no reason to stop a deploy.
func (d *Deploy) tryReadStacks(ctx context.Context, stacks []assembly.Stack) []*live.Stack {
	found, _ := awsclient.ReadEach(ctx, stacks, func(ctx context.Context, s assembly.Stack) (*live.Stack, error) {
		stack, err := d.Live.Stack(ctx, s.Name)
		if err != nil {
			return nil, nil
		}
		return &stack, nil
	})
	return found
}
