package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

func byDeploy(w *World) {
	for _, r := range []*record.Release{&w.Status.Next, &w.Status.Active.Release} {
		if r.Exists() {
			r.Intent, r.PauseID, r.Template = record.Deploy, "h", "ours"
		}
	}
}

func stage(s record.Stage) change { return func(w *World) { w.Status.Active.Stage = s } }

// gated sends the active release through the gates, and gives both parameters the values that its stage calls for.
func gated(w *World) {
	byDeploy(w)
	w.Status.Active.Gated = true
	w.Admitted.Image = w.Status.Admitted()
	if w.Admitted.Image == "new" {
		w.Gates = record.GatesOn
	}
}

// waitingAt has a deploy's update wait at a gate, or with "" at none.
func waitingAt(gate record.Gate) change {
	return all(updated("", "UPDATE_IN_PROGRESS", 50*time.Second), func(w *World) {
		w.Stack.Updates[0].Gate, w.Stack.Updates[0].GateChanged = gate, ago(40*time.Second)
		w.Incoming = Incoming{Image: "new", Template: "ours", Settings: record.Settings{Removed: "OLD"}}
	})
}

func registryDown(w *World) { w.Incoming.Fault, w.Incoming.FaultMayPass = "no answer", true }
func ownsUpdate(w *World)   { w.Status.Active.DeploySince = ago(time.Minute) }
func goesBack(w *World)     { w.Status.Active.Back = true }
func gatesLeft(w *World)    { w.Stack.HasGates = true }

func leaves(before, after record.Names) change {
	return func(w *World) {
		w.Incoming.Before, w.Incoming.After = record.Mismatch{Lacks: before, Release: 2}, record.Mismatch{Lacks: after, Release: 2}
	}
}

var (
	awaiting     = all(rolling, stage(record.AwaitingDeploy), gated)
	arriving     = all(awaiting, waitingAt(record.FirstGate))
	inOwnUpdate  = all(rolling, gated, ownsUpdate)
	atSecondGate = all(inOwnUpdate, waitingAt(record.SecondGate), runs("new"))
	atLastGate   = all(atSecondGate, waitingAt(record.LastGate))
	concluding   = all(atSecondGate, stage(record.Concluding))
	completing   = all(atLastGate, stage(record.Completing), gated)
	rollsBack    = updated("", "UPDATE_ROLLBACK_IN_PROGRESS", time.Second)
	completes    = all(updated("", "UPDATE_COMPLETE", time.Second), stackHas("new"))
)

