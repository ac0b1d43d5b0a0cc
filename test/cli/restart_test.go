package cli

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

func (w *world) tasks(service record.Service) []string {
	s := w.Service(service.StackName())
	return rig.Must(w.ECS.ListTasks(ctx, &ecs.ListTasksInput{Cluster: s.ClusterArn, ServiceName: s.ServiceName}))(w.t).TaskArns
}

func TestRestartReplacesEveryTaskAndNothingElse(t *testing.T) {
	w := released(t, "v1")
	w.Scale(api.StackName(), 3)
	w.WantRunning(api.StackName(), w.v1, 3)
	old, definition := w.tasks(api), *w.Service(api.StackName()).TaskDefinition
	w.holdfast(0, "restart api --env dev")
	rig.Equal(t, slices.ContainsFunc(w.tasks(api), func(task string) bool { return slices.Contains(old, task) }), false)
	rig.Equal(t, w.Running(api.StackName())[w.v1], 3)
	rig.Equal(t, *w.Service(api.StackName()).TaskDefinition, definition)
	w.holdfast(0, "status --env dev")
}

func TestRestartTakesSeveralServicesOrNone(t *testing.T) {
	type result struct{ Service, State string }
	w := released(t, "v1").asOperator()
	before := w.tasks(api)
	rig.Contains(t, w.holdfast(1, "restart api worker --env dev").Stderr, "cannot restart worker")
	rig.Contains(t, w.holdfast(2, "restart api wroker --env dev").Stderr, "Services here: api, worker")
	rig.Equal(t, w.tasks(api), before)

	w.Release(worker, "v1")
	old := append(before, w.tasks(worker)...)
	got := decode[[]result](t, w.holdfast(0, "restart worker api --env dev --json"))
	rig.Equal(t, got, []result{{"worker", "succeeded"}, {"api", "succeeded"}})
	rig.Equal(t, slices.ContainsFunc(append(w.tasks(api), w.tasks(worker)...), func(task string) bool { return slices.Contains(old, task) }), false)
	rig.Equal(t, decode[result](t, w.holdfast(0, "restart api --env dev --json")), result{"api", "succeeded"})
	rig.Equal(t, w.holdfast(0, "__complete restart --env dev api", "").Stdout, "worker\n:4\n")
}

func TestRestartIsRefusedWithNothingToRestartOrDuringARelease(t *testing.T) {
	w := released(t, "v1")
	w.Request(api, "v2")
	w.Reaches(api, record.RollingOut)
	rig.Lacks(t, w.callsOf(func() {
		rig.Contains(t, w.holdfast(1, "restart api --env dev").Stderr, "a release is under way")
		rig.Contains(t, w.holdfast(1, "restart worker --env dev").Stderr, "first release")
	}), "UpdateService")
}

func TestRestartFailsWithTheReasonOfItsStoppedTask(t *testing.T) {
	for _, readings := range []sandbox.Readings{{}, {BreakerIgnoresExits: true}} {
		w := worldIn(t, sim.New(t, sim.Options{Readings: readings}), shop)
		const manifest = `{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json"}`
		w.PushManifest("shop/api", "fragile", manifest)
		w.holdfast(0, "release api worker --env dev --image fragile")
		rig.Contains(t, w.holdfast(0, "restart worker --env dev").Stderr, "have to stay up")
		w.PushManifest("shop/api", "now-crashes", manifest) // as after a secret was rotated to a bad value
		for _, service := range []string{"api", "worker"} {
			rig.Contains(t, w.holdfast(1, "restart --env dev "+service).Stderr, says.RestartFailed, says.Exited(1), "  | fatal")
		}
	}
}
