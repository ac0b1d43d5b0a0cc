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
	"github.com/holdfast/holdfast/internal/ops/release"
)

const (
	// Lease is how long releases go on waiting for a deploy that has been killed.
	Lease       = 5 * time.Minute
	renewEvery  = time.Minute
	writeWithin = 20 * time.Second
)

// awaitedController is what a look awaits until the controller has seen the pause. That is no wait for someone else.
const awaitedController = "the controller to pause releases"

// An obstacleFunc says what a deploy has to wait for in one service, or "".
type obstacleFunc func(context.Context, store.Records) (awaited string, err error)

// pauseReleases returns once no release of the services runs, and none can start.
// It reports whether it had to wait for a release or for another deploy.
func (d *Deploy) pauseReleases(ctx context.Context) (waited bool, err error) {
	if len(d.Paused) == 0 {
		return false, nil
	}
	waited, err = d.tryToPause(ctx)
	for errors.Is(err, errSetStarted) {
		d.liftPause(ctx)
		d.pauseWritten, waited = time.Time{}, true
		_, err = d.tryToPause(ctx)
	}
	return waited, err
}

// errSetStarted ends a pause that has come just after the start of a set. It may be keeping one member
// from starting, for which another waits, for which the deploy would wait.
var errSetStarted = errors.New("a set has started")

// setIsStarting reports whether the active release is in a set of which some member may have yet to start.
func (d *Deploy) setIsStarting(ctx context.Context, r store.Records) (bool, error) {
	active := r.Status.Active
	if !active.Set.Exists() || active.State == record.Waiting || active.State == record.Preparing {
		return active.Set.Exists(), nil
	}
	// A member whose status has been deleted is queued again, however far the others have come.
	whole, err := d.Store.WithMembers(ctx, r.Service, active.Release)
	if err != nil {
		return false, err
	}
	_, members, err := d.Store.Set(ctx, d.Environment, whole.Set)
	return slices.ContainsFunc(members, func(m store.Member) bool { return m.Status.Next.Set.Key == active.Set.Key }), err
}

func (d *Deploy) tryToPause(ctx context.Context) (waited bool, err error) {
	waitedForDeploy, err := d.awaitNoObstacle(ctx, d.beforePause)
	if err != nil {
		return false, err
	}

	d.pause = record.Pause{ID: rand.Text()[:10], By: d.By, Services: d.Paused, Lease: record.InSeconds(Lease)}
	if err := d.retry(ctx, d.writePause); err != nil {
		return false, err
	}
	pausedAt, admitted := d.Now(), spread{}
	waitedForRelease, err := d.awaitNoObstacle(ctx, func(ctx context.Context, r store.Records) (string, error) {
		if !d.hasFirstPause(r.Status) {
			return d.whyNotPaused(ctx, r, pausedAt)
		}
		// A release that is given up before its update can end as soon as the good image is back in admitted-image.
		// The status tells of that write even if this read of the parameter misses it.
		admitted.note(d.Now(), r.Admitted.Modified, r.Status.MovedAt)
		awaited, err := d.workUnderWay(ctx, r)
		if awaited == "" && d.Now().Before(admitted.ends) {
			return awaitedController, err
		}
		return awaited, err
	})
	if err != nil {
		return false, err
	}
	d.Progress.Say("pause", "releases are held")
	return waitedForDeploy || waitedForRelease, nil
}

// A spread is the time for which CloudFormation may still miss the latest of some writes.
type spread struct{ written, ends time.Time }

func (s *spread) note(now time.Time, writes ...time.Time) {
	if latest := slices.MaxFunc(writes, time.Time.Compare); latest.After(s.written) {
		age := max(now.Sub(latest), 0) // this machine's clock may be behind
		s.written, s.ends = latest, now.Add(record.SpreadTime-age)
	}
}

// awaitNoObstacle returns once none of the services has an obstacle, and reports whether it waited for someone else.
func (d *Deploy) awaitNoObstacle(ctx context.Context, obstacle obstacleFunc) (waited bool, err error) {
	err = d.await(ctx, func() (string, error) {
		awaited, err := d.firstObstacle(ctx, obstacle)
		if awaited != "" && awaited != awaitedController {
			waited = true
			d.Progress.Say("pause", "waiting for "+awaited)
		}
		return awaited, err
	})
	return waited, err
}

// firstObstacle starts with the service that had the last one. So a long wait reads one service
// at a time, and leaves Parameter Store's quota to the controller and to the tasks that start.
func (d *Deploy) firstObstacle(ctx context.Context, obstacle obstacleFunc) (string, error) {
	for range d.Paused {
		r, err := d.Store.Read(ctx, d.Environment.Service(d.Paused[d.lastBlocked]))
		if err != nil {
			return "", err
		}
		awaited, err := obstacle(ctx, r)
		if awaited != "" || err != nil {
			return awaited, err
		}
		d.lastBlocked = (d.lastBlocked + 1) % len(d.Paused)
	}
	return "", nil
}

