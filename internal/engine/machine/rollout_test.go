package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

var (
	updating     = all(rolling, updated("own", "UPDATE_IN_PROGRESS", time.Minute))
	rollbackNext = queued(record.Rollback, "good")
)

// givenUp, givenWay and retried are the three ways in which a release goes back to the good image.
func givenUp(says string) effect  { return effect{To: RestoringToFail, Admit: "good", Says: says} }
func givenWay(says string) effect { return effect{To: RestoringToSupersede, Admit: "good", Says: says} }
func retried(says string) effect  { return effect{To: RestoringToRetry, Admit: "good", Says: says} }

func retriedAlone(w *World) { w.Status.Active.NoRetryLeft = true }

var rolloutCases = []ruleCase{
	{"stack-rolled-back", []change{rolling, updated("own", "UPDATE_ROLLBACK_IN_PROGRESS", time.Minute), crashes("new")}, givenUp("task t1: exit 1")},
	{"spec-lost-during-rollout", []change{updating, noSpec}, givenUp("spec parameter is missing")},
	{"rolled-out", []change{rolledOut}, effect{To: Succeeded, Good: "new"}},
	{"rolled-out", []change{rolledOut, asleep}, effect{To: Succeeded, Good: "new", Says: `"goodProof":"unproven"`}},
	{"stopped-during-rollout", []change{updating, rollbackNext}, givenWay(`"outcome":"superseded"`)},
	{"tasks-keep-stopping", []change{updating, crashes("new")}, givenUp(`"failedTask":"t1"`)},
	{"deadline-passed", []change{rolling, updated("own", "UPDATE_IN_PROGRESS", time.Hour)}, givenUp("deadline of 10m")},
	{"stack-stuck", []change{rolling, updated("theirs", "UPDATE_FAILED", time.Minute)}, retried(`"outcome":"waiting","alone":true`)},
	{"stack-stuck", []change{rolling, retriedAlone, updated("theirs", "UPDATE_FAILED", time.Minute)}, givenUp("rollback-stack")},
	{"other-update-rolls-back", []change{rolling, updated("theirs", "UPDATE_ROLLBACK_IN_PROGRESS", time.Minute)}, retried(`"outcome":"waiting"`)},
	{"stack-updating", []change{rolling, updated("theirs", "UPDATE_IN_PROGRESS", time.Hour), crashes("new")}, effect{}},
	{"ecs-falls-short", []change{rolledOut, crashes("new")}, givenUp(`"outcome":"failed"`)},
	{"ecs-falls-short", []change{rolledOut, runs("good"), func(w *World) { w.Service.RolledBack = "breaker" }}, givenUp("ECS runs good; breaker")},
	{"ecs-falls-short", []change{rolling, stackHas("new"), crashes("new")}, retried(`"alone":true`)},
	{"ecs-settling", []change{rolledOut, runs("good")}, effect{}},
	{"update-refused", []change{rolling, refused}, givenUp("refused the update: not allowed")},
	{"update-never-taken", []change{rolling, since(time.Hour), func(w *World) { w.Status.Active.Sent = 3 }}, givenUp("no stack update with this image had started")},
	{"update-read-old-image", []change{rolling, updated("own", "UPDATE_COMPLETE", time.Minute)}, effect{Action: UpdateStack, Says: `"token":"holdfast-`}},
	{"update-not-started", []change{rolling, since(time.Hour)}, effect{Action: UpdateStack, Says: `"token":"own"`}},
}
