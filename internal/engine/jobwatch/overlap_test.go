package jobwatch_test

import (
	"testing"

	"github.com/holdfast/holdfast/internal/engine/jobwatch"
	"github.com/holdfast/holdfast/internal/model"
	"github.com/holdfast/holdfast/internal/model/record"
)

const minutely = "cron(* * * * ? *)"

// tick hands the watcher a tick, and reports whether it would start a run.
func (w *watcher) tick(minute, now int, tasks ...jobwatch.Task) bool {
	w.job.Skips = true
	w.job.Runs = jobwatch.WithTick(w.job.Runs, record.Tick{At: at(minute), Schedule: "s"})
	step := jobwatch.Decide(at(now), w.job, tasks)
	w.job.Runs = step.Runs
	return step.Start
}

func TestRunThatECSDoesNotShowYetKeepsTheNextFromStarting(t *testing.T) {
	w := watch(t, minutely)
	equal(t, w.tick(1, 2), true)
	w.job.Runs = jobwatch.Started(at(2), w.job, "task", nil)
	equal(t, []bool{w.tick(1, 2), w.tick(2, 2), w.tick(2, 2)}, []bool{false, false, false})
	equal(t, w.job.Runs.Last[0].Skipped, 1)
}

func TestTickWhoseRunWasNotRecordedStartsNoOtherAndSkipsNothing(t *testing.T) {
	for _, result := range []record.Result{record.RunRunning, record.RunSucceeded} {
		w, own := watch(t, minutely), task(1, result)
		own.Tick = at(1)
		equal(t, w.tick(1, 2, own), false)
		equal(t, w.job.Runs.Last[0].Skipped, 0)
	}
}

func TestStartIsTriedAgainWithANewTokenOnlyIfTheLastIsSpent(t *testing.T) {
	w := watch(t, hourly)
	for _, err := range []error{model.NotYet("busy"), model.Spent("RESOURCE:MEMORY")} {
		equal(t, w.tick(60, 61), true)
		w.job.Runs = jobwatch.Started(at(61), w.job, "", err)
	}
	equal(t, w.job.Runs.Tick.Tries, 1)
	equal(t, w.tick(60, 76), false)
	w.look(81).wantTold("60 overdue")
	equal(t, w.job.Runs.Last[0].Reason, "the controller could not start its task: RESOURCE:MEMORY")
}

func TestRunThatAFrequentJobMissesIsReportedUnlessItComesLate(t *testing.T) {
	late := task(16, record.RunSucceeded)
	for name, c := range map[string]struct {
		schedule string
		missing  map[int]bool
		extra    []jobwatch.Task
		want     []string
	}{
		"cron":                     {"cron(0/5 * * * ? *)", map[int]bool{10: true}, nil, []string{"10 overdue"}},
		"cron, with a late run":    {"cron(0/5 * * * ? *)", map[int]bool{10: true}, []jobwatch.Task{late}, nil},
		"a rate, after a release":  {"rate(5 minutes)", map[int]bool{10: true}, nil, nil},
		"a rate, with two missing": {"rate(5 minutes)", map[int]bool{10: true, 15: true}, nil, []string{"10 overdue"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := watch(t, c.schedule)
			for minute := 5; minute <= 60; minute += 5 {
				if !c.missing[minute] {
					w.look(minute+1, task(minute, record.RunSucceeded))
				}
				if minute == 15 {
					w.look(17, c.extra...)
				}
			}
			w.wantTold(c.want...)
		})
	}
}

func TestRunsThatOverlapALittleAreNotReportedEachTime(t *testing.T) {
	w := watch(t, minutely)
	for minute := 2; minute < 300; minute++ {
		w.look(minute, task(minute-1, record.RunRunning), task(minute, record.RunRunning))
		w.look(minute, task(minute-1, record.RunSucceeded), task(minute, record.RunRunning))
	}
	w.wantTold("1 piled-up")
}
