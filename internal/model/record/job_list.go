package record

import (
	"fmt"
	"time"
)

// A JobList is one page of a service's jobs. The service's stack owns it, and writes it after
// their schedules. The Spec only counts the pages, so that no number of jobs can fill it.
type JobList struct {
	Format int       `json:"format"`
	Jobs   []JobSpec `json:"jobs"`
}

// A JobSpec is what the controller and the CLI need to know of a job.
type JobSpec struct {
	Process  string `json:"process,omitempty"`
	Name     string `json:"name"`
	Schedule string `json:"schedule"`
	TimeZone string `json:"timeZone,omitempty"`
	Family   string `json:"family"` // of its task definition, by which ECS lists its tasks
	// Timeout is for the runs that started with none. Any other keeps the one in its [Job].
	Timeout Seconds `json:"timeoutSeconds,omitempty"`
	// Skips is set if no run starts while another has not stopped. See [Tick].
	Skips bool `json:"skips,omitempty"`
}

// JobList returns the name of a page of the service's jobs. The first is 1.
func (s Service) JobList(page int) string { return fmt.Sprint(s.Path(), "/", JobListPrefix, page) }

// JobListPrefix starts the last part of that name.
const JobListPrefix = "jobs-"

// EncodeJobs returns the value of each page.
func EncodeJobs(jobs []JobSpec) (pages []string) {
	page := func(n int) string { return encode(JobList{Format, jobs[:n]}) }
	for len(jobs) > 0 {
		n := 1
		for n < len(jobs) && len(page(n+1)) <= MaxBytes {
			n++
		}
		pages = append(pages, page(n))
		jobs = jobs[n:]
	}
	return pages
}

// A JobState is all that the records say of one job.
type JobState struct {
	Service Service
	JobSpec
	// Listed is when its page was last written, by when its schedule was as JobSpec has it.
	Listed time.Time
	Runs   Runs
}
