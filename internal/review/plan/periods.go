package plan

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

const (
	day  = 24 * 3600
	year = 365 * day
)

var seconds = map[string]float64{
	"second": 1, "minute": 60, "hour": 3600, "day": day, "week": 7 * day, "month": year / 12, "year": year,
}

// unitLength returns the seconds in a unit such as DAYS, or NaN.
func unitLength(unit string) float64 {
	return cmp.Or(seconds[strings.TrimSuffix(strings.ToLower(unit), "s")], math.NaN())
}

// length reads a number, or a number and its unit. It returns NaN for anything else.
func length(word string) float64 {
	if word == forever || word == "-1" {
		return math.Inf(1)
	}
	amount, unit, hasUnit := strings.Cut(word, " ")
	n, err := strconv.ParseFloat(amount, 64)
	switch {
	case err != nil:
		return math.NaN()
	case hasUnit:
		return n * unitLength(unit)
	}
	return n
}

func zeroIsForever(word string) float64 {
	if word == "0" {
		return math.Inf(1)
	}
	return length(word)
}

// unlike reports whether one is a period and the other a bare number, such as a count of snapshots.
func unlike(a, b string) bool {
	isBare := func(word string) bool {
		return length(word) > 0 && !math.IsInf(length(word), 0) && !strings.Contains(word, " ")
	}
	isPeriod := func(word string) bool { return length(word) > 0 && strings.Contains(word, " ") }
	return isBare(a) && isPeriod(b) || isPeriod(a) && isBare(b)
}

// periodKeys are those that periodIn reads.
var periodKeys = []string{"Unlimited", "Days", "NumberOfDays", "Years", "RetentionPeriodValue", "RetentionPeriodUnit"}

// periodIn writes a mapping that gives a period, a count or a schedule as one word, such as "7 YEARS".
func periodIn(v *value) string {
	if v == nil || v.kind != template.Map {
		return v.String()
	}
	days, amount := cmp.Or(v.Get("Days"), v.Get("NumberOfDays")), cmp.Or(v.Get("Interval"), v.Get("RetentionPeriodValue"))
	switch {
	case v.Get("Unlimited").String() == yes:
		return forever
	case days != nil:
		return days.String() + " days"
	case v.Get("Years") != nil:
		return v.Get("Years").String() + " years"
	case amount != nil && !amount.text.is("0"):
		return withUnit(amount, v)
	}
	return cmp.Or(v.Get("Count"), v.Get("CronExpression")).String()
}

// unitIn returns the entry that says what a mapping's numbers count, if it has one.
func unitIn(parent *value) *value {
	for _, entry := range parent.All() {
		isUnit := strings.HasSuffix(strings.TrimSuffix(entry.key, "s"), "Unit")
		if isUnit || entry.key == "Type" && !math.IsNaN(unitLength(entry.String())) {
			return entry
		}
	}
	return nil
}

func withUnit(amount, parent *value) string {
	if unit := unitIn(parent); unit != nil && amount != nil {
		return amount.String() + " " + unit.String()
	}
	return amount.String()
}

var scheduleForm = regexp.MustCompile(`^(rate|cron)\((.*)\)$`)

// frequency ranks a schedule expression, or a period between runs, by how often it runs on average.
func frequency(word string) float64 {
	m := scheduleForm.FindStringSubmatch(word)
	if m == nil {
		return 1 / length(word)
	} else if m[1] == "rate" {
		return 1 / length(m[2])
	}
	f := strings.Fields(strings.ToUpper(m[2]))
	if len(f) != 6 || f[5] != "*" {
		return math.NaN()
	}
	months := valuesIn(f[3], 1, 12, strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"))
	dates, weekdays := valuesIn(f[2], 1, 31, nil), valuesIn(f[4], 1, 7, strings.Fields("SUN MON TUE WED THU FRI SAT"))
	if strings.ContainsAny(f[2], "LW") {
		dates = 1
	} else if strings.Contains(f[4], "#") || len(f[4]) > 1 && strings.HasSuffix(f[4], "L") {
		dates, weekdays = 1, 7
	}
	// One division of whole numbers gives equal schedules equal ranks.
	return valuesIn(f[0], 0, 59, nil) * valuesIn(f[1], 0, 23, nil) * dates * weekdays * months / (day * 31 * 7 * 12)
}

// valuesIn counts the values that a field of a cron expression selects, or returns NaN.
func valuesIn(field string, first, last int, names []string) float64 {
	read := func(word string) (int, bool) {
		if i := slices.Index(names, word); i >= 0 {
			return first + i, true
		}
		n, err := strconv.Atoi(word)
		return n, err == nil && n >= first && n <= last
	}
	selected, size := map[int]bool{}, last-first+1
	for part := range strings.SplitSeq(field, ",") {
		span, stride, hasStride := strings.Cut(part, "/")
		start, end, isRange := strings.Cut(span, "-")
		if span == "*" || span == "?" {
			start, end = strconv.Itoa(first), strconv.Itoa(last)
		} else if !isRange && hasStride {
			end = strconv.Itoa(last)
		}
		from, knowsFrom := read(start)
		to, knowsTo := read(cmp.Or(end, start))
		step, err := strconv.Atoi(cmp.Or(stride, "1"))
		if !knowsFrom || !knowsTo || err != nil || step < 1 {
			return math.NaN()
		}
		for i := 0; i <= (to-from+size)%size; i += step { // a range may wrap, as FRI-MON does
			selected[(from+i)%size] = true
		}
	}
	return float64(len(selected))
}
