// Package jobs says how each scheduled job has fared, from what the controller has recorded. It changes nothing.
package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Job is a schedule and its last runs.
type Job struct {
	Service  string    `json:"service"`
	Process  string    `json:"process,omitempty"`
	Name     string    `json:"job"`
	Schedule string    `json:"schedule"`
	TimeZone string    `json:"timeZone,omitempty"`
	Next     time.Time `json:"next,omitzero"`
	Runs     []Run     `json:"runs"` // newest first
}

// A Run is a recorded one, with how long it took or has taken so far.
type Run struct {
	record.Run
	Duration record.Seconds `json:"durationSeconds,omitempty"`
}

// Read returns the jobs of the services and of their processes. If they have none, it makes no call.
func Read(ctx context.Context, s *store.Store, now time.Time, services ...store.Records) ([]Job, error) {
	specs := map[record.Service]*record.Spec{}
	for _, r := range services {
		specs[r.Service] = r.Spec
	}
	states, err := s.Jobs(ctx, specs)
	jobs := []Job{}
	for _, state := range states {
		jobs = append(jobs, jobOf(now, state))
	}
	return jobs, err
}

func jobOf(now time.Time, state record.JobState) Job {
	job := Job{
		Service: state.Service.Name, Process: state.Process, Name: state.Name,
		Schedule: state.Schedule, TimeZone: state.TimeZone, Next: state.Next(now), Runs: []Run{},
	}
	// With the controller down, the last run that it saw must not pass for the last one.
	const slowController = 15 * time.Minute
	if due, late := state.Expected(); !due.IsZero() && now.Sub(late) > slowController {
		job.Runs = append(job.Runs, Run{Run: record.Run{At: due, Result: record.RunUnknown, Reason: "the controller has recorded nothing for this run, and may be down"}})
	}
	for _, recorded := range state.Runs.Last {
		run := Run{Run: recorded}
		if run.Result == record.RunRunning {
			run.Duration = record.InSeconds(max(now.Sub(run.At), 0))
		} else if !run.EndedAt.IsZero() {
			run.Duration = record.InSeconds(run.EndedAt.Sub(run.At))
		}
		job.Runs = append(job.Runs, run)
	}
	return job
}

// Label returns the job's SERVICE or SERVICE/PROCESS.
func (j Job) Label() string { return record.Label(j.Service, j.Process) }

// Trouble returns the last run that has ended, if it went wrong.
func (j Job) Trouble() (Run, bool) {
	i := slices.IndexFunc(j.Runs, func(r Run) bool { return r.Result != record.RunRunning })
	if i < 0 || !j.Runs[i].Result.Bad() {
		return Run{}, false
	}
	return j.Runs[i], true
}
