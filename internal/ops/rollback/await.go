package rollback

import (
	"context"
	"errors"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/poll"
	"github.com/holdfast/holdfast/internal/ops/release"
)

// AwaitCheck gives the controller a moment to judge a release that has only just been asked for, or just
// been frozen out, since one that is rejected needs no undoing. It returns the records as it last read them.
func AwaitCheck(ctx context.Context, s *store.Store, r store.Records, now func() time.Time, sleep once.Sleep) (store.Records, error) {
	service, isFirstLook := r.Service, true
	loop := poll.Loop{Every: time.Second, Timeout: 10 * time.Second, Now: now, Sleep: sleep}
	err := loop.Until(ctx, func(ctx context.Context) (done bool, err error) {
		if !isFirstLook {
			r, err = s.Read(ctx, service)
		}
		isFirstLook = false
		return !awaitsCheck(r), err
	})
	switch {
	case errors.Is(err, poll.ErrTimeout):
		return r, nil
	case errors.Is(err, poll.ErrStopped):
		return r, errors.New("stopped; nothing was written")
	}
	return r, err
}

func awaitsCheck(r store.Records) bool {
	latest, next := release.Latest(r), r.Status.Next
	unchecked := latest.After(r.Status.Checked) && latest.Intent != record.Rollback
	frozenOut := next.Exists() && next.Intent != record.Rollback && r.Freeze().Frozen
	return unchecked || frozenOut
}
