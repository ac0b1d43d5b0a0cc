package machine

import (
	"cmp"
	"time"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/record"
)

// repairPause leaves the stack free for people between attempts to repair it.
const repairPause = 15 * time.Minute

// repairRules update the stack until it holds the good image, with its steps and alarms on, and knows which counts are held.
var repairRules = []Rule{{
	Name: "repair-overdue",
	when: func(w *World) bool { return w.repairUpdate().Cancellable() && w.late(w.repairUpdate().Started) },
	then: func(t *turn) { t.cancelUpdate(t.repairUpdate()) },
}, {
	Name: "repaired",
	when: func(w *World) bool { return w.Stack.Idle() && !w.needsRepair() && w.Status.Repair.Token != "" },
	then: func(t *turn) { t.Status.Repair = record.Attempt{} },
}, {
	Name: "nothing-to-repair-now",
	when: func(w *World) bool { return !w.needsRepair() },
}, {
	Name: "repair-held", // the deploy's own update reads the good image
	when: func(w *World) bool {
		return w.paused() && !w.active().Exists() && (w.Status.Repair.Token == "" || w.repairFailed())
	},
}, {
	Name: "repair-paused",
	when: func(w *World) bool {
		return w.repairFailed() && w.Now.Sub(cmp.Or(w.repairUpdate().Changed, w.Status.Repair.Since)) < repairPause
	},
}, {
	Name: "repair-needed",
	when: func(w *World) bool { return w.Status.Repair.Token == "" || w.repairUpdate().Seen() || w.repairFailed() },
	then: (*turn).startRepair,
}, {
	Name: "repair-not-started",
	when: otherwise,
	then: (*turn).repair,
}}

func (t *turn) startRepair() {
	t.Status.Repair = t.newAttempt()
	t.repair()
}

// repair goes back to the good image quickly. A second update then turns the steps and alarms on again.
func (t *turn) repair() {
	t.updateStack(&t.Status.Repair, t.Stack.Image != t.Status.Good && t.Status.Good != record.NoImage)
}

func (w *World) needsRepair() bool {
	return w.Stack.Idle() && !w.Status.SettingsAhead && (w.Stack.Image != w.Status.Good || w.Stack.Quick || w.canTell())
}

// repairPending reports whether the stack may yet come to hold the good image, and does not now.
func (w *World) repairPending() bool { return w.Stack.Busy() || w.needsRepair() && !w.repairFailed() }

func (w *World) repairUpdate() cfn.Update { return w.Stack.UpdateWith(w.Status.Repair.Token) }

func (w *World) repairFailed() bool {
	const mostSends = 10
	r := w.Status.Repair
	return r.Token != "" && w.Stack.Idle() && (w.repairUpdate().Failed() || r.Sent >= mostSends)
}
