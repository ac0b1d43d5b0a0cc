package machine

import (
	"github.com/holdfast/holdfast/internal/model/record"
)

// tryAgain is the outcome of a release that gets another rollout once the good image is back.
const tryAgain = record.Waiting

// giveUp puts the good image back in the parameter at once. The stack is usually
// still locked, so no deploy can pick the candidate up in between.
func (t *turn) giveUp(outcome record.State, reason string) {
	a := t.active()
	if crash := t.health().Crash; crash.ID != "" && outcome == record.Failed && a.FailedTask == "" {
		a.FailedTask, a.FailedContainer, a.FailedProcess = crash.ID, crash.Container, crash.Process
	}
	a.State, a.Outcome, a.Reason = record.Restoring, outcome, reason
	a.Stage, a.Progress = "", record.Progress{}
	t.writeAdmitted()
}

// giveUpOrRetry fails the release, unless its image has only been in someone else's
// update. It then gets one more rollout, in an update of its own.
func (t *turn) giveUpOrRetry(reason string) {
	if a := t.active(); !t.ownUpdate().Seen() && !a.RetriedAlone && a.Image != t.Status.Good {
		a.RetriedAlone = true
		t.giveUp(tryAgain, reason)
		return
	}
	t.giveUp(record.Failed, reason)
}

// restoreRules end a release that was given up, once the stack is back on the good
// image. While they wait for that, repairRules bring it about.
var restoreRules = []Rule{{
	Name: "check-still-running",
	when: func(w *World) bool {
		return w.active().Task() != "" && w.Task.ID == w.active().Task() && !w.Task.Stopping
	},
	then: func(t *turn) { t.call(StopTask, "") },
}, {
	// The old tasks are still there. CloudFormation's own rollback would replace them, step by step.
	Name: "traffic-still-shifting",
	when: func(w *World) bool {
		return w.ownUpdate().Cancellable() && len(w.shifting()) > 0 && w.Status.Good != record.NoImage && w.refusal == ""
	},
	then: func(t *turn) { t.step.Action, t.step.Shifts = StopShifts, t.shifting() },
}, {
	Name: "traffic-moving-back", // after which the update fails by itself
	when: func(w *World) bool {
		return w.ownUpdate().Cancellable() && len(w.Shifts) > len(w.shifting()) && !w.late(w.Status.MovedAt)
	},
}, {
	Name: "own-update-running",
	when: func(w *World) bool { return w.ownUpdate().Cancellable() },
	then: func(t *turn) { t.cancelUpdate(t.ownUpdate()) },
}, {
	Name: "deploy-left-new-settings",
	when: func(w *World) bool {
		return w.byDeploy() && w.needsRepair() && w.Stack.Image != w.Status.Good && w.Status.Good != record.NoImage
	},
	then: func(t *turn) { t.Status.SettingsAhead = true },
}, {
	// It is putting the earlier template back, or has yet to hear that it must not update the stack.
	Name: "deploy-still-there",
	when: func(w *World) bool {
		unbegun := !w.active().DeploySince.IsZero() && !w.ownUpdate().Seen()
		return w.deployIsThere(w.active().Release) && (w.Status.SettingsAhead || unbegun)
	},
}, {
	Name: "good-image-not-back",
	when: (*World).repairPending,
}, {
	Name: "restored-for-another-try", To: to(Ready),
	when: func(w *World) bool {
		// At a count of zero, another try would pass whatever the image does.
		return w.active().Outcome == tryAgain && !w.repairFailed() && !w.byDeploy() && !w.health().Silenced
	},
	then: func(t *turn) { t.active().State, t.Status.Repair = record.Waiting, record.Attempt{} },
}, {
	Name: "restored", To: to(Failed, Superseded), // as far as it can be
	when: otherwise,
	then: func(t *turn) {
		a := t.active()
		if a.Outcome == tryAgain {
			a.Outcome = record.Failed
		}
		t.finishActive(a.Outcome, a.Reason)
	},
}}
