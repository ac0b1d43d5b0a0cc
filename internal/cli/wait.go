package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/awsclient"
	"github.com/holdfast/holdfast/internal/term"
)

// A waiter polls until something has ended.
type waiter struct {
	timeout  time.Duration
	progress *term.Progress
}

func (w *waiter) bindTimeout(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&w.timeout, "timeout", time.Hour, "stop watching after this long; 0 for never")
}

// until calls look, which reads the given number of services, until it names nothing
// more to wait for. Its failure says why the watching stopped before that.
func (w *waiter) until(ctx context.Context, p *Process, services int, look func() (awaited string, err error)) *failure {
	// Parameter Store's reads are shared with the controller, so many services are polled less often.
	pause := max(2*time.Second, time.Duration(services)*100*time.Millisecond)
	const outage = 2 * time.Minute // how long reads may keep failing
	w.progress = term.NewProgress(p.Stderr, p.Width, p.Now)
	defer w.progress.Clear()
	for lastRead := p.Now(); ; {
		awaited, err := look()
		switch {
		case err == nil && awaited == "":
			return nil
		case ctx.Err() != nil:
			return no("stopped watching: interrupted")
		case err == nil:
			lastRead = p.Now()
			w.progress.Waiting(awaited)
		case awsclient.Denied(err) || p.Now().Sub(lastRead) > outage:
			return cannot("stopped watching: %w", err)
		default:
			message, _ := explain(err)
			w.progress.Say("", "trying again: "+message)
		}
		left := w.timeout - w.progress.Elapsed()
		if w.timeout == 0 {
			left = pause
		}
		if left <= 0 {
			return no("stopped watching at the timeout of %s", w.timeout)
		}
		if p.Sleep(ctx, min(pause, left)) != nil {
			return no("stopped watching: interrupted")
		}
	}
}

// brief names a few things, and counts many.
func brief(names []string) string {
	switch {
	case len(names) == 0:
		return ""
	case len(names) > 4:
		return fmt.Sprintf("%d services", len(names))
	}
	return list(names)
}

// slowController is how long the controller may take to see a write: its sweep, which makes up for a lost event, and a margin.
const slowController = 90 * time.Second

func (s *scope) controllerAdvice() string {
	return "the controller has not picked this up; look at the alarms and the function's log in the stack " + s.env.StackName("release")
}
