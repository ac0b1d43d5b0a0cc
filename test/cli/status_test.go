package cli

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

type status struct {
	Service, Requested, Admitted, Deployed, Running, Incoming, URL, Keep, Undo string
	Tasks                                                                      struct{ Desired, Running int }
	Drift                                                                      bool
}

func TestStatusShowsTheImageAtEachPlace(t *testing.T) {
	w := released(t, "v1")
	all := decode[[]status](t, w.holdfast(0, "status --env dev --json"))
	want := status{Service: "api", Requested: "v1", Admitted: w.v1, Deployed: w.v1, Running: w.v1, URL: w.Output(api.StackName(), record.OutputURL)}
	want.Tasks.Desired, want.Tasks.Running = 2, 2
	rig.Equal(t, [2]status(all), [2]status{want, {Service: "worker", Admitted: "none", Deployed: "none"}})
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, "1 succeeded", "2/2", "http", "worker")
	rig.Contains(t, w.holdfast(2, "status --env deb").Stderr, "Environments here: dev")
}

func TestStatusFindsDriftAndItsCommandKeepsTheImage(t *testing.T) {
	w := released(t, "v1")
	w.ShipThroughECS(api.StackName(), w.v2)
	w.Advance(time.Minute)
	keep := decode[[]status](t, w.holdfast(1, "status api --env dev --json"))[0].Keep
	rig.Contains(t, w.holdfast(1, "status --env dev").Stdout, keep)
	w.holdfast(0, strings.TrimPrefix(keep, "holdfast "))
	w.holdfast(0, "status --env dev")
	w.WantRunning(api.StackName(), w.v2, 2)
}

func TestDriftToAnotherRepositoryCanOnlyBeUndone(t *testing.T) {
	w := released(t, "v1")
	w.ShipThroughECS(api.StackName(), "ghcr.io/acme/other:1")
	w.Advance(time.Minute)
	got := decode[[]status](t, w.holdfast(1, "status api --env dev --json"))[0]
	rig.Equal(t, got.Keep, "")
	words := strings.Fields(got.Undo)
	flag := func(name string) *string { return &words[slices.Index(words, name)+1] }
	rig.Must(w.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: flag("--cluster"), Service: flag("--service"), TaskDefinition: flag("--task-definition")}))(t)
	w.Advance(time.Minute)
	w.holdfast(0, "status --env dev")
	w.WantRunning(api.StackName(), w.v1, 2)
}

func TestStatusDuringARolloutShowsWhatStillServes(t *testing.T) {
	w := released(t, "v1")
	url, crash := w.Output(api.StackName(), record.OutputURL), w.push("crash")
	w.Request(api, "crash")
	var got status
	w.Until(func() bool {
		got = decode[[]status](t, w.holdfast(0, "status api --env dev --json"))[0]
		return got.Incoming != ""
	}, func() string { return "the rollout" })
	rig.Equal(t, [3]string{got.Running, got.Incoming, got.URL}, [3]string{w.v1, crash, url})
	rig.Equal(t, got.Tasks.Running >= 2, true)
}

func TestStatusNeverShowsAFailedImageAsTheOneThatServes(t *testing.T) {
	for name, readings := range map[string]sandbox.Readings{
		"the breaker fails the stack": {},
		"the controller cancels":      {BreakerIgnoresExits: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, sim.New(t, sim.Options{Readings: readings}), shop)
			w.Release(api, "v1")
			w.push("crash")
			version, looksAtTheWayBack := w.Request(api, "crash"), 0
			w.Until(func() bool {
				rig.Equal(t, decode[[]status](t, w.holdfast(0, "status api --env dev --json"))[0].Running, w.v1)
				s := w.Status(api)
				if s.Active.State == record.Restoring {
					looksAtTheWayBack++
				}
				return s.Version == version && s.State == record.Failed
			}, func() string { return "the release to fail" })
			rig.Equal(t, looksAtTheWayBack > 0, true)
		})
	}
}

