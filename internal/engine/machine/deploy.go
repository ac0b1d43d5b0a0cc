package machine

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A release that holdfast deploy asks for runs inside the deploy's own update: its migration at the first gate, its checks
// at the second, and its verdict at the last. So if it fails, CloudFormation takes the image and the settings back together.

const deployGone = "the holdfast deploy that asked for this image ended, or stopped responding, " +
	"before it had updated the stack; run that deploy again"

// awaitDeployRules wait for the deploy's update to reach the first gate, with the image admitted.
var awaitDeployRules = []Rule{{
	Name: "ungated-deploy-began", To: to(RollingOut), // only a stored release is without gates
	when: func(s *situation) bool { return s.ownUpdate().Seen() },
	then: func(t *turn) { t.moveActive(RollingOut, "") },
}, {
	Name: "stopped-while-awaiting-deploy", To: to(RestoringToFail, RestoringToSupersede),
	when: (*situation).mustGiveWay,
	then: (*turn).giveWay,
}, {
	Name: "update-failed-before-gates", To: to(RestoringToFail),
	when: func(s *situation) bool { return s.updateSinceAdmission().Failed() },
	then: func(t *turn) {
		t.giveUp(RestoringToFail, t.explain("the stack rolled back", t.updateSinceAdmission().Failure))
	},
}, {
	Name: "deploy-gone-after-admission", To: to(RestoringToFail),
	when: func(s *situation) bool { return !s.deployIsThere(*s.active()) && !s.Stack.Busy() },
	then: func(t *turn) { t.giveUp(RestoringToFail, deployGone) },
}, {
	Name: "no-update-at-gate", Waits: true,
	when: func(s *situation) bool { return s.Stack.LatestUpdate().Gate == "" },
}, {
	Name: "gate-just-reached", // so this pass may have read the spec from before the update
	when: func(s *situation) bool {
		return s.ReadAt.Before(s.Stack.LatestUpdate().GateChanged.Add(record.SpreadTime))
	},
	then: func(t *turn) { t.callOn(t.Stack.LatestUpdate(), Reread) },
}, {
	Name: "spec-lost-at-gate", To: to(RestoringToFail),
	when: func(s *situation) bool { return s.Spec == nil },
	then: func(t *turn) { t.giveUp(RestoringToFail, t.specAdvice()) },
}, {
	Name: "registry-down-at-gate", Waits: true,
	when: func(s *situation) bool {
		return s.Incoming.FaultMayPass && !s.pastDeadline(s.Stack.LatestUpdate().GateChanged)
	},
}, {
	Name: "other-update-at-gate", To: to(RestoringToFail),
	when: func(s *situation) bool {
		a, in := s.active(), s.Incoming
		otherTemplate := in.Template != a.Template && in.Template != ""
		return in.Image != a.Image || otherTemplate || s.Stack.LatestUpdate().Gate != record.FirstGate || in.Fault != ""
	},
	then: func(t *turn) {
		t.giveUp(RestoringToFail, cmp.Or(t.Incoming.Fault, "another deploy's update reached the gates first, without this image or without "+
			"its settings, so the controller failed it; run both deploys again, one after the other"))
	},
}, {
	Name: "rollback-brings-nothing-back", To: to(RestoringToFail),
	when: func(s *situation) bool { return s.Incoming.After.Exists() && s.Incoming.After == s.Incoming.Before },
	then: func(t *turn) {
		t.active().Mismatch = t.Incoming.After
		t.giveUp(RestoringToFail, "this deploy does not bring the earlier settings back; "+mismatchReason(*t.active()))
	},
}, {
	Name: "deploy-needs-migration", To: to(MigratingAtGate),
	when: func(s *situation) bool { return s.Spec.PreRelease != nil && !s.active().GoesBack() },
	then: func(t *turn) { t.takeUpdate(MigratingAtGate) },
}, {
	Name: "deploy-needs-no-migration", To: to(RollingOut),
	when: otherwise,
	then: func(t *turn) { t.takeUpdate(RollingOut) },
}}

func (s *situation) byDeploy() bool { return s.active().Intent == record.Deploy }

// updateSinceAdmission returns the stack's latest update, if that may have read the active release's image.
func (s *situation) updateSinceAdmission() cfn.Update {
	if latest := s.Stack.LatestUpdate(); !latest.Started.Before(s.active().Since) {
		return latest
	}
	return cfn.Update{}
}

// takeUpdate makes the update at the first gate the active release's own.
func (t *turn) takeUpdate(to Phase) {
	t.moveActive(to, "")
	a := t.active()
	a.Attempt, a.DeploySince = t.newAttempt(), t.Stack.LatestUpdate().Started
	a.Settings, a.Mismatch = t.Incoming.Settings, t.Incoming.After
	t.Status.GatesFor = ""
	t.writeAdmitted() // the good image: see [record.Status.Admitted]
}

// lateFailureRules see an update fail whose image has passed: at a schedule, or because someone has cancelled it.
var lateFailureRules = []Rule{{
	Name: "stack-rolled-back-after-pass", To: to(RestoringToFail),
	when: func(s *situation) bool { return s.ownUpdate().Failed() },
	then: (*turn).giveUpWithStack,
}}

// concludeRules let the update through the second gate, and wait for it at the last.
var concludeRules = slices.Concat([]Rule{{
	Name: "stopped-after-pass", To: to(RestoringToFail, RestoringToSupersede),
	when: (*situation).mustGiveWay,
	then: (*turn).giveWay,
}}, openingRules("second-gate", record.SecondGate), []Rule{{
	Name: "update-concluding", Waits: true,
	when: func(s *situation) bool { return s.Stack.Busy() && !s.atGate(record.LastGate) },
}, {
	Name: "member-at-last-gate", To: to(Passed),
	when: func(s *situation) bool { return s.active().Set.Exists() },
	then: func(t *turn) { t.moveActive(Passed, "") },
}, {
	Name: "last-gate-reached", To: to(Completing),
	when: otherwise,
	then: (*turn).startCompleting,
}})

// startCompleting admits the image for good. The update has to wait for that, since the next one will meet no gate.
func (t *turn) startCompleting() {
	t.moveActive(Completing, "")
	t.writeAdmitted()
}

// completeRules let the update through the last gate, and wait for its end.
var completeRules = slices.Concat(openingRules("last-gate", record.LastGate), []Rule{{
	Name: "update-completing", Waits: true,
	when: func(s *situation) bool { return s.Stack.Busy() },
}, {
	Name: "update-completed", To: to(Finishing),
	when: otherwise,
	then: func(t *turn) {
		t.makeGood(t.active())
		t.moveActive(Finishing, "the image runs with its settings; a second stack update is removing the gates")
	},
}})
