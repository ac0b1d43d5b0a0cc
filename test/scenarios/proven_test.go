package scenarios

import (
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

func (w *world) lastEnded(service record.Service) string {
	return w.Get(service.Parameter(record.HistoryRecord))
}

func TestImageIsPromotedOnlyOnceItHasRun(t *testing.T) {
	w := newWorld(t, rig.Edit(t, twoEnvironments, "port: 8080,", "port: 8080, scaling: {max: 4, cpuPercent: 60},"), sim.Options{})
	prod, prodAPI := w.In(sandbox.Account, "eu-west-1"), record.Environment{App: "shop", Name: "prod"}.Service("api")
	w.ends(api, w.Request(api, "v1"), record.Succeeded)
	rig.Lacks(t, w.lastEnded(api), "unproven")
	w.Scale(api.StackName(), 0)
	w.ends(api, w.Request(api, "v2"), record.Succeeded, says.NoTaskStarted)
	rig.Contains(t, w.lastEnded(api), `"unproven":true`)
	w.holds(api, w.v2, 0)

	refused := prod.Release(prodAPI, "v2")
	rig.Equal(t, refused.State, record.Rejected)
	rig.Contains(t, refused.Reason, "unproven in dev", "To prove it")

	w.Scale(api.StackName(), 1)
	w.minutes(5)
	rig.Equal(t, prod.Release(prodAPI, "v2").State, record.Succeeded)

	t.Log("an image that has been proven stays so")
	w.Scale(api.StackName(), 0)
	w.ends(api, w.Request(api, "v1"), record.Succeeded)
	rig.Lacks(t, w.lastEnded(api), "unproven")
}

func TestImageThatCrashesOnWakingIsReportedOnceAndNeverProven(t *testing.T) {
	w := released(t, api)
	crash := w.push("crash")
	w.Scale(api.StackName(), 0)
	w.ends(api, w.Request(api, "crash"), record.Succeeded)
	before := len(w.Notifications())
	w.Scale(api.StackName(), 2)
	w.minutes(10)
	rig.Equal(t, len(w.Notifications()), before+1)
	rig.Contains(t, w.Notifications()[before].Message, "its tasks keep stopping", says.Exited(1))

	w.ends(api, w.Request(api, "crash"), record.Failed)
	w.ends(api, w.Request(api, "v2"), record.Succeeded)
	w.ends(api, w.Request(api, rollbackTo(crash)), record.Rejected, "unproven")
}