func TestStatusDoesNotSayThatADeletedServiceRuns(t *testing.T) {
	w := released(t, "v1", "v1")
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, says.AlreadyRunning)
	w.Destroy(api.StackName())
	w.Advance(time.Minute)
	out := w.holdfast(0, "status --env dev").Stdout
	rig.Contains(t, out, "shop-dev-service-api is not deployed")
	rig.Lacks(t, out, says.AlreadyRunning)
}

func TestStatusSeesNoDriftAtAnyMomentOfARelease(t *testing.T) {
	w := released(t, "v1")
	w.push("v3-crash")
	w.StaleStacks(func(string) bool { return true })
	for _, tag := range []string{"v2", "v3-crash"} {
		version := w.Request(api, tag)
		w.Until(func() bool {
			w.holdfast(0, "status api --env dev")
			s := w.Status(api)
			return s.Version == version && s.State.Final()
		}, func() string { return tag })
	}
}

func TestStatusSaysThatTasksKeepStoppingAndRollbackPassesTheImageOver(t *testing.T) {
	w := newWorld(t, rig.Edit(t, shop, "count: 2", "scaling: {max: 4, cpuPercent: 60}"))
	w.push("crash")
	w.holdfast(0, "release api --env dev --image v1")
	w.Scale(api.StackName(), 0)
	rig.Contains(t, w.holdfast(0, "release api --env dev --image crash").Stderr, "the image is unproven")
	rig.Contains(t, w.holdfast(0, "status api --env dev --json").Stdout, `"unproven": true`)

	w.Scale(api.StackName(), 2)
	for range 6 { // at whichever moment of the tasks' short lives
		w.Advance(41 * time.Second)
		for _, line := range []string{"status api --env dev", "status --env dev"} {
			rig.Contains(t, w.holdfast(1, line).Output(), says.KeepsStopping("api"), says.Exited(1))
		}
	}
	w.holdfast(0, "release api --env dev --image v2")
	w.holdfast(0, "status --env dev")
	rig.Contains(t, w.holdfast(0, "history api --env dev").Stdout, "succeeded, unproven")
	rig.Contains(t, w.holdfast(1, "rollback api --env dev --to 2").Stderr, "release 2 is unproven")
	w.holdfast(0, "rollback api --env dev")
	w.WantRunning(api.StackName(), w.v1, 2)
}

func TestCountThatAReleaseResetsIsShownBeforeAndAfter(t *testing.T) {
	w := released(t, "v1")
	w.Scale(api.StackName(), 5)
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, says.CountDrifted(5, 2))
	rig.Contains(t, w.holdfast(0, "release api --env dev --image v2").Stderr, "the count went from 5", "template's 2")
	rig.Lacks(t, w.holdfast(0, "status --env dev").Stdout, "ECS's desired count")
}

func TestNoticeLeavesTheTableOnceAnotherImageRuns(t *testing.T) {
	w := released(t, "v1")
	w.DeleteParameter(api.Parameter(record.AdmittedImage))
	w.Advance(time.Minute)
	const notice = says.AdmittedImageDeleted
	w.Release(api, w.push("v2-crash"))
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, notice)
	w.Release(api, "v2")
	rig.Lacks(t, w.holdfast(0, "status --env dev").Stdout, notice)
	rig.Contains(t, w.holdfast(0, "status api --env dev").Stdout, notice)
}

func TestCountBelowTheScalingMinimumIsShown(t *testing.T) {
	w := newWorld(t, rig.Edit(t, shop, "count: 2", "scaling: {min: 2, max: 4, cpuPercent: 60}"))
	w.Release(api, "v1")
	rig.Lacks(t, w.holdfast(0, "status --env dev").Stdout, "minimum")
	service := w.Service(api.StackName())
	rig.Must(w.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: service.ClusterArn, Service: service.ServiceArn, DesiredCount: new(int32(0))}))(t)
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, "ECS's desired count is 0, below the scaling minimum of 2")
}
