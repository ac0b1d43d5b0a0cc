package machine

import (
	"github.com/holdfast/holdfast/internal/model/record"
)

var ready = activeIn(record.Waiting)

var readyCases = []ruleCase{
	{"stopped-before-rollout", []change{ready, rollbackNext}, effect{To: Superseded}},
	{"stack-not-free", []change{ready, stackIs("UPDATE_IN_PROGRESS")}, effect{}},
	{"spec-lost-before-rollout", []change{ready, noSpec}, effect{To: Failed, Says: "spec parameter is missing"}},
	{"stack-free", []change{ready}, effect{To: RollingOut, Action: UpdateStack, Admit: "new"}},
	{"stack-free", []change{ready, stackHas("new")}, effect{To: RollingOut, Admit: "new"}},
	{"stack-free", []change{ready, func(w *World) { w.Spec.Count, w.Service.Desired = new(1), 5 }},
		effect{To: RollingOut, Action: UpdateStack, Admit: "new", Says: "from 5"}},
}
