package cli

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/model/record"
)

// lastLines shows what a failed container printed last. It only adds to a failure
// that is being reported, so it never fails itself.
func (s *scope) lastLines(ctx context.Context, service string, spec *record.Spec, stream logs.Stream, since time.Time) {
	const most, widest, patience, ingestion = 20, 1000, 20 * time.Second, 3 * time.Second
	if spec.LogGroup == "" || stream.Task == "" || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reader, label := logs.New(s.aws), record.Label(service, stream.Process)
	q := logs.QueryOf(spec, stream, since)
	events, err := reader.Last(ctx, q, most)
	if err == nil && len(events) == 0 && s.Sleep(ctx, ingestion) == nil {
		events, err = reader.Last(ctx, q, most)
	}
	if err != nil {
		message, _ := explain(err)
		s.note("%s: the container's last lines are not shown: %s", label, message)
		return
	}
	var all []string
	for _, e := range events {
		all = append(all, lines(e.Message)...)
	}
	if len(all) > 0 {
		s.note("%s: the last lines of container %s in task %s:", label, stream.Container, stream.Task)
	}
	for _, line := range all[max(len(all)-most, 0):] {
		s.note("  | %.*s", widest, line)
	}
}

var colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// lines splits a log message. Colours are dropped, since as escapes they would drown the text.
func lines(message string) []string {
	message = strings.ReplaceAll(colour.ReplaceAllString(message, ""), "\r\n", "\n")
	return strings.Split(strings.TrimRight(message, "\r\n"), "\n")
}
