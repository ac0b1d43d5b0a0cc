package constructs

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/rights"
	"github.com/holdfast/holdfast/workload"
)

// longRate matches a rate of an hour or more.
var longRate = regexp.MustCompile(`^rate\((\d+ (hour|day)|([6-9]\d|\d{3,}) minute)`)

// addJobs schedules runs of the service's own task definition, so each release
// moves the jobs to its image in the same stack update.
func (s *DecoupledService) addJobs() {
	p := s.props
	if len(p.Jobs) == 0 {
		return
	}
	scope := base.NewConstruct(s, jsii.String("Jobs"))
	scope.Node().AddValidation(&needsController{s})
	role := awsiam.NewRole(scope, jsii.String("Scheduler"), &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(jsii.String("scheduler.amazonaws.com"), &awsiam.ServicePrincipalOpts{
			Conditions: &map[string]any{"StringEquals": map[string]*string{"aws:SourceAccount": s.stack.Account()}},
		}),
	})
	s.jobRole, s.skipping = role, map[string]*skippingJob{}
	// Any revision, so that the policy is not a step behind a release.
	revisions := arn(s.stack, "ecs", "task-definition/"+*s.TaskDefinition.Family()+":*")
	run := when(allow([]string{"ecs:RunTask"}, revisions), "ArnEquals", "ecs:cluster", *p.Cluster.ClusterArn())
	tasks := arn(s.stack, "ecs", "task/"+*p.Cluster.ClusterName()+"/*")
	if e, ok := s.environment(); ok {
		run = notOthers(e, run) // another app may have the same family
		grant(role, tagAtCreation(e, "RunTask", tasks))
	} else {
		grant(role, when(allow(rights.TagTasks.Actions, tasks), "StringEquals", "ecs:CreateAction", "RunTask"))
	}
	grant(role, run, passToTasks(*s.TaskDefinition.TaskRole().RoleArn()), passToTasks(*s.TaskDefinition.ObtainExecutionRole().RoleArn()))

	for _, name := range sortedKeys(p.Sidecars) {
		if p.Sidecars[name].After[workload.MainContainer] == workload.Healthy {
			awscdk.Annotations_Of(scope).AddWarningV2(jsii.String("holdfast:jobWaitsForHealth"), jsii.String("the sidecar "+name+" waits for app to be healthy, "+
				"which a job's command never is, so the job's task may fail to start; have the sidecar wait for start instead"), nil)
		}
	}
	for _, name := range sortedKeys(p.Jobs) {
		s.addJob(scope, name, p.Jobs[name])
	}
}

func (s *DecoupledService) addJob(scope base.Construct, name string, job workload.Job) {
	schedule := s.newSchedule(scope, "Job "+name, "The job "+name, job, &awsscheduler.CfnSchedule_TargetProperty{
		Arn: s.props.Cluster.ClusterArn(), EcsParameters: s.jobParameters(name, job), Input: s.jobInput(job),
	})
	s.main.schedules = append(s.main.schedules, schedule)
	if job.Overlap == workload.SkipOverlap {
		s.skipOverlaps(scope, name, schedule)
	} else if longRate.MatchString(job.Schedule) {
		awscdk.Annotations_Of(schedule).AddWarningV2(jsii.String("holdfast:longRate"), jsii.String(job.Schedule+" counts from when the schedule is written, "+
			"and every release writes it, so the job could run at each one; use cron, as in cron(0 * * * ? *) hourly or cron(0 3 * * ? *) daily, "+
			"or set overlap: skip, whose clock no release touches"), nil)
	}
}

