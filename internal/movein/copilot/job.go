package copilot

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/text/term"
)

// job makes a scheduled job a service that runs no task, and has one job.
func (s *service) job() {
	s.keys.Add(draft.Number("count", 0))
	if retries := s.Get("retries"); retries.Number(0) > 0 {
		retries.Drop("a failed run is reported to the alerts topic, and not repeated; retry within the command")
	}
	f := s.Get("on", "schedule")
	written := f.Word()
	if written == "" || written == "none" {
		s.Get("timeout").MarkRead()
		f.Drop("with no schedule, %s has no such job, so neither a timeout nor --job applies there; "+
			"after a release, start a task with `%s`",
			s.env.newName, term.Command("holdfast", "run", s.keys.Key, "--env", s.env.newName, "--", "COMMAND"))
		return
	}
	schedule, err := awsSchedule(written)
	if err != nil {
		f.Fail("%q is not a schedule: %v", written, err)
	}
	words := s.command("command", s.Get("command"))
	if words == nil && s.Get("command").Given() {
		f.Drop("the job's command is not carried; add the job with its command and the schedule %s", schedule)
		s.Get("timeout").Drop("it is left out with the job; set it again when you add the job")
		return
	}
	f.Note(draft.Changed, "%s, from the first release on; set Copilot's schedule to none before that, or both will run",
		schedule)
	s.keys.Add(draft.Mapping("jobs", draft.Mapping(s.keys.Key,
		fromPattern("schedule", schedule),
		words,
		copyTime("timeout", s.Get("timeout"), 0),
	).From(f)))
}

var presets = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// weekday matches a day's number, or a step, which is not one.
var weekday = regexp.MustCompile(`/?\d+`)

// awsSchedule translates Copilot's schedules: a preset, @every, cron's five fields, or AWS's own syntax.
func awsSchedule(written string) (string, error) {
	if strings.HasPrefix(written, "cron(") || strings.HasPrefix(written, "rate(") {
		return written, nil
	}
	if every, ok := strings.CutPrefix(written, "@every "); ok {
		period, err := time.ParseDuration(strings.TrimSpace(every))
		switch {
		case err != nil || period < time.Minute || period%time.Minute != 0:
			return "", errors.New("give whole minutes or hours, as in @every 1h30m")
		case period == time.Minute:
			return "rate(1 minute)", nil
		}
		return fmt.Sprintf("rate(%d minutes)", period/time.Minute), nil
	}
	fields := strings.Fields(cmp.Or(presets[written], written))
	if len(fields) != 5 {
		return "", errors.New("write cron's five fields, a preset such as @daily, or @every 1h")
	}
	anyDay := func(day string) bool { return day == "*" || day == "?" }
	switch ofMonth, ofWeek := &fields[2], &fields[4]; {
	case anyDay(*ofWeek):
		*ofMonth, *ofWeek = strings.ReplaceAll(*ofMonth, "?", "*"), "?"
	case anyDay(*ofMonth):
		*ofMonth, *ofWeek = "?", weekday.ReplaceAllStringFunc(*ofWeek, func(day string) string {
			if n, err := strconv.Atoi(day); err == nil {
				return strconv.Itoa(n + 1) // AWS counts Sunday as 1
			}
			return day
		})
	default:
		return "", errors.New("give the day of the month or the day of the week, not both")
	}
	return "cron(" + strings.Join(fields, " ") + " *)", nil
}
