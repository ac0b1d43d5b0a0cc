package machine

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/model/record"
)

// lapsedRules end the request that waits, if it may no longer run. A committed one runs to its end.
var lapsedRules = []Rule{{
	Name: "frozen-while-queued", To: to(Rejected),
	when: func(w *World) bool { return w.frozenOut(w.Status.Next) },
	then: func(t *turn) { t.finishNext(record.Rejected, t.freezeReason()) },
}, {
	Name: "deploy-gone-while-queued", To: to(Failed),
	when: func(w *World) bool { return w.Status.Next.Intent == record.Deploy && !w.deployIsThere(w.Status.Next) },
	then: func(t *turn) { t.finishNext(record.Failed, deployGone) },
}, {
	Name: "rollback-onto-new-settings", To: to(Rejected),
	when: func(w *World) bool {
		next := w.Status.Next // a release of an earlier image is a rollback in all but name
		goesBack := next.Intent == record.Rollback || next.Intent == "" && (next.Image == w.Status.Good || w.Proven.Has(next.Image))
		return goesBack && w.Status.SettingsAhead && !w.active().Exists() && w.Stack.Idle()
	},
	then: func(t *turn) { t.finishNext(record.Rejected, t.settingsAdvice()) },
}}

// checkRules take the oldest unchecked request. An admissible one replaces the one that
// waits; a rejected one replaces nothing.
var checkRules = []Rule{{
	Name: "ending-unannounced", // whatever the check finds may end a request too
	when: func(w *World) bool { return w.Status.Ended.Exists() },
}, {
	Name: "frozen", To: to(Rejected),
	when: func(w *World) bool { return w.frozenOut(w.oldest()) },
	then: func(t *turn) { t.finishOldest(record.Rejected, t.freezeReason()) },
}, {
	Name: "cancel-taken", To: to(Succeeded),
	when: func(w *World) bool { return w.cancelTaken(w.oldest()) },
	then: func(t *turn) {
		// A released CLI takes the image of any record that succeeded for one that has run.
		r := t.oldest()
		r.Image, r.Unproven, t.Status.Checked = t.Status.Good, t.Status.GoodProof != record.Seen, r.ID
		t.finishRequest(r, record.Succeeded, fmt.Sprintf("release %d is cancelled", r.Cancels))
	},
}, {
	Name: "request-uninspected",
	when: func(w *World) bool { return w.verdict(w.oldest()) == Verdict{} },
	then: func(t *turn) { t.inspect(t.oldest()) },
}, {
	Name: "request-inadmissible", To: to(Rejected),
	when: func(w *World) bool { return w.verdict(w.oldest()).Rejection != "" },
	then: func(t *turn) { t.finishOldest(record.Rejected, t.verdict(t.oldest()).Rejection) },
}, {
	Name: "request-admissible", To: to(Queued),
	when: func(w *World) bool { return w.verdict(w.oldest()).Image != "" },
	then: func(t *turn) {
		r := t.oldest()
		if t.Status.Next.Exists() {
			t.finishNext(record.Superseded, fmt.Sprintf("release %d was requested before this one had started, and replaced it", r.Version))
		}
		r.State, r.Image = record.Waiting, t.verdict(r).Image
		t.Status.Next, t.Status.Checked = r, r.ID
	},
}, {
	// From here on, the registry gives no answer. That must not hold up a rollback.
	Name: "outage-with-no-rollback-behind",
	when: func(w *World) bool { return !w.rollbackBehind().Exists() },
}, {
	Name: "rollback-behind-uninspected",
	when: func(w *World) bool { return w.verdict(w.rollbackBehind()) == Verdict{} },
	then: func(t *turn) { t.inspect(t.rollbackBehind()) },
}, {
	Name: "rollback-passes-outage", To: to(Superseded),
	when: otherwise,
	then: func(t *turn) {
		reason := fmt.Sprintf("release %d, a rollback, was requested before this one could be checked, and replaced it", t.rollbackBehind().Version)
		t.finishOldest(record.Superseded, reason)
	},
}}

