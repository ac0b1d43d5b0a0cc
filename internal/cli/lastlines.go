package cli

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/tasks"
)

// lastLines shows what a failed container printed last. It only adds to a failure
// that is being reported, so it never fails itself.
func (s *scope) lastLines(ctx context.Context, service string, spec *record.Spec, stream logs.Stream, since time.Time) {
	const most, widest = 20, 1000
	if spec.LogGroup == "" || stream.Task == "" || ctx.Err() != nil {
		return
	}
	label := record.Label(service, stream.Process)
	events, err := tasks.LastEvents(ctx, s.aws, s.Sleep, logs.QueryOf(spec, stream, since), most)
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
