package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/release"
)

type cancelVerb struct {
	requester
	id releaseID

	setHadFailed bool
	unstopped    []*release.Tracker // members whose own cancel could not be written
}

func cancelCommand(p *Process) *cobra.Command {
	v := &cancelVerb{}
	cmd := &cobra.Command{
		Use:   "cancel SERVICE --env ENV",
		Short: "Stop a release that is under way or waiting",
		Long: `Stop a release that is under way or waiting, and wait until the previous image is back.

Unlike a rollback, a cancel stops a running pre-release task. A migration may then be half done.
If the release is in a set, the whole set is cancelled. A cancel works during a freeze.

The exit code is 0 only if this command ended the release.`,
		Example: `  holdfast cancel api --env prod
  holdfast cancel api --env prod --release 42 --note "the migration hangs"`,
		Args: oneService,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindRequesting(cmd)
	cmd.Flags().Var(&v.id, "release", "the release to cancel (default: the one that has started, or else the newest waiting one)")
	return cmd
}

func (v *cancelVerb) run(ctx context.Context, names []string) error {
	found, err := v.find(ctx, names...)
	if err != nil {
		return err
	}
	name := names[0]
	c, err := release.NewCancellation(found[0], int64(v.id))
	switch {
	case errors.Is(err, release.ErrNoneUnderWay):
		return no("no release of %s is under way", name).then("To undo one that has succeeded, run: " + v.command("rollback", name))
	case errors.Is(err, release.ErrNoSuchRelease):
		return no("%s has no release %d", name, v.id).then("To see what is under way, run: " + v.command("status", name))
	case err != nil:
		return err
	}
	if err := c.FindMembers(ctx, v.store); err != nil {
		return err
	}
	cancel, target := c.Cancel, c.Target
	v.announce(c)

	stopped := v.write(ctx, []*release.Tracker{cancel})
	if stopped != nil {
		return stopped
	}
	if v.noWait {
		if err := v.stopMigrations(ctx, c); err != nil {
			return err
		}
	} else {
		stopped = v.until(ctx, v.Process, len(c.Releases()), func(ctx context.Context) (string, error) { return v.lookAtCancel(ctx, c) })
	}
	err = show(v.Process, v.json, append([]*release.Tracker{target, cancel}, c.Members...), func([]*release.Tracker) {
		if target.State.Final() {
			v.say("%s", target.Summary())
		} else {
			v.say("%s: request %d cancels release %d", name, cancel.Version, target.Version)
		}
		for _, member := range c.Members {
			v.say("%s", member.Summary())
		}
	})
	switch {
	case err != nil:
		return err
	case len(v.unstopped) > 0:
		return v.stillMigrating()
	case v.noWait:
		return nil
	case stopped != nil:
		return stopped.then("The cancel has been requested, and goes on. For its result, run: " + v.command("history", name))
	case target.CancelledBy == 0 || target.Brought():
		return no("release %d of %s was not cancelled: %s", target.Version, name, cmp.Or(v.whyNot(c), "it had already ended"))
	}
	return nil
}

func (v *cancelVerb) whyNot(c release.Cancellation) string {
	if v.setHadFailed {
		return "its set had already failed"
	} else if c.Cancel.State == record.Succeeded { // the controller took it, but the set's verdict came first
		return "its set had already passed"
	}
	return c.Cancel.Reason
}

// announce says what else the cancel stops.
func (v *cancelVerb) announce(c release.Cancellation) {
	if len(c.Members) > 0 {
		v.note("Release %d is in a set, so this also cancels the releases of %s.", c.Target.Version, list(release.Services(c.Members)))
	}
	for _, rel := range c.Releases() {
		if rel.IsMigrating() {
			v.note("Release %d of %s is running its pre-release task. A migration that is stopped may be half done: "+
				"check its work before you release again.", rel.Version, rel.Service)
		}
	}
}

func (v *cancelVerb) lookAtCancel(ctx context.Context, c release.Cancellation) (awaited string, err error) {
	if err := c.Look(ctx, v.store); err != nil {
		return "", err
	}
	if err := v.stopMigrations(ctx, c); err != nil {
		return "", err
	}
	for _, rel := range c.Releases() {
		v.progress.Say(rel.Service, rel.Summary())
	}
	open := slices.DeleteFunc(c.Awaited(), func(rel *release.Tracker) bool { return slices.Contains(v.unstopped, rel) })
	for _, rel := range open {
		v.attend(rel.Records)
	}
	if len(open) > 0 && c.Cancel.Unseen() && v.progress.Elapsed() > release.SlowController {
		v.progress.Say("unseen", release.ControllerAdvice(v.env))
	}
	return brief(release.Services(open)), nil
}
