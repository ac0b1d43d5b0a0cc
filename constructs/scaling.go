package constructs

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	scale "github.com/aws/aws-cdk-go/awscdk/v2/awsapplicationautoscaling"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"
)

func (s *DecoupledService) addScaling() {
	scaling := s.props.Scaling
	if scaling == nil {
		return
	}
	s.TaskCount = s.Service.AutoScaleTaskCount(&scale.EnableScalingProps{
		MinCapacity: optionalNumber(scaling.Min),
		MaxCapacity: jsii.Number(scaling.Max),
	})
	in, out := seconds(scaling.Cooldown.In), seconds(scaling.Cooldown.Out)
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
		s.scaleOnRequests()
	}
	if queue := scaling.Queue; queue != nil {
		s.scaleOnQueue("Queue", &queue.Name, queue.MessagesPerTask)
	}
	for _, name := range sortedKeys(scaling.Schedules) {
		bounds := scaling.Schedules[name]
		schedule := &scale.ScalingSchedule{Schedule: scale.Schedule_Expression(&bounds.Schedule), MinCapacity: optionalNumber(bounds.Min), MaxCapacity: optionalNumber(bounds.Max)}
		if bounds.TimeZone != "" {
			schedule.TimeZone = awscdk.TimeZone_Of(&bounds.TimeZone)
		}
		s.TaskCount.ScaleOnSchedule(&name, schedule)
	}
}

// scaleOnRequests gives every strategy the same policy, so that a change of strategy updates it in place.
func (s *DecoupledService) scaleOnRequests() {
	id, scaling := jsii.String("Requests"), s.props.Scaling
	s.TaskCount.ScaleOnRequestCount(id, &awsecs.RequestCountScalingProps{
		RequestsPerTarget: jsii.Number(scaling.RequestsPerMinute), TargetGroup: s.TargetGroup,
		ScaleInCooldown: seconds(scaling.Cooldown.In), ScaleOutCooldown: seconds(scaling.Cooldown.Out),
	})
	if s.props.Deployment.Shifts() {
		policy := s.scalableTarget().Node().FindChild(id).Node().DefaultChild().(scale.CfnScalingPolicy)
		policy.SetTargetTrackingScalingPolicyConfiguration(s.tracking(scaling.RequestsPerMinute, s.requestsToBothGroups()...))
	}
}

// requestsToBothGroups adds up the requests per task of the two target groups. In mid-shift each group has a full set
// of tasks and a share of the requests, so the sum is what a task will get once one set is left.
//
// Arithmetic reads a missing point as 0, so the idle group's 0 could pass for the load while the live group is late.
// A minute therefore has a value only if both groups have reported it, or all that have healthy tasks. The second
// covers a group that is silent because it is empty. With no traffic the live group reports 0, which scales in.
func (s *DecoupledService) requestsToBothGroups() (queries []*scalingQuery) {
	for i, group := range s.targetGroups {
		of := map[string]*string{"LoadBalancer": group.FirstLoadBalancerFullName(), "TargetGroup": group.TargetGroupFullName()}
		queries = append(queries,
			scalingMetric(fmt.Sprint("requests", i+1), "AWS/ApplicationELB", "RequestCountPerTarget", "Sum", of),
			scalingMetric(fmt.Sprint("tasks", i+1), "AWS/ApplicationELB", "HealthyHostCount", "Maximum", of))
	}
	const (
		sum      = "requests1 + requests2"
		reported = "IF(requests1 >= 0, tasks1) + IF(requests2 >= 0, tasks2)"
		complete = "(requests1 >= 0 AND requests2 >= 0) OR (reported >= tasks1 + tasks2 AND reported + " + sum + " > 0)"
	)
	return append(queries,
		&scalingQuery{Id: jsii.String("reported"), Expression: jsii.String(reported), ReturnData: false},
		&scalingQuery{Id: jsii.String("load"), Expression: jsii.String("IF(" + complete + ", " + sum + ")"), ReturnData: true})
}

