package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/ops/poll"
	"github.com/holdfast/holdfast/internal/text/term"
)

// A waiter polls until something has ended.
type waiter struct {
	timeout  time.Duration
	progress *term.Progress
}

// bindTimeout adds --timeout to a command that has its RunE, and ends all of the verb's calls by then.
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
		ctx, cancel := context.WithDeadline(cmd.Context(), time.Now().Add(w.timeout).Add(poll.Every))
		defer cancel()
		cmd.SetContext(ctx)
		err := run(cmd, args)
		if err != nil && w.progress == nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("stopped at the timeout of %s: %w", w.timeout, err)
		}
		return err
	}
}

// A lookFunc reads once, and names what is still awaited, or "". A [failure] from it ends the wait.
type lookFunc func(context.Context) (awaited string, err error)

// until calls look, which reads the given number of services, until it names nothing
// more to wait for. Its failure says why the watching stopped before that.
func (w *waiter) until(ctx context.Context, p *Process, services int, look lookFunc) *failure {
	if w.progress == nil {
		w.progress = term.NewProgress(p.Stderr, p.Width, p.Now)
	}
	defer w.progress.Clear()
	loop := poll.Loop{
		// Parameter Store's reads are shared with the controller, so many services are polled less often.
		Every: max(poll.Every, time.Duration(services)*100*time.Millisecond),
		Now:   p.Now, Sleep: p.Sleep, Timeout: w.timeout, Spent: w.progress.Elapsed(),
		Transient: func(err error) bool {
			_, isVerdict := errors.AsType[*failure](err)
			return !isVerdict && !isMissing(err)
		},
		OnRetry: func(err error) {
			message, _ := explain(err)
			w.progress.Say("", "trying again: "+message)
		},
	}
	err := loop.Until(ctx, func(ctx context.Context) (bool, error) {
		awaited, err := look(ctx)
		if err == nil && awaited != "" && ctx.Err() == nil {
			w.progress.Waiting(awaited)
		}
		return awaited == "", err
	})

	verdict, isVerdict := errors.AsType[*failure](err)
	switch {
	case err == nil:
		return nil
	case isVerdict:
		return verdict
	case errors.Is(err, poll.ErrTimeout), errors.Is(ctx.Err(), context.DeadlineExceeded):
		return no("stopped watching at the timeout of %s", w.timeout)
	case errors.Is(err, poll.ErrStopped), ctx.Err() != nil:
		return no("stopped watching: interrupted")
	}
	return cannot("stopped watching: %w", err)
}

// isMissing reports whether a call was about something that does not exist, which no waiting will change.
func isMissing(err error) bool { return awsclient.Is(err, "ResourceNotFoundException") }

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
