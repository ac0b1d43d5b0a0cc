package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

func byDeploy(w *World) {
	for _, r := range []*record.Release{&w.Status.Next, &w.Status.Active.Release} {
		if r.Exists() {
			r.Intent, r.PauseID = record.Deploy, "h"
		}
	}
}

func admittedForDeploy(w *World)  { w.active().DeploySince = ago(time.Minute) }
func settingsAhead(w *World)      { w.Status.SettingsAhead, w.Stack.Image = true, "new" }
func stage(s record.Stage) change { return func(w *World) { w.active().Stage = s } }

var (
	awaiting      = all(rolling, byDeploy, admittedForDeploy, stage(record.AwaitingDeploy))
	deployUpdates = updated("", "UPDATE_IN_PROGRESS", time.Second)
)

var deployCases = []ruleCase{
	{"deploy-gone-while-queued", []change{queued("", "new"), byDeploy}, effect{To: Failed, Says: "stopped responding"}},
	{"needs-migration", []change{queued("", "new"), byDeploy, held, migrates}, effect{To: Migrating}},
	{"deploy-gone-before-admission", []change{ready, byDeploy}, effect{To: Failed, Says: "stopped responding"}},
	{"stack-free-for-deploy", []change{ready, byDeploy, held}, effect{To: AwaitingDeploy, Admit: "new"}},
	{"deploy-began", []change{awaiting, deployUpdates}, effect{To: RollingOut}},
	{"stopped-while-awaiting-deploy", []change{awaiting, held, rollbackNext}, givenUp("a rollback")},
	{"deploy-gone-after-admission", []change{awaiting, updated("earlier", "UPDATE_COMPLETE", time.Hour)}, givenUp("stopped responding")},
	{"tasks-keep-stopping", []change{awaiting, stage(""), deployUpdates, crashes("new")}, givenUp("keep stopping")},
	{"own-update-running", []change{restoring(record.Failed), byDeploy, admittedForDeploy, deployUpdates}, effect{Action: CancelUpdate}},
	{"deploy-left-new-settings", []change{restoring(record.Failed), byDeploy, stackHolds("new")}, effect{Says: `"settingsAhead":true`}},
	{"deploy-still-there", []change{restoring(record.Failed), byDeploy, held, settingsAhead}, effect{}},
	{"deploy-still-there", []change{restoring(record.Failed), byDeploy, held, admittedForDeploy}, effect{}},
	{"restored", []change{restoring(tryAgain), byDeploy, settingsAhead}, effect{To: Failed}},
	{"nothing-to-repair-now", []change{settingsAhead}, effect{}},
	{"rollback-onto-new-settings", []change{settingsAhead, rollbackNext}, effect{To: Rejected, Says: "npx cdk deploy --app cdk.out/earlier-stack"}},
	{"rollback-onto-new-settings", []change{settingsAhead, queued("", "good")}, effect{To: Rejected}},
	{"settings-put-back", []change{settingsAhead, stackHolds("good")}, effect{Says: `"good":"good","stackId"`}},
}
