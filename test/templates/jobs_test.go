package templates

import (
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

const scheduleType = "AWS::Scheduler::Schedule"

func reportJob() map[string]workload.Job {
	return map[string]workload.Job{
		"report": {When: workload.When{Schedule: "rate(5 minutes)"}, Command: []string{"report"}},
	}
}

func TestJobWithoutAControllerGetsTheTagsThatGoGivesTheService(t *testing.T) {
	for want, tag := range map[string]func(*constructs.DecoupledService){
		"TASK_DEFINITION ": func(*constructs.DecoupledService) {},
		"TASK_DEFINITION [{only: service}]": func(s *constructs.DecoupledService) {
			awscdk.Tags_Of(s.Service).Add(str("only"), str("service"), nil)
		},
		" [{team: shop}]": func(s *constructs.DecoupledService) {
			awscdk.Tags_Of(s.TaskDefinition).Add(str("team"), str("other"), nil)
		},
	} {
		stack := synth.App(t, func(app awscdk.App) {
			o := newOwn(app)
			o.props.Jobs = reportJob()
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