// ScaleOnQueue keeps the messages that wait for each task, or that it is handling,
// near a target. The service must have Scaling.
func (s *DecoupledService) ScaleOnQueue(queue awssqs.IQueue, messagesPerTask int) {
	if s.TaskCount == nil || messagesPerTask < 1 {
		fail(s, "to scale on a queue, give the service Scaling with its bounds, and ask for at least one message per task")
	}
	s.scaleOnQueue("Queue "+*queue.Node().Id(), queue.QueueName(), messagesPerTask)
}

func (s *DecoupledService) scaleOnQueue(id string, queue *string, messagesPerTask int) {
	// A minute has a value only once SQS has reported all of it: arithmetic would read a late point as an empty queue.
	// REPEAT covers a minute that ECS has yet to report. With no task there is nothing to divide by, so any message
	// then reads as over the target, which starts one.
	backlog := fmt.Sprintf("IF(waiting >= 0 AND working >= 0, "+
		"IF(waiting + working > 0 AND FILL(tasks, REPEAT) > 0, (waiting + working) / FILL(tasks, REPEAT), IF(waiting + working > 0, %d, 0)))", 2*messagesPerTask)
	inQueue := map[string]*string{"QueueName": queue}
	inService := map[string]*string{"ClusterName": s.props.Cluster.ClusterName(), "ServiceName": s.Service.ServiceName()}
	scale.NewCfnScalingPolicy(s.TaskCount, &id, &scale.CfnScalingPolicyProps{
		PolicyName:      &id,
		PolicyType:      jsii.String("TargetTrackingScaling"),
		ScalingTargetId: s.scalableTarget().ScalableTargetId(),
		TargetTrackingScalingPolicyConfiguration: s.tracking(messagesPerTask,
			scalingMetric("waiting", "AWS/SQS", "ApproximateNumberOfMessagesVisible", "Maximum", inQueue),
			scalingMetric("working", "AWS/SQS", "ApproximateNumberOfMessagesNotVisible", "Maximum", inQueue),
			// Each task reports its CPU once a minute, which counts the tasks without Container Insights.
			scalingMetric("tasks", "AWS/ECS", "CPUUtilization", "SampleCount", inService),
			&scalingQuery{Id: jsii.String("backlog"), Expression: &backlog, ReturnData: true},
		),
	})
}

func (s *DecoupledService) scalableTarget() scale.ScalableTarget {
	return s.TaskCount.Node().FindChild(jsii.String("Target")).(scale.ScalableTarget)
}

type (
	scalingQuery   = scale.CfnScalingPolicy_TargetTrackingMetricDataQueryProperty
	targetTracking = scale.CfnScalingPolicy_TargetTrackingScalingPolicyConfigurationProperty
)

// tracking keeps the result of some metric math near a target.
func (s *DecoupledService) tracking(target int, queries ...*scalingQuery) *targetTracking {
	cooldown := s.props.Scaling.Cooldown
	return &targetTracking{
		TargetValue:     jsii.Number(target),
		ScaleInCooldown: jsii.Number(cooldown.In.Seconds()), ScaleOutCooldown: jsii.Number(cooldown.Out.Seconds()),

		CustomizedMetricSpecification: &scale.CfnScalingPolicy_CustomizedMetricSpecificationProperty{Metrics: listOf(queries...)},
	}
}

func scalingMetric(id, namespace, name, statistic string, dimensions map[string]*string) *scalingQuery {
	var list []*scale.CfnScalingPolicy_TargetTrackingMetricDimensionProperty
	for _, key := range sortedKeys(dimensions) {
		list = append(list, &scale.CfnScalingPolicy_TargetTrackingMetricDimensionProperty{Name: &key, Value: dimensions[key]})
	}
	return &scalingQuery{Id: &id, ReturnData: false, MetricStat: &scale.CfnScalingPolicy_TargetTrackingMetricStatProperty{
		Stat: &statistic,
		Metric: &scale.CfnScalingPolicy_TargetTrackingMetricProperty{
			Namespace: &namespace, MetricName: &name, Dimensions: listOf(list...),
		},
	}}
}
