package scenarios

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestEdgeChangeTouchesNoServiceStack(t *testing.T) {
	w := released(t, api)
	newestEvent := func(stack string) string {
		return *rig.Must(w.CFN.DescribeStackEvents(ctx, &cloudformation.DescribeStackEventsInput{StackName: &stack}))(t).StackEvents[0].EventId
	}
	before, edgeBefore := newestEvent(api.StackName()), ""
	for _, edge := range []string{"{}", "{staticPaths: [/assets/*]}"} {
		w.DeployConfig(rig.Edit(t, shop, "dev: {", "dev: {edge: "+edge+", "))
		if event := newestEvent(dev.StackName("edge")); event == edgeBefore {
			t.Fatalf("edge: %s did not change the edge's stack", edge)
		} else {
			edgeBefore = event
		}
		rig.Equal(t, newestEvent(api.StackName()), before)
		w.holds(api, w.v1, 2)
	}
}

func TestEnvironmentWithAFleetInUseCanBeDestroyed(t *testing.T) {
	config := rig.Edit(t, rig.Edit(t, shop, "dev: {", "dev: {ec2: {}, "), "port: 8080", "port: 8080\n    capacity: ec2")
	w := released(t, worker)
	w.DeployConfig(config)
	w.ends(api, w.Request(api, "v1"), record.Succeeded)
	order := synth.Config(t, config).Order
	for i := range order {
		w.Destroy(order[len(order)-1-i])
	}
}
