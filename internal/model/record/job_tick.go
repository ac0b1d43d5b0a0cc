package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A Tick is a time at which a job that skips overlapping runs is due.
//
// Such a job has two schedules. One is as any job's, but disabled, and so only says what to run. The other
// sends each tick to the controller, which starts that task under the first one's role, unless a run is under way.
type Tick struct {
	At time.Time `json:"at"`
	// Schedule is the name of the disabled one. It is "" once the tick has been dealt with.
	Schedule string `json:"schedule,omitempty"`
	// Tries counts the idempotency tokens that ECS has used up without starting a task.
	Tries int `json:"tries,omitempty"`
}

// Open reports whether the tick has yet to be dealt with.
func (t Tick) Open() bool { return t.Schedule != "" }

// JobsMessage starts the message that asks the controller for a look at a service's jobs. That message is its own
// group in the queue, so a look that fails never holds up a release. Ticks go in the same group, and so come one at a time.
const JobsMessage = "jobs:"

const (
	tickWord   = "tick"
	tickPrefix = "schedule/"
)

// TickMessage returns what a job's schedule sends. Scheduler fills the time in, which makes each tick's text unique.
func (j Job) TickMessage(schedule string) string {
	return strings.Join([]string{tickWord, j.Group(), schedule, "<aws.scheduler.scheduled-time>"}, " ")
}

// ParseTick reads such a message.
func ParseTick(message string) (Job, Tick, bool) {
	words := strings.Fields(message)
	if len(words) != 4 || words[0] != tickWord {
		return Job{}, Tick{}, false
	}
	job, ok := ParseJob(words[1])
	at, err := time.Parse(time.RFC3339, words[3])
	return job, Tick{At: Stamp(at), Schedule: words[2]}, ok && err == nil
}

// StartedBy returns the mark on the task that is started for the tick.
func (t Tick) StartedBy() string { return fmt.Sprint(tickPrefix, t.At.Unix()) }

// TickOf returns the time in such a mark, or the zero time for any other.
func TickOf(startedBy string) time.Time {
	text, marked := strings.CutPrefix(startedBy, tickPrefix)
	seconds, err := strconv.ParseInt(text, 10, 64)
	if !marked || err != nil {
		return time.Time{}
	}
	return Stamp(time.Unix(seconds, 0))
}
