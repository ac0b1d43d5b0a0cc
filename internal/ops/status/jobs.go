package status

import (
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/ops/jobs"
)

// A FailedJob is a job whose last run went wrong, with that run, or a job whose runs are jammed.
type FailedJob struct {
	Process string `json:"process,omitempty"`
	Job     string `json:"job"`
	jobs.Run
}

func (f FailedJob) String() string {
	if f.Process == "" {
		return f.Describe(f.Job)
	}
	return f.Describe(f.Process + "'s " + f.Job)
}

// readJobs reads many services' jobs together. If that fails, each service reads its own, and answers for them.
func (v *Reader) readJobs(ctx context.Context, services []store.Records) {
	if len(services) < 2 {
		return
	}
	if all, err := jobs.Read(ctx, v.Store, v.Now(), services...); err == nil {
		v.jobs = all
	}
}

// failedJobs covers the processes that were asked about.
func (v Reader) failedJobs(ctx context.Context, r store.Records) (failed []FailedJob, unknown string, err error) {
	all := v.jobs
	if all == nil {
		all, err = jobs.Read(ctx, v.Store, v.Now(), r)
	}
	if awsclient.Denied(err) {
		return nil, "how its jobs went, since these credentials lack " + awsclient.Action(err), nil
	}
	only := v.Only[r.Service.Name]
	for _, job := range all {
		if job.Service != r.Service.Name || only != nil && !slices.Contains(only, job.Process) {
			continue
		}
		for _, run := range job.Troubles() {
			failed = append(failed, FailedJob{job.Process, job.Name, run})
		}
	}
	return failed, "", err
}