// newSchedule calls a target at a job's times, under the jobs' role.
func (s *DecoupledService) newSchedule(
	scope base.Construct, id, what string, job workload.Job, target *awsscheduler.CfnSchedule_TargetProperty,
) awsscheduler.CfnSchedule {
	target.RoleArn = s.jobRole.RoleArn()
	// By default a start that fails is tried for a day, and may then run beside the next.
	target.RetryPolicy = &awsscheduler.CfnSchedule_RetryPolicyProperty{
		MaximumEventAgeInSeconds: jsii.Number(record.JobStartWindow.Seconds()), MaximumRetryAttempts: jsii.Number(3),
	}
	schedule := awsscheduler.NewCfnSchedule(scope, &id, &awsscheduler.CfnScheduleProps{
		Description:                jsii.String(what + " of " + *s.Node().Path()),
		ScheduleExpression:         &job.Schedule,
		ScheduleExpressionTimezone: optionalString(job.TimeZone),
		FlexibleTimeWindow:         &awsscheduler.CfnSchedule_FlexibleTimeWindowProperty{Mode: jsii.String("OFF")},
		Target:                     target,
	})
	schedule.Node().AddDependency(s.jobRole)
	s.OnceReleased(schedule)
	return schedule
}

// delaySchedules puts every schedule after every process, so that no job runs an image whose rollout is about to fail.
func (s *DecoupledService) delaySchedules() {
	for _, schedule := range s.main.schedules {
		for _, process := range s.All() {
			schedule.Node().AddDependency(process.resource)
		}
	}
}

// needsController refuses settings that nothing would enforce. Only at synthesis is it known that no controller has the service.
type needsController struct{ s *DecoupledService }

func (n *needsController) Validate() *[]*string {
	var problems []string
	for _, job := range n.s.props.Jobs {
		if n.s.main.managed == nil && job.Timeout != 0 {
			problems = append(problems, "only a controller can stop a job at its Timeout; pass the service to Controller.Manage, or remove the Timeout")
		}
		if n.s.main.managed == nil && job.Overlap == workload.SkipOverlap {
			problems = append(problems, "only a controller can skip a job's runs; pass the service to Controller.Manage, or remove the Overlap")
		}
	}
	if problems == nil {
		return &[]*string{}
	}
	slices.Sort(problems)
	return jsii.Strings(slices.Compact(problems)...)
}

func (s *DecoupledService) jobParameters(name string, job workload.Job) *awsscheduler.CfnSchedule_EcsParametersProperty {
	where := s.oneOff()
	parameters := &awsscheduler.CfnSchedule_EcsParametersProperty{
		TaskDefinitionArn: s.TaskDefinition.TaskDefinitionArn(),
		LaunchType:        optionalString(where.LaunchType),
		PlatformVersion:   optionalString(where.PlatformVersion),
	}
	if service, kind, _ := record.ParseName(s.props.ImageParameter); kind == record.AdmittedImage { // as a managed service's is
		parameters.Group = jsii.String(record.Job{Service: service, Process: s.process, Name: name, Timeout: record.InSeconds(job.Timeout)}.Group())
	}
	s.tagJob(parameters)
	if where.CapacityProvider != "" {
		parameters.CapacityProviderStrategy = listOf(&awsscheduler.CfnSchedule_CapacityProviderStrategyItemProperty{CapacityProvider: &where.CapacityProvider, Weight: jsii.Number(1)})
	}
	var constraints []*awsscheduler.CfnSchedule_PlacementConstraintProperty
	for _, expression := range where.MemberOf {
		constraints = append(constraints, &awsscheduler.CfnSchedule_PlacementConstraintProperty{Type: jsii.String("memberOf"), Expression: &expression})
	}
	if constraints != nil {
		parameters.PlacementConstraints = listOf(constraints...)
	}
	if len(where.Subnets) > 0 {
		network := &awsscheduler.CfnSchedule_AwsVpcConfigurationProperty{Subnets: jsii.Strings(where.Subnets...), SecurityGroups: jsii.Strings(where.SecurityGroups...)}
		if where.PublicIP {
			network.AssignPublicIp = jsii.String("ENABLED")
		}
		parameters.NetworkConfiguration = &awsscheduler.CfnSchedule_NetworkConfigurationProperty{AwsvpcConfiguration: network}
	}
	return parameters
}

func (s *DecoupledService) jobInput(job workload.Job) *string {
	text, err := json.Marshal(s.props.JobOverrides(job))
	if err != nil {
		fail(s, "%w", err)
	}
	return jsii.String(string(text))
}
