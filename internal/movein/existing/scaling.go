package existing

import (
	"context"
	"errors"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// Scaling is a service's scalable target, and what moves it.
type Scaling struct {
	types.ScalableTarget
	Policies  []types.ScalingPolicy
	Schedules []types.ScheduledAction
}

func (r *reader) readScaling(ctx context.Context, s *Service) error {
	const namespace = types.ServiceNamespaceEcs
	client, id := scaling.NewFromConfig(r.cfg), "service/"+r.Name+"/"+*s.ServiceName
	targets, err := awsclient.All(ctx,
		scaling.NewDescribeScalableTargetsPaginator(client, &scaling.DescribeScalableTargetsInput{ServiceNamespace: namespace, ResourceIds: []string{id}}),
		func(page *scaling.DescribeScalableTargetsOutput) []types.ScalableTarget { return page.ScalableTargets })
	if len(targets) == 0 {
		return r.tolerate("scaling, so each count is today's", err)
	}
	policies, policiesErr := awsclient.All(ctx,
		scaling.NewDescribeScalingPoliciesPaginator(client, &scaling.DescribeScalingPoliciesInput{ServiceNamespace: namespace, ResourceId: &id}),
		func(page *scaling.DescribeScalingPoliciesOutput) []types.ScalingPolicy { return page.ScalingPolicies })
	schedules, schedulesErr := awsclient.All(ctx,
		scaling.NewDescribeScheduledActionsPaginator(client, &scaling.DescribeScheduledActionsInput{ServiceNamespace: namespace, ResourceId: &id}),
		func(page *scaling.DescribeScheduledActionsOutput) []types.ScheduledAction {
			return page.ScheduledActions
		})
	s.Scaling = &Scaling{targets[0], policies, schedules}
	return errors.Join(r.tolerate("scaling policies", policiesErr), r.tolerate("scaling schedules", schedulesErr))
}
