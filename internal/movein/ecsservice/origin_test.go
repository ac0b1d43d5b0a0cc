package ecsservice

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/test/harness/drafted"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestEachDefaultOfARunningServiceIsKeptOrReported(t *testing.T) {
	web := scaled(oldWeb("20", blue, byPath("/*")), 50)
	web.Definition.TaskDefinition.ContainerDefinitions[0].HealthCheck = &types.HealthCheck{Command: []string{"CMD", "ping"}}
	group := web.Group // AWS spells these out
	group.HealthCheckIntervalSeconds, group.HealthCheckTimeoutSeconds = new(int32(30)), new(int32(5))
	group.HealthyThresholdCount, group.UnhealthyThresholdCount = new(int32(5)), new(int32(2))
	group.Attributes = map[string]string{"deregistration_delay.timeout_seconds": "300"}
	e, report := movedIn(t, web)
	drafted.WantDefaultsKeptOrReported(t, e.Services["web"], report, nil)
	rig.Alike(t, fmt.Sprint(e.Services["web"].HealthCheck.GracePeriod), "1s")
}

func TestRequestsNeverBypassAProxyThatIsLeftOut(t *testing.T) {
	for _, proxy := range []types.ContainerDefinition{{Image: new("placeholder")}, {Image: new("nginx:1"), Memory: new(int32(4))}} {
		for _, group := range []string{blue, green} { // with routes, and in the old target group
			web := oldWeb("20", group, byPath("/*"))
			proxy.Name, proxy.PortMappings = new("nginx"), []types.PortMapping{{ContainerPort: new(int32(81))}}
			task := web.Definition.TaskDefinition
			task.ContainerDefinitions = append(task.ContainerDefinitions, proxy)
			web.LoadBalancers[0].ContainerName, web.LoadBalancers[0].ContainerPort = proxy.Name, new(int32(81))
			e, report := movedIn(t, web)
			rig.Alike(t, []any{len(e.Services["web"].Routes), e.Services["web"].TargetGroup}, []any{0, ""})
			rig.Contains(t, report, "without nginx on port 81, routes would reach the app's port 80", "must not be stopped")
			rig.Lacks(t, report, "the routes get a target group", "The new tasks join this group")
		}
	}
}

func TestLongNamesThatStartAlikeAllArrive(t *testing.T) {
	long := strings.Repeat("Long_", 8)
	cluster := &existing.Cluster{Name: "main", Region: "eu-west-1", Account: "111122223333"}
	for _, end := range []string{"a", "b", "c"} {
		s := oldService(end + long)
		cluster.Services = append(cluster.Services, s)
		cluster.Scheduled = append(cluster.Scheduled, existing.ScheduledTask{
			Name: long + end, Expression: "rate(1 hour)", Definition: cluster.Services[0].Definition,
			Input: `{"containerOverrides": [{"name": "a` + long + `", "command": ["report"]}]}`,
		})
	}
	result, _, err := Import(cluster, draft.Options{}, term.Commands{})
	rig.Check(t, err)
	service := drafted.Services(t, result)[result.Services[0].Name]
	rig.Alike(t, []int{len(service.Processes), len(service.Jobs)}, []int{2, 3})
	rig.Contains(t, fmt.Sprint(result.Notes), "the service is called", "the job is called")
}
