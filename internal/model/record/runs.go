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

// Bad reports whether a person should hear of the result.
func (r Result) Bad() bool { return r != RunRunning && r != RunSucceeded }

// RunsPath returns the path below which the runs of the service's jobs are. Their
// names have more parts than ParseName takes, so that none is taken for a record of a service.
func (s Service) RunsPath() string { return s.Path() + "/job" }

// Runs returns the name of a job's Runs. It never ends in the job's name, which could be a Kind's.
func (s Service) Runs(process, job string) string {
	return path.Join(s.RunsPath(), process, job, "runs")
}

// Encode returns the parameter's value.
func (r Runs) Encode() string {
	r.Format, r.Last = Format, slices.Clone(r.Last)
	var reasons [][]*string
	for i := range slices.Backward(r.Last) {
		reasons = append(reasons, []*string{&r.Last[i].Reason})
	}
	return fit(&r, reasons...)
}

// Describe says in a sentence how a run of the named job went.
func (r Run) Describe(job string) string {
	went := map[Result]string{RunRunning: "is running", RunTimedOut: "timed out", RunOverdue: "is overdue", RunUnknown: "has no known result"}[r.Result]
	text := fmt.Sprintf("the run of %s at %s %s", job, r.At.UTC().Format(time.RFC3339), cmp.Or(went, string(r.Result)))
	return strings.TrimSuffix(text+": "+r.Reason, ": ")
}
