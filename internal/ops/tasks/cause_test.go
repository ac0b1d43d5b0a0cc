package tasks

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/test/harness/says"
)

func TestCauseIsSaidInPlainWords(t *testing.T) {
	const (
		exited  = "Essential container in task exited"
		startUp = "ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval failed: "
	)
	container := func(name string, code int32, reason string) types.Container {
		return types.Container{Name: &name, ExitCode: &code, Reason: &reason}
	}
	for _, c := range []struct {
		code       types.TaskStopCode
		reason     string
		containers []types.Container
		want       string
	}{
		{"TaskFailedToStart", startUp + "unable to retrieve secrets from ssm: invalid parameters: /shop/a", nil, "app: cannot read a secret"},
		{"TaskFailedToStart", startUp + "unable to retrieve ecr registry auth: i/o timeout", nil, "app: " + says.CannotPull},
		{"TaskFailedToStart", "Timeout waiting for network interface provisioning to complete.", nil, "app: failed to start"},
		{"ServiceSchedulerInitiated", "Task failed ELB health checks in (target-group a)", nil, "app: failed the load balancer's health check"},
		{"SpotInterruption", "Your Spot Task was interrupted.", nil, "app: AWS took back its Spot capacity"},
		{"EssentialContainerExited", exited, []types.Container{container("app", 137, "")}, "app: killed, perhaps for lack of memory"},
		{"EssentialContainerExited", exited, []types.Container{container("app", 0, "")}, "app: exited, though it should keep running"},
		{"EssentialContainerExited", exited, []types.Container{container("app", 143, ""), container("proxy", 137, "OutOfMemoryError: Container killed")},
			"proxy: " + says.OutOfMemory},
	} {
		task := Describe(types.Task{Group: new("service:api"), LastStatus: new("STOPPED"), StopCode: c.code, StoppedReason: &c.reason, Containers: c.containers}, "app")
		if diff := cmp.Diff(c.want, task.Container+": "+task.Cause); diff != "" {
			t.Errorf("%s: %s", c.reason, diff)
		}
	}
}
