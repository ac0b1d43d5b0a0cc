package released

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/engine/controller"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/internal/ops/prune"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// shapes returns every field of the larger answers and of the controller's events, since no transcript meets them all.
func shapes(t *testing.T) []string {
	return slices.Concat(
		shapeOf[release.Tracker](t, "release"),
		shapeOf[status.Environment](t, "status"),
		shapeOf[plan.Plan](t, "plan"),
		shapeOf[prune.Plan](t, "prune"),
		shapeOf[tasks.Report](t, "tasks"),
		shapeOf[jobs.Job](t, "jobs"),
		shapeOf[controller.Announcement](t, "events"),
	)
}

func shapeOf[V any](t *testing.T, name string) []string {
	text := rig.Must(json.Marshal(filled[V]()))(t)
	return fields("every field of "+name+": $", rig.Decode[any](t, string(text)), nil)
}
