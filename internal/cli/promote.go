package cli

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/model/image"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/history"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/status"
)

type promoteVerb struct {
	setRequester
	all    bool
	source scope
	role   string
}

func promoteCommand(p *Process) *cobra.Command {
	v := &promoteVerb{source: scope{Process: p}}
	cmd := &cobra.Command{
		Use:   "promote (SERVICE... | --all) --from ENV --to ENV",
		Short: "Release the image that last succeeded in another environment",
		Long: `Find the image that last succeeded in the --from environment, and release the same digest
in the --to environment. Several services go out as a set.

The command refuses a mix in the --from environment, as when api and web were both asked for c3
and only api runs it. Services that were merely released at different times are no mix.
--all leaves out the previews' copies, and any service of which no release has succeeded there.

--profile and --region are for the --to environment. If its promotion setting in holdfast.yaml
names the --from environment, that setting gives the region and the role for reading it.
The --from-* flags override the setting, and with --from-profile its role is not assumed.
With neither a role nor --profile, the --from environment is read with its own profile.`,
		Example: `  holdfast promote api worker --from dev --to prod
  holdfast promote --all --from staging --to prod
  holdfast promote api --from dev --to prod --profile prod --from-profile dev --from-region eu-west-1`,
		RunE: runs(v.run),
	}
	v.bindAs(p, cmd, "to", "the `environment` to release to")
	v.bindJSON(cmd)
	v.bindSet(cmd)
	bindAll(cmd, &v.all, "promote every service that both environments have")
	flags := cmd.Flags()
	flags.StringVar(&v.source.env.Name, "from", "", "the `environment` to take the image from")
	flags.StringVar(&v.source.profile, "from-profile", "", "the `name` of an AWS profile for reading the --from environment")
	flags.StringVar(&v.source.region, "from-region", "", "the AWS `region` of the --from environment")
	flags.StringVar(&v.role, "from-role", "", "the `ARN` of a role to assume for reading the --from environment")
	require(cmd, "from")
	return cmd
}

func (v *promoteVerb) run(ctx context.Context, names []string) error {
	if v.source.env.Name == v.env.Name && v.source.profile+v.source.region+v.role == "" {
		return cannot("--from and --to are both %q; name two environments", v.env.Name)
	}
	if v.role != "" && !arn.IsARN(v.role) {
		return cannot("--from-role %q is not an ARN; give one like arn:aws:iam::111111111111:role/NAME", v.role)
	}
	targets, err := v.findListed(ctx, names, func(r store.Records) bool { // a copy is refused as one, though only the source has it
		return exists(r) || status.NamedLike(r.Service.Name, r.Roster.Services).Exists()
	})
	if err != nil {
		return err
	}
	if err := refuseCopies(targets); err != nil {
		return err
	}
	if err := v.openSource(ctx, targets[0].Roster.Promotion); err != nil {
		return err
	}
	if v.all {
		if targets, err = v.inSource(ctx, targets); err != nil {
			return err
		}
	}
	sources, err := v.readSources(ctx, namesOf(targets))
	if err != nil {
		return err
	}
	if err := refuseCopies(sources); err != nil {
		return err
	}
	if i := slices.IndexFunc(targets, func(r store.Records) bool { return !exists(r) }); i >= 0 {
		return v.unknown(ctx, targets[i].Service.Name, targets[i].Roster, nil)
	}
	releases, err := v.promotions(ctx, sources, targets)
	if err != nil {
		return err
	}
	if err := v.checkSidecars(releases); err != nil && (len(releases) == 1 || !v.independently) {
		return err
	}
	return v.ship(ctx, releases)
}

// checkSidecars refuses images for other released sidecars than the target has, since only a deploy can change those.
func (v *promoteVerb) checkSidecars(releases []*release.Tracker) error {
	for _, rel := range releases {
		spec := rel.Records.Spec
		if spec != nil && !slices.Equal(image.Split(rel.Request.Image).Names(), slices.Sorted(maps.Keys(spec.Sidecars))) {
			return no("%s has other released sidecars in %s than in %s, so nothing was promoted", rel.Service, v.env.Name, v.source.env.Name).
				then("From a checkout in which both have the same, run: " + v.command(deployOf(releases...)...))
		}
	}
	return nil
}

// promotions returns the requests for the targets, which are in the order of their sources.
func (v *promoteVerb) promotions(ctx context.Context, sources, targets []store.Records) (releases []*release.Tracker, err error) {
	from, reader := v.source.env.Name, history.Reader{Store: v.source.store, Sleep: v.Sleep}
	known := make([]release.Source, len(sources))
	for i, r := range sources {
		past, err := reader.Past(ctx, r)
		if awsclient.Denied(err) { // the record of the proven images still has the latest
			v.note("Warning: only the latest releases of %s were checked for new variables: %s", r.Service.Name, awsclient.Message(err))
		} else if err != nil {
			return nil, err
		}
		known[i] = release.Source{Service: r.Service.Name, Good: r.Status.Good, Releases: append(past, release.Open(r.Status, release.Latest(r))...)}
	}
	if err := v.refuseMix(known, targets); err != nil {
		return nil, err
	}
	spokenOf := namesOf(sources)
	for i, r := range sources {
		name, past := r.Service.Name, known[i].Releases
		request, err := release.Promotion(from, r.Status, past)
		switch {
		case errors.Is(err, release.ErrNoneSucceeded) && v.all:
			v.note("Leaving out %s, of which no release has succeeded in %s.", name, from)
			continue
		case errors.Is(err, release.ErrNoneSucceeded):
			return nil, v.nothingToPromote(name)
		case err != nil:
			return nil, no("the image of %s has failed in %s: %w", name, from, err).
				then("Roll back there, or release another image there, and then promote.")
		}
		v.remarkOn(r)
		last, _ := v.source.store.WithMembers(ctx, r.Service, history.LineOf(r.Status.Good, past).Last()) // only for a warning
		if rest := history.Others(last, spokenOf...); len(rest) > 0 {
			v.note("Warning: %s went out in %s in a set with %s, which this promotion leaves out. To promote them too, name them, or pass --all.",
				name, from, list(rest))
			spokenOf = append(spokenOf, rest...)
		}
		request.Needs = record.Needs(past, r.Status.Good, targets[i].Status.Good)
		releases = append(releases, release.New(targets[i], request))
	}
	if len(releases) == 0 {
		return nil, v.nothingToPromote("any service of " + v.env.Name)
	}
	return releases, nil
}

func (v *promoteVerb) nothingToPromote(what string) error {
	from := v.source.env.Name
	return no("no release of %s has succeeded in %s, so there is nothing to promote", what, from).then("Release an image to " + from + " first.")
}

// remarkOn says what is out of the ordinary about a service in the source.
func (v *promoteVerb) remarkOn(r store.Records) {
	name, from := r.Service.Name, v.source.env.Name
	if r.Status.GoodProof != record.Seen {
		v.note("The image of %s is unproven in %s: it has not yet been seen to work there.", name, from)
	}
	if active := r.Status.Active; active.Exists() {
		v.note("Release %d of %s has not ended in %s; taking the image that succeeded before it.", active.Version, name, from)
	}
}
