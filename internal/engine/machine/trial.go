package machine

import (
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A trial is the post-release task of a good image that has not passed it, as when the service had no tasks
// at its release. It runs once the service is healthy. It belongs to no request, and gives way to any.

var trial = taskStep{
	name: "trial", noun: check.noun, spec: check.spec, id: check.id,
	pass: func(t *turn) { t.Status.GoodTest, t.Status.Trial = record.Succeeded, record.Rollout{} },
	fail: (*turn).failTrial,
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

// owesTest reports whether the good image has to pass a post-release task before its proof.
func (w *World) owesTest() bool {
	return w.Status.GoodProof != record.Seen && w.Spec.PostRelease != nil && w.Status.GoodTest != record.Succeeded
}

func (w *World) trialLapsed() bool {
	s := w.Status
	return s.Trial.Exists() && (s.Next.Exists() || w.Spec == nil || s.Trial.Image != s.Good || s.GoodProof == record.Seen)
}

func (t *turn) startTrial() {
	s := &t.Status
	good := record.Release{ID: record.ID{Version: s.GoodRelease}, State: record.RollingOut, Image: s.Good}
	s.Trial = record.Rollout{Release: good, Attempt: t.newAttempt(), Stage: record.Checking}
}

func (t *turn) failTrial(reason string) {
	s := &t.Status
	if task := s.Trial.PostReleaseTask; task != "" {
		reason += " (task " + task + ")"
	}
	s.Trial = record.Rollout{}
	if t.canCheck() { // otherwise the service went back to sleep under the test, which then says nothing
		s.GoodTest, s.GoodFault = record.Failed, reason
		t.notify("%s", t.trialAdvice())
	}
}

func (w *World) trialAdvice() string {
	return fmt.Sprintf("%s went out untested, and now %s; roll back, release another image, or release this one again to repeat the test",
		w.Status.Good, w.Status.GoodFault)
}
