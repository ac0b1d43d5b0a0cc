package controller

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	"github.com/aws/aws-sdk-go-v2/service/scheduler/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/runner"
	"github.com/holdfast/holdfast/internal/engine/jobwatch"
	"github.com/holdfast/holdfast/internal/model/record"
)

// takeTick is a look at a service's jobs, in which one of them is due.
func (c *Controller) takeTick(ctx context.Context, due record.Job, tick record.Tick) error {
	return c.watchJobs(ctx, due.Service.Name, func(job record.JobState) record.Runs {
		if !due.Is(job) {
			return job.Runs
		}
		return jobwatch.WithTick(job.Runs, tick)
	})
}

// startRun tries to start one for the job's tick. After a failure the tick stays open, and the next look tries again.
func (c *Controller) startRun(ctx context.Context, job record.JobState) record.Runs {
	task, err := c.runSchedule(ctx, job)
	if err != nil {
		c.Log.Warn("could not start a job", "service", job.Service.Name, "job", job.Name, "error", err)
	}
	return jobwatch.Started(c.Now(), job, task, err)
}

// runSchedule does what the job's disabled schedule would. It starts no task if that has since been deleted or enabled.
func (c *Controller) runSchedule(ctx context.Context, job record.JobState) (task string, _ error) {
	tick := job.Runs.Tick
	schedule, err := scheduler.NewFromConfig(c.aws).GetSchedule(ctx, &scheduler.GetScheduleInput{Name: &tick.Schedule})
	switch {
	case awsclient.Is(err, "ResourceNotFoundException"), err == nil && schedule.State != types.ScheduleStateDisabled:
		return "", nil
	case err != nil:
		return "", err
	case !isTargetOf(job, schedule.Target):
		return "", fmt.Errorf("the schedule %s is not this job's; undo the change to it", tick.Schedule)
	}
	// Only the role of such a job trusts the controller, which so needs no right to run any service's own task.
	tasks := runner.New(awsclient.AsRole(c.aws, aws.ToString(schedule.Target.RoleArn), "holdfast-controller"), c.Environment)
	return tasks.StartTarget(ctx, schedule.Target, tick.StartedBy(), fmt.Sprint("/", tick.Schedule, "/", tick.Tries))
}

func isTargetOf(job record.JobState, target *types.Target) bool {
	if target == nil || target.EcsParameters == nil {
		return false
	}
	of, ok := record.ParseJob(aws.ToString(target.EcsParameters.Group))
	return ok && of.Is(job)
}
