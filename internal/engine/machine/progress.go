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
	when: func(s *situation) bool {
		was, is := s.active().Progress, s.progress()
		same := slices.Equal(was.Tasks, is.Tasks) && was.Traffic == is.Traffic && was.Crash == is.Crash
		return !same && s.Now.Sub(was.At) >= progressEvery
	},
	then: func(t *turn) { t.active().Progress = t.progress() },
}}

func (s *situation) progress() record.Progress {
	p := record.Progress{Crash: record.Clip(s.health().Crash.String(), 300), At: s.Now.Truncate(time.Second)}
	for _, process := range s.AllProcesses() {
		counts := record.TaskCounts{Process: process.Process, New: process.Running, Old: process.Old, Wanted: process.Desired}
		if process.Image != s.active().Image { // its turn has not come
			counts.New, counts.Old = 0, process.Running+process.Old
		}
		if process.Image != "" {
			p.Tasks = append(p.Tasks, counts)
		}
	}
	var steps []string
	for _, shift := range s.Shifts {
		steps = append(steps, shift.String())
	}
	p.Traffic = strings.Join(steps, "; ")
	return p
}

// shifting returns the deployments that are on their way forward.
func (s *situation) shifting() []health.Shift {
	return slices.DeleteFunc(slices.Clone(s.Shifts), func(shift health.Shift) bool { return shift.Back })
}
