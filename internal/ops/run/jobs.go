package run

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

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
			continue // one that the app has added, perhaps in another group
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
