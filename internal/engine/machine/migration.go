package machine

import (
	"slices"

	"github.com/holdfast/holdfast/internal/model/oneoff"
	"github.com/holdfast/holdfast/internal/model/record"
)

var migration = taskStep{
	name: "migration", noun: "the pre-release task",
	spec:   func(s *record.Spec) *record.OneOff { return s.PreRelease },
	id:     func(r *record.Release) *string { return &r.PreReleaseTask },
	passed: to(Ready), pass: func(t *turn) { t.active().State = record.Waiting },
	failed: to(Failed), fail: func(t *turn, reason string) { t.finishActive(record.Failed, reason) },
}

// migrationRules run the pre-release task. Once started it runs to its end or its timeout even
// for a rollback, since half a migration is worse than a whole one. Only a cancel stops it.
var migrationRules = slices.Concat([]Rule{{
	Name: "cancelled-before-migration", To: to(Failed),
	when: func(w *World) bool {
		// With a task definition and no word from ECS, a call whose answer was lost may have started the task.
		a := w.active()
		return a.CancelledBy != 0 && a.PreReleaseTask == "" && (a.TaskDefinition == "" || a.Reason != "")
	},
	then: func(t *turn) { t.finishActive(t.stoppedAs()) },
}, {
	Name: "cancelled-during-migration",
	when: func(w *World) bool {
		stage := migration.run(w).Stage(w.Now, w.Task)
		return w.active().CancelledBy != 0 && w.active().Outcome == "" && w.Task.ID != "" && (stage == oneoff.Running || stage == oneoff.Overdue)
	},
	then: func(t *turn) {
		t.stopTask(cancelled(t.active().Release) + "; the pre-release task was stopped, and its work may be half done")
	},
}}, migration.rules())
