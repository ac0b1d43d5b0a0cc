// Package poll is the one loop in which a verb waits: it looks, sleeps, and looks again.
package poll

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/once"
)

const (
	// Every is the usual time between two looks.
	Every = 2 * time.Second
	// outage is how long looks may keep failing before a loop gives up.
	outage = 2 * time.Minute
)

// The errors of a loop that was cut short.
var (
	ErrTimeout = errors.New("the timeout has passed")
	ErrStopped = errors.New("the context has ended")
)

// A Loop says how often to look, for how long, and what to do about a look that fails.
type Loop struct {
	Every time.Duration
	Now   func() time.Time
	Sleep once.Sleep
	// Timeout is 0 for no limit. Spent is how much of it earlier waits have used up.
	Timeout, Spent time.Duration
	// Transient, if set, reports whether an error may pass by itself. The loop then looks again,
	// unless AWS has denied the call or the looks have been failing for two minutes.
	Transient func(error) bool
	// OnRetry, if set, gets each error after which the loop goes on.
	OnRetry func(error)
}

// Until calls look until that is done, the first time at once and the last time at the timeout.
// Otherwise it returns the error on which it gave up, or ErrTimeout or ErrStopped.
func (l Loop) Until(ctx context.Context, look func(context.Context) (done bool, err error)) error {
	lastSuccess := l.Now()
	deadline := lastSuccess.Add(l.Timeout - l.Spent)
	for {
		done, err := look(ctx)
		switch {
		case err == nil && done:
			return nil
		case err != nil && !l.retries(err, l.Now().Sub(lastSuccess)):
			return err
		case ctx.Err() != nil:
			return ErrStopped
		case err == nil:
			lastSuccess = l.Now()
		case l.OnRetry != nil:
			l.OnRetry(err)
		}

		interval := l.Every
		if l.Timeout > 0 {
			interval = min(interval, deadline.Sub(l.Now()))
		}
		if interval <= 0 {
			return ErrTimeout
		}
		if err := l.Sleep(ctx, interval); err != nil {
			return ErrStopped
		}
	}
}

func (l Loop) retries(err error, failingFor time.Duration) bool {
	return l.Transient != nil && l.Transient(err) && !awsclient.Denied(err) && failingFor <= outage
}
