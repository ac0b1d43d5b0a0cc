// Package prune deletes the images that no environment can need. A lifecycle rule
// cannot do that, since ECR does not see what runs or what a rollback may ask for.
//
// It reads the registry and every environment into a [World], and [Decide], a pure
// function, chooses from that.
package prune

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Pruner works on one app's registry.
type Pruner struct {
	App string
	// Registry reaches the registry stack. Of its repositories, only those in Repositories are touched.
	Registry        aws.Config
	RegistryAccount string
	Repositories    []string
	Environments    []Environment
	// NotDeployed names the environments that need not be read, as long as nothing shows that they are deployed.
	NotDeployed []string
	// Keep is how many of each repository's newest images stay, needed or not. So do those pulled in the last KeepPulled days.
	Keep, KeepPulled int
	Now              func() time.Time
	Sleep            func(context.Context, time.Duration) error
}

// Plan says what could be deleted now. It fails if any environment cannot be read.
func (p Pruner) Plan(ctx context.Context) ([]Plan, error) {
	world, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	return Decide(world, p.Keep, nil), nil
}

// Apply looks again, and deletes the planned images that still nothing needs. The plans
// that it returns say which are gone. If there are none, it has deleted nothing.
func (p Pruner) Apply(ctx context.Context, planned []Plan) ([]Plan, error) {
	// The second look must see any write that the first one missed.
	if err := p.Sleep(ctx, record.SpreadTime); err != nil {
		return nil, err
	}
	world, err := p.look(ctx)
	if err != nil {
		return nil, err
	}
	plans := Decide(world, p.Keep, planned)
	for i, plan := range plans {
		if err := p.registry().remove(ctx, world.Repositories[i].Name, plan.Delete); err != nil {
			return plans, err
		}
	}
	return plans, nil
}

// look reads the environments last, since they change most.
func (p Pruner) look(ctx context.Context) (world World, err error) {
	const century = 36_500 // days; more could overflow
	world.Now = p.Now()
	world.PulledAfter = world.Now.AddDate(0, 0, -min(p.KeepPulled, century))
	stack := p.App + "-registry"
	resources, err := live.New(p.Registry).Resources(ctx, stack)
	if err != nil {
		return world, fmt.Errorf("the stack %s: %w", stack, err)
	}
	records, err := p.records(ctx, stack, resources["AWS::SSM::Parameter"])
	if err != nil {
		return world, err
	}
	world.Repositories, err = p.registry().read(ctx, p.Repositories, resources["AWS::ECR::Repository"])
	if err != nil {
		return world, err
	}
	world.Services, world.Environments, err = p.survey(ctx, records)
	return world, err
}
