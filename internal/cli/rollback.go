package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/history"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/rollback"
)

type rollbackVerb struct {
	requester
	to  releaseID
	all bool
}

func rollbackCommand(p *Process) *cobra.Command {
	v := &rollbackVerb{}
	cmd := &cobra.Command{
		Use:   "rollback (SERVICE... | --all) --env ENV",
		Short: "Go back to the previous image that worked",
		Long: `Go back to the previous image that ran in healthy tasks in this environment.

If a release is under way or waiting, the rollback undoes only that release, and keeps the image
that still runs. A second rollback goes further back. It skips any image that a rollback has
moved away from, or has found unusable.

With several services, or --all, it undoes the newest release among them, in just the services
that it changed. Each goes back to the image that it had before. If the history shows that one
cannot, the command writes nothing. If only some have gone back, run it again.

A rollback changes only the image. It runs no pre-release task, and it works during a freeze.
To undo a change that was made directly in ECS, use the command that holdfast status prints.`,
		Example: `  holdfast rollback api --env prod
  holdfast rollback --all --env prod
  holdfast rollback api --env prod --to 41 --note "checkout errors"`,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindReleasing(cmd)
	bindAll(cmd, &v.all, "undo the newest release among all of the environment's services")
	cmd.Flags().Var(&v.to, "to", "go back to the image of this release in holdfast history; it must have succeeded")
	return cmd
}

func (v *rollbackVerb) run(ctx context.Context, names []string) error {
	if v.to != 0 && len(slices.Compact(slices.Sorted(slices.Values(names)))) != 1 {
		return cannot("--to needs one service, since each service numbers its own releases")
	}
	found, err := v.findListed(ctx, names, exists)
	if err == nil {
		err = v.refuseUnopened(ctx, found...)
	}
	if err == nil && v.to == 0 {
		err = rollback.AwaitCheck(ctx, v.store, found, v.Now, v.Sleep)
	}
	if err != nil {
		return err
	}
	undone, services, err := v.undo(ctx, found)
	if err != nil {
		return err
	}
	choices := make([]rollback.Choice, len(services))
	var refusal *failure
	var able []string
	for i, s := range services {
		if len(found) > 1 {
			choices[i], err = s.Undo()
		} else {
			choices[i], err = rollback.Choose(int64(v.to), s.Status, release.Latest(s.Records), s.Past)
		}
		if err == nil {
			able = append(able, s.Service.Name)
		} else if refusal == nil {
			refusal = no("cannot roll %s back: %w", s.Service.Name, err).then(v.chooseAnother(s.Service.Name))
		}
	}
	if refusal != nil && len(able) > 0 {
		return refusal.then("Nothing was written. To roll back the rest of its set anyway, run: " +
			v.command(append([]string{"rollback"}, able...)...))
	} else if refusal != nil {
		return refusal
	}
	v.announce(ctx, undone, services, namesOf(found))
	var releases []*release.Tracker
	for i, s := range services {
		releases = append(releases, trackerOf(s, choices[i]))
	}
	if len(releases) > 1 && !v.keepSettings {
		if refusal := v.checkSettings(ctx, services, releases); refusal != nil {
			return refusal
		}
	}
	v.warnOfSets(ctx, services, choices)
	for i, s := range services {
		v.explainChoice(s, choices[i])
	}
	return v.advise(v.writeAndFollow(ctx, releases...), undone, releases)
}

// undo returns the release to undo, and the services to roll back for that.
func (v *rollbackVerb) undo(ctx context.Context, found []store.Records) (record.Release, []rollback.Service, error) {
	if len(found) == 1 {
		past, err := v.store.Past(ctx, found[0])
		s := rollback.Service{Records: found[0], Past: past}
		return s.Undone(), []rollback.Service{s}, err
	}
	newest, changed, err := rollback.ReadNewest(ctx, &history.Reader{Store: v.store, Sleep: v.Sleep}, found)
	if err == nil && len(changed) == 0 {
		err = no("the history of %s has no release to undo", brief(namesOf(found))).then("To see it, run: " + v.command("history"))
	}
	return newest, changed, err
}

func namesToRollBack(services []rollback.Service) (names []string) {
	for _, s := range services {
		names = append(names, s.Service.Name)
	}
	return names
}

// announce says which release is undone, if there was a choice, and which members of its set keep it.
func (v *rollbackVerb) announce(ctx context.Context, undone record.Release, services []rollback.Service, names []string) {
	changed := namesToRollBack(services)
	if len(names) > 1 {
		v.note("Undoing the newest release, %s of %s, in %s.", askedAs(undone), when(undone.RequestedAt), list(changed))
	}
	if !undone.Brought() || v.to != 0 {
		return
	}
	if rest := rollback.Rest(ctx, v.store, services[0].Service, undone, names); len(rest) > 0 {
		v.note("Warning: that release went out in a set with %s, which this rollback leaves alone. To take those back too, run: %s",
			list(rest), v.command(slices.Concat([]string{"rollback"}, changed, rest)...))
	}
}

// warnOfSets names the other members of each set that the rollbacks end. No failed read may hold up a rollback.
func (v *rollbackVerb) warnOfSets(ctx context.Context, services []rollback.Service, choices []rollback.Choice) {
	warned := map[string]bool{}
	for i, s := range services {
		for _, r := range s.Ends(choices[i].Request.Image) {
			r, _ = v.store.WithMembers(ctx, s.Service, r)
			if rest := history.Others(r, namesToRollBack(services)...); len(rest) > 0 && !warned[r.Set.Key] {
				warned[r.Set.Key] = true
				v.note("Warning: release %d of %s is in a set with %s, where it ends too.", r.Version, s.Service.Name, list(rest))
			}
		}
	}
}

// advise adds to a failure what to do about the services that are not back.
func (v *rollbackVerb) advise(err error, undone record.Release, releases []*release.Tracker) error {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		return err
	}
	var left []string
	isRejected := false // and would be again
	for _, rel := range releases {
		hasFailed := rel.State == record.Rejected || rel.State == record.Failed
		if hasFailed && !rel.Mismatch.Exists() {
			f = f.then(v.chooseAnother(rel.Service))
		}
		isRejected = isRejected || rel.State == record.Rejected
		if hasFailed || !rel.Exists() {
			left = append(left, rel.Service)
		}
	}
	switch {
	case len(left) == 0 || len(left) == len(releases):
		return f
	case !undone.State.Final():
		return f.then("The rollback of one member ends the whole set. Once it has, another rollback would go further back.")
	case isRejected:
		return f
	}
	return f.then("To finish in " + list(left) + ", run this command again. It leaves alone the services that are back.")
}