// commitRules make the waiting request the active one. From then on, no newer release overtakes it.
var commitRules = []Rule{{
	Name: "newer-request-unchecked",
	when: func(w *World) bool {
		return len(w.unchecked()) > 0 && (w.Status.Next.Intent != record.Rollback || w.outage() == "")
	},
}, {
	Name: "turn-not-come", // also while an ending is unannounced, since that keeps the rules which would end this one from applying
	when: func(w *World) bool {
		return w.active().Exists() || w.Status.Ended.Exists() || !w.Stack.Idle() || w.called || w.refusal != ""
	},
}, {
	Name: "held",
	when: func(w *World) bool { return w.pausedFor(w.Status.Next) },
}, {
	Name: "failed-test-cannot-run-again", To: to(Rejected),
	when: func(w *World) bool { return w.asksForTest() && w.Status.GoodTest == record.Failed && !w.canCheck() },
	then: func(t *turn) {
		t.finishNext(record.Rejected, "this image has failed its post-release task, which cannot run again while the count is 0; "+
			"raise the count, or release another image")
	},
}, {
	Name: "already-running", To: to(Succeeded),
	when: func(w *World) bool {
		image, checksFirst := w.Status.Next.Image, w.asksForTest() && w.canCheck()
		return image == w.Status.Good && w.stackHas(image) && w.judge(image, w.Now).Shortfall == "" && !checksFirst
	},
	then: func(t *turn) {
		t.Status.Next = t.makeGood(t.Status.Next)
		reason := "nothing changed: this image is already running"
		if t.Status.Next.Unproven {
			reason = "nothing changed: " + t.whyUntried(t.Status.Next)
		}
		t.finishNext(record.Succeeded, reason)
	},
}, {
	Name: "needs-migration", To: to(Migrating),
	when: func(w *World) bool {
		next := w.Status.Next
		return w.Spec.PreRelease != nil && next.Intent != record.Rollback && next.Image != w.Status.Good
	},
	then: func(t *turn) { t.commit(record.Preparing) },
}, {
	Name: "needs-no-migration", To: to(Ready),
	when: otherwise,
	then: func(t *turn) { t.commit(record.Waiting) },
}}

// asksForTest reports whether the waiting request releases the good image again, which has yet to pass its test.
func (w *World) asksForTest() bool {
	next := w.Status.Next
	return next.Image == w.Status.Good && next.Intent != record.Rollback && w.owesTest()
}

func (t *turn) commit(state record.State) {
	s := &t.Status
	s.Next.State, s.Next.Reason = state, ""
	s.Active, s.Next, s.Repair = record.Rollout{Release: s.Next, Attempt: t.newAttempt()}, record.Release{}, record.Attempt{}
}

// unchecked returns the requests that this decision has not dealt with either.
func (w *World) unchecked() []record.Release {
	waiting := w.Unchecked
	for len(waiting) > 0 && !waiting[0].After(w.Status.Checked) {
		waiting = waiting[1:]
	}
	return waiting
}

func (w *World) oldest() record.Release { return w.unchecked()[0] }

func (t *turn) finishOldest(state record.State, reason string) {
	r := t.oldest()
	t.finishRequest(r, state, reason)
	t.Status.Checked = r.ID
}

// verdict returns the zero Verdict for a request that this pass has not inspected.
func (w *World) verdict(r record.Release) Verdict { return w.Verdicts[r.Version] }

// outage says why the requests cannot be checked, or "".
func (w *World) outage() string {
	if len(w.unchecked()) == 0 {
		return ""
	}
	return w.verdict(w.oldest()).Outage
}

// rollbackBehind returns the first rollback behind the oldest request that is admissible or may be.
func (w *World) rollbackBehind() record.Release {
	for _, r := range w.unchecked()[1:] {
		if v := w.verdict(r); r.Intent == record.Rollback && v.Rejection == "" && v.Outage == "" {
			return r
		}
	}
	return record.Release{}
}

// frozenOut reports whether a freeze stops a request. A rollback is what a freeze is there to protect,
// and a cancel starts nothing.
func (w *World) frozenOut(r record.Release) bool {
	return w.Frozen != "" && r.Intent != record.Rollback && r.Intent != record.Cancel
}

func (w *World) freezeReason() string {
	return "releases are " + w.Frozen + "; release again after holdfast unfreeze"
}
