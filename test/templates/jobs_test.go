package templates

import (
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

const scheduleType = "AWS::Scheduler::Schedule"

func reportJob(overlap workload.Overlap) map[string]workload.Job {
	return map[string]workload.Job{
		"report": {When: workload.When{Schedule: "rate(5 minutes)"}, Command: []string{"report"}, Overlap: overlap},
	}
}

func TestJobWithoutAControllerGetsTheTagsThatGoGivesTheService(t *testing.T) {
	for want, tag := range map[string]func(*constructs.DecoupledService){
		"TASK_DEFINITION ": func(*constructs.DecoupledService) {},
		"TASK_DEFINITION [{only: service}]": func(s *constructs.DecoupledService) {
			awscdk.Tags_Of(s.Service).Add(str("only"), str("service"), nil)
		},
		"TASK_DEFINITION [{full: v}]": func(s *constructs.DecoupledService) {
			awscdk.Tags_Of(s.Service).Add(str("full"), str("v"), nil)
			awscdk.Tags_Of(s.Service).Add(str("empty"), str(""), nil)
		},
		" [{team: shop}]": func(s *constructs.DecoupledService) {
			awscdk.Tags_Of(s.TaskDefinition).Add(str("team"), str("other"), nil)
		},
	} {
		stack := synth.App(t, func(app awscdk.App) {
			o := newOwn(app)
			o.props.Jobs = reportJob("")
			tag(o.service())
			awscdk.Tags_Of(app).Add(str("team"), str("shop"), nil)
		}).Stacks["own"]
		task := stack.Props(t, scheduleType).Get("Target", "EcsParameters")
		got := task.Get("PropagateTags").String() + " "
		if tags := task.Get("Tags"); tags != nil {
			got += tags.Compact()
		}
		rig.Equal(t, got, want)
		rig.Equal(t, task.Get("EnableECSManagedTags").String(), "true")
		rig.Contains(t, allPolicies(stack), "ecs:TagResource", "ecs:CreateAction: [RunTask]")
	}
}

func TestSkippingIsRefusedWithoutAController(t *testing.T) {
	rig.Refused(t, tryOwn(t, func(o own) {
		o.props.Jobs = reportJob(workload.SkipOverlap)
		o.service()
	}), "only a controller can skip", "Controller.Manage")
}

func TestOnlyTheRoleOfASkippingJobTrustsTheController(t *testing.T) {
	stack := synth.Config(t, dev(`
  api:
    image: {ecr: shop/api}
    jobs: {plain: {schedule: rate(5 minutes), command: [j]}}
    processes: {mail: {jobs: {a: &job {schedule: rate(1 day), command: [j], overlap: skip}, b: *job}}}
`)).Stacks["shop-dev-service-api"]
	var trusting []string
	for _, role := range stack.Resources("AWS::IAM::Role") {
		if strings.Contains(role.Compact(), "ControllerRole") {
			trusting = append(trusting, role.Key)
			rig.Equal(t, role.Get("Condition"), nil)
		}
	}
	rig.Equal(t, len(trusting), 1)
	rig.Contains(t, trusting[0], "Mail", "JobsScheduler")
	rig.Equal(t, len(stack.Resources(scheduleType)), 5)
	rig.Equal(t, specOf(t, stack).Role, record.UpdateRole)
}
