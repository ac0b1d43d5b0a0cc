package cli

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

func TestStatusShowsADeploysHoldOnlyUntilItRunsOut(t *testing.T) {
	for _, role := range []string{"OperatorRole", "DeployRole"} {
		t.Run(role, func(t *testing.T) {
			d := newDeployment(t)
			d.caller = sandbox.Caller{ARN: d.Output("shop-dev-release", role)}
			d.awaitOtherHold(5 * time.Minute)
			d.Down = true
			rig.Contains(t, d.holdfast(0, "status web --env dev --json").Stdout, `"held": true`)
			d.Advance(6 * time.Minute)
			rig.Lacks(t, d.holdfast(0, "status web --env dev --json").Stdout, `"held": true`)
		})
	}
}
