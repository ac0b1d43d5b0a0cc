package machine

import (
	"github.com/holdfast/holdfast/internal/model/record"
)

func recreated(w *World) { w.Stack.ID = "another" }

var stackCases = []ruleCase{
	{"stack-deleted-during-release", []change{rolling, stackIs("")}, effect{To: Failed, Says: "was deleted during"}},
	{"stack-deleted", []change{stackIs("DELETE_COMPLETE")}, effect{Admit: record.NoImage, Good: record.NoImage}},
	{"stack-deleted", []change{recreated, func(w *World) { w.Stack.Ignores = "ours" }}, effect{Admit: record.NoImage, Good: record.NoImage}},
	{"new-stack-has-no-image", []change{recreated, stackHas(record.NoImage)}, effect{Admit: record.NoImage, Good: record.NoImage}},
	{"new-stack-has-good-image", []change{recreated}, effect{Says: `"stackId":"another"`}},
	{"new-stack-has-other-image", []change{recreated, stackHas("other")}, effect{To: Succeeded, Admit: "other", Good: "other", Says: `"unproven":true`}},
}
