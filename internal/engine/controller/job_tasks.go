package controller

import (
	"cmp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/engine/jobwatch"
	"github.com/holdfast/holdfast/internal/model/record"
)

// jobTasks picks a job's tasks out of any others.
func jobTasks(job record.JobState, all []types.Task, container string) (tasks []jobwatch.Task) {
	for _, t := range all {
		of, ok := record.ParseJob(aws.ToString(t.Group))
		if ok && of.Is(job) {
			of.Timeout = cmp.Or(of.Timeout, job.Timeout) // so that giving a job a timeout ends the runs that hang
			tasks = append(tasks, jobTask(of, t, container))
		}
	}
	return tasks
}

func jobTask(job record.Job, t types.Task, container string) jobwatch.Task {
	seen := live.TaskOf(t, container)
	run := record.Run{
		Task: seen.ID, At: record.Stamp(seen.Created), Result: record.RunRunning,
		ByHand: strings.HasPrefix(aws.ToString(t.StartedBy), "holdfast"), // Scheduler cannot choose startedBy
	}
	tick := record.TickOf(aws.ToString(t.StartedBy))
	if !seen.Stopped {
		return jobwatch.Task{Job: job, Run: run, Stopping: seen.Stopping, Tick: tick}
	}
	const longestReason = 500
	run.Result = record.RunSucceeded
	run.EndedAt = record.Stamp(aws.ToTime(t.StoppedAt))
	run.Reason = record.Clip(seen.Failure, longestReason)
	for _, c := range t.Containers {
		if aws.ToString(c.Name) == container {
			run.ExitCode = c.ExitCode
		}
	}
	if _, timeout, timedOut := strings.Cut(aws.ToString(t.StoppedReason), jobwatch.PastTimeout); timedOut {
		run.Result, run.Reason = record.RunTimedOut, "it was stopped at its timeout of"+timeout
	} else if seen.Failure != "" {
		run.Result = record.RunFailed
	}
	return jobwatch.Task{Job: job, Run: run, Stopping: true, Tick: tick}
}
