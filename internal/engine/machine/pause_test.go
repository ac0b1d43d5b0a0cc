package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// hold is one of five minutes, last written some time ago.
func hold(written time.Duration) change {
	return func(w *World) {
		w.Pauses = []record.Pause{{ID: "h", Services: []string{"api"}, Lease: 300, Written: ago(written)}}
	}
}

func acknowledged(since time.Duration) change {
	return func(w *World) { w.Status.Pauses = []record.PauseSeen{{ID: "h", At: ago(since)}} }
}

var held = all(hold(time.Minute), acknowledged(time.Hour))

var holdCases = []ruleCase{
	{"holds-changed", []change{hold(time.Second)}, effect{Says: `"holds":[{"id":"h"`}},
	{"holds-changed", []change{held, hold(6 * time.Minute)}, effect{Says: `"good":"good","stackId"`}},
	{"holds-changed", []change{acknowledged(time.Hour)}, effect{Says: `"good":"good","stackId"`}},
	{"held", []change{queued("", "new"), held}, effect{}},
	{"held", []change{queued("", "new"), acknowledged(time.Second)}, effect{}}, // a stale read
	{"needs-no-migration", []change{queued(record.Rollback, "old"), held}, effect{To: Ready}},
	{"repair-held", []change{stackHolds("other"), held}, effect{}},
}
