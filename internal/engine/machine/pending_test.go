package machine

import (
	"github.com/holdfast/holdfast/internal/model/record"
)

var outage = all(requested(""), verdict(2, Verdict{Outage: "no answer"}))

var pendingCases = []ruleCase{
	{"ending-unannounced", []change{requested(""), unannounced}, effect{}},
	{"frozen", []change{requested(""), frozen}, effect{To: Rejected, Says: "frozen by someone"}},
	{"request-uninspected", []change{requested(record.Rollback), frozen}, effect{Action: Inspect}},
	{"request-inadmissible", []change{requested(""), verdict(2, Verdict{Rejection: "no such tag"})}, effect{To: Rejected, Says: "no such tag"}},
	{"request-admissible", []change{requested(""), verdict(2, Verdict{Image: "new"})}, effect{To: Queued}},
	{"request-admissible", []change{queued("", "older"), requested(""), verdict(2, Verdict{Image: "new"})}, effect{To: Queued, Says: "superseded"}},
	{"outage-with-no-rollback-behind", []change{outage, requested("")}, effect{}},
	{"rollback-behind-uninspected", []change{outage, requested(record.Rollback)}, effect{Action: Inspect}},
	{"rollback-passes-outage", []change{outage, requested(record.Rollback), verdict(3, Verdict{Image: "good"})}, effect{To: Superseded}},
}
