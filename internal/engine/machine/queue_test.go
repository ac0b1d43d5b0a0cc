package machine

import (
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

func frozen(w *World) { w.Frozen = "frozen by someone" }

var outage = all(requested(""), verdict(2, Verdict{Outage: "no answer"}))

var queueCases = []ruleCase{
	{"frozen-while-queued", []change{queued("", "new"), frozen}, effect{To: Rejected, Says: "frozen by someone"}},

	{"ending-unannounced", []change{requested(""), unannounced}, effect{}},
	{"frozen", []change{requested(""), frozen}, effect{To: Rejected, Says: "frozen by someone"}},
	{"request-uninspected", []change{requested(record.Rollback), frozen}, effect{Action: Inspect}},
	{"request-inadmissible", []change{requested(""), verdict(2, Verdict{Rejection: "no such tag"})}, effect{To: Rejected, Says: "no such tag"}},
	{"request-admissible", []change{requested(""), verdict(2, Verdict{Image: "new"})}, effect{To: Queued}},
	{"request-admissible", []change{queued("", "older"), requested(""), verdict(2, Verdict{Image: "new"})}, effect{To: Queued, Says: "superseded"}},
	{"outage-with-no-rollback-behind", []change{outage, requested("")}, effect{}},
	{"rollback-behind-uninspected", []change{outage, requested(record.Rollback)}, effect{Action: Inspect}},
	{"rollback-passes-outage", []change{outage, requested(record.Rollback), verdict(3, Verdict{Image: "good"})}, effect{To: Superseded}},

	{"newer-request-unchecked", []change{queued("", "new"), outage}, effect{}},
	{"turn-not-come", []change{queued("", "new"), stackIs("UPDATE_IN_PROGRESS")}, effect{}},
	{"turn-not-come", []change{queued("", "new"), func(w *World) { w.Stack.Ignores = "ours" }}, effect{}},
	{"already-running", []change{queued("", "good")}, effect{To: Succeeded, Says: says.AlreadyRunning}},
	{"already-running", []change{queued("", "good"), unproven, asleep}, effect{To: Succeeded, Says: `"unproven":true`}},
	{"needs-migration", []change{queued("", "new"), migrates}, effect{To: Migrating}},
	{"needs-no-migration", []change{queued("", "new")}, effect{To: Ready}},
	{"needs-no-migration", []change{queued(record.Rollback, "old"), migrates, outage}, effect{To: Ready}},
}