// trackerOf returns the rollback to write or to follow.
func trackerOf(s rollback.Service, c rollback.Choice) *release.Tracker {
	c.Request.Origin = s.OriginOf(c.Request.Image)
	rel := release.New(s.Records, c.Request)
	if !c.Overtaken {
		rel.Release = c.UnderWay
	}
	return rel
}

// explainChoice says why it is that rollback.
func (v *rollbackVerb) explainChoice(s rollback.Service, c rollback.Choice) {
	name, past, image := s.Service.Name, s.Past, c.Request.Image
	switch {
	case c.Overtaken:
		v.note("Release %d is already rolling %s back, but a release that waits behind it would undo that. "+
			"Requesting the rollback again, to replace the waiting release.", c.UnderWay.Version, name)
	case c.UnderWay.Exists():
		v.note("Release %d is already rolling %s back; waiting for that rollback instead of starting another.",
			c.UnderWay.Version, name)
	case c.Undoes.Exists():
		v.note("Release %d of %s has not ended; undoing it, and keeping %s. To go further back, roll back again.",
			c.Undoes.Version, name, named(image, past))
	default:
		v.note("Rolling %s back from %s to %s.", name, named(s.Status.Good, past), named(image, past))
	}
	if kept := s.Keeps(image); len(kept) > 0 {
		v.note("Warning: %s keeps the image of its sidecar %s, which was not released then. To go back without it, "+
			"check out the earlier settings and run: %s", name, list(kept), v.command("deploy", "--image", name+"="+image, "--rollback"))
	}
	if c.Crosses.Exists() {
		v.note("Warning: release %d may have come with new settings, and a rollback changes only the image. "+
			"If the earlier image needs the earlier settings, check out their commit and run: %s",
			c.Crosses.Version, v.command("deploy", "--image", name+"="+image, "--rollback"))
	}
}

func (v *rollbackVerb) chooseAnother(service string) string {
	return "To choose a release for --to, run: " + v.command("history", service)
}

// named returns an image as people know it: by the latest ordinary release that brought it.
func named(image string, past []record.Release) string {
	for _, r := range slices.Backward(past) {
		if r.State == record.Succeeded && r.Image == image && (r.Intent == "" || r.Intent == record.Deploy && !r.Back) {
			return fmt.Sprintf("%s (release %d)", askedAs(r), r.Version)
		}
	}
	return cmp.Or(history.OriginOf(image, past).Tag, image)
}

// A releaseID is the value of a flag that names a release. It is 0 only if the flag is absent.
type releaseID int64

func (id *releaseID) String() string { return strconv.FormatInt(int64(*id), 10) }
func (id *releaseID) Type() string   { return "id" }

func (id *releaseID) Set(text string) error {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 1 {
		return cannot("give a number from the ID column of holdfast history")
	}
	*id = releaseID(n)
	return nil
}
