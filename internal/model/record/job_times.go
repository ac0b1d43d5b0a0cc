package record

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/schedule"
)

// jobGrace is how late a task may start: Scheduler fires within a minute, and tries again for fifteen.
const jobGrace = 20 * time.Minute

// Expected returns the time of the first run that is not accounted for, and when it is overdue. Due is zero if none will come.
func (j JobState) Expected() (due, late time.Time) {
	s, _ := schedule.Parse(j.Schedule)
	from := j.Listed
	if j.Runs.Through.After(from) {
		from = j.Runs.Through
	}
	due = nextFiring(s, j.TimeZone, from)
	return due, due.Add(jobGrace + s.Every) // a release may restart a rate's clock, and so cost it a period
}

// Next returns when the job is to run next, or the zero time if never. A rate counts from its last run.
func (j JobState) Next(now time.Time) time.Time {
	s, _ := schedule.Parse(j.Schedule)
	if s.Every == 0 {
		return nextFiring(s, j.TimeZone, now)
	}
	from := j.Listed
	for _, run := range j.Runs.Last {
		if !run.ByHand && run.At.After(from) {
			from = run.At
		}
	}
	return Stamp(from.Add(max(now.Sub(from), 0).Truncate(s.Every) + s.Every))
}

func nextFiring(s schedule.Schedule, timeZone string, after time.Time) time.Time {
	zone, err := time.LoadLocation(timeZone)
	if err != nil {
		return time.Time{}
	}
	return Stamp(s.Next(after.In(zone)))
}

// Stamp returns a time as a record holds it.
func Stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
