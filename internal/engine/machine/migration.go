package machine

import (
	"slices"

	"github.com/holdfast/holdfast/internal/model/oneoff"
	"github.com/holdfast/holdfast/internal/model/record"
)

var migration = taskStep{
	name: "migration", noun: "the pre-release task",
	spec: func(s *record.Spec) *record.OneOff { return s.PreRelease },
	id:   func(r *request) *string { return &r.PreReleaseTask },

	passed: to(Ready),
	pass:   func(t *turn) { t.moveActive(Ready, "") },
	failed: to(Failed),
	fail:   func(t *turn, reason string) { t.moveActive(Failed, reason) },
}

// migrationRules run the pre-release task. Once started it runs to its end or its timeout even
// for a rollback, since half a migration is worse than a whole one. Only a cancel stops it.
var migrationRules = slices.Concat([]Rule{{
	Name: "cancelled-before-migration", To: to(Failed),
	when: func(s *situation) bool {
		a := s.active()
		// With a task definition and no word from ECS, a call whose answer was lost may have started the task.
		mayHaveStarted := a.PreReleaseTask != "" || a.TaskDefinition != "" && a.Reason == ""
		return a.CancelledBy != 0 && !mayHaveStarted
	},
	then: (*turn).giveWay,
}, {
	Name: "cancelled-during-migration",
	when: func(s *situation) bool {
		stage := migration.run(s).Stage(s.Now, s.Task)
		running := s.Task.ID != "" && (stage == oneoff.Running || stage == oneoff.Overdue)
		return s.active().CancelledBy != 0 && !s.active().TaskStopping && running
	},
	then: func(t *turn) {
		t.stopTask(cancelled(*t.active()) + "; the pre-release task was stopped, and its work may be half done")
	},
}}, migration.rules())
