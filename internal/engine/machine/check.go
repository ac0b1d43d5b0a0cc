package machine

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// The check goes back to RollingOut once it has passed, so that the tasks are judged again as they are by then.
var check = taskStep{
	name: "check", noun: "the post-release task",
	spec:   func(s *record.Spec) *record.OneOff { return s.PostRelease },
	id:     func(r *record.Release) *string { return &r.PostReleaseTask },
	passed: to(RollingOut), pass: func(t *turn) { t.active().Stage, t.active().Reason = "", "" },
	failed: to(Restoring), fail: func(t *turn, reason string) { t.giveUp(record.Failed, reason) },
}

// postReleaseRules run the post-release task. Nothing is lost by cutting it short, so a rollback does not wait for it.
var postReleaseRules = slices.Concat([]Rule{{
	Name: "stopped-during-check", To: to(Restoring),
	when: (*World).stopped,
	then: func(t *turn) { t.giveUp(t.stoppedAs()) },
}}, check.rules())

// owesCheck reports whether the active release has a post-release task still to run.
func (w *World) owesCheck() bool {
	return w.Spec.PostRelease != nil && w.active().Intent != record.Rollback && w.active().PostReleaseTask == ""
}

// canCheck reports whether there is something for a post-release task to check: the main process, or
// whatever stands for a main process that is never meant to run.
func (w *World) canCheck() bool {
	neverRuns := w.Spec.Bounds() == record.Bounds{}
	return w.Service.Desired > 0 || neverRuns && w.anyAwake() || w.Spec.JobsOnly()
}

func (t *turn) startCheck() {
	a := t.active()
	// The image has run well in the stack, so whatever fails from here on gets no second rollout.
	a.Stage, a.Attempt, a.RetriedAlone, a.DeploySince, a.Progress = record.Checking, t.newAttempt(), true, time.Time{}, record.Progress{}
}
