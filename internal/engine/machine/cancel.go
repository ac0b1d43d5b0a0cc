package machine

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/model/record"
)

// cancelRules apply a cancel to the release that it names, wherever the cancel stands in the
// queue: it may be waiting behind that very release. Each phase's own rules then end a committed one.
var cancelRules = []Rule{{
	Name: "cancel-of-committed",
	when: func(w *World) bool {
		a := w.active()
		ending := a.Stage == record.Finishing || a.State == record.Restoring && a.Outcome != tryAgain
		return a.CancelledBy == 0 && !ending && w.cancelOf(a.Release) != 0
	},
	then: func(t *turn) { t.active().CancelledBy = t.cancelOf(t.active().Release) },
}, {
	Name: "cancel-of-queued", To: to(Failed),
	when: func(w *World) bool { return w.cancelOf(w.Status.Next) != 0 },
	then: func(t *turn) {
		t.Status.Next.CancelledBy = t.cancelOf(t.Status.Next)
		t.finishNext(record.Failed, cancelled(t.Status.Next)+" before it had started")
	},
}, {
	Name: "cancel-of-unchecked", To: to(Failed),
	when: func(w *World) bool { return len(w.unchecked()) > 0 && w.cancelOf(w.oldest()) != 0 },
	then: func(t *turn) {
		r := t.oldest()
		r.CancelledBy, t.Status.Checked = t.cancelOf(r), r.ID
		t.finishRequest(r, record.Failed, cancelled(r)+" before it had started")
	},
}}

// cancelOf returns the id of an unchecked request that cancels a release, or 0.
func (w *World) cancelOf(r record.Release) int64 {
	for _, c := range w.unchecked() {
		if c.Intent == record.Cancel && c.Cancels == r.Version && c.After(r.ID) && r.Exists() && r.Intent != record.Cancel {
			return c.Version
		}
	}
	return 0
}

// cancelTaken reports whether a cancel has been applied: to the active release, or to one that has ended.
func (w *World) cancelTaken(c record.Release) bool {
	return c.Intent == record.Cancel && (w.active().CancelledBy == c.Version || w.verdict(c).Image != "")
}

func cancelled(r record.Release) string { return fmt.Sprintf("cancelled by request %d", r.CancelledBy) }

// stopped reports whether the active release must give way: to a cancel, or to a rollback.
func (w *World) stopped() bool {
	next := w.Status.Next
	return w.active().CancelledBy != 0 || next.Intent == record.Rollback && next.Image != w.active().Image
}

// stoppedAs returns how a release that must give way ends, and why.
func (w *World) stoppedAs() (record.State, string) {
	if w.active().CancelledBy != 0 {
		return record.Failed, cancelled(w.active().Release)
	}
	return record.Superseded, fmt.Sprintf("cancelled by release %d, a rollback", w.Status.Next.Version)
}
