package schedule_test

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/schedule"
)

func TestPeriodIsTheShortestTimeBetweenTwoFirings(t *testing.T) {
	const wholeDay = 24 * time.Hour
	for expression, want := range map[string]time.Duration{
		"rate(90 minutes)":          90 * time.Minute,
		"cron(* * * * ? *)":         time.Minute,
		"cron(0/25 * * * ? *)":      10 * time.Minute,
		"cron(0 1,23 * * ? *)":      2 * time.Hour,
		"cron(0 1,23 ? * MON *)":    22 * time.Hour,
		"cron(0 3 ? * MON,THU *)":   3 * wholeDay,
		"cron(0 3 1,L * ? *)":       wholeDay,
		"cron(0 4 1 * ? *)":         28 * wholeDay,
		"cron(0 3 1 1 ? 2099)":      0,
		"cron(0,30 3 1 1 ? 2099)":   30 * time.Minute,
		"this is not an expression": 0,
	} {
		if s, _ := schedule.Parse(expression); s.Period() != want {
			t.Errorf("%s has the period %s; want %s", expression, s.Period(), want)
		}
	}
}
