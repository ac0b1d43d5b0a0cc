package plan

import (
	"fmt"
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestRequestScalingFollowsEachChangeOfStrategy(t *testing.T) {
	const policyType = "AWS::ApplicationAutoScaling::ScalingPolicy"
	with := func(strategy string) string {
		return edit(t, withStrategy(t, strategy), "cpuPercent: 60", "requestsPerMinute: 600")
	}
	w := worldOf(t, with("blueGreen")) // whose first release creates the policy, under the update role
	policy := w.Resource(apiStack, policyType)
	rig.Contains(t, fmt.Sprint(policy.Properties), "HealthyHostCount")
	rig.Lacks(t, w.plan(0, with("canary")).text, "scaling policy")
	rig.Equal(t, w.Release(api, "v2").State, record.Succeeded)

	for _, step := range [][2]string{{"rolling", "ALBRequestCountPerTarget"}, {"linear", "HealthyHostCount"}} {
		p := w.plan(0, with(step[0]))
		rig.Contains(t, p.text, "Scaling stays within 2-10", "The scaling policy "+policy.LogicalID+" is changed")
		rig.Equal(t, kinds(p.Unknown), "")
		w.DeployConfig(with(step[0]))
		now := w.Resource(apiStack, policyType)
		rig.Contains(t, fmt.Sprint(now.Properties), step[1])
		rig.Equal(t, now.PhysicalID, policy.PhysicalID)
		rig.Equal(t, w.Service(apiStack).DesiredCount, 7)
	}
}
