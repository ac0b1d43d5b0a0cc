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
	pass: (*turn).passTrial,
	fail: (*turn).failTrial,
}

// A trial whose service has no spec has lapsed, so it needs no rule for that.
var trialRules = slices.DeleteFunc(trial.rules(), func(r Rule) bool { return r.Name == "trial-lacks-spec" })

// lapsedTrialRules clear away a trial that is in a request's way, or that no longer says anything.
var lapsedTrialRules = []Rule{{
	Name: "lapsed-trial-still-running",
	when: func(s *situation) bool {
		running := s.Task.ID != "" && s.Task.ID == s.Status.Trial.PostReleaseTask && !s.Task.Stopping
		return s.trialLapsed() && running && s.refusal == ""
	},
	then: func(t *turn) {
		t.Status.Trial.Reason = "the service has moved on, so this test is no longer needed"
		t.call(StopTask)
	},
}, {
	Name: "trial-lapsed",
	when: (*situation).trialLapsed,
	then: func(t *turn) { t.Status.Trial = request{} },
}}

// owesTest reports whether the good image has to pass a post-release task before its proof.
func (s *situation) owesTest() bool {
	return s.Status.GoodProof != record.Seen && s.Spec.PostRelease != nil && s.Status.GoodTest != record.Succeeded
}

func (s *situation) trialLapsed() bool {
	status := &s.Status
	needless := status.Trial.Image != status.Good || status.GoodProof == record.Seen
	return status.Trial.Exists() && (needless || status.Next.Exists() || s.Spec == nil)
}

func (t *turn) startTrial() {
	good := record.Release{ID: record.ID{Version: t.Status.GoodRelease}, Image: t.Status.Good}
	t.Status.Trial = request{Rollout: record.Rollout{Release: good, Attempt: t.newAttempt()}, Phase: Checking}
}

func (t *turn) passTrial() {
	t.Status.GoodTest = record.Succeeded
	t.Status.Trial = request{}
}

func (t *turn) failTrial(reason string) {
	status := &t.Status
	if task := status.Trial.PostReleaseTask; task != "" {
		reason += " (task " + task + ")"
	}
	status.Trial = request{}
	if t.canCheck() { // otherwise the service went back to sleep under the test, which then says nothing
		status.GoodTest, status.GoodFault = record.Failed, reason
		t.notify("%s", t.trialAdvice())
	}
}

func (s *situation) trialAdvice() string {
	return fmt.Sprintf("%s went out untested, and now %s; "+
		"roll back, release another image, or release this one again to repeat the test",
		s.Status.Good, s.Status.GoodFault)
}
