package plan

import (
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestBothStepsToNoNATGatewaySayThatInstancesStayBehind(t *testing.T) {
	onEC2 := func(network string) string {
		return edit(t, onNetwork(t, network), "    network:", "    ec2: {}\n    network:")
	}
	private, public, cheapest := onEC2(""), onEC2("tasks: public"), onEC2("tasks: public, nat: none")
	w := worldOf(t, private)
	for _, step := range [][2]string{{private, public}, {public, cheapest}} {
		rig.Contains(t, onPaper(t, 0, step[0], step[1]).text, "start-instance-refresh")
		notes := w.plan(0, step[1]).Notes
		notes = slices.DeleteFunc(notes, func(f plan.Finding) bool { return f.Kind != "instances-stay" })
		rig.Equal(t, len(notes), 1)
		rig.Contains(t, notes[0].Command, "aws autoscaling start-instance-refresh --auto-scaling-group-name ")
		w.DeployConfig(step[1])
	}
	rig.Lacks(t, onPaper(t, 0, cheapest, public).text, "start-instance-refresh")
}

func TestFleetThatGainsASubnetOrReplacesItsInstancesGetsNoNote(t *testing.T) {
	fleet := func(policy, subnets string) string {
		return holding("AWS::AutoScaling::AutoScalingGroup", policy, `"VPCZoneIdentifier": [`+subnets+`]`)
	}
	const rolling = `"UpdatePolicy": {"AutoScalingRollingUpdate": {}},`
	rig.Equal(t, kinds(between(t, fleet("", `"a"`), fleet("", `"b"`), "").Notes), "instances-stay")
	rig.Equal(t, kinds(between(t, fleet("", `"a"`), fleet("", `"b", "a"`), "").Notes), "")
	rig.Equal(t, kinds(between(t, fleet(rolling, `"a"`), fleet(rolling, `"b"`), "").Notes), "")
}
