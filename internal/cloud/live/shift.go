package live

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/health"
)

// Shift reads the deployment that is moving a service's traffic. If there is none, its ARN is empty.
func (r *Reader) Shift(ctx context.Context, cluster string, service Service) (health.Shift, error) {
	forward := []types.ServiceDeploymentStatus{types.ServiceDeploymentStatusPending, types.ServiceDeploymentStatusInProgress}
	back := []types.ServiceDeploymentStatus{types.ServiceDeploymentStatusRollbackRequested, types.ServiceDeploymentStatusRollbackInProgress}
	listed, err := r.ecs.ListServiceDeployments(ctx, &ecs.ListServiceDeploymentsInput{
		Cluster: &cluster, Service: &service.ARN, Status: append(forward, back...),
	})
	if err != nil || len(listed.ServiceDeployments) == 0 {
		return health.Shift{}, err
	}
	arn := aws.ToString(listed.ServiceDeployments[0].ServiceDeploymentArn)
	out, err := r.ecs.DescribeServiceDeployments(ctx, &ecs.DescribeServiceDeploymentsInput{ServiceDeploymentArns: []string{arn}})
	if err != nil || len(out.ServiceDeployments) == 0 {
		return health.Shift{}, err
	}
	d := out.ServiceDeployments[0]
	shift := health.Shift{
		Process: service.Process, ARN: arn,
		Back: !slices.Contains(forward, d.Status), Baking: d.LifecycleStage == types.ServiceDeploymentLifecycleStageBakeTime,
	}
	if target := d.TargetServiceRevision; target != nil {
		shift.Percent = aws.ToFloat64(target.RequestedProductionTrafficWeight)
	}
	return shift, nil
}
