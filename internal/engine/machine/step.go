package machine

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Step is what to do next, in this order: store Status, write admitted-image,
// take the Action, announce Status.Ended. The status goes first so that a pass
// which dies leaves its intent behind, and one that read a stale status gets no further.
type Step struct {
	// Rules names those that chose the step, in the order in which they applied.
	Rules  []string
	Status record.Status
	// Admit asks for Status.Admitted() to be written to admitted-image.
	Admit  bool
	Action Action
	// Token makes the Action idempotent.
	Token string
	// Quick asks UpdateStack for deployments with no steps, no bake time and no alarms.
	Quick bool
	// Update is the one to cancel, and Shifts are the deployments to stop.
	Update cfn.Update
	Shifts []health.Shift
	// Capacity is the one to set.
	Capacity Capacity
	// Scale is the record that EndHolds writes.
	Scale record.Scale
	// Request is the one to Inspect.
	Request record.Release
}

// An Action is a call to AWS.
type Action string

// The actions. Inspect only reads: it asks for a Verdict, and comes with nothing to store.
const (
	Wait         Action = ""
	Inspect      Action = "inspect"
	RegisterTask Action = "register-task"
	RunTask      Action = "run-task"
	StopTask     Action = "stop-task"
	UpdateStack  Action = "update-stack"
	CancelUpdate Action = "cancel-update"
	StopShifts   Action = "stop-shifts"  // have ECS move the traffic back
	SetCapacity  Action = "set-capacity" // of a process whose count is held, or was
	EndHolds     Action = "end-holds"    // of the counts of processes that are gone
	RecordProof  Action = "record-proof" // add the good image to the proven ones
)

// Acts reports whether the step does more than store the status.
func (s Step) Acts() bool { return s.Admit || s.Action != Wait || s.Status.Ended.Exists() }

// A turn is the making of one Step. Rules change its copy of the status.
type turn struct {
	World
	step Step
}

func (t *turn) call(action Action, token string) { t.step.Action, t.step.Token = action, token }

func (t *turn) inspect(r record.Release) { t.step.Action, t.step.Request = Inspect, r }

func (t *turn) cancelUpdate(u cfn.Update) { t.step.Action, t.step.Update = CancelUpdate, u }

func (t *turn) updateStack(attempt *record.Attempt, quick bool) {
	attempt.Sent++
	t.step.Quick = quick
	t.call(UpdateStack, attempt.Token)
}

// writeAdmitted writes admitted-image, even if it seems to hold the value already: the read may be stale.
func (t *turn) writeAdmitted() { t.step.Admit, t.Status.MovedAt = true, t.Now }

func (t *turn) notify(format string, args ...any) {
	t.Status.Notice = record.Notice{Text: fmt.Sprintf(format, args...), At: t.Now}
}

// newAttempt returns a token that no earlier attempt has had.
func (w *World) newAttempt() record.Attempt {
	return record.Attempt{Token: fmt.Sprintf("holdfast-%d-%d", w.Now.Unix(), w.Status.Revision), Since: w.Now}
}

// finishRequest gives a request its final state.
func (t *turn) finishRequest(r record.Release, state record.State, reason string) {
	r.State, r.Reason, r.EndedAt = state, reason, t.Now
	t.Status.Ended = r
	if r.Intent != record.Adoption {
		t.setLatest(r)
	}
}

func (t *turn) finishActive(state record.State, reason string) {
	t.finishRequest(t.active().Release, state, reason)
	t.Status.Active = record.Rollout{}
}

func (t *turn) finishNext(state record.State, reason string) {
	t.finishRequest(t.Status.Next, state, reason)
	t.Status.Next = record.Release{}
}

// setLatest keeps the top level of the status on the latest request.
func (t *turn) setLatest(r record.Release) {
	if r.Exists() && !t.Status.After(r.ID) {
		t.Status.Release = r
	}
}
