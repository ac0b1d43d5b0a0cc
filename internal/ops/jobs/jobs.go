// Package jobs says how each scheduled job has fared, from what the controller has recorded. It changes nothing.
package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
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
	// Overlap is "skip" if no run starts while another is running.
	Overlap workload.Overlap `json:"overlap,omitempty"`
	// Jam is set while runs have piled up, or one has long kept the others from starting.
	Jam record.Run `json:"jam,omitzero"`
	// Family is that of its task definition.
	Family string `json:"-"`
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
		Jam: state.Runs.Jam, Family: state.Family,
	}
	job.Jam.Unreported = false // it may stay so, after a recent report
	if state.Skips {
		job.Overlap = workload.SkipOverlap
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

// Troubles returns the jam, if there is one, and the last run that has ended, if it went wrong.
func (j Job) Troubles() (troubles []Run) {
	if j.Jam.Result != "" {
		troubles = append(troubles, Run{Run: j.Jam})
	}
	i := slices.IndexFunc(j.Runs, func(r Run) bool { return r.Result != record.RunRunning })
	if i >= 0 && j.Runs[i].Result.Bad() {
		troubles = append(troubles, j.Runs[i])
	}
	return troubles
}
