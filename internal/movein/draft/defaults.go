package draft

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/workload"
)

// Period carries a wait that may be 0 in AWS. Holdfast would read 0 as its own default, so that becomes a second.
func (f Field) Period(key string, d time.Duration) *Entry {
	if d == 0 {
		d = time.Second
		f.Note(Changed, "%s is 1s, the nearest to 0 that Holdfast takes", key)
	}
	return Bare(key, fmt.Sprint(d.Seconds(), "s")).From(f)
}

// ReleaseLimits notes what Holdfast asks of a rollout, where ECS asks nothing.
func ReleaseLimits() Note {
	d := workload.Settings{}.WithDefaults().Deployment
	return Note{Kind: Chosen, Subject: "deployment.timeout and settle", Text: fmt.Sprintf(
		"a release is cancelled after %.0fm, and tasks with no health check must stay up for %.0fs; ECS has neither limit",
		d.Timeout.Minutes(), d.Settle.Seconds())}
}
