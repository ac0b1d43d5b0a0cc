package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/test/sandbox/internal/wire"
)

// Words that give an image its behaviour when one of its tags contains them.
const (
	crashTag    = "crash"       // in a service, it exits soon after starting and never turns healthy
	badTaskTag  = "badtask"     // as a one-off task, it exits 1
	hangTaskTag = "hangtask"    // as a one-off task, it never ends
	hangOnTag   = "hangon-"     // the same, if its command contains the rest of the tag
	memoryTag   = "outofmemory" // the kernel kills it soon after it starts, in a service or not
	failOnTag   = "failon-"     // it exits 1, in a service or not, if its command contains the rest of the tag
)

type task struct {
	ecstypes.Task
	cluster    *cluster
	definition *ecstypes.TaskDefinition
	deployment *deployment // nil for a one-off task
	images     []pulledImage
	tags       []ecstypes.Tag
	secrets    map[string]map[string]string // by container and variable
	// ready means that the scheduler counts the task as healthy.
	ready bool
}

type pulledImage struct {
	digest string
	tags   []string
}

func (i pulledImage) tagged(word string) bool {
	return slices.ContainsFunc(i.tags, func(tag string) bool { return strings.Contains(tag, word) })
}

// launch places a task. The caller completes its description and announces it.
func (c *cluster) launch(definition *ecstypes.TaskDefinition, d *deployment) *task {
	t := &task{cluster: c, definition: definition, deployment: d, Task: ecstypes.Task{
		TaskArn: new(c.inCluster("task", c.name, c.newHex(32))), ClusterArn: new(c.clusterARN(c.name)),
		TaskDefinitionArn: definition.TaskDefinitionArn, Group: new("family:" + *definition.Family),
		AvailabilityZone: new(c.regionName + string("ab"[len(c.tasks)%2])),
		Cpu:              definition.Cpu, Memory: definition.Memory, CreatedAt: new(c.now),
		DesiredStatus: new("RUNNING"), HealthStatus: ecstypes.HealthStatusUnknown,
	}}
	for _, container := range definition.ContainerDefinitions {
		t.Containers = append(t.Containers, ecstypes.Container{
			Name: container.Name, Image: container.Image, TaskArn: t.TaskArn, HealthStatus: ecstypes.HealthStatusUnknown,
		})
	}
	t.setStatus("PENDING")
	c.forgetOldTasks()
	c.tasks = append(c.tasks, t)
	t.later(taskStartTime, t.start)
	return t
}

func (c *cluster) forgetOldTasks() { c.tasks = slices.DeleteFunc(c.tasks, (*task).forgotten) }

// forgotten reports whether the task stopped over an hour ago. ECS no longer shows it then.
func (t *task) forgotten() bool {
	return t.StoppedAt != nil && t.cluster.now.Sub(*t.StoppedAt) > time.Hour
}

func (t *task) wanted() bool { return *t.DesiredStatus == "RUNNING" }

// later does something to the task unless it has been stopped by then.
func (t *task) later(d time.Duration, do func()) {
	t.cluster.after(d, func() {
		if t.wanted() {
			do()
		}
	})
}

func (t *task) setStatus(status string) {
	t.LastStatus = &status
	for i := range t.Containers {
		t.Containers[i].LastStatus = &status
	}
}

func (t *task) announce() {
	t.Version++
	t.cluster.emit("aws.ecs", "ECS Task State Change", *t.TaskArn, wire.JSON(t.Task, wire.Style{LowerCamel: true, ISOTimes: true}))
}

func (t *task) start() {
	if err := t.fetchSecrets(); err != nil {
		t.die(ecstypes.TaskStopCodeTaskFailedToStart, "ResourceInitializationError: unable to pull secrets or registry auth: "+err.Error())
		return
	}
	for i, container := range t.Containers {
		image, ok := t.pull(*container.Image)
		if !ok {
			reason := fmt.Sprintf("CannotPullContainerError: pull image manifest has been retried 1 time(s): failed to resolve ref %s: not found", *container.Image)
			t.Containers[i].Reason = &reason
			t.die(ecstypes.TaskStopCodeTaskFailedToStart, reason)
			return
		}
		t.images, t.Containers[i].ImageDigest = append(t.images, image), optional(image.digest)
	}
	if t.waitsInVain() {
		t.die(ecstypes.TaskStopCodeTaskFailedToStart, "Task failed to start")
		return
	}
	for i := range t.Containers {
		t.Containers[i].RuntimeId = new(lastPart(*t.TaskArn, "/") + fmt.Sprint("-", i))
		if t.EnableExecuteCommand {
			t.Containers[i].ManagedAgents = []ecstypes.ManagedAgent{t.execAgent(t.definition.ContainerDefinitions[i])}
		}
	}
	t.StartedAt = new(t.cluster.now)
	t.setStatus("RUNNING")
	t.announce()
	switch {
	case t.deployment == nil && t.hangs():
	case t.deployment == nil:
		t.later(taskExitTime, func() { t.exit(badTaskTag) })
	case t.crashes():
		t.later(taskExitTime, func() { t.exit(crashTag) })
		if t.cluster.readings.BreakerIgnoresExits && !t.hasHealthCheck() && len(t.deployment.service.LoadBalancers) == 0 {
			t.becomeReady()
		}
	default:
		t.later(healthyTime, t.becomeReady)
	}
}

