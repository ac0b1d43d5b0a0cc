package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/record"
	"github.com/holdfast/holdfast/test/rig"
)

type status struct {
	Service, Requested, Admitted, Deployed, Running, URL, Keep string
	Tasks                                                      struct{ Desired, Running int }
	Drift                                                      bool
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
