package record

import (
	"fmt"
	"regexp"
	"strconv"
)

// A Job is what a scheduled task says of itself through its Group, since Scheduler cannot set startedBy.
// With the timeout there, a run keeps the timeout that it started with.
type Job struct {
	Service       Service
	Process, Name string
	Timeout       Seconds // 0 for none
}

// Group returns the group of the job's tasks. Of the names in it, only the job's own can hold an underscore.
func (j Job) Group() string {
	return fmt.Sprintf("%s%s_%s_%s_%d", j.Service.Environment.JobGroups(), j.Service.Name, j.Process, j.Name, j.Timeout)
}

// Is reports whether a job of the records is this one.
func (j Job) Is(other JobState) bool {
	return j.Service == other.Service && j.Process == other.Process && j.Name == other.Name
}

// JobGroups returns what starts the groups of the environment's jobs.
func (e Environment) JobGroups() string { return JobGroupPrefix + e.App + "_" + e.Name + "_" }

var jobGroup = regexp.MustCompile(`^holdfast_([^_]+)_([^_]+)_([^_]+)_([^_]*)_(.+)_(\d{1,9})$`)

// ParseJob returns the job whose tasks have a group.
func ParseJob(group string) (Job, bool) {
	m := jobGroup.FindStringSubmatch(group)
	if m == nil {
		return Job{}, false
	}
	timeout, _ := strconv.Atoi(m[6]) // at most nine digits
	return Job{Environment{m[1], m[2]}.Service(m[3]), m[4], m[5], Seconds(timeout)}, true
}

// JobGroupPrefix starts the group of every job's tasks.
const JobGroupPrefix = "holdfast_"
