package scenarios

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestJobIsStoppedAtItsTimeoutAndNoOtherTaskIs(t *testing.T) {
	w := newWorld(t, kinds, sim.Options{})
	job := dev.Service("job")
	w.push("a-hangtask")
	w.ends(job, w.Request(job, "a-hangtask"), record.Succeeded)
	service := w.Service(job.StackName())
	// This starts a task as Scheduler would, at a time that the controller does not expect. It returns how to read that task.
	start := func(group string) func() types.Task {
		started := rig.Must(w.ECS.RunTask(ctx, &ecs.RunTaskInput{
			Cluster: service.ClusterArn, TaskDefinition: service.TaskDefinition, NetworkConfiguration: service.NetworkConfiguration, Group: &group,
		}))(t).Tasks[0]
		return func() types.Task {
			return rig.Must(w.ECS.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: service.ClusterArn, Tasks: []string{*started.TaskArn}}))(t).Tasks[0]
		}
	}
	group := synth.Config(t, kinds).Stacks[job.StackName()].Props(t, "AWS::Scheduler::Schedule").Get("Target", "EcsParameters", "Group").String()
	first, elsewhere, byHand := start(group), start(rig.Edit(t, group, "_dev_", "_prod_")), start("by-hand")

	w.minutes(9)
	second := start(group)
	rig.Equal(t, *first().LastStatus, "RUNNING")

	w.minutes(3)
	rig.Equal(t, aws.ToString(first().StoppedReason), "Holdfast: the job daily_report of job has run past its timeout of 10m0s")
	rig.Equal(t, *second().LastStatus, "RUNNING")

	w.minutes(30)
	rig.Equal(t, []string{*first().LastStatus, *second().LastStatus}, []string{"STOPPED", "STOPPED"})
	rig.Equal(t, []string{*elsewhere().LastStatus, *byHand().LastStatus}, []string{"RUNNING", "RUNNING"})
	rig.Equal(t, w.count("ecs:StopTask"), 2)
}
