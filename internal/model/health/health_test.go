package health

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/model/record"
)

func TestJudge(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	ago := func(seconds ...time.Duration) (times []time.Time) {
		for _, s := range seconds {
			times = append(times, now.Add(-s*time.Second))
		}
		return times
	}
	crash := Task{ID: "t", Image: "v1", Created: ago(90)[0], Lived: 10 * time.Second}
	for name, c := range map[string]struct {
		desired, crashes int
		up               []time.Time
		completed        time.Duration // seconds ago, or 0 for not yet
		want             Verdict
	}{
		"healthy":                               {3, 0, ago(60, 60, 60), 30, Verdict{}},
		"a count below the minimum is enough":   {1, 0, ago(60), 30, Verdict{}},
		"no tasks wanted":                       {0, 0, nil, 30, Verdict{Asleep: true}},
		"none wanted once one had crashed":      {0, 1, nil, 30, Verdict{Shortfall: SilencedReason, Asleep: true, Silenced: true, Crash: crash, Hopeless: true}},
		"too few tasks":                         {3, 0, ago(60), 30, Verdict{Shortfall: "only 1 of 3 tasks stayed up"}},
		"deployment unfinished":                 {1, 0, ago(60), 0, Verdict{Shortfall: "ECS has not finished its deployment"}},
		"woken after a deployment of no tasks":  {1, 0, ago(20), 600, Verdict{Shortfall: "no task has stayed up for 2m0s yet"}},
		"and then steady":                       {1, 0, ago(130), 600, Verdict{}},
		"the newest is as young as the crashed": {1, 6, ago(8), 5, Verdict{Crash: crash, Crashing: true, Hopeless: true}},
		"one has outlived them all":             {1, 6, ago(40), 5, Verdict{Crash: crash}},
		"too few have crashed to give up":       {1, 5, ago(8), 5, Verdict{Crash: crash, Crashing: true}},
		"too few to tell anyone":                {1, 2, ago(8), 5, Verdict{Crash: crash}},
		"an old task hides no crashes":          {2, 3, ago(900, 8), 5, Verdict{Crash: crash, Crashing: true}},
		"scaling out after a recovery":          {2, 3, ago(40, 8), 5, Verdict{Crash: crash}},
	} {
		s := Service{Image: "v1", Desired: c.desired, Running: len(c.up), Up: c.up, Crashes: slices.Repeat([]Task{crash}, c.crashes)}
		if c.completed != 0 {
			s.Completed = ago(c.completed)[0]
		}
		got := Judge(now, s, Goal{Health: record.Health{MinCount: 3, Steady: 120}, Image: "v1"})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestTaskThatECSDoesNotVouchForProvesNothingUnlessTheSpecGivesItsSteadyAge(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	started := now.Add(-24 * time.Hour)
	for name, c := range map[string]struct {
		completed      time.Time
		doubt, healthy bool
	}{
		"it started after the deployment":  {completed: started.Add(-time.Minute)},
		"the deployment is in doubt":       {completed: started.Add(time.Minute), doubt: true},
		"ECS completed a deployment on it": {completed: started.Add(time.Minute), healthy: true},
	} {
		s := Service{Image: "v1", Desired: 1, Running: 1, Up: []time.Time{started}, Completed: c.completed}
		got := Judge(now, s, Goal{Health: record.Health{MinCount: 1}, Image: "v1", Doubt: c.doubt})
		if got.Healthy() != c.healthy {
			t.Errorf("%s: got %+v; want healthy = %t", name, got, c.healthy)
		}
	}
}
