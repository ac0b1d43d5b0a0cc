package schedule

import "time"

const wholeDay = 24 * time.Hour

// Period returns the shortest time between two firings, or 0 if there are not two. It ignores changes of the clocks.
func (s Schedule) Period() time.Duration {
	if s.Every != 0 {
		return s.Every
	}
	var times []time.Duration // of a day on which it fires
	for t := time.Duration(0); t < wholeDay; t += time.Minute {
		if clock := (time.Time{}).Add(t); s.has(hour, clock) && s.has(minute, clock) {
			times = append(times, t)
		}
	}
	if len(times) == 0 {
		return 0
	}
	var period time.Duration
	if days := s.closestDays(); days != 0 {
		period = days + times[0] - times[len(times)-1]
	}
	for i := 1; i < len(times); i++ {
		if gap := times[i] - times[i-1]; period == 0 || gap < period {
			period = gap
		}
	}
	return period
}

// closestDays returns the shortest time between two days on which it fires, or 0 if there are not two.
func (s Schedule) closestDays() (closest time.Duration) {
	const enough = 400 // firing days, which take in every length of a month
	var last time.Time
	day := time.Date(cronFields[year].least, time.January, 1, 0, 0, 0, 0, time.UTC)
	for n := 0; n < enough && closest != wholeDay && day.Year() <= cronFields[year].most; day = day.Add(wholeDay) {
		if !s.firesOn(day) {
			continue
		}
		if gap := day.Sub(last); n == 1 || gap < closest {
			closest = gap
		}
		last, n = day, n+1
	}
	return closest
}
