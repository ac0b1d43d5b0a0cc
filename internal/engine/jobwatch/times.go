package jobwatch

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/schedule"
)

// grace is how late a task may start: Scheduler fires within a minute, and tries again for fifteen.
const grace = 20 * time.Minute

// Expected returns the time of the first run that is not accounted for, and when it is overdue. Due is zero if none will come.
func Expected(job record.JobState) (due, late time.Time) {
	s, _ := schedule.Parse(job.Schedule)
	from := job.Listed
	if job.Runs.Through.After(from) {
		from = job.Runs.Through
	}
	due = next(s, job.TimeZone, from)
	return due, due.Add(grace + s.Every) // a release may restart a rate's clock, and so cost it a period
}

// Next returns when the job is to run next, or the zero time if never. A rate counts from its last run.
func Next(now time.Time, job record.JobState) time.Time {
	s, _ := schedule.Parse(job.Schedule)
	if s.Every == 0 {
		return next(s, job.TimeZone, now)
	}
	from := job.Listed
	for _, run := range job.Runs.Last {
		if !run.ByHand && run.At.After(from) {
			from = run.At
		}
	}
	return stamp(from.Add(max(now.Sub(from), 0).Truncate(s.Every) + s.Every))
}

func next(s schedule.Schedule, timeZone string, after time.Time) time.Time {
	zone, err := time.LoadLocation(timeZone)
	if err != nil {
		return time.Time{}
	}
	return stamp(s.Next(after.In(zone)))
}
