package constructs

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsapplicationautoscaling"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/jsii-runtime-go"
)

// Tasks are added quickly and removed slowly: too few hurt users, too many only cost.
const (
	scaleOutCooldown = time.Minute
	scaleInCooldown  = 5 * time.Minute
)

func (s *DecoupledService) addScaling() {
	scaling := s.props.Scaling
	if scaling == nil {
		return
	}
	s.TaskCount = s.Service.AutoScaleTaskCount(&awsapplicationautoscaling.EnableScalingProps{
		MinCapacity: optionalNumber(scaling.Min),
		MaxCapacity: jsii.Number(scaling.Max),
	})
	in, out := seconds(scaleInCooldown), seconds(scaleOutCooldown)
	if scaling.CPUPercent != 0 {
		s.TaskCount.ScaleOnCpuUtilization(jsii.String("Cpu"), &awsecs.CpuUtilizationScalingProps{
			TargetUtilizationPercent: jsii.Number(scaling.CPUPercent), ScaleInCooldown: in, ScaleOutCooldown: out,
		})
	}
	if scaling.MemoryPercent != 0 {
		s.TaskCount.ScaleOnMemoryUtilization(jsii.String("Memory"), &awsecs.MemoryUtilizationScalingProps{
			TargetUtilizationPercent: jsii.Number(scaling.MemoryPercent), ScaleInCooldown: in, ScaleOutCooldown: out,
		})
	}
	if scaling.RequestsPerMinute != 0 {
		s.TaskCount.ScaleOnRequestCount(jsii.String("Requests"), &awsecs.RequestCountScalingProps{
			RequestsPerTarget: jsii.Number(scaling.RequestsPerMinute), TargetGroup: s.TargetGroup, ScaleInCooldown: in, ScaleOutCooldown: out,
		})
	}
}
