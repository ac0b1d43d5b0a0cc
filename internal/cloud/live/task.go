package live

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// OfService reports whether an ECS service has started a task.
func OfService(t types.Task) bool { return strings.HasPrefix(aws.ToString(t.Group), "service:") }

// TaskOf reads what ECS says of a task.
func TaskOf(t types.Task, mainContainer string) health.Task {
	task := health.Task{
		ID:        path.Base(aws.ToString(t.TaskArn)),
		Created:   aws.ToTime(t.CreatedAt),
		Stopped:   slices.Contains([]string{"STOPPED", "DELETED"}, aws.ToString(t.LastStatus)),
		Stopping:  aws.ToString(t.DesiredStatus) == "STOPPED",
		Container: mainContainer,
	}
	if end := cmp.Or(t.ExecutionStoppedAt, t.StoppingAt, t.StoppedAt); end != nil && t.StartedAt != nil {
		task.Lived = end.Sub(*t.StartedAt)
	}
	var culprit types.Container
	for _, c := range t.Containers {
		if aws.ToString(c.Name) == mainContainer {
			task.Image, culprit = aws.ToString(c.Image), c
		}
	}
	exited := func(c types.Container) bool { return aws.ToInt32(c.ExitCode) != 0 }
	// A task that is stopped from outside may exit with 0 and still not have finished its work.
	// In a service's task, so may the main container when an essential sidecar has failed.
	sidecarFailed := OfService(t) && slices.ContainsFunc(t.Containers, exited)
	// A job's sidecars are essential too, but many exit with an error when they are stopped.
	// So only one that has run out of memory counts as failed.
	outOfMemory := func(c types.Container) bool { return strings.Contains(aws.ToString(c.Reason), "OutOfMemory") }
	if strings.HasPrefix(aws.ToString(t.Group), record.JobGroupPrefix) {
		sidecarFailed = slices.ContainsFunc(t.Containers, outOfMemory)
	}
	if culprit.ExitCode != nil && !exited(culprit) && !sidecarFailed && t.StopCode == types.TaskStopCodeEssentialContainerExited {
		return task
	}
	if i := slices.IndexFunc(t.Containers, exited); i >= 0 && !exited(culprit) {
		culprit, task.Container = t.Containers[i], aws.ToString(t.Containers[i].Name)
	}
	task.Failure = cmp.Or(aws.ToString(t.StoppedReason), "it stopped")
	if culprit.ExitCode != nil {
		task.Failure += fmt.Sprintf(", container %s exited with code %d", task.Container, *culprit.ExitCode)
	}
	if reason := aws.ToString(culprit.Reason); reason != "" && !strings.Contains(task.Failure, reason) {
		task.Failure += " (" + reason + ")"
	}
	return task
}
