package poll

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/aws/smithy-go"
)

func TestLoopEndsAtTheRightTimeForTheRightReason(t *testing.T) {
	flaky, fatal := errors.New("flaky"), errors.New("fatal")
	denied := &smithy.OperationError{Err: &smithy.GenericAPIError{Code: "AccessDeniedException"}}
	always := func(err error) func(time.Duration) (bool, error) {
		return func(time.Duration) (bool, error) { return false, err }
	}
	for name, c := range map[string]struct {
		timeout, spent, interruptAt time.Duration
		look                        func(elapsed time.Duration) (bool, error)
		want                        error
		wantAfter                   time.Duration
	}{
		"done at once":        {look: func(time.Duration) (bool, error) { return true, nil }},
		"the timeout":         {timeout: 5 * time.Second, look: always(nil), want: ErrTimeout, wantAfter: 5 * time.Second},
		"a timeout all spent": {timeout: time.Minute, spent: time.Hour, look: always(nil), want: ErrTimeout},
		"an interrupt":        {interruptAt: 4 * time.Second, look: always(nil), want: ErrStopped, wantAfter: 4 * time.Second},
		"a lasting error":     {look: always(fatal), want: fatal},
		"a denial":            {look: always(denied), want: denied},
		"an outage":           {look: always(flaky), want: flaky, wantAfter: outage + Every},
		"done at the timeout": {
			timeout: 3 * time.Second, wantAfter: 3 * time.Second,
			look: func(elapsed time.Duration) (bool, error) { return elapsed == 3*time.Second, nil },
		},
		"errors with successes between them": {
			wantAfter: time.Hour,
			look: func(elapsed time.Duration) (bool, error) {
				if elapsed%time.Minute != 0 {
					return false, flaky
				}
				return elapsed == time.Hour, nil
			},
		},
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		var elapsed time.Duration
		loop := Loop{
			Every: Every, Timeout: c.timeout, Spent: c.spent,
			Now: func() time.Time { return time.Unix(0, 0).Add(elapsed) },
			Sleep: func(ctx context.Context, d time.Duration) error {
				elapsed += d
				if elapsed == c.interruptAt {
					interrupt()
				}
				return ctx.Err()
			},
			Transient: func(err error) bool { return !errors.Is(err, fatal) },
		}
		err := loop.Until(ctx, func(context.Context) (bool, error) { return c.look(elapsed) })
		interrupt()
		if !errors.Is(err, c.want) || elapsed != c.wantAfter {
			t.Errorf("%s: got %v after %s; want %v after %s", name, err, elapsed, c.want, c.wantAfter)
		}
	}
}
