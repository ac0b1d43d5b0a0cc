package record

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// Runs are a job's last runs. The controller writes them.
type Runs struct {
	Format int   `json:"format"`
	Last   []Run `json:"runs"` // newest first
	// Through is the time up to which the schedule is accounted for, by a run or by a report that there was none.
	Through time.Time `json:"through,omitzero"`
	// Forgotten is the latest end of a run that Last no longer holds. ECS may still show that run's task.
	Forgotten time.Time `json:"forgotten,omitzero"`
	// Missed counts the times before Through that have had no run, and have not been reported.
	Missed Missed `json:"missed,omitzero"`
	// Tick is the latest, of a job that skips overlapping runs.
	Tick Tick `json:"tick,omitzero"`
	// Jam stands for the running tasks while they are [RunPiledUp] or [RunBlocking]. JamReported is when one was last reported.
	Jam         Run       `json:"jam,omitzero"`
	JamReported time.Time `json:"jamTold,omitzero"`
	// Family is that of the running tasks, by which they are found if the job is removed.
	Family string `json:"family,omitempty"`
}

// Missed are times of a schedule that have had no run, though a later time has. A late run may still come for them.
type Missed struct {
	Since time.Time `json:"since,omitzero"`
	Count int       `json:"count,omitempty"`
	// Reason is why the controller could not start a run.
	Reason string `json:"reason,omitempty"`
}

// Running returns the place in Last of the newest run that has not ended, or -1.
func (r Runs) Running() int {
	return slices.IndexFunc(r.Last, func(run Run) bool { return run.Result == RunRunning })
}

// A Run is one task of a job, or a time of its schedule that has none.
type Run struct {
	Task string `json:"task,omitempty"`
	// At is when the task was created, or should have been.
	At       time.Time `json:"at"`
	EndedAt  time.Time `json:"endedAt,omitzero"`
	Result   Result    `json:"result"`
	ExitCode *int32    `json:"exitCode,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	// ByHand marks a run that the schedule did not start.
	ByHand bool `json:"byHand,omitempty"`
	// Skipped counts the runs that were left out because this one had not stopped.
	Skipped int `json:"skipped,omitempty"`
	// Running counts the tasks of a pile-up.
	Running int `json:"running,omitempty"`
	// Unreported is set until the alerts topic has been told of a run that went wrong.
	//manual:publish
	Unreported bool `json:"untold,omitempty"`
}

// A Result says how a run went.
type Result string

// The results.
const (
	RunRunning   Result = "running"
	RunSucceeded Result = "succeeded"
	RunFailed    Result = "failed"
	RunTimedOut  Result = "timed-out"
	RunOverdue   Result = "overdue" // no task started
	RunUnknown   Result = "unknown" // ECS forgot the task, if there was one, before the controller saw it end
)

// The results that only a [Runs.Jam] has.
const (
	RunPiledUp  Result = "piled-up" // several of the schedule's runs are running at once
	RunBlocking Result = "blocking" // a run with no timeout has long kept the others from starting
)

// Bad reports whether a person should hear of the result.
func (r Result) Bad() bool { return r != RunRunning && r != RunSucceeded }

// RunsPath returns the path below which the runs of the service's jobs are. Their
// names have more parts than ParseName takes, so that none is taken for a record of a service.
func (s Service) RunsPath() string { return s.Path() + "/job" }

// Runs returns the name of a job's Runs. It never ends in the job's name, which could be a Kind's.
func (s Service) Runs(process, job string) string {
	return path.Join(s.RunsPath(), process, job, "runs")
}

// ParseRuns returns the job whose Runs have a name.
func (e Environment) ParseRuns(name string) (job JobState, ok bool) {
	parts := strings.Split(strings.TrimPrefix(name, e.Path()+"/"), "/")
	if len(parts) < 4 {
		return job, false
	}
	job.Service, job.Name = e.Service(parts[0]), parts[len(parts)-2]
	if len(parts) == 5 {
		job.Process = parts[2]
	}
	return job, job.Service.Runs(job.Process, job.Name) == name
}

// Encode returns the parameter's value.
func (r Runs) Encode() string {
	r.Format, r.Last = Format, slices.Clone(r.Last)
	var reasons [][]*string
	for i := range slices.Backward(r.Last) {
		reasons = append(reasons, []*string{&r.Last[i].Reason})
	}
	return fit(&r, append(reasons, []*string{&r.Missed.Reason})...)
}

// Describe says in a sentence how a run of the named job went.
func (r Run) Describe(job string) string {
	at := r.At.UTC().Format(time.RFC3339)
	switch r.Result {
	case RunPiledUp:
		return fmt.Sprintf("%d runs of %s have piled up since %s; a job's timeout stops those that hang, and overlap: skip prevents more",
			r.Running, job, at)
	case RunBlocking:
		return fmt.Sprintf("the run of %s at %s is still running, with %d skipped for it; stop it if it hangs, and set a timeout",
			job, at, r.Skipped)
	}
	went := map[Result]string{RunRunning: "is running", RunTimedOut: "timed out", RunOverdue: "is overdue", RunUnknown: "has no known result"}[r.Result]
	text := fmt.Sprintf("the run of %s at %s %s", job, at, cmp.Or(went, string(r.Result)))
	return strings.TrimSuffix(text+": "+r.Reason, ": ")
}
