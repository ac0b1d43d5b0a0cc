package scale

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Request is what holdfast scale is asked to do with one process.
type Request struct {
	Wish
	Process string
	Reset   bool
	Reason  string
	// Lasting is how long to hold the count, or 0 for until it is reset.
	Lasting time.Duration
}

// The reasons why a service has no count to hold.
var (
	ErrSpecLost   = errors.New("its spec is missing")
	ErrUnreleased = errors.New("it has no ECS service")
)

// A Change is a new held count, or the reset of one.
type Change struct {
	record.HeldCount
	Store *store.Store
	Now   func() time.Time
	Sleep once.Sleep
	// Records are the service's, as last read.
	Records store.Records

	version int64 // of its last write
	written time.Time
}

// Prepare turns a request into a change in the caller's name. It writes nothing.
func Prepare(
	ctx context.Context, cfg aws.Config, r store.Records, req Request, now func() time.Time, sleep once.Sleep,
) (*Change, error) {
	hasImage := r.Status.Admitted() != record.NoImage
	switch {
	case r.Spec == nil && hasImage:
		return nil, ErrSpecLost
	case r.Spec == nil || r.Status.Format == 0 || !hasImage:
		return nil, ErrUnreleased
	}
	bounds, err := req.bounds(record.Label(r.Service.Name, req.Process), r.Spec.Of(req.Process).Health)
	if err != nil {
		return nil, err
	}
	const longestReason = 300
	held := record.HeldCount{Process: req.Process, Bounds: bounds, Reason: record.Clip(req.Reason, longestReason), Reset: req.Reset}
	if req.Lasting > 0 {
		held.Until = now().Add(req.Lasting).UTC().Truncate(time.Second)
	}
	caller, err := awsclient.Caller(ctx, cfg)
	if err != nil {
		return nil, err
	}
	held.By = caller.ARN
	return &Change{HeldCount: held, Store: store.New(cfg), Now: now, Sleep: sleep, Records: r}, nil
}

// Write stores the change beside the held counts of the other processes.
// It drops those that have ended, once the controller has restored their templates' counts.
func (c *Change) Write(ctx context.Context) error {
	old, restoredUpTo := c.Records.Scale, c.Records.Status.Scaled.Restored
	next := old.With(c.HeldCount)
	next.Counts = slices.DeleteFunc(next.Counts, func(other record.HeldCount) bool {
		isRestored := !other.InForce(c.Now()) && !old.End(other).After(restoredUpTo)
		return other.Process != c.Process && isRestored
	})
	return c.put(ctx, next)
}

func (c *Change) put(ctx context.Context, value record.Scale) error {
	service := c.Records.Service
	write := func(ctx context.Context) (int64, error) { return c.Store.SetScale(ctx, service, value) }
	version, err := once.Put(ctx, c.Sleep, write, func(ctx context.Context) (int64, error) {
		r, err := c.Store.Read(ctx, service)
		if r.Scale.Revision >= value.Revision && c.isIn(r.Scale) {
			return r.Scale.Revision, nil
		}
		return 0, err
	})
	c.version, c.written = version, c.Now()
	return err
}

// isIn reports whether a record says of the process what the change does.
func (c *Change) isIn(scale record.Scale) bool {
	held, found := scale.Of(c.Process)
	if c.Reset {
		return !found || held.Reset
	}
	return found && !held.Reset && held.Bounds == c.Bounds && held.Until.Equal(c.Until)
}

// A Failure says why a change that was written has not taken effect.
type Failure string

func (f Failure) Error() string { return string(f) }

// Look reports whether the controller has carried the change out. No sweep reads
// the record, so it writes that again, with no change, if the event seems to have been lost.
func (c *Change) Look(ctx context.Context) (done bool, err error) {
	const eventLostAfter = 20 * time.Second
	r, err := c.Store.Read(ctx, c.Records.Service)
	if err != nil || r.Scale.Revision < c.version {
		return false, err
	}
	c.Records = r

	held, found := r.Scale.Of(c.Process)
	isSeen := r.Status.Scaled.Seen.Equal(r.Scale.Written)
	switch {
	case !c.isIn(r.Scale) && found && !held.Reset:
		return false, Failure("someone else scaled this process at the same moment, and their numbers stand")
	case !c.isIn(r.Scale):
		return false, Failure("the hold has ended, since someone reset it or its ECS service was removed")
	case isSeen && Problem(r) != "":
		return false, Failure("the count could not be set, and the controller tries again each minute: " + Problem(r))
	case !isSeen && c.Now().Sub(c.written) > eventLostAfter:
		return false, c.put(ctx, r.Scale.With())
	}
	return isSeen, nil
}

// A Result is what a change has made of a process's count.
type Result struct {
	Service string `json:"service"`
	record.HeldCount
	// AutoScales is set if the process's template has no fixed count.
	AutoScales bool `json:"-"`
}

// Result is for a change that the controller has carried out.
func (c *Change) Result() Result {
	spec := c.Records.Spec
	return Result{c.Records.Service.Name, c.HeldCount, spec != nil && spec.Of(c.Process).Count == nil}
}
