package schedule

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An item is one entry in a field's list. It reports whether a date and time match it.
type item func(clock time.Time) bool

// The fields, in the order in which they are written.
const (
	minute = iota
	hour
	monthDay
	month
	weekday
	year
)

// A cronField is one of the six parts of a cron expression.
type cronField struct {
	name        string
	of          func(time.Time) int
	least, most int
	words       []string // names for the values, from the least on
	// special matches the forms that only this field has, and its first group holds a value. specialItem reads them.
	special     *regexp.Regexp
	specialItem func(text string, value int) item
	choices     string
}

var cronFields = [...]cronField{
	minute: {name: "minute", of: time.Time.Minute, most: 59, choices: "0 to 59"},
	hour:   {name: "hour", of: time.Time.Hour, most: 23, choices: "0 to 23"},
	monthDay: {
		name: "day of the month", of: time.Time.Day, least: 1, most: 31,
		special: regexp.MustCompile(`^(?:\?|L(?:-\d\d?)?W?|(\d+)W)$`), specialItem: specialMonthDay,
		choices: "1 to 31, L for the last, or 3W for the weekday nearest the third",
	},
	month: {
		name: "month", of: func(t time.Time) int { return int(t.Month()) }, least: 1, most: 12,
		words:   strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"),
		choices: "1 to 12, or JAN to DEC",
	},
	weekday: {
		name: "day of the week", of: weekdayOf, least: 1, most: 7, words: strings.Fields("SUN MON TUE WED THU FRI SAT"),
		special: regexp.MustCompile(`^(?:\?|L|(\w+)(?:L|#[1-5]))$`), specialItem: specialWeekday,
		choices: "SUN to SAT, or 1 for Sunday to 7; 6L is a month's last Friday, and 3#2 its second Tuesday",
	},
	year: {name: "year", of: time.Time.Year, least: 1970, most: 2199, choices: "*, or 1970 to 2199"},
}

// cronRange is *, a value or a range, with or without a step.
var cronRange = regexp.MustCompile(`^(?:\*?|(\w+)(?:-(\w+))?)(?:/(\d+))?$`)

func (f cronField) parse(text string, found *Findings) (item, bool) {
	if f.special != nil {
		if m := f.special.FindStringSubmatch(text); m != nil {
			value, ok := f.value(m[1], 0, found)
			return f.specialItem(text, value), ok
		}
	}
	m := cronRange.FindStringSubmatch(text)
	if m == nil || text == "" {
		return nil, false
	}
	size := f.most - f.least + 1
	step, _ := strconv.Atoi(cmp.Or(m[3], "1"))
	if step == 0 || step > f.most {
		found.warnf("a step counts within its own field, so AWS refuses %q as the %s, or fires at another pace; use a step of 1 to %d, or a rate", text, f.name, f.most)
		step = size
	}
	from, fromOK := f.value(m[1], f.least, found)
	end := f.most
	if m[1] != "" && m[3] == "" {
		end = from
	}
	to, toOK := f.value(m[2], end, found)
	past := func(value int) int { return (value - from + size) % size } // a range may wrap, as FRI-MON does
	return func(t time.Time) bool { return past(f.of(t)) <= past(to) && past(f.of(t))%step == 0 }, fromOK && toOK
}

// value reads a number or a name.
func (f cronField) value(text string, ifEmpty int, found *Findings) (int, bool) {
	if text == "" {
		return ifEmpty, true
	}
	if number, err := strconv.Atoi(text); err == nil {
		return number, number >= f.least && number <= f.most
	}
	i := slices.IndexFunc(f.words, func(word string) bool { return strings.HasPrefix(text, word) })
	if i >= 0 && text != f.words[i] {
		found.warnf("AWS documents only three letters for the %s; write %s for %s", f.name, f.words[i], text)
	}
	return f.least + i, i >= 0
}

// specialMonthDay reads ?, L, L-2, and those or a day before W.
func specialMonthDay(text string, day int) item {
	text, nearest := strings.CutSuffix(text, "W")
	fromLast, _ := strconv.Atoi(strings.TrimPrefix(text, "L"))
	return func(t time.Time) bool {
		wanted := cmp.Or(day, lastDay(t)+fromLast)
		if nearest {
			wanted = nearestWeekday(t, wanted)
		}
		return text == "?" || t.Day() == wanted
	}
}

// nearestWeekday returns the Monday to Friday nearest to a day of t's month, within that month. It is 0 if the month lacks the day.
func nearestWeekday(t time.Time, day int) int {
	switch name := t.AddDate(0, 0, day-t.Day()).Weekday(); {
	case day < 1 || day > lastDay(t):
		return 0
	case name == time.Saturday && day == 1:
		return 3
	case name == time.Saturday:
		return day - 1
	case name == time.Sunday && day == lastDay(t):
		return day - 2
	case name == time.Sunday:
		return day + 1
	}
	return day
}

// specialWeekday reads ?, L, 6L and 3#2.
func specialWeekday(text string, day int) item {
	_, number, counted := strings.Cut(text, "#")
	nth, _ := strconv.Atoi(number)
	return func(t time.Time) bool {
		switch {
		case text == "?":
			return true
		case text == "L":
			return t.Weekday() == time.Saturday
		case counted:
			return weekdayOf(t) == day && (t.Day()+6)/7 == nth
		}
		return weekdayOf(t) == day && t.Day()+7 > lastDay(t)
	}
}

func weekdayOf(t time.Time) int { return int(t.Weekday()) + 1 }

func lastDay(t time.Time) int { return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day() }
