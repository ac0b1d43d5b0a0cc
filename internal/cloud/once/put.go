package once

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A Sleep waits. It returns early, with an error, if the context ends.
type Sleep func(context.Context, time.Duration) error

// A Step returns the version of a parameter that a write made, or 0 if it knows of none.
type Step func(context.Context) (version int64, err error)

// Put writes a parameter, through a client of [Config]. If the write is in doubt, it
// looks for it with find, and writes again only once that has kept finding nothing.
// An error is [InDoubt] if any attempt was.
func Put(ctx context.Context, sleep Sleep, write, find Step) (int64, error) {
	const attempts = 3
	var doubt error
	for range attempts {
		version, err := write(ctx)
		if err == nil {
			return version, nil
		} else if !InDoubt(err) {
			return 0, cmp.Or(doubt, err)
		}
		doubt = err
		if version, err = search(ctx, sleep, find); version != 0 {
			return version, nil
		} else if err != nil {
			break
		}
	}
	return 0, doubt
}

// search outlasts stale reads. It returns 0 and no error only if its last read showed that the write is not there.
func search(ctx context.Context, sleep Sleep, find Step) (version int64, err error) {
	const interval = 2 * time.Second
	const looks = int(2 * record.SpreadTime / interval) // with a margin, since a wrong answer means a second write
	for range looks {
		if sleep(ctx, interval) != nil {
			break
		}
		if version, err = find(ctx); version != 0 {
			return version, nil
		}
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) { // a write that stalled leaves no time, so take a little
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), interval)
		defer cancel()
		version, err = find(last)
	}
	return version, cmp.Or(ctx.Err(), err)
}
