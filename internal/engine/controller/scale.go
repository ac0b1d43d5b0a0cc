package controller

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// observeCapacities reads those of the processes whose count is held. A failure must not stop a release, so it is only noted.
func (p *pass) observeCapacities(ctx context.Context) {
	w := &p.world
	w.Capacities = nil
	for _, s := range append([]health.Service{w.Service}, w.Processes...) {
		if s.Image == "" || !slices.Contains(w.Heeded(), s.Process) {
			continue
		}
		c := machine.Capacity{Process: s.Process, Bounds: record.Bounds{Min: s.Desired, Max: s.Desired}}
		out, err := p.scaling.DescribeScalableTargets(ctx, &scaling.DescribeScalableTargetsInput{
			ServiceNamespace: types.ServiceNamespaceEcs, ScalableDimension: types.ScalableDimensionECSServiceDesiredCount,
			ResourceIds: []string{p.scalingID(s.Process)},
		})
		if err != nil {
			c.Problem = awsclient.Message(err)
		} else if c.Scales = len(out.ScalableTargets) > 0; c.Scales {
			target := out.ScalableTargets[0]
			c.Min, c.Max = int(aws.ToInt32(target.MinCapacity)), int(aws.ToInt32(target.MaxCapacity))
			c.Suspended = target.SuspendedState != nil && aws.ToBool(target.SuspendedState.ScheduledScalingSuspended)
		}
		w.Capacities = append(w.Capacities, c)
	}
}

// observeHeldParameters adds the stack's parameters for the held processes that the spec does not list. Only
// the stack can say that such a process is gone, since the spec may be lost, or ahead of an update that rolls back.
func (p *pass) observeHeldParameters() {
	told := map[string]record.Bounds{}
	maps.Copy(told, p.stack.HeldCounts)
	for _, hold := range p.world.Scale.Counts {
		if bounds, ok := record.StoredBounds(hold.Process, p.stack.Given); ok {
			told[hold.Process] = bounds
		}
	}
	p.stack.HeldCounts = told
}

func (p *pass) serviceARN(process string) string {
	return p.stack.Of(process).Outputs[record.OutputServiceARN]
}

func (p *pass) scalingID(process string) string {
	return strings.Join([]string{"service", path.Base(p.world.Spec.Cluster), path.Base(p.serviceARN(process))}, "/")
}

// setCapacity starts no deployment. New bounds move the count into them.
func (p *pass) setCapacity(ctx context.Context, c machine.Capacity) (err error) {
	if !c.Scales {
		_, err = p.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{
			Cluster: &p.world.Spec.Cluster, Service: new(p.serviceARN(c.Process)), DesiredCount: new(int32(c.Min)),
		})
		return err
	}
	_, err = p.scaling.RegisterScalableTarget(ctx, &scaling.RegisterScalableTargetInput{
		ServiceNamespace: types.ServiceNamespaceEcs, ScalableDimension: types.ScalableDimensionECSServiceDesiredCount,
		ResourceId: new(p.scalingID(c.Process)), MinCapacity: new(int32(c.Min)), MaxCapacity: new(int32(c.Max)),
		SuspendedState: &types.SuspendedState{ScheduledScalingSuspended: &c.Suspended},
	})
	return err
}

// heldParameters returns the values by which an update tells the stack which counts are held.
func (p *pass) heldParameters() map[string]string {
	values := map[string]string{}
	for process := range p.stack.HeldCounts {
		least, most := record.BoundsParameters(process)
		held := p.world.HeldAt(process)
		values[least], values[most] = strconv.Itoa(held.Min), strconv.Itoa(held.Max)
	}
	return values
}
