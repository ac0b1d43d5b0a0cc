package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/engine/heldcount"
	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A World is what the controller knows of one service at one moment. Any part may
// be a few seconds old.
type World struct {
	Now               time.Time
	Environment, Name string // the service's
	Listed            bool   // the service is in the app
	// Spec is nil while there is no stack, and if it is missing or wrong. SpecFault says how it is wrong.
	Spec      *record.Spec
	SpecFault string
	Status    record.Status
	Proven    record.Proven

	Admitted Admitted
	// Frozen says who has frozen releases and why, or is "". FreezeChanged is when that last changed.
	Frozen        string
	FreezeChanged time.Time
	// Pauses are the environment's, whether or not they are in force for this service.
	Pauses []record.Pause
	// Scale has the counts that people hold, and Capacities what ECS has for those processes.
	Scale      record.Scale
	Capacities []heldcount.Capacity
	// Unchecked has the requests after Status.Checked, oldest first.
	Unchecked []record.Release
	// Verdicts has the results of this pass's Inspect steps, by the request's version.
	Verdicts map[int64]Verdict

	Stack cfn.Stack
	// Service is the main process, and Processes are the others.
	Service   health.Service
	Processes []health.Service
	Shifts    []health.Shift
	Task      health.Task // the one-off task of the active release or of the trial

	// doneForNow is set once this pass has changed the stack or a task, or has run out of things to try.
	// What follows from that is for a later pass.
	doneForNow bool
	// refusal is AWS's answer to this pass's last call, if trying again would not help.
	refusal string
}

// Admitted is the admitted-image parameter. Image is empty if there is none.
type Admitted struct {
	Image    string
	Modified time.Time
}

// A Verdict is the result of inspecting a request. One of its fields is set.
type Verdict struct {
	Image     string // pinned by digest
	Cancelled bool   // the request is a cancel, and has ended its release
	Rejection string
	Outage    string // the registry gave no answer
}
