package controller

import (
	"context"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A deploy that removes a job or its process stops no run. The job's record outlasts it, and by that the
// controller still sees each run to its end or its timeout.

// removedMessage starts a message that asks for a look at a service's removed jobs.
const removedMessage = "removed:"

// removedJobs returns those that have a run under way and are not listed, given the names of some parameters.
func (c *Controller) removedJobs(ctx context.Context, names []string, listed []record.JobState) (jobs []record.JobState, _ error) {
	isListed := map[string]bool{}
	for _, job := range listed {
		isListed[job.Service.Runs(job.Process, job.Name)] = true
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, ok := c.Environment.ParseRuns(name)
		return !ok || isListed[name]
	})
	found, err := c.store.Get(ctx, names...)
	for _, name := range names {
		job, _ := c.Environment.ParseRuns(name)
		job.Runs, _ = record.Decode[record.Runs](found[name].Value)
		if job.Family, job.Runs.Tick = job.Runs.Family, (record.Tick{}); job.Family != "" {
			jobs = append(jobs, job)
		}
	}
	return jobs, err
}

// wakeRemovedJobs asks for a look at each service that may have such a job. Known are the jobs that the sweep has read.
// It leaves out a deleted stack and a preview's copy, whose tasks the controller stops in other ways.
func (c *Controller) wakeRemovedJobs(ctx context.Context, names []string, known []record.JobState) error {
	jobs, err := c.removedJobs(ctx, names, known)
	if err != nil {
		return fmt.Errorf("sweep of removed jobs: %w", err)
	}
	var messages []string
	for _, job := range jobs {
		name := job.Service.Parameter(record.SpecRecord)
		found, err := c.store.Get(ctx, name)
		if err != nil {
			return fmt.Errorf("sweep of removed jobs: %w", err)
		}
		if spec := found[name]; spec.Version != 0 && !isCopy(spec) {
			messages = append(messages, removedMessage+job.Service.Name)
		}
	}
	return c.queue.wake(ctx, slices.Compact(messages)...)
}

func (c *Controller) watchRemovedJobs(ctx context.Context, name string) error {
	service := c.Environment.Service(name)
	records, err := c.store.Read(ctx, service)
	if err != nil || records.Spec == nil {
		return err
	}
	listed, err := c.store.Jobs(ctx, map[record.Service]*record.Spec{service: records.Spec})
	if err != nil {
		return err
	}
	names, err := c.store.ListByReading(ctx, service.RunsPath())
	if err != nil {
		return err
	}
	removed, err := c.removedJobs(ctx, names, listed)
	if err != nil {
		return err
	}
	return c.lookAt(ctx, records.Spec, removed, nil)
}
