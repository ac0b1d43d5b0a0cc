// Package schedule reads AWS's cron and rate expressions, and says when they fire.
//
// AWS's cron is not that of Unix: it has a year, its Sunday is 1, and it knows ?, L, W and #.
package schedule

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that a time zone means the same on every machine, and in Lambda
)

// A Schedule is a rate or a cron expression. The zero value never fires.
type Schedule struct {
	// Every is the period of a rate, and 0 for cron.
	Every time.Duration

	fields [len(cronFields)][]item
}

// Findings are what AWS refuses in an expression, and what may not do what it says.
type Findings struct{ Errors, Warnings []string }

func (f *Findings) errorf(format string, args ...any) {
	f.Errors = append(f.Errors, fmt.Sprintf(format, args...))
}

func (f *Findings) warnf(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

var (
	rate  = regexp.MustCompile(`^rate\((1 (minute|hour|day)|([2-9]|[1-9]\d+) (minutes|hours|days))\)$`)
	cron  = regexp.MustCompile(`^cron\(((?:[\w*?/,#-]+ ){5}[\d*/,-]+)\)$`)
	units = map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
)

// Parse reads an expression. If it has errors, the schedule never fires.
func Parse(expression string) (s Schedule, found Findings) {
	if m := rate.FindStringSubmatch(expression); m != nil {
		const longest = 50 * 365 * 24 * time.Hour // so that a few periods fit in a Duration
		number, name, _ := strings.Cut(m[1], " ")
		n, _ := strconv.ParseInt(number, 10, 64)
		unit := units[strings.TrimSuffix(name, "s")]
		return Schedule{Every: min(time.Duration(n), longest/unit) * unit}, found
	}
	m := cron.FindStringSubmatch(expression)
	if m == nil {
		found.errorf("%q is not a schedule; write rate(15 minutes), or cron with AWS's six fields, as in cron(0 3 * * ? *)", expression)
		return s, found
	}
	texts := strings.Fields(strings.ToUpper(m[1]))
	if (texts[monthDay] == "?") == (texts[weekday] == "?") {
		found.errorf("AWS wants ? for exactly one of the day of the month and the day of the week, as in cron(0 3 * * ? *)")
	}
	if strings.Contains(texts[weekday], "#") && strings.Contains(texts[weekday], ",") {
		found.errorf("AWS takes # only for a single day of the week; give each day a schedule of its own")
	}
	for i, field := range cronFields {
		for text := range strings.SplitSeq(texts[i], ",") {
			item, ok := field.parse(text, &found)
			if !ok || text == "?" && texts[i] != "?" {
				found.errorf("AWS does not take %q as the %s; use %s", text, field.name, field.choices)
			}
			s.fields[i] = append(s.fields[i], item)
		}
	}
	if len(found.Errors) > 0 {
		return Schedule{}, found
	}
	return s, found
}

// Next returns the first time after the given one at which the schedule fires, or the zero time if there is none.
//
// A rate counts from the given time. Cron goes by the clocks of its location. As in
// EventBridge Scheduler, a time that they skip does not fire, and one that they repeat fires once.
func (s Schedule) Next(after time.Time) time.Time {
	if s.Every != 0 {
		return after.Add(s.Every)
	}
	y, m, d := after.Date()
	for day := time.Date(y, m, d, 0, 0, 0, 0, time.UTC); day.Year() <= cronFields[year].most; day = day.Add(24 * time.Hour) {
		if !s.firesOn(day) {
			continue
		}
		for clock := day; clock.Day() == day.Day(); clock = clock.Add(time.Minute) {
			if !s.has(hour, clock) || !s.has(minute, clock) {
				continue
			}
			if at := firstShowing(clock, after.Location()); at.After(after) {
				return at
			}
		}
	}
	return time.Time{}
}

func (s Schedule) firesOn(day time.Time) bool {
	return s.has(year, day) && s.has(month, day) && s.has(monthDay, day) && s.has(weekday, day)
}

func (s Schedule) has(field int, clock time.Time) bool {
	for _, matches := range s.fields[field] {
		if matches(clock) {
			return true
		}
	}
	return false
}

// firstShowing returns when a zone's clocks first show a date and time, or the zero time if they never do.
func firstShowing(clock time.Time, zone *time.Location) time.Time {
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} { // either side of any change of the clocks
		_, offset := clock.Add(near).In(zone).Zone()
		at := clock.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := at.Zone(); actual == offset {
			return at
		}
	}
	return time.Time{}
}
