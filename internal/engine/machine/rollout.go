package machine

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

const (
	// recovery is how long an image that needs no rollout gets to bring its tasks back.
	recovery = 2 * time.Minute
	// leastSends keeps a controller that was down past the deadline from giving up untried.
	leastSends = 3
)

// rolloutRules watch the stack and ECS until the image runs, or has to be given up.
var rolloutRules = []Rule{{
	Name: "stack-rolled-back", To: to(Restoring),
	when: func(w *World) bool { return w.ownUpdate().Failed() },
	then: func(t *turn) { t.giveUp(record.Failed, t.explain("the stack rolled back", t.ownUpdate().Failure)) },
}, {
	Name: "spec-lost-during-rollout", To: to(Restoring), // so nothing says what healthy means
	when: func(w *World) bool { return w.Spec == nil },
	then: func(t *turn) { t.giveUp(record.Failed, t.specAdvice()) },
}, {
	Name: "needs-check", To: to(Checking),
	when: func(w *World) bool { return w.rolledOut() && w.owesCheck() && w.canCheck() },
	then: (*turn).startCheck,
}, {
	Name: "rolled-out-quickly", To: to(Finishing),
	when: func(w *World) bool { return w.rolledOut() && w.Stack.Quick },
	then: func(t *turn) {
		a := t.active()
		a.Release, a.Stage, a.Progress = t.makeGood(a.Release), record.Finishing, record.Progress{}
		a.Reason = "the image runs; a second stack update is turning the traffic steps and rollback alarms back on"
	},
}, {
	Name: "rolled-out", To: to(Succeeded),
	when: (*World).rolledOut,
	then: (*turn).succeed,
}, {
	Name: "stopped-during-rollout", To: to(Restoring),
	when: (*World).stopped,
	then: func(t *turn) { t.giveUp(t.stoppedAs()) },
}, {
	Name: "tasks-keep-stopping", To: to(Restoring),
	when: func(w *World) bool { return w.ownUpdate().Cancellable() && w.health().Hopeless },
	then: func(t *turn) {
		reason := "its tasks keep stopping"
		if t.health().Silenced {
			reason = health.SilencedReason
		}
		t.giveUp(record.Failed, t.explain(reason))
	},
}, {
	Name: "deadline-passed", To: to(Restoring),
	when: func(w *World) bool { return w.ownUpdate().Cancellable() && w.late(w.ownUpdate().Started) },
	then: func(t *turn) {
		t.giveUp(record.Failed, t.explain(fmt.Sprintf("the rollout was cancelled at its deadline of %s", t.deadline())))
	},
}, {
	Name: "stack-stuck", To: to(Restoring),
	when: func(w *World) bool { return w.Stack.Stuck() },
	then: func(t *turn) { t.giveUpOrRetry(t.Stack.Remedy()) },
}, {
	// That update may have carried the image. Whose fault its failure is, a try alone will show.
	Name: "other-update-rolls-back", To: to(Restoring),
	when: func(w *World) bool {
		return !w.ownUpdate().Seen() && w.active().PostReleaseTask == "" && strings.Contains(w.Stack.Status, "ROLLBACK") && w.Stack.Busy()
	},
	then: func(t *turn) { t.giveUp(tryAgain, "another update of the stack is rolling back") },
}, {
	Name: "stack-updating",
	when: func(w *World) bool { return w.Stack.Busy() },
}, {
	Name: "ecs-falls-short", To: to(Restoring),
	when: func(w *World) bool {
		return w.Stack.Image == w.active().Image && (w.runsOtherImage() || w.settlingLate() || w.health().Hopeless)
	},
	then: func(t *turn) {
		shortfall := t.health().Shortfall
		reason := t.explain("the stack update completed, but "+shortfall, t.rolledBack())
		if t.runsOtherImage() && t.active().Image == t.Status.Good {
			reason = "the stack already holds this image, but " + shortfall +
				", which was set outside CloudFormation; holdfast status prints the commands that undo or keep that"
		}
		t.giveUpOrRetry(reason)
	},
}, {
	Name: "ecs-settling",
	when: func(w *World) bool { return w.Stack.Image == w.active().Image },
}, {
	Name: "update-refused", To: to(Restoring),
	when: func(w *World) bool { return w.refusal != "" },
	then: func(t *turn) { t.giveUp(record.Failed, "CloudFormation refused the update: "+t.refusal) },
}, {
	Name: "update-never-taken", To: to(Restoring),
	when: func(w *World) bool { return w.late(w.active().Since) && w.active().Sent >= leastSends },
	then: func(t *turn) {
		t.giveUp(record.Failed, "no stack update with this image had started by the deadline; the controller's log has CloudFormation's answers")
	},
}, {
	Name: "update-read-old-image", // it resolved the parameter before the write had spread
	when: func(w *World) bool { return w.ownUpdate().Seen() },
	then: func(t *turn) {
		t.active().Token, t.active().DeploySince = t.newAttempt().Token, time.Time{}
		t.rollOut()
	},
}, {
	Name: "update-not-started",
	when: otherwise,
	then: (*turn).rollOut,
}}

// rolledOut reports whether the stack holds the active release's image and ECS runs it. A cancel wins even then.
func (w *World) rolledOut() bool {
	return w.stackHas(w.active().Image) && w.health().Shortfall == "" && w.active().CancelledBy == 0
}

// completed returns when the stack came to rest.
func (w *World) completed() time.Time {
	if len(w.Stack.Updates) > 0 {
		return w.Stack.Updates[0].Changed
	}
	return w.active().Since
}

// runsOtherImage reports whether ECS runs another image than the complete stack holds, and not just for its lag.
func (w *World) runsOtherImage() bool {
	return !w.runs(w.active().Image) && (w.rolledBack() != "" || w.Now.Sub(w.completed()) > health.ECSLag)
}

func (w *World) settlingLate() bool {
	if a := w.active(); a.Image == w.Status.Good {
		return w.Now.Sub(a.Since) > recovery+w.steadyAfter()
	}
	return w.late(cmp.Or(w.ownUpdate().Started, w.completed()))
}

// steadyAfter is how long the slowest process takes to show that a task is healthy.
func (w *World) steadyAfter() (longest time.Duration) {
	for _, process := range w.Spec.ProcessNames() {
		longest = max(longest, w.Spec.Of(process).SteadyAfter())
	}
	return longest
}

func (t *turn) succeed() {
	a := t.active()
	a.Release = t.makeGood(a.Release)
	reason := t.whyUntried(a.Release)
	if a.PostReleaseSkipped = t.owesCheck(); a.PostReleaseSkipped {
		reason += "; the post-release task was skipped in this release"
	}
	t.finishActive(record.Succeeded, reason)
}
