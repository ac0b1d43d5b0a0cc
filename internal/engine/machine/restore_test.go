package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

func restoring(outcome record.State) change {
	return all(activeIn(record.Restoring), func(w *World) { w.Status.Active.Outcome = outcome })
}

var (
	repairing    = all(stackHas("new"), func(w *World) { w.Status.Repair = record.Attempt{Token: "repair", Since: ago(time.Minute)} })
	repairFailed = all(repairing, updated("repair", "UPDATE_ROLLBACK_COMPLETE", time.Minute))
)

var restoreCases = []ruleCase{
	{"own-update-running", []change{restoring(record.Failed), updated("own", "UPDATE_IN_PROGRESS", time.Minute)}, effect{Action: CancelUpdate}},
	{"good-image-not-back", []change{restoring(record.Failed), updated("theirs", "UPDATE_IN_PROGRESS", time.Minute)}, effect{}},
	{"restored-for-another-try", []change{restoring(record.Waiting)}, effect{To: Ready}},
	{"restored", []change{restoring(record.Superseded)}, effect{To: Superseded}},
	{"restored", []change{restoring(record.Waiting), repairFailed}, effect{To: Failed}},

	{"repair-overdue", []change{repairing, updated("repair", "UPDATE_IN_PROGRESS", time.Hour)}, effect{Action: CancelUpdate}},
	{"repaired", []change{repairing, stackHas("good")}, effect{Says: `"good":"good","stackId"`}},
	{"nothing-to-repair-now", []change{repairing, updated("repair", "UPDATE_IN_PROGRESS", time.Minute)}, effect{}},
	{"repair-backing-off", []change{repairFailed}, effect{}},
	{"repair-needed", []change{restoring(record.Failed), stackHas("new"), noSpec}, effect{Action: UpdateStack, Quick: true}},
	{"repair-needed", []change{repairFailed, func(w *World) { w.Now = now.Add(time.Hour) }}, effect{Action: UpdateStack, Quick: true, Says: `"token":"holdfast-`}},
	{"repair-not-started", []change{repairing}, effect{Action: UpdateStack, Quick: true, Says: `"token":"repair"`}},
}
