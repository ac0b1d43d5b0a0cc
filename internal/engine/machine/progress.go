package machine

import (
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// progressEvery bounds the writes that progress costs.
const progressEvery = 10 * time.Second

// progressRules put a rollout's progress in the status, so that a pipeline can show it with no right in ECS.
var progressRules = []Rule{{
	Name: "progress-made",
	when: func(w *World) bool {
		was, is := w.active().Progress, w.progress()
		same := slices.Equal(was.Tasks, is.Tasks) && was.Traffic == is.Traffic && was.Crash == is.Crash
		return !same && w.Now.Sub(was.At) >= progressEvery
	},
	then: func(t *turn) { t.active().Progress = t.progress() },
}}

func (w *World) progress() record.Progress {
	p := record.Progress{Crash: record.Clip(w.health().Crash.String(), 300), At: w.Now.Truncate(time.Second)}
	for _, s := range w.processes() {
		counts := record.TaskCounts{Process: s.Process, New: s.Running, Old: s.Old, Wanted: s.Desired}
		if s.Image != w.active().Image { // its turn has not come
			counts.New, counts.Old = 0, s.Running+s.Old
		}
		if s.Image != "" {
			p.Tasks = append(p.Tasks, counts)
		}
	}
	var steps []string
	for _, s := range w.Shifts {
		steps = append(steps, s.String())
	}
	p.Traffic = strings.Join(steps, "; ")
	return p
}

// shifting returns the deployments that are on their way forward.
func (w *World) shifting() []health.Shift {
	return slices.DeleteFunc(slices.Clone(w.Shifts), func(s health.Shift) bool { return s.Back })
}