// beforePause is the obstacle before the pause is written: another deploy's pause, or a set that is starting.
func (d *Deploy) beforePause(ctx context.Context, r store.Records) (string, error) {
	if err := r.Service.Environment.CheckLevel("deploy", r.Roster, r.Spec); err != nil {
		return "", err
	}
	if starting, err := d.setIsStarting(ctx, r); err != nil {
		return "", err
	} else if starting {
		return fmt.Sprintf("release %d of %s, which is part of a set, to end", r.Status.Active.Version, r.Service.Name), nil
	}
	paused, err := d.Store.Paused(ctx, r.Service, r.Status.Pauses, d.Now())
	if err != nil || !paused {
		return "", err
	}
	return fmt.Sprintf("another deploy, which is holding the releases of %s; "+
		"if that deploy has been killed, its hold runs out within %.0f minutes", r.Service.Name, Lease.Minutes()), nil
}

// hasFirstPause reports whether the controller has seen this deploy's pause, and has none that came before it.
func (d *Deploy) hasFirstPause(status record.Status) bool {
	return len(status.Pauses) > 0 && status.Pauses[0].ID == d.pause.ID
}

// whyNotPaused is the obstacle until then. It fails if another deploy got in first, or if the controller stays silent.
func (d *Deploy) whyNotPaused(ctx context.Context, r store.Records, pausedAt time.Time) (string, error) {
	name, earlier := r.Service.Name, r.Status.Pauses
	if own := slices.IndexFunc(earlier, func(p record.PauseSeen) bool { return p.ID == d.pause.ID }); own >= 0 {
		earlier = earlier[:own]
	}
	overtaken, err := d.Store.Paused(ctx, r.Service, earlier, d.Now())
	switch {
	case err != nil:
		return "", err
	case overtaken:
		return "", Failed(fmt.Errorf("another deploy of %s started at the same moment; deploy again", name))
	case d.Now().Sub(pausedAt) > 2*release.SlowController:
		return "", fmt.Errorf("the deploy could not pause the releases of %s: %s", name, release.ControllerAdvice(d.Environment))
	}
	return awaitedController, nil
}

// workUnderWay is the obstacle in a paused service: what began before the pause, or is not stopped by one.
func (d *Deploy) workUnderWay(ctx context.Context, r store.Records) (string, error) {
	name, status := r.Service.Name, r.Status
	repairing := status.Repair.Token != "" && !status.RepairFailed
	starting, err := d.setIsStarting(ctx, r)
	if err != nil {
		return "", err
	}
	stack, err := d.Live.Locate(ctx, r.Service, r.Service.StackName(), status.StackID, r.Spec)
	switch {
	case err != nil || stack.Stuck(): // no release can move it, and a deploy may be the cure
		return "", err
	case status.AwaitsDeploy && !stack.Busy() && (!status.Active.Exists() || status.Active.State == record.Waiting):
		return "", d.checkImageCanPass(r) // whatever waits, it waits for this deploy
	case starting:
		return "", errSetStarted
	case status.Active.Exists():
		return fmt.Sprintf("release %d of %s to end", status.Active.Version, name), nil
	case status.Next.Intent == record.Rollback && r.Spec != nil:
		return fmt.Sprintf("release %d of %s, a rollback, to end", status.Next.Version, name), nil
	case stack.Busy(), repairing && r.Spec != nil:
		return "an update of the stack " + stack.Name + " to end", nil
	}
	return "", nil
}

func (d *Deploy) writePause(ctx context.Context) error {
	err := d.Store.SetPause(ctx, d.Environment, d.pause)
	mayBeFirst := once.InDoubt(err) && d.pauseWritten.IsZero() // there may then be a pause to lift
	if err == nil || mayBeFirst {
		d.pauseWritten = d.Now()
	}
	return err
}

// renewPause only warns of a failure: the lease outlasts a few, and stopping cdk would do more harm than a release.
func (d *Deploy) renewPause(ctx context.Context) {
	if d.pauseWritten.IsZero() || d.Now().Sub(d.pauseWritten) < renewEvery {
		return
	}
	// A call may wait for an MFA code that nobody types.
	bounded, cancel := context.WithTimeout(ctx, writeWithin)
	defer cancel()
	err := d.writePause(bounded)
	if err != nil && ctx.Err() == nil {
		d.Progress.Say("renew", "the pause on releases could not be extended, "+
			"so releases may start during this deploy: "+awsclient.Message(err))
	}
}

// liftPause also works after an interrupt. If it fails, the lease does the same a little later.
func (d *Deploy) liftPause(ctx context.Context) {
	if d.pauseWritten.IsZero() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeWithin)
	defer cancel()
	d.pause.Lease = 0
	if err := d.writePause(ctx); err != nil {
		d.Progress.Say("pause", fmt.Sprintf("the pause on releases could not be lifted, and ends by itself within %s: %s",
			Lease, awsclient.Message(err)))
		return
	}
	d.Progress.Say("pause", "releases are no longer held")
}
