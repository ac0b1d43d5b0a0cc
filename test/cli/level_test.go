package cli

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// The spec is made what the first release of Holdfast wrote, which says nothing of counts or of health checks.
func TestOnlyTheVerbsThatNeedANewerStackSayToDeploy(t *testing.T) {
	w := released(t, "v1")
	spec := rig.Must(w.Store.Read(ctx, api))(t).Spec
	spec.Health = record.Health{MinCount: spec.MinCount}
	w.Put(api.Parameter(record.SpecRecord), spec.Encode())

	for _, flags := range []string{"--count 5", "--min 5", "--reset"} {
		out := w.holdfast(2, "scale api --env dev "+flags)
		rig.Contains(t, out.Stderr, api.StackName(), says.TooOld("scale"))
	}
	rig.Equal(t, rig.Must(w.Store.Read(ctx, api))(t).Scale.Revision, 0)

	for _, line := range []string{"status api", "release api --image v2", "restart api", "rollback api"} {
		w.holdfast(0, line+" --env dev")
	}

	// ECS does not vouch for tasks that replace others, but a proven image needs no such word.
	w.Scale(api.StackName(), 0)
	w.Advance(time.Minute)
	w.Scale(api.StackName(), 2)
	w.Advance(time.Minute)
	w.Put(api.Parameter(record.SpecRecord), spec.Encode())
	rig.Contains(t, w.holdfast(0, "release api --image v1 --env dev").Output(), says.AlreadyRunning)
	rig.Equal(t, w.counts(api), []int32{2})
}
