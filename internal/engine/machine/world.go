package machine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A World is what the controller knows of one service at one moment. Any part may
// be a few seconds old.
type World struct {
	Now               time.Time
	Environment, Name string // the service's
	Listed            bool   // the service is in the app
	// Spec is nil while there is no stack, and if it is missing or wrong. SpecFault says how it is wrong.
	Spec      *record.Spec
	SpecFault string
	Status    record.Status
	Proven    record.Proven

	Admitted Admitted
	// Frozen says who has frozen releases and why, or is "". FreezeChanged is when that last changed.
	Frozen        string
	FreezeChanged time.Time
	// Pauses are the environment's, whether or not they are in force for this service.
	Pauses []record.Pause
	// Scale holds the counts that people have set, and Capacities what ECS has for those processes.
	Scale      record.Scale
	Capacities []Capacity
	// Unchecked holds the requests after Status.Checked, oldest first.
	Unchecked []record.Release
	// Verdicts holds the results of this pass's Inspect steps, by the request's version.
	Verdicts map[int64]Verdict

	Stack cfn.Stack
	// Service is the main process, and Processes are the others.
	Service   health.Service
	Processes []health.Service
	Shifts    []health.Shift
	Task      health.Task // the active release's one-off task

	// called is set once this pass has changed the stack or a task. What follows from that is for a later pass.
	called bool
	// refusal is AWS's answer to this pass's last call, if trying again would not help.
	refusal string
}

// Admitted is the admitted-image parameter. Image is empty if there is none.
type Admitted struct {
	Image    string
	Modified time.Time
}

// A Verdict is the result of inspecting a request. One of its fields is set.
type Verdict struct {
	Image     string // pinned by digest
	Rejection string
	Outage    string // the registry gave no answer
}

func (w *World) active() *record.Rollout { return &w.Status.Active }

// ownUpdate returns the stack update of the active release, or the zero Update if there has been none.
func (w *World) ownUpdate() cfn.Update {
	if since := w.active().DeploySince; !since.IsZero() {
		return w.Stack.FirstUpdateSince(since)
	}
	return w.Stack.UpdateWith(w.active().Token)
}

func (w *World) processes() []health.Service {
	return append([]health.Service{w.Service}, w.Processes...)
}

// runs reports whether ECS is set to run an image in every process.
func (w *World) runs(image string) bool {
	return !slices.ContainsFunc(w.processes(), func(s health.Service) bool { return s.Image != image })
}

// rolledBack returns ECS's reason, if it gave up on a process's deployment.
func (w *World) rolledBack() (reason string) {
	for _, s := range w.processes() {
		reason = cmp.Or(reason, s.RolledBack)
	}
	return reason
}

// stackHas reports whether the stack is at rest with an image.
func (w *World) stackHas(image string) bool { return w.Stack.Idle() && w.Stack.Image == image }

// judge says how ECS runs an image, counting the crashes since a time.
func (w *World) judge(image string, since time.Time) health.Verdict {
	return health.JudgeAll(w.Now, w.processes(), func(process string) health.Goal {
		goal := health.Goal{Image: image, Since: since, Doubt: image == w.Status.Good && w.Status.GoodProof != record.Seen}
		goal.Needed = w.HeldAt(process).Max == 0 || w.Status.Crashes.Has(image, process)
		if w.Spec != nil {
			goal.Health = w.Spec.Of(process).Health
		}
		return goal
	})
}

// health is the verdict on the active release's image.
func (w *World) health() health.Verdict {
	a := w.active()
	verdict := w.judge(a.Image, a.Since)
	// After an outage, only the status may still know of this rollout's crash.
	silenced := a.Progress.Crash != "" && slices.ContainsFunc(w.processes(), func(s health.Service) bool {
		return s.Image != "" && s.Desired == 0 && w.Status.Crashes.Has(a.Image, s.Process)
	})
	if silenced {
		verdict.Silenced, verdict.Hopeless, verdict.Shortfall = true, true, cmp.Or(verdict.Shortfall, health.SilencedReason)
	}
	return verdict
}

// noteCrashes remembers where the image of a rollout, or a good one that is unproven, has crashed.
func (w *World) noteCrashes() {
	s := &w.Status
	note := func(image string, verdict health.Verdict) {
		if verdict.Crash.ID != "" {
			s.Crashes = s.Crashes.With(image, verdict.Crash.Process, s.Good)
		}
	}
	if s.Active.State == record.RollingOut {
		note(s.Active.Image, w.health())
	}
	if s.GoodProof != record.Seen {
		note(s.Good, w.goodHealth())
	}
}

// deadline is how long an update of the stack may take.
func (w *World) deadline() time.Duration {
	if w.Spec == nil {
		return 30 * time.Minute
	}
	return w.Spec.Deadline.Duration()
}

func (w *World) late(since time.Time) bool { return w.Now.Sub(since) > w.deadline() }

// explain joins what happened with the causes known, down to the last failed task.
func (w *World) explain(parts ...string) string {
	parts = append(parts, cmp.Or(w.health().Crash.String(), w.active().Progress.Crash))
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), "; ")
}
