package machine

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// restRules look after a service while no release runs.
var restRules = []Rule{{
	Name: "deploy-created-service", To: to(Succeeded), // going back would delete a working service
	when: func(w *World) bool {
		return w.strayImage() && w.Status.Good == record.NoImage && w.runs(w.Stack.Image) && w.judge(w.Stack.Image, time.Time{}).Crash.ID == ""
	},
	then: func(t *turn) {
		t.adopt(t.Stack.Image)
		t.writeAdmitted()
	},
}, {
	Name: "deploy-left-other-image",
	when: (*World).strayImage,
	then: func(t *turn) {
		t.notify("a deploy left %s in the stack, which is not the released image; going back to %s", t.Stack.Image, t.Status.Good)
		t.startRepair()
	},
}, {
	Name: "good-image-proven",
	when: func(w *World) bool { return w.Status.GoodProof == record.Seen },
}, {
	Name: "proof-recorded",
	when: func(w *World) bool { return w.Proven.Has(w.Status.Good) },
	then: func(t *turn) {
		t.setProof(record.Seen, 0)
		if t.Status.Image == t.Status.Good {
			t.Status.Unproven = false
		}
	},
}, {
	Name: "unproven-image-untested",
	when: func(w *World) bool {
		undisturbed := w.Stack.Idle() && !w.paused() && !w.Status.Next.Exists()
		untried := w.owesTest() && w.Status.GoodTest == "" && !w.Status.Trial.Exists()
		return untried && w.goodHealth().Shortfall == "" && w.canCheck() && undisturbed
	},
	then: (*turn).startTrial,
}, {
	Name: "unproven-image-healthy",
	when: func(w *World) bool { return w.works(w.goodHealth()) && !w.owesTest() && !w.Status.Ended.Exists() },
	then: func(t *turn) { t.call(RecordProof, "") },
}, {
	Name: "unproven-image-crashes",
	when: func(w *World) bool { return w.goodHealth().Crashing && w.Status.GoodProof != record.Crashing },
	then: func(t *turn) {
		t.Status.GoodProof = record.Crashing
		t.notify("%s had not run when it was released, and now its tasks keep stopping (%s); roll back, or release another image",
			t.Status.Good, t.goodHealth().Crash)
	},
}}

// strayImage reports whether the stack holds another image than the good one, and no repair has begun.
// A change set does that if it was made while the parameter briefly held that image.
func (w *World) strayImage() bool {
	return w.needsRepair() && w.Stack.Image != w.Status.Good && w.Status.Repair.Token == "" && !w.paused()
}

func (w *World) goodHealth() health.Verdict { return w.judge(w.Status.Good, time.Time{}) }

// works reports whether ECS has shown all that it can of an image. Of a service that only has jobs, that is nothing.
func (w *World) works(verdict health.Verdict) bool {
	return verdict.Healthy() || verdict.Shortfall == "" && w.Spec.JobsOnly()
}

// setProof starts the account of the good image afresh. Release is the one that brought an unproven image.
func (t *turn) setProof(proof record.Proof, release int64) {
	s := &t.Status
	s.GoodProof, s.GoodRelease, s.GoodTest, s.GoodFault = proof, release, "", ""
}

// makeGood makes a release's image the good one, and returns the release with whether that is proven.
func (t *turn) makeGood(r record.Release) record.Release {
	s := &t.Status
	known := t.Proven.Has(r.Image) || r.Image == s.Good && s.GoodProof == record.Seen
	passed := r.PostReleaseTask != "" || r.Image == s.Good && s.GoodTest == record.Succeeded
	tested := t.Spec != nil && (t.Spec.PostRelease == nil || passed)
	r.Unproven = !known && (!tested || !t.works(t.judge(r.Image, t.Now)))
	switch {
	case !r.Unproven:
		t.setProof(record.Seen, 0)
	case r.Image != s.Good:
		t.setProof(record.Unseen, r.Version)
	}
	if r.Unproven && passed {
		s.GoodTest, s.GoodFault = record.Succeeded, ""
	}
	s.Good = r.Image
	return r
}

// whyUntried says what a release that succeeded has not shown, or "". It stays true once the image
// has been proven, as a record's reason must.
func (w *World) whyUntried(r record.Release) string {
	verdict := w.judge(r.Image, w.Now)
	switch {
	case verdict.Asleep && w.anyAwake():
		return "the desired count was 0 for " + record.Label(w.Name, verdict.Sleeper) + ", so the release started no task there"
	case verdict.Asleep:
		return "the service's desired count was 0, so the release started no task"
	case r.Unproven:
		return "the image had not been seen to work"
	}
	return ""
}

func (w *World) anyAwake() bool {
	return slices.ContainsFunc(w.processes(), func(s health.Service) bool { return s.Desired > 0 })
}
