package record

import (
	"fmt"
	"time"
)

// A Stage is a part of the state RollingOut, or of Preparing. The empty one is the rollout, or the task, itself.
type Stage string

// The stages.
const (
	AwaitingDeploy Stage = "awaiting-deploy" // the update of the deploy that asked for the image has yet to reach a gate
	AtGate         Stage = "at-gate"         // that update waits for the pre-release task
	Checking       Stage = "checking"        // the post-release task runs
	Concluding     Stage = "concluding"      // the image has passed, and the deploy updates the rest of the stack
	Passed         Stage = "passed"          // the image has passed, and waits for the rest of its set
	Completing     Stage = "completing"      // that update passes its last gate, and ends
	Finishing      Stage = "finishing"       // the image is the good one, and one more update puts the stack in order
)

// Progress is how far a rollout has come, for those who may read only the status.
type Progress struct {
	Tasks []TaskCounts `json:"tasks,omitempty"`
	// Traffic says which step a deployment that shifts traffic is at.
	Traffic string `json:"traffic,omitempty"`
	// Crash is the latest task of the new image to have failed.
	Crash string    `json:"crash,omitempty"`
	At    time.Time `json:"at"`
}

// TaskCounts are those of one process's running tasks.
type TaskCounts struct {
	Process string `json:"process,omitempty"`
	New     int    `json:"new"`
	Old     int    `json:"old"`
	Wanted  int    `json:"wanted"`
}

func (c TaskCounts) String() string {
	return fmt.Sprintf("%d of %d new tasks running, %d old", c.New, c.Wanted, c.Old)
}
