package record

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/schedule"
)

const (
	// JobStartWindow is how long Scheduler, or the controller, tries to start a run.
	JobStartWindow = 15 * time.Minute
	// JobGrace is how late a task may start, since Scheduler also takes up to a minute to fire.
	JobGrace = JobStartWindow + 5*time.Minute
)

// Expected returns the time of the first run that is not accounted for, and when it is overdue. Due is zero if none will come.
func (j JobState) Expected() (due, late time.Time) {
	s, _ := schedule.Parse(j.Schedule)
	from := j.Listed
	if j.Runs.Through.After(from) {
		from = j.Runs.Through
	}
	due = nextFiring(s, j.TimeZone, from)
	return due, due.Add(JobGrace + s.Every) // a release may restart a rate's clock, and so cost it a period
}

// Firings returns how often the schedule has fired, at least, from the first run that is not accounted for up to a later one.
func (j JobState) Firings(at time.Time) (n int) {
	s, _ := schedule.Parse(j.Schedule)
	if s.Every == 0 {
		for due, _ := j.Expected(); !due.IsZero() && !due.After(at); due = nextFiring(s, j.TimeZone, due) {
			n++
		}
		return n
	}
	if !j.Runs.Through.After(j.Listed) { // its clock is not known yet
		return 1
	}
	gap := at.Sub(j.Runs.Through)
	if !j.Skips { // a tick has its exact time, but a task comes later, and a release may have cost it a period
		gap -= 90 * time.Second
	}
	return max(int(gap/s.Every), 1)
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
