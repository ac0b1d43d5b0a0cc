package jobwatch

import (
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// pastTimeout is part of the reason for which a task is stopped. ECS keeps that, so no record has to.
const pastTimeout = "has run past its timeout of"

// A Task is one run of a job, as ECS shows it.
type Task struct {
	Job      record.Job
	Run      record.Run
	Stopping bool // it has been told to stop
}

// TasksOf picks a job's tasks out of any others.
func TasksOf(job record.JobState, all []types.Task, container string) (tasks []Task) {
	for _, t := range all {
		if of, ok := record.ParseJob(aws.ToString(t.Group)); ok && of.Service == job.Service && of.Process == job.Process && of.Name == job.Name {
			tasks = append(tasks, taskOf(of, t, container))
		}
	}
	return tasks
}

func taskOf(job record.Job, t types.Task, container string) Task {
	seen := health.TaskOf(t, container)
	run := record.Run{
		Task: seen.ID, At: stamp(seen.Created), Result: record.RunRunning,
		ByHand: strings.HasPrefix(aws.ToString(t.StartedBy), "holdfast"), // Scheduler cannot choose startedBy
	}
	if !seen.Stopped {
		return Task{job, run, seen.Stopping}
	}
	const longestReason = 500
	run.Result, run.EndedAt, run.Reason = record.RunSucceeded, stamp(aws.ToTime(t.StoppedAt)), record.Clip(seen.Failure, longestReason)
	for _, c := range t.Containers {
		if aws.ToString(c.Name) == container {
			run.ExitCode = c.ExitCode
		}
	}
	if _, timeout, timedOut := strings.Cut(aws.ToString(t.StoppedReason), pastTimeout); timedOut {
		run.Result, run.Reason = record.RunTimedOut, "it was stopped at its timeout of"+timeout
	} else if seen.Failure != "" {
		run.Result = record.RunFailed
	}
	return Task{job, run, true}
}

func (t Task) outlasts(now time.Time) bool {
	return !t.Stopping && t.Job.Timeout != 0 && now.Sub(t.Run.At) > t.Job.Timeout.Duration()
}

// StopReason returns the reason to give ECS for stopping the task at its timeout.
func (t Task) StopReason() string {
	return fmt.Sprintf("Holdfast: the job %s of %s %s %s", t.Job.Name, record.Label(t.Job.Service.Name, t.Job.Process), pastTimeout, t.Job.Timeout.Duration())
}
