package machine

import (
	"cmp"
	"fmt"

	"github.com/holdfast/holdfast/internal/model/record"
)

// describe says, for people, what the requests wait for and whether anyone has to act.
func (t *turn) describe() {
	s := &t.Status
	s.Attention, s.RepairFailed = t.attention(), t.repairFailed()
	if s.Next.Exists() {
		s.Next.Reason = t.obstacle()
	}
	if PhaseOf(s.Active) == Ready {
		if s.Active.Reason = t.stackObstacle(); t.tellsFirst() {
			s.Active.Reason = "waiting for the count from holdfast scale to be stored in the stack"
		}
	}
	t.setLatest(s.Active.Release)
	t.setLatest(s.Next)
	if waiting := t.unchecked(); len(waiting) > 0 {
		latest := waiting[len(waiting)-1]
		latest.State, latest.Reason = record.Pending, cmp.Or(t.outage(), t.stackObstacle())
		t.setLatest(latest)
	}
}

// attention says what a person has to do, or "".
func (w *World) attention() string {
	switch updates := w.Stack.Updates; {
	case w.Spec == nil && w.Stack.Status == "UPDATE_ROLLBACK_FAILED" && w.Stack.Ignores == "": // the remedy may need the spec
		return w.specAdvice() + ". Also, " + w.Stack.Remedy()
	case w.Stack.Stuck():
		return w.Stack.Remedy()
	case w.Status.SettingsAhead && !w.deployIsThere(w.active().Release):
		return w.settingsAdvice()
	case w.repairFailed() && w.Stack.Image == w.Status.Good && !w.Stack.Quick:
		return fmt.Sprintf("the counts from holdfast scale could not be stored in the stack %s, so a deploy may change them for a moment; see the stack's events", w.Stack.Name)
	case w.repairFailed() && w.Stack.Image == w.Status.Good:
		return fmt.Sprintf("the stack %s could not turn its traffic steps and rollback alarms back on after a rollback; see its events, "+
			"then deploy it with --parameters %s=false, or release an image", w.Stack.Name, record.QuickParameter)
	case w.repairFailed():
		return fmt.Sprintf("the stack %s holds %s and could not be brought back to %s; see its events, then deploy it or release another image",
			w.Stack.Name, w.Stack.Image, w.Status.Good)
	case len(updates) > 0 && updates[0].Status == "UPDATE_ROLLBACK_IN_PROGRESS" && w.late(updates[0].Changed):
		return fmt.Sprintf("the stack %s has been rolling back for over %s, and a rollback cannot be cancelled; to see what it waits for, run: "+
			"aws cloudformation describe-stack-events --stack-name %[1]s", w.Stack.Name, w.deadline())
	case w.Spec == nil && w.Stack.Idle():
		return w.specAdvice()
	case w.Status.GoodTest == record.Failed:
		return w.trialAdvice()
	}
	return ""
}

func (w *World) specAdvice() string {
	return "the service's spec parameter " + cmp.Or(w.SpecFault, "is missing") +
		"; write that SSM parameter again, with the value in the template of " + w.Stack.Name
}

func (w *World) obstacle() string {
	if w.active().Exists() {
		return fmt.Sprintf("waiting for release %d to end", w.active().Version)
	}
	if w.pausedFor(w.Status.Next) {
		return w.pauseObstacle()
	}
	return w.stackObstacle()
}

func (w *World) stackObstacle() string {
	switch {
	case w.Stack.Absent():
		return "waiting for the stack " + w.Stack.Name + " to be deployed"
	case w.Stack.Stuck():
		return w.Stack.Remedy()
	case w.Stack.Busy():
		return "waiting for another operation on the stack " + w.Stack.Name
	case w.Spec == nil:
		return w.specAdvice()
	}
	return ""
}
