package machine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/model/oneoff"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A taskStep is a phase of a release in which a one-off task runs with the new image.
type taskStep struct {
	name string // starts the names of its rules
	noun string // what people call the task
	// spec returns the task, or nil if the service has none; id returns where its id is kept.
	spec func(*record.Spec) *record.OneOff
	id   func(*record.Release) *string
	// pass moves the release on to passed, and fail to failed. Those are empty for a task that is no release's.
	passed, failed []Phase
	pass           func(*turn)
	fail           func(t *turn, reason string)
}

// taskOf returns the step whose task a release runs in its present phase.
func taskOf(r record.Rollout) taskStep {
	if PhaseOf(r) == Checking {
		return check
	}
	return migration
}

func (s taskStep) rules() []Rule {
	at := func(stage oneoff.Stage) func(*World) bool {
		return func(w *World) bool { return s.run(w).Stage(w.Now, w.Task) == stage }
	}
	unstarted := func(w *World) bool { return s.run(w).ID == "" }
	failure := func(name string, when func(*World) bool, reason func(*World) string) Rule {
		return Rule{s.name + name, s.failed, when, func(t *turn) { s.fail(t, reason(&t.World)) }}
	}
	return []Rule{
		{
			Name: s.name + "-waits-for-deploy", // which may yet roll back the task definition to be copied
			when: func(w *World) bool { return w.Stack.Busy() && at(oneoff.Unregistered)(w) },
		},
		failure("-lacks-spec", func(w *World) bool { return unstarted(w) && w.Spec == nil }, (*World).specAdvice),
		{
			Name: s.name + "-removed", To: s.passed, // by a deploy
			when: func(w *World) bool { return unstarted(w) && s.spec(w.Spec) == nil },
			then: s.pass,
		},
		failure("-refused", func(w *World) bool { return unstarted(w) && w.refusal != "" }, func(w *World) string {
			return s.noun + " could not start: " + w.refusal
		}),
		{Name: s.name + "-unregistered", when: at(oneoff.Unregistered), then: func(t *turn) { t.call(RegisterTask, "") }},
		{Name: s.name + "-unstarted", when: at(oneoff.Unstarted), then: func(t *turn) {
			a := t.Status.Tasked()
			t.call(RunTask, fmt.Sprintf("%s-%d", a.Token, a.Sent))
		}},
		failure("-never-started", at(oneoff.NeverStarted), func(w *World) string {
			return fmt.Sprintf("%s did not start within %s. %s", s.noun, oneoff.StartWindow, w.Status.Tasked().Reason)
		}),
		failure("-lost", at(oneoff.Lost), func(*World) string {
			return "ECS no longer knows " + s.noun + ", so its result is unknown; read its log, then release again"
		}),
		{Name: s.name + "-overdue", when: at(oneoff.Overdue), then: func(t *turn) {
			t.stopTask(fmt.Sprintf("%s was stopped at its timeout of %s", s.noun, s.run(&t.World).Timeout))
		}},
		failure("-stopped", at(oneoff.Stopped), func(w *World) string { return w.Status.Tasked().Reason }),
		{Name: s.name + "-failed", To: s.failed, when: at(oneoff.Failed), then: func(t *turn) {
			a := t.Status.Tasked()
			a.FailedTask, a.FailedContainer = t.Task.ID, t.Task.Container
			s.fail(t, s.noun+" failed: "+t.Task.Failure)
		}},
		{Name: s.name + "-finished", To: s.passed, when: at(oneoff.Finished), then: s.pass},
	}
}

// stopTask stops the task, which fails the release. The first reason given is the one that stays.
func (t *turn) stopTask(reason string) {
	if a := t.Status.Tasked(); a.Outcome == "" {
		a.Outcome, a.Reason, a.FailedTask, a.FailedContainer = record.Failed, reason, t.Task.ID, t.Task.Container
	}
	t.call(StopTask, "")
}

// run returns how far the task has come.
func (s taskStep) run(w *World) oneoff.Run {
	a := w.Status.Tasked()
	// A status that an earlier release stored may have no timeout with the task.
	timeout := 15 * time.Minute
	if w.Spec != nil && s.spec(w.Spec) != nil {
		timeout = s.spec(w.Spec).Timeout.Duration()
	}
	return oneoff.Run{
		Definition: a.TaskDefinition, ID: *s.id(&a.Release), Since: a.Since,
		Timeout: cmp.Or(a.TaskTimeout.Duration(), timeout), Stopping: a.Outcome != "",
	}
}
