package constructs

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A skippingJob has the two schedules that [record.Tick] describes.
type skippingJob struct {
	scope       base.Construct
	task, ticks awsscheduler.CfnSchedule
}

// skipOverlaps leaves it to the controller to start a schedule's task.
func (s *DecoupledService) skipOverlaps(scope base.Construct, name string, schedule awsscheduler.CfnSchedule) {
	schedule.SetState(jsii.String("DISABLED"))
	schedule.SetDescription(jsii.String(*schedule.Description() + ". Keep it disabled: the Holdfast controller starts its task."))
	s.skipping[name] = &skippingJob{scope: scope, task: schedule}
}

// addTicks gives each such job of a managed process its second schedule. That comes after the list of jobs,
// since the controller ignores a tick of a job that it does not know. No release changes it.
func (s *DecoupledService) addTicks() {
	managed := s.main.managed
	service, _, _ := record.ParseName(s.props.ImageParameter)
	for i, name := range sortedKeys(s.skipping) {
		job, queue := s.skipping[name], *managed.controller.queue.QueueArn()
		if job.ticks == nil && i == 0 {
			grant(s.jobRole, allow([]string{"sqs:SendMessage"}, queue))
			s.jobRole.AssumeRolePolicy().AddStatements(awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
				Actions:    jsii.Strings("sts:AssumeRole"),
				Principals: &[]awsiam.IPrincipal{awsiam.NewArnPrincipal(managed.controller.role.RoleArn())},
			}))
		}
		if job.ticks == nil {
			message := record.Job{Service: service, Process: s.process, Name: name}.TickMessage(*job.task.Ref())
			job.ticks = s.newSchedule(job.scope, "Ticks "+name, "The times of the job "+name, s.props.Jobs[name],
				&awsscheduler.CfnSchedule_TargetProperty{
					Arn: &queue, Input: &message,
					SqsParameters: &awsscheduler.CfnSchedule_SqsParametersProperty{MessageGroupId: jsii.String(record.JobsMessage + service.Name)},
				})
		}
		for _, page := range managed.jobList {
			job.ticks.AddResourceDependency(page, nil)
		}
	}
}
