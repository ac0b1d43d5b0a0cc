package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/text/term"
)

const pollEvery = 2 * time.Second

// A waiter polls until something has ended.
type waiter struct {
	timeout  time.Duration
	progress *term.Progress
}

// bindTimeout adds --timeout to a command that has its RunE, and holds all of the verb's calls to it.
func (w *waiter) bindTimeout(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&w.timeout, "timeout", time.Hour, "stop waiting after this long, which undoes nothing; 0 for no limit")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if w.timeout < 0 {
			return cannot("--timeout %s is negative; give a duration like 30m, or 0 for never", w.timeout)
		} else if w.timeout == 0 {
			return run(cmd, args)
		}
		// A stalled call may outlast the timeout by as much as a last look needs.
		ctx, cancel := context.WithDeadline(cmd.Context(), time.Now().Add(w.timeout).Add(pollEvery))
		defer cancel()
		cmd.SetContext(ctx)
		err := run(cmd, args)
		if err != nil && w.progress == nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("stopped at the timeout of %s: %w", w.timeout, err)
		}
		return err
	}
}

// until calls look, which reads the given number of services, until it names nothing
// more to wait for. Its failure says why the watching stopped before that.
func (w *waiter) until(ctx context.Context, p *Process, services int, look func(context.Context) (awaited string, err error)) *failure {
	// Parameter Store's reads are shared with the controller, so many services are polled less often.
	pause := max(pollEvery, time.Duration(services)*100*time.Millisecond)
	if w.progress == nil {
		w.progress = term.NewProgress(p.Stderr, p.Width, p.Now)
	}
	defer w.progress.Clear()
	for lastRead := p.Now(); ; {
		awaited, err := look(ctx)
		verdict, _ := errors.AsType[*failure](err)
		switch {
		case err == nil && awaited == "":
			return nil
		case verdict != nil:
			return verdict
		case ctx.Err() != nil:
			return w.ended(ctx)
		case err == nil:
			lastRead = p.Now()
			w.progress.Waiting(awaited)
		case hopeless(err, p.Now().Sub(lastRead)):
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
			return w.timedOut()
		}
		if p.Sleep(ctx, min(pause, left)) != nil {
			return w.ended(ctx)
		}
	}
}

// ended says why a context has ended.
func (w *waiter) ended(ctx context.Context) *failure {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return w.timedOut()
	}
	return no("stopped watching: interrupted")
}

func (w *waiter) timedOut() *failure { return no("stopped watching at the timeout of %s", w.timeout) }

// hopeless reports whether to give up on reads that have been failing for some time.
func hopeless(err error, failing time.Duration) bool {
	const outage = 2 * time.Minute
	return awsclient.Denied(err) || awsclient.Is(err, "ResourceNotFoundException") || failing > outage
}

// attend passes on what the controller needs a person to do.
func (w *waiter) attend(r store.Records) {
	if name := r.Service.Name; r.Status.Attention != "" {
		w.progress.Say(name+" attention", name+" needs attention: "+r.Status.Attention)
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
