package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

func byDeploy(w *World) {
	for _, r := range []*record.Release{&w.Status.Next, &w.Status.Active.Release} {
		if r.Exists() {
			r.Intent, r.PauseID = record.Deploy, "h"
		}
	}
}

func admittedForDeploy(w *World)  { w.Status.Active.DeploySince = ago(time.Minute) }
func settingsAhead(w *World)      { w.Status.SettingsAhead, w.Stack.Image = true, "new" }
func stage(s record.Stage) change { return func(w *World) { w.Status.Active.Stage = s } }

var (
	awaiting      = all(rolling, byDeploy, admittedForDeploy, stage(record.AwaitingDeploy))
	deployUpdates = updated("", "UPDATE_IN_PROGRESS", time.Second)
)

var deployCases = []ruleCase{
	{"deploy-gone-while-queued", []change{queued("", "new"), byDeploy}, effect{To: Failed, Says: "stopped responding"}},
	{"needs-migration", []change{queued("", "new"), byDeploy, paused, migrates}, effect{To: Migrating}},
	{"deploy-gone-before-admission", []change{ready, byDeploy}, effect{To: Failed, Says: "stopped responding"}},
	{"stack-free-for-deploy", []change{ready, byDeploy, paused}, effect{To: AwaitingDeploy, Admit: "new"}},
	{"deploy-began", []change{awaiting, deployUpdates}, effect{To: RollingOut}},
	{"stopped-while-awaiting-deploy", []change{awaiting, paused, rollbackNext}, givenWay("a rollback")},
	{"stopped-while-awaiting-deploy", []change{awaiting, paused, marked}, givenUp(says.CancelledBy(20))},
	{"deploy-gone-after-admission", []change{awaiting, updated("earlier", "UPDATE_COMPLETE", time.Hour)}, givenUp("stopped responding")},
	{"tasks-keep-stopping", []change{awaiting, stage(""), deployUpdates, crashes("new")}, givenUp("keep stopping")},
	{"own-update-running", []change{restoring(record.Failed), byDeploy, admittedForDeploy, deployUpdates}, effect{Action: CancelUpdate}},
	{"deploy-left-new-settings", []change{restoring(record.Failed), byDeploy, stackHas("new")}, effect{Says: `"settingsAhead":true`}},
	{"deploy-still-there", []change{restoring(record.Failed), byDeploy, paused, settingsAhead}, effect{}},
	{"deploy-still-there", []change{restoring(record.Failed), byDeploy, paused, admittedForDeploy}, effect{}},
	{"restored", []change{restoring(record.Waiting), byDeploy, settingsAhead}, effect{To: Failed}},
	{"nothing-to-repair-now", []change{settingsAhead}, effect{}},
	{"rollback-onto-new-settings", []change{settingsAhead, rollbackNext}, effect{To: Rejected, Says: "npx cdk deploy --app cdk.out/earlier-stack"}},
	{"rollback-onto-new-settings", []change{settingsAhead, queued("", "good")}, effect{To: Rejected}},
	{"settings-put-back", []change{settingsAhead, stackHas("good")}, effect{Says: `"good":"good","stackId"`}},
}
