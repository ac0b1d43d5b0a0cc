package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/poll"
)

// awaitedCDK is what a look awaits while cdk runs. It is not shown, since cdk has the terminal.
const awaitedCDK = "cdk"

// soonest is the shortest time between two looks.
const soonest = 50 * time.Millisecond

// await looks until nothing more is awaited, and renews the pause meanwhile. It outlasts AWS's passing faults.
func (d *Deploy) await(ctx context.Context, look func() (awaited string, err error)) error {
	return d.awaitWith(ctx, d.Sleep, look)
}

// awaitWith is await with a sleep that may end early.
func (d *Deploy) awaitWith(ctx context.Context, sleep once.Sleep, look func() (awaited string, err error)) error {
	defer d.Progress.Clear()
	var awaited string
	began := d.Now()
	untilNextLook := func(ctx context.Context, interval time.Duration) error {
		if awaited == awaitedController { // it answers in a moment, and releases are held meanwhile
			interval = min(interval, max(soonest, (d.Now().Sub(began)/4).Truncate(soonest)))
		}
		return sleep(ctx, interval)
	}
	loop := poll.Loop{
		// Each image's stack is read at every look, under a quota that cdk and the controller need too.
		Every: max(poll.Every, time.Duration(len(d.imageReleases))*500*time.Millisecond),
		Now:   d.Now, Sleep: untilNextLook, Timeout: d.Timeout, Spent: d.Progress.Elapsed(),
		Transient: func(err error) bool { return awsclient.FailedCall(err) != nil },
	}
	err := loop.Until(ctx, func(ctx context.Context) (done bool, err error) {
		d.renewPause(ctx)
		awaited, err = look()
		if err == nil && awaited != "" && awaited != awaitedCDK {
			d.Progress.Waiting(awaited)
		}
		return awaited == "", err
	})
	if errors.Is(err, poll.ErrTimeout) || errors.Is(err, poll.ErrStopped) {
		return d.stop(ctx, awaited)
	}
	return err
}

// retry is await for a step that is done as soon as it has succeeded once.
func (d *Deploy) retry(ctx context.Context, step func(context.Context) error) error {
	return d.await(ctx, func() (string, error) { return "", step(ctx) })
}

// awaitSpread waits until CloudFormation cannot miss what the controller has just written to admitted-image and gates.
func (d *Deploy) awaitSpread(ctx context.Context) error {
	if err := d.Sleep(ctx, record.SpreadTime); err != nil {
		return d.stop(ctx, "")
	}
	return nil
}

// stop returns the error of a wait that was cut short.
func (d *Deploy) stop(ctx context.Context, awaited string) error {
	d.stopped = true
	cause := "interrupted"
	if d.timedOut(ctx) {
		cause = fmt.Sprintf("stopped at the timeout of %s, while waiting for %s", d.Timeout, cmp.Or(awaited, "AWS"))
	}
	return Failed(errors.New(cause + "; a stack update that has begun goes on"))
}

func (d *Deploy) timedOut(ctx context.Context) bool {
	return d.Timeout > 0 && d.Progress.Elapsed() >= d.Timeout || errors.Is(ctx.Err(), context.DeadlineExceeded)
}
