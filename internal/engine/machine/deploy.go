package machine

import (
	"fmt"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A release that holdfast deploy asks for is checked and migrated like any other. Its rollout
// is the deploy's own update, so that the image arrives with new settings, and never without.

const deployGone = "the holdfast deploy that asked for this image ended, or stopped responding, " +
	"before it had updated the stack; run that deploy again"

// awaitDeployRules wait for the deploy to update the stack, with the image admitted.
var awaitDeployRules = []Rule{{
	Name: "deploy-began", To: to(RollingOut),
	when: func(s *situation) bool { return s.ownUpdate().Seen() },
	then: func(t *turn) { t.moveActive(RollingOut, "") },
}, {
	Name: "stopped-while-awaiting-deploy", To: to(RestoringToFail, RestoringToSupersede),
	when: (*situation).mustGiveWay,
	then: (*turn).giveWay,
}, {
	Name: "deploy-gone-after-admission", To: to(RestoringToFail),
	when: func(s *situation) bool { return !s.deployIsThere(*s.active()) && !s.Stack.Busy() },
	then: func(t *turn) { t.giveUp(RestoringToFail, deployGone) },
}}

// settingsRules notice when the stack's settings suit the good image again.
var settingsRules = []Rule{{
	Name: "settings-put-back", // or a newer image has become the good one
	when: func(s *situation) bool { return s.Status.SettingsAhead && s.stackHas(s.Status.Good) },
	then: func(t *turn) { t.Status.SettingsAhead = false },
}}

func (s *situation) byDeploy() bool { return s.active().Intent == record.Deploy }

// settingsAdvice says what to do when no deploy is there to put the earlier template back.
func (s *situation) settingsAdvice() string {
	return fmt.Sprintf("the stack %s holds new settings with an image that failed, and the good image may not suit them. "+
		"To go back, run this where the deploy ran: npx cdk deploy --app cdk.out/%s. If that folder is gone, check out "+
		"the earlier commit and run: holdfast deploy --env %s. Or release an image that suits the new settings",
		s.Stack.Name, record.SavedFolder(s.Stack.Name), s.Environment)
}
