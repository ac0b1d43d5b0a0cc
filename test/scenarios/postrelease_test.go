package scenarios

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
)

func (w *world) checks(service record.Service) {
	w.t.Helper()
	w.Until(func() bool { return w.Status(service).Active.PostReleaseTask != "" }, func() string { return "the post-release task" })
}

func TestPostReleaseTaskRunsOnceEveryProcessIsHealthyAndIsToldWhatToCheck(t *testing.T) {
	w := application(t, site)
	request := w.Request(site, "v2")
	w.checks(site)
	w.allRun(site, w.v2, 2)
	rig.Equal(t, w.Running(site.StackName()), map[string]int{w.v2: 1})
	rig.Equal(t, w.Status(site).Good, w.v1)

	r := w.ends(site, request, record.Succeeded)
	in := &ecs.DescribeTasksInput{Cluster: w.Service(site.StackName()).ClusterArn, Tasks: []string{r.PostReleaseTask}}
	task := rig.Must(w.ECS.DescribeTasks(ctx, in))(t).Tasks[0]
	container := w.TaskDefinition(*task.TaskDefinitionArn).ContainerDefinitions[0]
	rig.Equal(t, append(container.Command, *container.Image), []string{"bin/smoke", w.v2})
	variables := container.Environment
	if task.Overrides != nil {
		for _, override := range task.Overrides.ContainerOverrides {
			variables = slices.Concat(variables, override.Environment)
		}
	}
	told := map[string]string{}
	for _, v := range variables {
		told[*v.Name] = *v.Value
	}
	rig.Equal(t, told[record.EnvReleaseID], fmt.Sprint(request))
	rig.Contains(t, told[record.EnvServiceURL], "http://", "/site/")
}

func TestFailedPostReleaseTaskBringsTheGoodImageBack(t *testing.T) {
	w := application(t, site)
	bad := w.push("v2-failon-smoke")
	r := w.ends(site, w.Request(site, bad), record.Failed, says.TaskFailed(says.PostRelease), says.Exited(1))
	rig.Equal(t, r.FailedTask, r.PostReleaseTask)
	w.allRun(site, w.v1, 2)
	rig.Equal(t, rig.Must(w.Store.Read(ctx, site))(t).Proven.Has(bad), false)
	w.Deploy(site.StackName(), changedApplication(t, site))
	w.allRun(site, w.v1, 3)
}

func TestFailedPostReleaseTaskOfAFirstReleaseRemovesTheServicesAgain(t *testing.T) {
	w := newWorld(t, applications, sim.Options{})
	w.ends(site, w.Request(site, w.push("v1-failon-smoke")), record.Failed, says.TaskFailed(says.PostRelease))
	w.allRun(site, record.NoImage, 0)
	w.ends(site, w.Request(site, "v2"), record.Succeeded)
}

func TestRollbackRunsNoPostReleaseTaskAndDoesNotWaitForOne(t *testing.T) {
	w := application(t, site)
	w.ends(site, w.Request(site, "v2"), record.Succeeded)
	third := w.Request(site, "v3")
	w.checks(site)
	tasks := w.count("ecs:RunTask")
	rollback := w.Request(site, rollbackTo(w.v1))
	w.ends(site, third, record.Superseded, "a rollback")
	w.ends(site, rollback, record.Succeeded)
	rig.Equal(t, w.count("ecs:RunTask"), tasks)
	w.allRun(site, w.v1, 2)
}

func TestPostReleaseTaskIsSkippedAtZeroTasksAndTheRecordSaysSo(t *testing.T) {
	w := application(t, site)
	w.ScaleAll(site.StackName(), 0)
	r := w.ends(site, w.Request(site, w.push("v2-failon-smoke")), record.Succeeded, "the post-release task was skipped")
	rig.Equal(t, []bool{r.PostReleaseSkipped, r.Unproven, r.PostReleaseTask == ""}, []bool{true, true, true})
}