var deployCases = []ruleCase{
	{"deploy-gone-while-queued", []change{queued("", "new"), byDeploy}, effect{To: Failed, Says: "stopped responding"}},
	{"deploy-gone-while-queued", []change{queued("", "new"), byDeploy, paused, func(w *World) { w.Status.Next.Template = "" }}, effect{To: Failed}},
	{"comes-with-deploy", []change{queued("", "new"), byDeploy, paused, migrates}, effect{To: Ready}},
	{"comes-with-deploy", []change{queued("", "good"), byDeploy, paused}, effect{To: Ready}},
	{"deploy-gone-before-admission", []change{ready, byDeploy}, effect{To: Failed, Says: "stopped responding"}},
	{"repair-needed", []change{ready, byDeploy, paused, gatesLeft}, effect{Action: UpdateStack}},
	{"gates-cannot-be-removed", []change{ready, byDeploy, paused, gatesLeft, repairFailed}, effect{To: Failed, Says: "remove the gates"}},
	{"stack-free-for-deploy", []change{ready, byDeploy, paused}, effect{To: AwaitingDeploy, Admit: "new", Gates: "on", Says: `"gatesFor":"h"`}},

	{"ungated-deploy-began", []change{rolling, byDeploy, stage(record.AwaitingDeploy), ownsUpdate, waitingAt("")}, effect{To: RollingOut}},
	{"stopped-while-awaiting-deploy", []change{awaiting, paused, rollbackNext}, givenWay("a rollback")},
	{"stopped-while-awaiting-deploy", []change{awaiting, paused, marked}, givenUp(says.CancelledBy(20))},
	{"update-failed-before-gates", []change{awaiting, paused, rollsBack}, givenUp("rolled back")},
	{"deploy-gone-after-admission", []change{awaiting, updated("earlier", "UPDATE_ROLLBACK_COMPLETE", time.Hour)}, givenUp("stopped responding")},
	{"no-update-at-gate", []change{awaiting, waitingAt("")}, effect{}},
	{"gate-just-reached", []change{arriving, func(w *World) { w.ReadAt = ago(36 * time.Second) }}, effect{Action: Reread}},
	{"spec-lost-at-gate", []change{arriving, noSpec}, givenUp("spec parameter is missing")},
	{"other-update-at-gate", []change{arriving, func(w *World) { w.Incoming.Image = "good" }}, givenUp("another deploy")},
	{"other-update-at-gate", []change{arriving, func(w *World) { w.Incoming.Template = "theirs" }}, givenUp("another deploy")},
	{"other-update-at-gate", []change{awaiting, waitingAt(record.SecondGate)}, givenUp("another deploy")},
	{"registry-down-at-gate", []change{arriving, registryDown}, effect{}},
	{"other-update-at-gate", []change{arriving, registryDown, func(w *World) { w.Spec.Deadline = 10 }}, givenUp("no answer")},
	{"rollback-brings-nothing-back", []change{arriving, goesBack, leaves("A", "A")}, givenUp("lacks A")},
	{"deploy-needs-no-migration", []change{arriving, migrates, goesBack, leaves("A\nB", "A")}, effect{To: RollingOut, Admit: "good", Says: `"lacks":["A"]`}},
	{"deploy-needs-migration", []change{arriving, migrates}, effect{To: MigratingAtGate, Admit: "good", Says: `"removed":["OLD"]`}},

	{"first-gate-passed", []change{inOwnUpdate, waitingAt(record.FirstGate)}, effect{Action: OpenGate}},
	{"first-gate-refuses-signal", []change{inOwnUpdate, waitingAt(record.FirstGate), refused}, givenUp("not allowed")},
	{"stopped-during-rollout", []change{inOwnUpdate, waitingAt(record.FirstGate), marked}, givenUp(says.CancelledBy(20))},
	{"tasks-keep-stopping", []change{inOwnUpdate, waitingAt(""), crashes("new")}, givenUp("keep stopping")},
	{"stack-updating", []change{inOwnUpdate, waitingAt(""), func(w *World) { // a long migration does not count against the deadline
		w.Status.Active.DeploySince, w.Stack.Updates[0].Started = ago(time.Hour), ago(time.Hour)
	}}, effect{}},
	{"own-update-running", []change{restoring(record.Failed), gated, ownsUpdate, waitingAt("")}, effect{Action: CancelUpdate}},
	{"needs-check", []change{atSecondGate, checks, registered}, effect{To: Checking}},
	{"check-unregistered", []change{atSecondGate, checks, stage(record.Checking)}, effect{Action: RegisterTask}},
	{"stack-rolled-back-during-check", []change{atSecondGate, checks, stage(record.Checking), rollsBack}, givenUp("rolled back")},
	{"rolled-out-at-gate", []change{atSecondGate, checks, goesBack}, effect{To: Concluding}},

	{"second-gate-passed", []change{concluding}, effect{Action: OpenGate}},
	{"second-gate-refuses-signal", []change{concluding, refused}, givenUp("not allowed")},
	{"stack-rolled-back-after-pass", []change{concluding, rollsBack}, givenUp("rolled back")},
	{"stopped-after-pass", []change{concluding, waitingAt(record.LastGate), marked}, givenUp(says.CancelledBy(20))},
	{"stopped-after-pass", []change{concluding, rollbackNext}, givenWay("a rollback")},
	{"update-concluding", []change{concluding, waitingAt("")}, effect{}},
	{"member-at-last-gate", []change{concluding, waitingAt(record.LastGate), inSet(migrated)}, effect{To: Passed}},
	{"last-gate-reached", []change{concluding, waitingAt(record.LastGate)}, effect{To: Completing, Admit: "new", Gates: "on"}},

	{"last-gate-passed", []change{completing, marked}, effect{Action: OpenGate}},
	{"last-gate-refuses-signal", []change{completing, refused}, givenUp("not allowed")},
	{"stack-rolled-back-after-pass", []change{completing, rollsBack, gatesAre("off")}, givenUp("rolled back")},
	{"gates-differ", []change{completing, waitingAt("")}, setsGates("off")},
	{"update-completing", []change{completing, waitingAt(""), gatesAre("off")}, effect{}},
	{"update-completed", []change{completing, completes, gatesAre("off"), func(w *World) { w.Status.Active.Settings.Removed = "OLD" }},
		effect{To: Finishing, Good: "new", Says: `"tookAway":5`}},
	{"repair-needed", []change{finishing, gatesLeft}, effect{Action: UpdateStack}},
}
