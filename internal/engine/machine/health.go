package machine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// judge says how ECS runs an image, counting the crashes since a time.
func (s *situation) judge(image string, since time.Time) health.Verdict {
	counts := s.counts()
	return health.JudgeAll(s.Now, s.AllProcesses(), func(process string) health.Goal {
		good, proven := image == s.Status.Good, s.Status.GoodProof == record.Seen
		// A process that was stopped by hand, or in which the image has crashed, is not asleep by design.
		heldAtZero := counts.HeldAt(process).Max == 0
		goal := health.Goal{
			Image:  image,
			Since:  since,
			Doubt:  good && !proven,
			Proven: good && proven,
			Needed: heldAtZero || s.Status.Crashes.Has(image, process),
		}
		if s.Spec != nil {
			goal.Health = s.Spec.Of(process).Health
		}
		return goal
	})
}

// health is the verdict on the active release's image.
func (s *situation) health() health.Verdict {
	a := s.active()
	verdict := s.judge(a.Image, a.Since)
	// After an outage, only the status may still know of this rollout's crash.
	sleepsAfterCrash := func(p health.Service) bool {
		return p.Image != "" && p.Desired == 0 && s.Status.Crashes.Has(a.Image, p.Process)
	}
	if a.Progress.Crash != "" && slices.ContainsFunc(s.AllProcesses(), sleepsAfterCrash) {
		verdict.Silenced, verdict.Hopeless = true, true
		verdict.Shortfall = cmp.Or(verdict.Shortfall, health.SilencedReason)
	}
	return verdict
}

// goodHealth is the verdict on the good image.
func (s *situation) goodHealth() health.Verdict { return s.judge(s.Status.Good, time.Time{}) }

// works reports whether ECS has shown all that it can of an image. Of a service that only has jobs, that is nothing.
func (s *situation) works(verdict health.Verdict) bool {
	return verdict.Healthy() || verdict.Shortfall == "" && s.Spec.JobsOnly()
}

// noteCrashes remembers where the image of a rollout, or a good one that is unproven, has crashed.
func (t *turn) noteCrashes() {
	note := func(image string, verdict health.Verdict) {
		if verdict.Crash.ID != "" {
			t.Status.Crashes = t.Status.Crashes.With(image, verdict.Crash.Process, t.Status.Good)
		}
	}
	if t.active().Phase.admitted() {
		note(t.active().Image, t.health())
	}
	if t.Status.GoodProof != record.Seen {
		note(t.Status.Good, t.goodHealth())
	}
}

// rolledBack returns ECS's reason, if it gave up on a process's deployment.
func (s *situation) rolledBack() (reason string) {
	for _, process := range s.AllProcesses() {
		reason = cmp.Or(reason, process.RolledBack)
	}
	return reason
}

// explain joins what happened with the causes known, down to the last failed task.
func (s *situation) explain(parts ...string) string {
	parts = append(parts, cmp.Or(s.health().Crash.String(), s.active().Progress.Crash))
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "; ")
}
