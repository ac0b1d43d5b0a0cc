package schedule_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/model/schedule"
)

func TestNextFollowsAWSsDialect(t *testing.T) {
	const layout = "2006-01-02T15:04"
	// Each case has a start and the times that follow, all in UTC. 1 January 2030 is a Tuesday.
	for _, c := range []struct{ name, expression, zone, times string }{
		{"a rate", "rate(90 minutes)", "", "2030-01-01T00:07 2030-01-01T01:37"},
		{"a rate's day has 24 hours", "rate(1 day)", "Europe/Paris", "2030-03-30T12:00 2030-03-31T12:00"},
		{"daily", "cron(0 3 * * ? *)", "", "2030-01-01T02:59 2030-01-01T03:00 2030-01-02T03:00"},
		{"a step from a value", "cron(5/25 * * * ? *)", "", "2030-01-01T00:05 2030-01-01T00:30 2030-01-01T00:55 2030-01-01T01:05"},
		{"a step in a range, in a list", "cron(0 1,8-13/4 * * ? *)", "", "2030-01-01T01:00 2030-01-01T08:00 2030-01-01T12:00 2030-01-02T01:00"},
		{"days step from the first", "cron(0 0 */15 * ? *)", "", "2030-01-01T00:00 2030-01-16T00:00 2030-01-31T00:00 2030-02-01T00:00"},
		{"Sunday is 1", "cron(0 0 ? * 1 *)", "", "2030-01-01T00:00 2030-01-06T00:00"},
		{"a range that wraps", "cron(0 0 ? * sat-mon *)", "", "2030-01-01T00:00 2030-01-05T00:00 2030-01-06T00:00 2030-01-07T00:00 2030-01-12T00:00"},
		{"the last day", "cron(0 0 L FEB ? *)", "", "2031-01-01T00:00 2031-02-28T00:00 2032-02-29T00:00"},
		{"before the last day", "cron(0 0 L-2 * ? *)", "", "2030-01-01T00:00 2030-01-29T00:00 2030-02-26T00:00"},
		{"the last weekday", "cron(0 0 LW * ? *)", "", "2030-03-01T00:00 2030-03-29T00:00 2030-04-30T00:00"},
		{"the nearest weekday", "cron(0 0 5W * ? *)", "", "2030-01-01T00:00 2030-01-04T00:00 2030-02-05T00:00"},
		{"which stays in its month", "cron(0 0 1W JUN,SEP ? *)", "", "2030-01-01T00:00 2030-06-03T00:00 2030-09-02T00:00"},
		{"the last Friday", "cron(0 0 ? * 6L *)", "", "2030-01-01T00:00 2030-01-25T00:00 2030-02-22T00:00"},
		{"the second Tuesday", "cron(0 0 ? * TUE#2 *)", "", "2030-01-01T00:00 2030-01-08T00:00 2030-02-12T00:00"},
		{"the week's last day", "cron(0 0 ? * L *)", "", "2030-01-01T00:00 2030-01-05T00:00"},
		{"years that run out", "cron(0 0 1 1 ? 2032)", "", "2030-01-01T00:00 2032-01-01T00:00 0001-01-01T00:00"},
		{"a day that never comes", "cron(0 0 30 2 ? *)", "", "2030-01-01T00:00 0001-01-01T00:00"},
		{"what AWS refuses", "cron(0 0 * * * *)", "", "2030-01-01T00:00 0001-01-01T00:00"},
		{"the zone's own date", "cron(0 8 ? * WED *)", "Pacific/Auckland", "2030-01-01T00:00 2030-01-01T19:00"},
		{"a skipped time", "cron(30 2 * * ? *)", "Europe/Paris", "2030-03-30T01:30 2030-04-01T00:30"},
		{"a repeated time", "cron(30 2 * * ? *)", "Europe/Paris", "2030-10-26T00:30 2030-10-27T00:30 2030-10-28T01:30"},
		{"a repeated time in the west", "cron(30 1 * * ? *)", "America/New_York", "2030-11-02T05:30 2030-11-03T05:30 2030-11-04T06:30"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, _ := schedule.Parse(c.expression)
			want := strings.Fields(c.times)
			zone, zoneErr := time.LoadLocation(c.zone)
			at, err := time.Parse(layout, want[0])
			if err != nil || zoneErr != nil {
				t.Fatal(err, zoneErr)
			}
			got := []string{want[0]}
			for range want[1:] {
				at = s.Next(at.In(zone))
				got = append(got, at.UTC().Format(layout))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