// pull resolves a tag once for each deployment, and anew for the next.
func (t *task) pull(reference string) (pulledImage, bool) {
	if t.deployment == nil {
		return t.cluster.pullImage(reference, "")
	}
	image, ok := t.cluster.pullImage(reference, t.deployment.digests[reference])
	t.deployment.digests[reference] = cmp.Or(image.digest, t.deployment.digests[reference])
	return image, ok
}

// hangs reports whether an essential container of a one-off task never ends.
func (t *task) hangs() bool {
	for i, image := range t.images {
		if *t.definition.ContainerDefinitions[i].Essential && (image.tagged(hangTaskTag) || t.wordFor(i, hangOnTag) != "") {
			return true
		}
	}
	return false
}

// fault returns the word in a container's tags that makes it fail: this one, outofmemory, failon-WORD, or "".
func (t *task) fault(i int, word string) string {
	if t.images[i].tagged(word) {
		return word
	} else if t.images[i].tagged(memoryTag) {
		return memoryTag
	}
	return t.wordFor(i, failOnTag)
}

// wordFor returns PREFIX-WORD from a container's tags, if its command contains WORD, and otherwise "".
func (t *task) wordFor(i int, prefix string) string {
	for _, tag := range t.images[i].tags {
		if _, rest, _ := strings.Cut(tag, prefix); rest != "" && strings.Contains(t.command(i), rest) {
			return prefix + rest
		}
	}
	return ""
}

func (t *task) command(i int) string {
	container := t.definition.ContainerDefinitions[i]
	for _, override := range deref(t.Overrides).ContainerOverrides {
		if deref(override.Name) == *container.Name && len(override.Command) > 0 {
			return strings.Join(override.Command, " ")
		}
	}
	return strings.Join(container.Command, " ")
}

// crashes reports whether an essential container of a service's task exits.
func (t *task) crashes() bool {
	for i := range t.images {
		if *t.definition.ContainerDefinitions[i].Essential && t.fault(i, crashTag) != "" {
			return true
		}
	}
	return false
}

func (t *task) hasHealthCheck() bool {
	return slices.ContainsFunc(t.definition.ContainerDefinitions, func(c ecstypes.ContainerDefinition) bool {
		return *c.Essential && c.HealthCheck != nil
	})
}

// becomeReady leaves healthStatus UNKNOWN without a container health check: a load balancer's does not show there.
func (t *task) becomeReady() {
	t.ready = true
	if t.hasHealthCheck() && !t.crashes() {
		t.HealthStatus = ecstypes.HealthStatusHealthy
		for i, container := range t.definition.ContainerDefinitions {
			if container.HealthCheck != nil {
				t.Containers[i].HealthStatus = ecstypes.HealthStatusHealthy
			}
		}
	}
	t.deployment.service.reconcile()
}

// exit ends every container: with 1 if it has a fault, else with 0.
func (t *task) exit(word string) {
	for i := range t.images {
		t.Containers[i].ExitCode = new(int32(0))
		if fault := t.fault(i, word); fault == memoryTag {
			t.Containers[i].ExitCode, t.Containers[i].Reason = new(int32(137)), new("OutOfMemoryError: Container killed due to memory usage")
		} else if fault != "" {
			t.Containers[i].ExitCode = new(int32(1))
			t.print(t.definition.ContainerDefinitions[i], "starting "+*t.Containers[i].Image, "fatal: this image is tagged "+fault+"; exiting with status 1")
		}
	}
	t.die(ecstypes.TaskStopCodeEssentialContainerExited, "Essential container in task exited")
}

func (t *task) print(container ecstypes.ContainerDefinition, lines ...string) {
	options := deref(container.LogConfiguration).Options
	if group := t.cluster.logGroups[options["awslogs-group"]]; group != nil {
		for _, line := range lines {
			group.add(options["awslogs-stream-prefix"]+"/"+*container.Name+"/"+lastPart(*t.TaskArn, "/"), t.cluster.now.UnixMilli(), line)
		}
	}
}

// die is a stop that nobody asked for.
func (t *task) die(code ecstypes.TaskStopCode, reason string) {
	t.beginStopping(code, reason)
	t.finishStopping()
	if t.deployment != nil {
		t.deployment.taskDied(t)
	}
}

func (t *task) stop(code ecstypes.TaskStopCode, reason string) {
	if !t.wanted() {
		return
	}
	t.beginStopping(code, reason)
	t.announce()
	t.cluster.after(taskStopTime, func() {
		for i := range t.images {
			t.Containers[i].ExitCode = new(int32(143))
		}
		t.finishStopping()
	})
}

func (t *task) beginStopping(code ecstypes.TaskStopCode, reason string) {
	t.DesiredStatus, t.StopCode, t.StoppedReason, t.StoppingAt, t.ready = new("STOPPED"), code, &reason, new(t.cluster.now), false
}

func (t *task) finishStopping() {
	t.StoppedAt = new(t.cluster.now)
	t.setStatus("STOPPED")
	t.announce()
	if t.deployment != nil {
		t.deployment.service.reconcileSoon()
	}
}
