package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/review/assembly"
)

// A cargo is an image that goes out with the deploy, and the way back for its stack.
type cargo struct {
	*release.Tracker
	stack   assembly.Stack
	updated time.Time // when the stack's last update before the image's admission began
	saved   string    // the folder with its earlier template, or ""
	quick   bool      // that template has record.QuickParameter
	settled bool      // nothing is left for the deploy to do about it
}

// admitImages asks for the images, and returns once the controller has checked, migrated and admitted them all.
func (d *Deploy) admitImages(ctx context.Context) error {
	for _, stack := range d.Rest {
		if service := d.serviceOf(stack); d.Images[service] != "" {
			if err := d.request(ctx, stack, d.Environment.Service(service)); err != nil {
				return err
			}
		}
	}
	if len(d.cargo) == 0 {
		return nil
	}
	err := d.await(ctx, func() (awaited string, err error) {
		for _, c := range d.cargo {
			if err := d.look(ctx, c); err != nil {
				return "", err
			}
			if c.givenUp() {
				return "", c.stopsDeploy()
			}
			admitted := c.active().Stage == record.AwaitingDeploy && c.Records.Admitted.Value == c.Image
			if !admitted && c.State != record.Succeeded { // it succeeds at once if the image already runs
				awaited = "the image of " + c.Service + " to be admitted"
			}
		}
		return awaited, nil
	})
	if err == nil {
		err = d.awaitSpread(ctx)
	}
	if err != nil {
		return err
	}
	return d.retry(ctx, d.noteLastUpdates)
}

// noteLastUpdates lets the deploy tell its own updates from earlier ones. Until an image
// is admitted, a rollback or a plain cdk deploy may still update the stack.
func (d *Deploy) noteLastUpdates(ctx context.Context) error {
	for _, c := range d.cargo {
		stack, err := d.stackOf(ctx, c)
		if err != nil {
			return err
		}
		c.updated = stack.Updated
	}
	return nil
}

func (d *Deploy) request(ctx context.Context, stack assembly.Stack, service record.Service) error {
	r, err := d.Store.Read(ctx, service)
	if err != nil {
		return err
	}
	deployed, err := d.Live.Stack(ctx, stack.Name)
	if err != nil {
		return err
	}
	c := &cargo{
		Tracker: release.New(r, record.Request{Image: d.Images[service.Name], Intent: record.Deploy, PauseID: d.hold.ID}),
		stack:   stack, quick: deployed.Given(record.QuickParameter) != "",
	}
	if !r.Status.SettingsAhead { // or the deployed template is no way back, and must not take the place of one that is
		contents, err := d.Live.Contents(ctx, stack.Name)
		if err != nil {
			return err
		}
		c.saved = filepath.Join(d.Folder, record.SavedFolder(stack.Name))
		for _, folder := range []string{d.Folder, cmp.Or(d.Origin, d.Folder)} {
			err := stack.SaveEarlier(filepath.Join(folder, record.SavedFolder(stack.Name)), contents.Template, contents.Tags)
			if err != nil {
				return fmt.Errorf("saving the deployed template of %s: %w", stack.Name, err)
			}
		}
	}
	if err := c.Write(ctx, d.Store, d.Sleep, d.Note); err != nil {
		return err
	}
	d.cargo, d.Releases = append(d.cargo, c), append(d.Releases, c.Tracker)
	return nil
}

// active returns the controller's progress with the release, or the zero Rollout if it is not the active one.
func (c *cargo) active() record.Rollout {
	if active := c.Records.Status.Active; active.Is(c.ID) {
		return active
	}
	return record.Rollout{}
}

// givenUp reports whether admitted-image holds the earlier image again, or never held this one.
func (c *cargo) givenUp() bool {
	return c.State == record.Restoring || c.State.Final() && c.State != record.Succeeded
}

func (c *cargo) stopsDeploy() error {
	return Failed(fmt.Errorf("the deploy stopped, since the image of %s will not go out", c.Service))
}

// look brings a cargo up to date, and tells what has changed.
func (d *Deploy) look(ctx context.Context, c *cargo) error {
	if c.State.Final() {
		return nil
	}
	err := c.Look(ctx, d.Store)
	c.Report(d.Progress.Say)
	return err
}

func (d *Deploy) stackOf(ctx context.Context, c *cargo) (live.Stack, error) {
	return d.Live.Locate(ctx, c.Records.Service, c.stack.Name, c.Records.Status.StackID, c.Records.Spec)
}

// checkCargo fails if an image has been given up before its stack's update began. That update would put the new settings on the old image.
func (d *Deploy) checkCargo(ctx context.Context) error {
	for _, c := range d.cargo {
		if err := d.look(ctx, c); err != nil {
			return err
		}
		if !c.givenUp() {
			continue
		}
		if stack, err := d.stackOf(ctx, c); err != nil {
			return err
		} else if stack.Updated.Equal(c.updated) {
			return c.stopsDeploy()
		}
	}
	return nil
}

// seeImagesThrough stays until each image has succeeded, or its stack has the earlier template again.
func (d *Deploy) seeImagesThrough(ctx context.Context) (failed error) {
	for open := len(d.cargo); open > 0; open-- {
		var next *cargo
		err := d.await(ctx, func() (awaited string, err error) {
			for _, c := range d.cargo {
				if c.settled {
					continue
				}
				if ripe, err := d.ripe(ctx, c); err != nil || ripe {
					next = c
					return "", err
				}
				awaited = "the release of " + c.Service
			}
			return awaited, nil
		})
		if err != nil {
			return errors.Join(failed, err)
		}
		if next.settled = true; next.active().State == record.Restoring && next.Records.Status.SettingsAhead && next.saved != "" {
			failed = errors.Join(failed, d.putBack(ctx, next))
		}
	}
	return failed
}

// ripe reports whether a release has come as far as it can while the deploy stays.
func (d *Deploy) ripe(ctx context.Context, c *cargo) (bool, error) {
	if err := d.look(ctx, c); err != nil || c.State.Final() {
		return err == nil, err
	}
	stack, err := d.stackOf(ctx, c)
	if err != nil || stack.Busy() {
		return false, err
	}
	neverUpdated := stack.Updated.Equal(c.updated)
	return neverUpdated || c.givenUp() && (c.Records.Status.SettingsAhead || stack.Image != c.Image), nil
}

// putBack deploys the earlier template, which reads the good image from admitted-image, in one update.
func (d *Deploy) putBack(ctx context.Context, c *cargo) error {
	d.Progress.Say("cdk", "putting back the earlier template of "+c.stack.Name+", with the earlier image")
	args := deployArgs(c.saved, []string{c.stack.Name}, d.CDK.DeployFlags.identity())
	if c.quick { // the controller turns the steps on again
		args = append(args, "--parameters", record.QuickParameter+"=true")
	}
	err := d.awaitSpread(ctx)
	if err == nil {
		err = d.runCDK(ctx, args, func(context.Context) error { return nil })
	}
	if err == nil {
		d.PutBack = append(d.PutBack, c.stack.Name)
	}
	return err
}
