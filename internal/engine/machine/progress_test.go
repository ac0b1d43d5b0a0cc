package machine

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

func withWorker(image string) change {
	return func(w *World) {
		w.Spec.Processes = []record.Process{{Name: "mail"}}
		w.Processes = []health.Service{w.Service}
		w.Processes[0].Process, w.Processes[0].Image = "mail", image
	}
}

var progressCases = []ruleCase{
	{"progress-made", []change{updating, runs("new"), withWorker("good"), shifts(health.Shift{Percent: 10})}, effect{
		Says: `[{"new":1,"old":0,"wanted":1},{"process":"mail","new":0,"old":1,"wanted":1}],"traffic":"` + says.TrafficShifted(10),
	}},
	{"ecs-settling", []change{rolledOut, withWorker("good")}, effect{}},
	{"rolled-out", []change{rolledOut, withWorker("new"), asleep}, effect{To: Succeeded, Good: "new", Says: `"good":"new","goodProof":"unproven"`}},
	{"rolled-out", []change{rolledOut, withWorker("new"), workerAsleep}, effect{To: Succeeded, Good: "new", Says: `"good":"new","ended"`}},
}

// workerAsleep is no bar to a proof, since the worker's template lets it sleep.
func workerAsleep(w *World) {
	w.Spec.Processes = []record.Process{{Name: "mail", Health: record.Health{MaxCount: 4}}}
	w.Processes[0].Desired = 0
}

func TestProgressIsWrittenAtABoundedRate(t *testing.T) {
	w, writes := given(updating, runs("new")), 0
	for second := range 60 {
		w.Now, w.Service.Running = now.Add(time.Duration(second)*time.Second), second
		step := Decide(w)
		w.Status, writes = step.Status, writes+len(step.Rules)
	}
	if writes != 6 {
		t.Errorf("a minute of changes took %d writes", writes)
	}
}
