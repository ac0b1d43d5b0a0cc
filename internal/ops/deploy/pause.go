package deploy

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/level"
	"github.com/holdfast/holdfast/internal/ops/release"
)

const (
	// Lease is how long releases go on waiting for a deploy that has been killed.
	Lease       = 5 * time.Minute
	renewEvery  = time.Minute
	writeWithin = 20 * time.Second
)

// holdReleases returns once no release of the services runs, and none can start.
func (d *Deploy) holdReleases(ctx context.Context) (waited bool, err error) {
	if len(d.Held) == 0 {
		return false, nil
	}
	wait := func(obstacle func(store.Records) (string, error)) error {
		return d.await(ctx, func() (string, error) {
			awaited, err := d.firstObstacle(ctx, obstacle)
			if awaited != "" && awaited != theController {
				waited = true
				d.Progress.Say("hold", "waiting for "+awaited)
			}
			return awaited, err
		})
	}
	if err := wait(func(r store.Records) (string, error) { return d.otherDeploy(ctx, r) }); err != nil {
		return waited, err
	}
	d.hold = record.Pause{ID: rand.Text()[:10], By: d.By, Services: d.Held, Lease: record.InSeconds(Lease)}
	if err := d.retry(ctx, d.write); err != nil {
		return waited, err
	}
	taken := d.Now()
	if err := wait(func(r store.Records) (string, error) { return d.unsettled(ctx, r, taken) }); err != nil {
		return waited, err
	}
	d.Progress.Say("hold", "releases are held")
	return waited, nil
}

// firstObstacle starts with the service that had the last one. So a long wait reads one service
// at a time, and leaves Parameter Store's quota to the controller and to the tasks that start.
func (d *Deploy) firstObstacle(ctx context.Context, obstacle func(store.Records) (string, error)) (string, error) {
	for range d.Held {
		r, err := d.Store.Read(ctx, d.Environment.Service(d.Held[d.blocker]))
		if err != nil {
			return "", err
		}
		if awaited, err := obstacle(r); awaited != "" || err != nil {
			return awaited, err
		}
		d.blocker = (d.blocker + 1) % len(d.Held)
	}
	return "", nil
}

func (d *Deploy) otherDeploy(ctx context.Context, r store.Records) (string, error) {
	if err := level.Check("deploy", r); err != nil {
		return "", err
	}
	held, err := d.Store.Paused(ctx, r.Service, r.Status.Pauses, d.Now())
	if err != nil || !held {
		return "", err
	}
	return "another deploy, which is holding the releases of " + r.Service.Name, nil
}

const theController = "the controller to pause releases"

// unsettled says what still keeps a held service's stack from being deployed, or "".
func (d *Deploy) unsettled(ctx context.Context, r store.Records, taken time.Time) (string, error) {
	name, status := r.Service.Name, r.Status
	if place := slices.IndexFunc(status.Pauses, func(h record.PauseSeen) bool { return h.ID == d.hold.ID }); place != 0 {
		ahead := status.Pauses
		if place > 0 {
			ahead = ahead[:place]
		}
		switch held, err := d.Store.Paused(ctx, r.Service, ahead, d.Now()); {
		case err != nil:
			return "", err
		case held:
			return "", Failed(fmt.Errorf("another deploy of %s started at the same moment; deploy again", name))
		case d.Now().Sub(taken) > 2*release.SlowController:
			return "", errors.New("the deploy could not pause the releases of " + name + ": " + release.ControllerAdvice(d.Environment))
		}
		return theController, nil
	}
	stack, err := d.Live.Locate(ctx, r.Service, r.Service.StackName(), status.StackID, r.Spec)
	switch {
	case err != nil || stack.Stuck(): // no release can move it, and a deploy may be the cure
		return "", err
	case status.Active.Exists():
		return fmt.Sprintf("release %d of %s to end", status.Active.Version, name), nil
	case status.Next.Intent == record.Rollback && r.Spec != nil:
		return fmt.Sprintf("release %d of %s, a rollback, to end", status.Next.Version, name), nil
	case stack.Busy() || status.Repair.Token != "" && !status.RepairFailed && r.Spec != nil:
		return "an update of the stack " + stack.Name + " to end", nil
	}
	return "", nil
}

func (d *Deploy) write(ctx context.Context) error {
	err := d.Store.SetPause(ctx, d.Environment, d.hold)
	if err == nil || once.InDoubt(err) && d.renewed.IsZero() {
		d.renewed = d.Now()
	}
	return err
}

// renewPause only warns of a failure: the lease outlasts a few, and stopping cdk would do more harm than a release.
func (d *Deploy) renewPause(ctx context.Context) {
	if d.renewed.IsZero() || d.Now().Sub(d.renewed) < renewEvery {
		return
	}
	// A call may wait for an MFA code that nobody types.
	bounded, cancel := context.WithTimeout(ctx, writeWithin)
	defer cancel()
	if err := d.write(bounded); err != nil && ctx.Err() == nil {
		d.Progress.Say("renew", "the pause on releases could not be extended, so releases may start during this deploy: "+awsclient.Message(err))
	}
}

// letGo also works after an interrupt. If it fails, the lease does the same a little later.
func (d *Deploy) letGo(ctx context.Context) {
	if d.renewed.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeWithin)
	defer cancel()
	d.hold.Lease = 0
	if err := d.write(ctx); err != nil {
		d.Progress.Say("hold", fmt.Sprintf("the pause on releases could not be lifted, and ends by itself within %s: %s", Lease, awsclient.Message(err)))
		return
	}
	d.Progress.Say("hold", "releases are no longer held")
}
