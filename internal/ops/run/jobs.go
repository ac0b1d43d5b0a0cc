package run

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/workload"
)

// An OverlapError means that a job which skips overlapping runs has one that has not stopped.
type OverlapError struct{ Job, Task string }

func (e OverlapError) Error() string {
	return fmt.Sprintf("the job %s has overlap: skip, and its task %s has not stopped", e.Job, e.Task)
}

// checkOverlap asks ECS, since the controller may not have seen a run start or end yet.
func checkOverlap(ctx context.Context, reader *live.Reader, r store.Records, job jobs.Job) error {
	if job.Overlap != workload.SkipOverlap {
		return nil
	}
	tasks, err := reader.OfFamilies(ctx, r.Spec.Cluster, []string{job.Family, r.Service.RunFamily()}, nil)
	for _, t := range tasks {
		of, _ := record.ParseJob(aws.ToString(t.Group))
		if seen := live.TaskOf(t, ""); !seen.Stopped && of.Service == r.Service && of.Process == job.Process && of.Name == job.Name {
			return OverlapError{job.Name, seen.ID}
		}
	}
	return err
}

// launchOfJob returns what a job's schedule asks of ECS. It reads that from Scheduler: a command may be too
// long for a record, and CloudFormation hands a template back with only ASCII.
func launchOfJob(ctx context.Context, cfg aws.Config, stack live.Stack, process, name string) (launch, error) {
	resources, err := live.New(cfg).Resources(ctx, stack.ID)
	if err != nil {
		return launch{}, err
	}
	client := scheduler.NewFromConfig(cfg)
	for _, id := range resources["AWS::Scheduler::Schedule"] {
		schedule, err := client.GetSchedule(ctx, &scheduler.GetScheduleInput{Name: &id})
		if awsclient.Is(err, "ResourceNotFoundException") || err == nil && schedule.Target.EcsParameters == nil {
			continue // one that sends ticks, or that the app has added, perhaps in another group
		} else if err != nil {
			return launch{}, err
		}
		group := aws.ToString(schedule.Target.EcsParameters.Group)
		if job, ok := record.ParseJob(group); !ok || job.Process != process || job.Name != name {
			continue
		}
		var input workload.TaskOverride
		if err := json.Unmarshal([]byte(aws.ToString(schedule.Target.Input)), &input); err != nil || len(input.Containers) != 1 {
			return launch{}, fmt.Errorf("the input of the schedule %s is not one container's command; undo the change to it", id)
		}
		l := launch{
			process: process, group: group, command: input.Containers[0].Command, env: map[string]string{},
			size: Size{number(input.CPU), number(input.Memory)},
		}
		for _, variable := range input.Containers[0].Environment {
			l.env[variable.Name] = variable.Value
		}
		return l, nil
	}
	return launch{}, fmt.Errorf("the stack %s has no schedule for the job %s; if it is being deployed, try again afterwards",
		stack.Name, name)
}
