package machine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
)

// readyRules admit the active release's image and update the stack, once that is free.
var readyRules = []Rule{{
	Name: "stopped-before-rollout", To: to(Superseded, Failed),
	when: (*World).stopped,
	then: func(t *turn) { t.finishActive(t.stoppedAs()) },
}, {
	Name: "deploy-gone-before-admission", To: to(Failed),
	when: func(w *World) bool { return w.byDeploy() && !w.deployIsThere(w.active().Release) },
	then: func(t *turn) { t.finishActive(record.Failed, deployGone) },
}, {
	Name: "stack-not-free",
	when: func(w *World) bool { return !w.Stack.Idle() },
}, {
	Name: "spec-lost-before-rollout", To: to(Failed),
	when: func(w *World) bool { return w.Spec == nil },
	then: func(t *turn) { t.finishActive(record.Failed, t.specAdvice()) },
}, {
	Name: "count-untold",
	when: (*World).tellsFirst,
}, {
	Name: "stack-free-for-deploy", To: to(AwaitingDeploy),
	when: (*World).byDeploy,
	then: func(t *turn) {
		t.admitActive()
		a := t.active()
		a.Stage, a.DeploySince, a.Reason = record.AwaitingDeploy, t.Now, "waiting for the deploy to update the stack"
	},
}, {
	Name: "stack-free", To: to(RollingOut),
	when: otherwise,
	then: func(t *turn) {
		if t.admitActive(); t.Stack.Image != t.active().Image {
			t.active().Reset = cmp.Or(t.countReset(), t.active().Reset)
			t.rollOut()
		}
	},
}}

func (t *turn) admitActive() {
	a := t.active()
	*a = record.Rollout{Release: a.Release, Attempt: t.newAttempt(), RetriedAlone: a.RetriedAlone}
	a.State, a.Reason, t.Status.Repair = record.RollingOut, "", record.Attempt{}
	t.writeAdmitted()
}

// rollOut updates the stack for the active release. In an incident, nobody should have to wait for a canary's steps.
func (t *turn) rollOut() { t.updateStack(&t.active().Attempt, t.active().Intent == record.Rollback) }

// countReset says which counts an update of the stack would put back, or "".
func (w *World) countReset() string {
	var resets []string
	for _, s := range w.processes() {
		if count := w.Spec.Of(s.Process).Count; count != nil && s.Image != "" && s.Desired != *count && w.HeldAt(s.Process) == record.NoBounds {
			resets = append(resets, fmt.Sprintf("%s went from %d, which was set outside CloudFormation, back to the template's %d",
				strings.TrimSuffix("the count of "+s.Process, " of "), s.Desired, *count))
		}
	}
	return strings.Join(resets, "; ")
}
