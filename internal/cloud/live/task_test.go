package live

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/record"
)

func TestSidecarThatEndsAServicesTaskGetsTheBlame(t *testing.T) {
	task := types.Task{StopCode: types.TaskStopCodeEssentialContainerExited, Containers: []types.Container{
		{Name: new("app"), ExitCode: new(int32(0))}, {Name: new("proxy"), ExitCode: new(int32(1))},
	}}
	if got := TaskOf(task, "app"); got.Failure != "" { // a one-off task's sidecars are killed when its command ends
		t.Errorf("a finished task failed: %s", got.Failure)
	}
	task.Group = new("service:api")
	if got := TaskOf(task, "app"); got.Container != "proxy" {
		t.Errorf("got %+v", got)
	}
}

func TestJobFailsWhenASidecarRanOutOfMemoryAndADeletedTaskHasStopped(t *testing.T) {
	task := types.Task{
		Group: new(record.JobGroupPrefix + "shop"), LastStatus: new("DELETED"), StopCode: types.TaskStopCodeEssentialContainerExited,
		Containers: []types.Container{{Name: new("app"), ExitCode: new(int32(0))}, {Name: new("proxy"), ExitCode: new(int32(137))}},
	}
	if got := TaskOf(task, "app"); got.Failure != "" || !got.Stopped {
		t.Errorf("got %+v; want it finished", got)
	}
	task.Containers[1].Reason = new("OutOfMemoryError: Container killed due to memory usage")
	if got := TaskOf(task, "app"); got.Failure == "" || got.Container != "proxy" {
		t.Errorf("got %+v; want the proxy blamed", got)
	}
}
