package scenarios

import (
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func (w *world) freeze(name string, frozen bool) {
	rig.Must(w.Store.SetFreeze(ctx, name, record.Freeze{Frozen: frozen, By: "on-call", Reason: "checkout is down"}))(w.t)
}

func TestFreezeRejectsReleasesAndLetsRollbacksThrough(t *testing.T) {
	for scope, name := range map[string]string{"service": api.Parameter(record.FreezeRecord), "environment": dev.Freeze()} {
		t.Run(scope, func(t *testing.T) {
			w := released(t, api)
			w.ends(api, w.Request(api, "v2"), record.Succeeded)
			w.freeze(name, true)
			w.ends(api, w.Request(api, rollbackTo(w.v1)), record.Succeeded)
			w.ends(api, w.Request(api, "v3"), record.Rejected, says.FrozenBy("on-call"), "checkout is down")
			w.ends(api, w.Request(api, rollbackTo(w.v3)), record.Rejected, says.NoRollbackTo)
			w.holds(api, w.v1, 2)

			other := map[string]record.State{"service": record.Succeeded, "environment": record.Rejected}[scope]
			w.ends(worker, w.Request(worker, "v1"), other)

			w.freeze(name, false)
			w.minutes(2)
			w.holds(api, w.v1, 2) // what was rejected stays rejected
			w.ends(api, w.Request(api, "v3"), record.Succeeded)
		})
	}
}

func TestFreezeLetsTheCommittedReleaseEndAndRejectsTheOneBehindIt(t *testing.T) {
	w := released(t, api)
	committed := w.Request(api, "v2")
	w.Reaches(api, record.RollingOut)
	waiting := w.Request(api, "v3")
	w.Until(func() bool { return w.Status(api).Next.Exists() }, func() string { return "the request to be queued" })
	w.freeze(dev.Freeze(), true)
	w.ends(api, waiting, record.Rejected, "frozen")
	w.ends(api, committed, record.Succeeded)
	rig.Equal(t, rig.Must(w.Store.Read(ctx, worker))(t).FreezeAcknowledged(), true)
}
