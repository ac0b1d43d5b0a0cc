package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/engine/jobwatch"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Watched is what a sweep has found out about jobs.
type Watched struct {
	Specs map[record.Service]*record.Spec // of the services that have any
	// Poll asks for a look at them all. It finds a run that nothing expected and whose events were lost.
	Poll bool
	// Listed has the names of the environment's parameters, if the sweep has listed them.
	Listed []string
}

// watched picks the services with jobs out of the specs that a sweep has read.
func watched(looks []look, values map[string]store.Parameter, listed []string) Watched {
	w := Watched{Specs: map[record.Service]*record.Spec{}, Listed: listed}
	for _, l := range looks {
		spec, _ := record.Decode[record.Spec](values[l.service.Parameter(record.SpecRecord)].Value) // a pass reports a bad one
		if spec.JobPages > 0 {
			w.Specs[l.service], w.Poll = &spec, w.Poll || l.jobsTurn
		}
	}
	return w
}

// wakeJobs asks for a look at each service with a job that is due or running.
func (c *Controller) wakeJobs(ctx context.Context, w Watched) error {
	jobs, err := c.store.Jobs(ctx, w.Specs)
	if err != nil {
		return fmt.Errorf("sweep of jobs: %w", err)
	}
	var messages []string
	for _, job := range jobs {
		if w.Poll || jobwatch.Busy(c.Now(), job) {
			messages = append(messages, record.JobsMessage+job.Service.Name)
		}
	}
	return errors.Join(c.queue.wake(ctx, slices.Compact(messages)...), c.wakeRemovedJobs(ctx, w.Listed, jobs))
}

// watchJobs takes a look at the jobs that a service's stack lists. Update, if not nil, first changes what is known of each.
func (c *Controller) watchJobs(ctx context.Context, name string, update func(record.JobState) record.Runs) error {
	service := c.Environment.Service(name)
	records, err := c.store.Read(ctx, service)
	if err != nil {
		return fmt.Errorf("service %s: %w", name, err)
	}
	if records.Spec == nil { // a run may have started as the stack went
		return c.watchOrphans(ctx, name)
	}
	jobs, err := c.store.Jobs(ctx, map[record.Service]*record.Spec{service: records.Spec})
	if err != nil {
		return err
	}
	return c.lookAt(ctx, records.Spec, jobs, update)
}

// lookAt records the runs of some of a service's jobs, starts those that are due, stops those past
// their timeouts, and reports those that went wrong.
func (c *Controller) lookAt(ctx context.Context, spec *record.Spec, jobs []record.JobState, update func(record.JobState) record.Runs) error {
	if len(jobs) == 0 {
		return nil
	}
	now, name := c.Now(), jobs[0].Service.Name
	tasks, err := c.readJobTasks(ctx, spec.Cluster, jobs)
	if err != nil {
		return fmt.Errorf("service %s: reading its jobs' tasks: %w", name, err)
	}
	var errs []error
	mustSpread := false
	for _, stored := range jobs {
		job := stored
		if update != nil {
			job.Runs = update(job)
		}
		step := jobwatch.Decide(now, job, jobTasks(job, tasks, spec.Container))
		if job.Runs = step.Runs; step.Start {
			step.Runs = c.startRun(ctx, job)
		}
		nextTickIsNear := step.Start && c.Now().Add(record.SpreadTime).Sub(job.Runs.Tick.At) >= time.Minute
		mustSpread = mustSpread || len(step.Report) > 0 || nextTickIsNear
		stopErr := c.stopRuns(ctx, spec.Cluster, step.Stop)
		recordErr := c.recordRuns(ctx, stored, step)
		if err := errors.Join(stopErr, recordErr); err != nil {
			errs = append(errs, fmt.Errorf("service %s: job %s: %w", record.Label(name, job.Process), job.Name, err))
		}
	}
	if mustSpread {
		c.Sleep(record.SpreadTime) // or the next look could read an earlier record, and report or start a run again
	}
	return errors.Join(errs...)
}

// readJobTasks returns the tasks of the jobs' families, since ECS lists none by group.
// Another app's may be among them. Only its group, which names the app, makes a task a job's.
func (c *Controller) readJobTasks(ctx context.Context, cluster string, jobs []record.JobState) ([]types.Task, error) {
	families, running := []string{jobs[0].Service.RunFamily()}, []string{} // a run by hand has a family of its own
	for _, job := range jobs {
		families = append(families, job.Family)
		for _, run := range job.Runs.Last {
			if run.Result == record.RunRunning {
				running = append(running, run.Task)
			}
		}
	}
	return c.live.OfFamilies(ctx, cluster, slices.Compact(families), running)
}

func (c *Controller) stopRuns(ctx context.Context, cluster string, tasks []jobwatch.Task) error {
	var errs []error
	for _, task := range tasks {
		c.Log.Warn("stopping a job at its timeout", "service", task.Job.Service.Name, "job", task.Job.Name, "task", task.Run.Task)
		errs = append(errs, c.tasks.Stop(ctx, cluster, task.Run.Task, task.StopReason()))
	}
	return errors.Join(errs...)
}

// recordRuns stores the runs before it reports any, so that a record that cannot be written causes no stream of alerts.
func (c *Controller) recordRuns(ctx context.Context, job record.JobState, step jobwatch.Step) error {
	set := func(runs record.Runs) error {
		if runs.Encode() == job.Runs.Encode() {
			return nil
		}
		job.Runs = runs
		return c.store.SetRuns(ctx, job)
	}
	if err := set(step.Runs); err != nil {
		return err
	}
	for _, run := range step.Report {
		if err := c.announceRun(ctx, job, run); err != nil {
			return err
		}
		if err := set(jobwatch.MarkReported(c.Now(), job.Runs, run)); err != nil {
			return err
		}
	}
	return nil
}

// A JobRun is the part of an announcement that is about a job.
type JobRun struct {
	Process string `json:"process,omitempty"`
	Name    string `json:"name"`
	record.Run
}

// announceRun tells the alerts topic. The event is best effort, since another try would repeat the alert.
func (c *Controller) announceRun(ctx context.Context, job record.JobState, run record.Run) error {
	run.Unreported = false
	a := Announcement{App: c.Environment.App, Environment: c.Environment.Name, Service: job.Service.Name}
	a.Job = &JobRun{Process: job.Process, Name: job.Name, Run: run}
	c.Log.Warn(run.Describe(job.Name), "service", record.Label(a.Service, job.Process))
	if err := c.announcer.notify(ctx, c.AlertsARN, "job-"+string(run.Result), a); err != nil {
		return err
	}
	if err := c.announcer.putEvent(ctx, record.EventJob, a); err != nil {
		c.Log.Error("could not publish a job's event", "error", err)
	}
	return nil
}
