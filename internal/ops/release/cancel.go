package release

import (
	"cmp"
	"context"
	"errors"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Cancellation is a cancel, and the release that it is to end.
type Cancellation struct{ Cancel, Target *Tracker }

// The reasons why there is nothing to cancel.
var (
	ErrNoneUnderWay  = errors.New("no release is under way")
	ErrNoSuchRelease = errors.New("no release has that id")
)

// NewCancellation returns one whose Cancel has yet to be written. With the id 0 it is
// for the release that has started, or else for the newest that waits.
func NewCancellation(r store.Records, id int64) (Cancellation, error) {
	id = cmp.Or(id, cancellable(r).Version)
	if id == 0 {
		return Cancellation{}, ErrNoneUnderWay
	} else if id > r.Desired.Version {
		return Cancellation{}, ErrNoSuchRelease
	}
	target := New(r, record.Request{})
	target.Version, target.State = id, record.Pending
	return Cancellation{New(r, record.Request{Intent: record.Cancel, Cancels: id}), target}, nil
}

func cancellable(r store.Records) record.Release {
	latest := Latest(r)
	if !latest.After(r.Status.Checked) || latest.Intent == record.Cancel {
		latest = record.Release{}
	}
	return cmp.Or(r.Status.Active.Release, latest, r.Status.Next)
}

// StopsMigration reports whether the release was running its pre-release task when the records were read.
func (c Cancellation) StopsMigration() bool {
	active := c.Target.Records.Status.Active
	return active.Version == c.Target.Version && active.State == record.Preparing
}

// Look reports whether the release has ended, or the controller has rejected the cancel.
func (c Cancellation) Look(ctx context.Context, s *store.Store) (done bool, err error) {
	if err := c.Cancel.Look(ctx, s); err != nil {
		return false, err
	}
	if err := c.Target.Look(ctx, s); err != nil {
		return false, err
	}
	isRefused := c.Cancel.State == record.Rejected && c.Target.CancelledBy == 0
	return c.Target.State.Final() || isRefused, nil
}
