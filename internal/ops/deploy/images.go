package deploy

import (
	"context"
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/review/assembly"
)

// An imageRelease is the release of an image that goes out with the deploy, and the way back for its stack.
type imageRelease struct {
	*release.Tracker
	stack assembly.Stack
	// lastUpdate is when the stack's last update before the image's admission began.
	lastUpdate time.Time
	// savedFolder has the stack's earlier template, or is "". That template has record.QuickParameter if canBeQuick.
	savedFolder string
	canBeQuick  bool
}

// active returns the controller's progress with the release, or the zero Rollout if it is not the active one.
func (r *imageRelease) active() record.Rollout {
	if active := r.Records.Status.Active; active.Is(r.ID) {
		return active
	}
	return record.Rollout{}
}

// isAdmitted reports whether an update of the stack would get the image.
func (r *imageRelease) isAdmitted() bool {
	awaitsDeploy := r.active().Stage == record.AwaitingDeploy && r.Records.Admitted.Value == r.Image
	return awaitsDeploy || r.State == record.Succeeded // it succeeds at once if the image already runs
}

// isGivenUp reports whether admitted-image has the earlier image again, or never had this one.
func (r *imageRelease) isGivenUp() bool {
	return r.State == record.Restoring || r.State.Final() && r.State != record.Succeeded
}

func (r *imageRelease) givenUpError() error {
	return Failed(fmt.Errorf("the deploy stopped, since the image of %s will not go out", r.Service))
}

// hasUpdated reports whether an update of the stack has begun since the image was admitted.
func (r *imageRelease) hasUpdated(stack live.Stack) bool { return !stack.Updated.Equal(r.lastUpdate) }

// admitImages asks for the images, and returns once the controller has checked, migrated and admitted them all.
func (d *Deploy) admitImages(ctx context.Context) error {
	for _, stack := range d.Rest {
		service := d.serviceOf(stack)
		if d.Images[service] == "" {
			continue
		}
		if err := d.requestImage(ctx, stack, d.Environment.Service(service)); err != nil {
			return err
		}
	}
	if len(d.imageReleases) == 0 {
		return nil
	}
	if err := d.awaitAdmission(ctx); err != nil {
		return err
	}
	if err := d.awaitSpread(ctx); err != nil {
		return err
	}
	return d.retry(ctx, d.noteLastUpdates)
}

// requestImage saves the way back for a service's stack, and then asks for its image.
func (d *Deploy) requestImage(ctx context.Context, stack assembly.Stack, service record.Service) error {
	records, err := d.Store.Read(ctx, service)
	if err != nil {
		return err
	}
	deployed, err := d.Live.Stack(ctx, stack.Name)
	if err != nil {
		return err
	}
	request := record.Request{Image: d.Images[service.Name], Intent: record.Deploy, PauseID: d.pause.ID}
	r := &imageRelease{
		Tracker: release.New(records, request), stack: stack, canBeQuick: deployed.Given(record.QuickParameter) != "",
	}
	// A template whose settings are ahead of its image is no way back, and must not replace a saved one that is.
	if !records.Status.SettingsAhead {
		r.savedFolder, err = d.saveTemplate(ctx, stack)
		if err != nil {
			return err
		}
	}
	if err := r.Write(ctx, d.Store, d.Sleep, d.Note); err != nil {
		return err
	}
	d.imageReleases = append(d.imageReleases, r)
	d.Releases = append(d.Releases, r.Tracker)
	return nil
}

func (d *Deploy) awaitAdmission(ctx context.Context) error {
	return d.await(ctx, func() (awaited string, err error) {
		for _, r := range d.imageReleases {
			if err := d.refresh(ctx, r); err != nil {
				return "", err
			}
			if r.isGivenUp() {
				return "", r.givenUpError()
			}
			if !r.isAdmitted() {
				awaited = "the image of " + r.Service + " to be admitted"
			}
		}
		return awaited, nil
	})
}

// noteLastUpdates lets the deploy tell its own updates from earlier ones. Until an image
// is admitted, a rollback or a plain cdk deploy may still update the stack.
func (d *Deploy) noteLastUpdates(ctx context.Context) error {
	for _, r := range d.imageReleases {
		stack, err := d.stackOf(ctx, r)
		if err != nil {
			return err
		}
		r.lastUpdate = stack.Updated
	}
	return nil
}

// checkNoneGivenUp fails if an image has been given up before its stack's update began.
// That update would put the new settings on the old image.
func (d *Deploy) checkNoneGivenUp(ctx context.Context) error {
	for _, r := range d.imageReleases {
		if err := d.refresh(ctx, r); err != nil {
			return err
		}
		if !r.isGivenUp() {
			continue
		}
		stack, err := d.stackOf(ctx, r)
		if err != nil {
			return err
		}
		if !r.hasUpdated(stack) {
			return r.givenUpError()
		}
	}
	return nil
}

// refresh brings a release up to date, and reports what has changed.
func (d *Deploy) refresh(ctx context.Context, r *imageRelease) error {
	if r.State.Final() {
		return nil
	}
	err := r.Look(ctx, d.Store)
	r.Report(d.Progress.Say)
	return err
}

func (d *Deploy) stackOf(ctx context.Context, r *imageRelease) (live.Stack, error) {
	return d.Live.Locate(ctx, r.Records.Service, r.stack.Name, r.Records.Status.StackID, r.Records.Spec)
}
