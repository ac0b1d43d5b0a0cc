package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// pause is one of five minutes, last written some time ago.
func pause(written time.Duration) change {
	return func(w *World) {
		w.Pauses = []record.Pause{{ID: "h", Services: []string{"api"}, Lease: 300, Written: ago(written)}}
	}
}

func acknowledged(since time.Duration) change {
	return func(w *World) { w.Status.Pauses = []record.PauseSeen{{ID: "h", At: ago(since)}} }
}

var paused = all(pause(time.Minute), acknowledged(time.Hour))

var pauseCases = []ruleCase{
	{"pauses-changed", []change{pause(time.Second)}, effect{Says: `"holds":[{"id":"h"`}},
	{"pauses-changed", []change{paused, pause(6 * time.Minute)}, effect{Says: `"good":"good","stackId"`}},
	{"pauses-changed", []change{acknowledged(time.Hour)}, effect{Says: `"good":"good","stackId"`}},
	{"paused-by-deploy", []change{queued("", "new"), paused}, effect{}},
	{"paused-by-deploy", []change{queued("", "new"), acknowledged(time.Second)}, effect{}}, // a stale read
	{"needs-no-migration", []change{queued(record.Rollback, "old"), paused}, effect{To: Ready}},
	{"repair-left-to-deploy", []change{stackHas("other"), paused}, effect{}},
}
