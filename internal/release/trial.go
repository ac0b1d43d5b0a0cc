package release

import (
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/record"
)

// A trial is the post-release task of a good image that has not passed it, as when the service had no tasks
// at its release. It runs once the service is healthy. It belongs to no request, and gives way to any.

var trial = taskStep{
	name: "trial", noun: check.noun, spec: check.spec, id: check.id,
	pass: func(t *turn) { t.Status.Trial.State = record.Succeeded },
	fail: func(t *turn, reason string) {
		if !t.canCheck(t.goodHealth()) { // the service went back to sleep under it
			t.Status.Trial = record.Rollout{}
			return
		}
		t.Status.Trial.State, t.Status.Trial.Reason = record.Failed, reason
		t.notify("%s", t.trialAdvice())
	},
}

// A trial whose service has no spec has lapsed, so it needs no rule for that.
var trialRules = slices.DeleteFunc(trial.rules(), func(r Rule) bool { return r.Name == "trial-lacks-spec" })

// lapsedTrialRules clear away a trial that is in a request's way, or that no longer says anything.
var lapsedTrialRules = []Rule{{
	Name: "lapsed-trial-still-running",
	when: func(w *World) bool {
		return w.trialLapsed() && w.Task.ID != "" && w.Task.ID == w.Status.Trial.Task() && !w.Task.Stopping && w.refusal == ""
	},
	then: func(t *turn) {
		t.Status.Trial.Reason = "the service has moved on, so this test is no longer needed"
		t.call(StopTask, "")
	},
}, {
	Name: "trial-lapsed",
	when: (*World).trialLapsed,
	then: func(t *turn) { t.Status.Trial = record.Rollout{} },
}}

// owesTrial reports whether the good image needs a post-release task for its proof.
func (w *World) owesTrial() bool {
	return w.Status.GoodProof != record.Seen && w.Spec.PostRelease != nil
}

func (w *World) trialRuns() bool { return w.Status.Trial.State == record.RollingOut }

func (w *World) trialLapsed() bool {
	trial := w.Status.Trial
	if w.trialRuns() && (w.Status.Next.Exists() || w.Spec == nil) {
		return true
	}
	return trial.Exists() && (trial.Image != w.Status.Good || w.Status.GoodProof == record.Seen)
}

func (t *turn) startTrial() {
	s := &t.Status
	good := record.Release{ID: record.ID{Version: s.GoodRelease}, State: record.RollingOut, Image: s.Good}
	s.Trial = record.Rollout{Release: good, Attempt: t.newAttempt(), Stage: record.Checking}
}

func (w *World) trialAdvice() string {
	trial, task := w.Status.Trial, ""
	if trial.PostReleaseTask != "" {
		task = " (task " + trial.PostReleaseTask + ")"
	}
	return fmt.Sprintf("%s went out untested, and now %s%s; roll back, release another image, or release this one again to repeat the test",
		trial.Image, trial.Reason, task)
}
