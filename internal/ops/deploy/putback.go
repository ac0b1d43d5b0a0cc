package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
)

// saveTemplate saves a stack's deployed template twice: for putBack, and in the user's
// folder, where it outlasts the deploy. It returns the folder of the first.
func (d *Deploy) saveTemplate(ctx context.Context, stack assembly.Stack) (string, error) {
	contents, err := d.Live.Contents(ctx, stack.Name)
	if err != nil {
		return "", err
	}
	own := filepath.Join(d.Folder, record.SavedFolder(stack.Name))
	lasting := filepath.Join(cmp.Or(d.Origin, d.Folder), record.SavedFolder(stack.Name))
	for _, folder := range []string{own, lasting} {
		if err := stack.SaveEarlier(folder, contents.Template, contents.Tags); err != nil {
			return "", fmt.Errorf("saving the deployed template of %s: %w", stack.Name, err)
		}
	}
	return own, nil
}

// awaitImages returns once each image has succeeded, or its stack has the earlier template again.
func (d *Deploy) awaitImages(ctx context.Context) error {
	var failures error
	open := slices.Clone(d.imageReleases)
	for len(open) > 0 {
		decided, err := d.awaitOneDecided(ctx, open)
		if err != nil {
			return errors.Join(failures, err)
		}
		open = slices.DeleteFunc(open, func(r *imageRelease) bool { return r == decided })
		if decided.needsPutBack() {
			failures = errors.Join(failures, d.putBack(ctx, decided))
		}
	}
	return failures
}

// awaitOneDecided returns the first of some releases to be decided.
func (d *Deploy) awaitOneDecided(ctx context.Context, open []*imageRelease) (first *imageRelease, err error) {
	err = d.await(ctx, func() (awaited string, err error) {
		for _, r := range open {
			decided, err := d.isDecided(ctx, r)
			if err != nil {
				return "", err
			}
			if decided {
				first = r
				return "", nil
			}
			awaited = "the release of " + r.Service
		}
		return awaited, nil
	})
	return first, err
}

// isDecided reads a release, and reports whether the deploy can tell by now if its stack needs putting back.
func (d *Deploy) isDecided(ctx context.Context, r *imageRelease) (bool, error) {
	if err := d.refresh(ctx, r); err != nil {
		return false, err
	}
	if r.State.Final() {
		return true, nil
	}
	stack, err := d.stackOf(ctx, r)
	switch {
	case err != nil || stack.Busy():
		return false, err
	case !r.hasUpdated(stack): // cdk never got to it
		return true, nil
	case r.isGivenUp():
		// Either the controller has found the new settings in the stack, or the stack has rolled back by itself.
		return r.Records.Status.SettingsAhead || stack.Image != r.Image, nil
	}
	return false, nil
}

// needsPutBack reports whether the image has failed, and has left its settings in a stack that has a way back.
func (r *imageRelease) needsPutBack() bool {
	return r.active().State == record.Restoring && r.Records.Status.SettingsAhead && r.savedFolder != ""
}

// putBack deploys the earlier template, which reads the good image from admitted-image, in one update.
func (d *Deploy) putBack(ctx context.Context, r *imageRelease) error {
	d.Progress.Say("cdk", "putting back the earlier template of "+r.stack.Name+", with the earlier image")
	args := deployArgs(r.savedFolder, []string{r.stack.Name}, d.CDK.DeployFlags.identity())
	if r.canBeQuick { // the controller turns the deployment's steps on again afterwards
		args = append(args, "--parameters", record.QuickParameter+"=true")
	}
	if err := d.awaitSpread(ctx); err != nil {
		return err
	}
	neverStop := func(context.Context) error { return nil }
	if err := d.runCDK(ctx, args, neverStop); err != nil {
		return err
	}
	d.PutBack = append(d.PutBack, r.stack.Name)
	return nil
}
