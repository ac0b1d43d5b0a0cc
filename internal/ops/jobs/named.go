package jobs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// An UnknownError means that a process, which Label names, has no job of some name.
type UnknownError struct {
	Label, Name string
	// Known holds all of the service's jobs.
	Known []Job
}

func (e UnknownError) Error() string { return fmt.Sprintf("%s has no job %q", e.Label, e.Name) }

// Named finds a job in a process. For the process "", it may be the job of any one process.
func Named(ctx context.Context, s *store.Store, now time.Time, r store.Records, process, name string) (Job, error) {
	all, err := Read(ctx, s, now, r)
	if err != nil {
		return Job{}, err
	}
	var found Job
	var labels []string
	for _, job := range all {
		if job.Name == name && job.Process == process {
			return job, nil
		}
		if job.Name == name && process == "" {
			found = job
			labels = append(labels, job.Label())
		}
	}
	switch len(labels) {
	case 0:
		return Job{}, UnknownError{record.Label(r.Service.Name, process), name, all}
	case 1:
		return found, nil
	}
	slices.Sort(labels)
	return Job{}, fmt.Errorf("several processes have a job %s; name one of %s", name, strings.Join(labels, ", "))
}
