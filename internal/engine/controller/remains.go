package controller

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model"
	"github.com/holdfast/holdfast/internal/model/record"
)

// readRemains looks for what a preview has left in a copy whose stack has no image any more.
func (p *pass) readRemains(ctx context.Context) (left machine.Remains, err error) {
	left.Read = true
	if p.world.Spec == nil || p.stack.Absent() {
		return left, nil
	}
	if left.Tasks, left.Stopping, err = p.oneOffTasks(ctx); err != nil {
		return left, err
	}
	since := cmp.Or(p.world.Status.UsedSince, p.world.Slot.Turn.Closing.Since)
	if since.IsZero() {
		return left, nil
	}
	// An update that cannot delete a resource ends well all the same, and the stack then no longer lists it.
	undeleted, err := p.live.Undeleted(ctx, p.stack.ID, since)
	if err != nil {
		return left, err
	}
	for _, r := range undeleted {
		switch r.Type {
		case "AWS::ECS::TaskDefinition": // it runs nothing, and is in nobody's way
			continue
		case "AWS::ECS::Service":
			service, err := p.live.Service(ctx, live.Stack{Outputs: map[string]string{record.OutputServiceARN: r.ID}}, p.world.Spec)
			if err != nil && !awsclient.Is(err, "ServiceNotFoundException") { // which ECS may say once it has purged one
				return left, err
			} else if service.ARN == "" {
				continue
			} else if service.Desired > 0 {
				left.Services = append(left.Services, service.ARN)
			}
		default:
			if p.world.Slot.Claim.Cleared {
				continue
			}
			left.Unverifiable = true
		}
		left.Resources = append(left.Resources, fmt.Sprintf("the %s %s (%s)", r.Type, r.ID, record.Clip(r.Reason, 200)))
	}
	return left, nil
}

// oneOffTasks returns the ids of the copy's running tasks that holdfast run or a job's schedule has started,
// and reports whether any others are still stopping.
func (p *pass) oneOffTasks(ctx context.Context) (ids []string, stopping bool, err error) {
	spec, families := p.world.Spec, []string{p.service.RunFamily()}
	for _, process := range spec.ProcessNames() {
		if definition := p.stack.Of(process).Outputs[record.OutputTaskDefinition]; definition != "" && spec.JobPages > 0 {
			families = append(families, live.FamilyOf(definition))
		}
	}
	tasks, err := p.live.OfFamilies(ctx, spec.Cluster, families, nil)
	for _, t := range tasks {
		owner, ok := live.OneOffOwner(p.Environment, t)
		isOwn := ok && owner == p.service
		if isOwn && aws.ToString(t.DesiredStatus) != "STOPPED" {
			ids = append(ids, path.Base(aws.ToString(t.TaskArn)))
		} else if isOwn && aws.ToString(t.LastStatus) != "STOPPED" {
			stopping = true
		}
	}
	return ids, stopping, err
}

// stopRemains ends whatever still runs the preview's code.
func (p *pass) stopRemains(ctx context.Context) (err error) {
	cluster, left := p.world.Spec.Cluster, p.world.Remains
	for _, id := range left.Tasks {
		err = cmp.Or(p.tasks.Stop(ctx, cluster, id, "its preview was closed"), err)
	}
	for _, arn := range left.Services {
		_, failed := p.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: &cluster, Service: &arn, DesiredCount: new(int32(0))})
		err = cmp.Or(err, failed)
	}
	if awsclient.Denied(err) {
		return model.Refusal(awsclient.Message(err))
	}
	return err
}
