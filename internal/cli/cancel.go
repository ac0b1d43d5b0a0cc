package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/release"
)

type cancelVerb struct {
	requester
	id releaseID
}

func cancelCommand(p *Process) *cobra.Command {
	v := &cancelVerb{}
	cmd := &cobra.Command{
		Use:   "cancel SERVICE --env ENV",
		Short: "Stop a release that is under way or waiting",
		Long: `Stop a release that is under way or waiting, and wait until the previous image is back.

Unlike a rollback, a cancel stops a running pre-release task. A migration may then be half done.
A cancel is for one release, and never affects a later one. It works during a freeze.

The exit code is 0 only if this command ended the release. The pipeline role has all the
permissions that this command needs.`,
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
	r, name := found[0], names[0]
	target := release.New(r, record.Request{})
	if target.Version = cmp.Or(int64(v.id), release.Cancellable(r).Version); target.Version == 0 {
		return no("no release of %s is under way", name).then("To undo one that has succeeded, run: " + v.command("rollback", name))
	} else if target.Version > r.Desired.Version {
		return no("%s has no release %d", name, target.Version).then("To see what is under way, run: " + v.command("status", name))
	}
	if active := r.Status.Active; active.Version == target.Version && active.State == record.Preparing {
		v.note("Release %d is running its pre-release task. A migration that is stopped may be half done: check its work before you release again.", active.Version)
	}
	cancel := release.New(r, record.Request{Intent: record.Cancel, Cancels: target.Version})
	if stopped := v.write(ctx, []*release.Tracker{cancel}); stopped != nil {
		return stopped
	}
	var stopped *failure
	if target.State = record.Pending; !v.noWait {
		stopped = v.until(ctx, v.Process, 1, func(ctx context.Context) (string, error) { return v.followCancel(ctx, cancel, target) })
	}
	err = show(v.Process, v.json, []*release.Tracker{target, cancel}, func([]*release.Tracker) {
		if target.State.Final() {
			v.say("%s", target.Summary())
		} else {
			v.say("%s: request %d cancels release %d", name, cancel.Version, target.Version)
		}
	})
	switch {
	case err != nil || v.noWait:
		return err
	case stopped != nil:
		return stopped.then("The cancel has been requested, and goes on. For its result, run: " + v.command("history", name))
	case target.CancelledBy == 0:
		return no("release %d of %s was not cancelled: %s", target.Version, name, cmp.Or(cancel.Reason, "it had already ended"))
	}
	return nil
}

// followCancel waits for the end of the release, unless the controller rejects the cancel.
func (v *cancelVerb) followCancel(ctx context.Context, cancel, target *release.Tracker) (string, error) {
	if err := cancel.Look(ctx, v.store); err != nil {
		return "", err
	}
	if err := target.Look(ctx, v.store); err != nil {
		return "", err
	}
	v.progress.Say(target.Service, target.Summary())
	if target.State.Final() || cancel.State == record.Rejected && target.CancelledBy == 0 {
		return "", nil
	}
	if cancel.Unseen() && v.progress.Elapsed() > release.SlowController {
		v.progress.Say("unseen", release.ControllerAdvice(v.env))
	}
	v.attend(target.Records)
	return target.Service, nil
}
