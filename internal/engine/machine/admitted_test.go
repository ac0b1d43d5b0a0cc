package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/test/harness/says"
)

func written(image string) change {
	return func(w *World) { w.Admitted = Admitted{image, ago(time.Second)} }
}

func neverDeployed(w *World) { w.Stack, w.Status.StackID, w.Status.Good = cfn.Stack{}, "", "none" }

var deployedByHand = all(written("other"), stackHas("other"), runs("other"))

var admittedCases = []ruleCase{
	{"admitted-image-in-order", nil, effect{}},
	{"service-removed", []change{written(""), neverDeployed, func(w *World) { w.Listed = false }}, effect{}},
	{"service-not-yet-seeded", []change{written(""), neverDeployed}, effect{Admit: "none"}},
	{"admitted-image-deleted", []change{written("")}, effect{Admit: "good", Says: says.AdmittedImageDeleted + "good"}},
	{"own-write-lost", []change{rolling, func(w *World) { w.Admitted.Image = "good" }}, effect{Admit: "new"}},
	{"foreign-image-being-deployed", []change{written("other"), stackIs("UPDATE_IN_PROGRESS")}, effect{}},
	{"foreign-image-overtakes-release", []change{rolling, deployedByHand}, effect{To: Superseded, Says: "and deployed it"}},
	{"foreign-image-deployed", []change{deployedByHand}, effect{To: Succeeded, Good: "other", Says: "kept other"}},
	{"foreign-image-written", []change{written("other")}, effect{Admit: "good", Says: "someone wrote other"}},
	{"foreign-image-written", []change{written("none"), stackIs("UPDATE_IN_PROGRESS")}, effect{Admit: "good"}},
}
