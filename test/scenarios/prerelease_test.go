package scenarios

import (
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/record"
	"github.com/holdfast/holdfast/test/rig"
	"github.com/holdfast/holdfast/test/sim"
)

func TestPreReleaseTaskRunsOnceWithTheNewImageBeforeItIsAdmitted(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	for i, image := range []string{w.v1, w.v2} { // the first release has one too
		before := w.Get(worker.Parameter(record.AdmittedImage))
		request := w.Request(worker, image)
		w.reaches(worker, record.Preparing)
		rig.Equal(t, w.Get(worker.Parameter(record.AdmittedImage)), before)

		w.ends(worker, request, record.Succeeded)
		container := w.TaskDefinition(worker.PreReleaseFamily()).ContainerDefinitions[0]
		if *container.Image != image || !slices.Equal(container.Command, []string{"app", "migrate"}) {
			t.Errorf("the task ran %s with %q", *container.Image, container.Command)
		}
		rig.Equal(t, w.count("ecs:RunTask"), i+1)
	}
}

func TestFailedPreReleaseTaskStopsTheRelease(t *testing.T) {
	w := released(t, worker)
	w.push("badtask")
	r := w.ends(worker, w.Request(worker, "badtask"), record.Failed, "the pre-release task failed", "exited with code 1")
	rig.Equal(t, r.FailedTask, r.PreReleaseTask)
	rig.Equal(t, w.count("cloudformation:UpdateStack"), 1)
	w.holds(worker, w.v1, 1)
}

func TestPreReleaseTaskIsStoppedAtItsTimeoutAndHoldsUpNoOtherService(t *testing.T) {
	w := released(t, worker)
	w.push("hangtask")
	hung := w.Request(worker, "hangtask")
	other := w.ends(api, w.Request(api, "v1"), record.Succeeded)
	if r := w.ends(worker, hung, record.Failed, "stopped at its timeout of 5m"); !other.EndedAt.Before(r.EndedAt) {
		t.Error("the other service's release waited")
	}
	if w.count("ecs:StopTask") == 0 {
		t.Error("the task was left running")
	}
	w.holds(worker, w.v1, 1)
}

func TestRollbackRunsNoPreReleaseTask(t *testing.T) {
	w := released(t, worker)
	w.ends(worker, w.Request(worker, "v2"), record.Succeeded)
	w.ends(worker, w.Request(worker, rollbackTo(w.v1)), record.Succeeded)
	rig.Equal(t, w.count("ecs:RunTask"), 2)
	w.holds(worker, w.v1, 1)
}
