package health

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A Task is one ECS task. ID is empty if ECS does not know it.
type Task struct {
	ID                string
	Image             string // of its main container
	Created           time.Time
	Process           string        // "" for the main one, and for a one-off task
	Stopping, Stopped bool          // it has been told to stop, and it has
	Lived             time.Duration // from its start until it began to stop
	// Failure says why a stopped task did not simply finish, and Container in which container.
	Failure, Container string
}

// String names a failed task and its failure, or is "" for the zero Task.
func (t Task) String() string {
	if t.ID == "" {
		return ""
	}
	if t.Process != "" {
		return "task " + t.ID + " of the process " + t.Process + ": " + t.Failure
	}
	return "task " + t.ID + ": " + t.Failure
}

// OfService reports whether an ECS service has started a task.
func OfService(t types.Task) bool { return strings.HasPrefix(aws.ToString(t.Group), "service:") }

// TaskOf reads what ECS says of a task.
func TaskOf(t types.Task, mainContainer string) Task {
	task := Task{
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
	// A job's sidecars are essential too, but many exit with an error when they are told to stop. Only memory tells.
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
