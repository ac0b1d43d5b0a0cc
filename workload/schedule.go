package workload

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/schedule"
)

// When is a schedule.
type When struct {
	// Schedule is in AWS's syntax: cron(0 3 * * ? *) or rate(15 minutes). A release may restart the clock of a job's rate, so prefer cron for an hour or more. Required.
	Schedule string
	// TimeZone is an IANA name such as Europe/Paris. By default UTC.
	TimeZone string
}

func (w When) check(r report) {
	if _, err := time.LoadLocation(w.TimeZone); err != nil || w.TimeZone == "Local" {
		r.at("TimeZone").addf("%q is not a time zone; use an IANA name such as Europe/Paris", w.TimeZone)
	}
	_, found := schedule.Parse(w.Schedule)
	for _, text := range found.Errors {
		r.at("Schedule").addf("%s", text)
	}
	for _, text := range found.Warnings {
		r.at("Schedule").warnf("%s", text)
	}
}
