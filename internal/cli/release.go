package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/ops/release"
)

type releaseVerb struct {
	setRequester
	image string
}

func releaseCommand(p *Process) *cobra.Command {
	v := &releaseVerb{}
	cmd := &cobra.Command{
		Use:   "release SERVICE... --image REF --env ENV",
		Short: "Release an image to one service or several, and wait for the result",
		Long: `Release an image to one service or several, and wait for the result. Push the image first.

If the rollout fails, the previous image comes back. Several services go out as a set.

A tag is looked up for the service and for each of its released sidecars. To give a sidecar
another image, name it after the tag, as in --image "c3 proxy=c1".

The exit code is 0 only if this release succeeded. Ctrl-C or --timeout only stops the waiting,
and the release goes on.`,
		Example: `  holdfast release api --env dev --image v1.4.2
  holdfast release api worker --env dev --image "$GITHUB_SHA"
  holdfast release api web --env dev --image "c3 proxy=c1"`,
		Args: someServices,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindSet(cmd)
	cmd.Flags().StringVar(&v.image, "image", "", "the `image` to release: a tag, sha256:DIGEST, or a full reference in the service's repository")
	require(cmd, "image")
	return cmd
}

func (v *releaseVerb) run(ctx context.Context, names []string) error {
	image := strings.TrimSpace(v.image)
	if err := checkImage(v.image); err != nil {
		return err
	}
	services, err := v.find(ctx, names...)
	if err != nil {
		return err
	}
	if mixed := refuseMixedSlots(services); mixed != nil && !v.independently {
		return mixed.then("Release them apart, or pass --independently.")
	}
	if err := v.refuseUnopened(ctx, services...); err != nil {
		return err
	}
	releases, err := release.Requests(image, services)
	if err != nil {
		return cannot("--image %q: %w", v.image, err)
	}
	if v.independently {
		v.warnOfSplitMigration(services)
	}
	return v.ship(ctx, releases)
}

// warnOfSplitMigration speaks up when one application is released as several services, of which only some migrate.
func (v *releaseVerb) warnOfSplitMigration(services []store.Records) {
	with, without := map[string][]string{}, map[string][]string{}
	for _, r := range services {
		if r.Spec == nil {
			continue
		}
		group := without
		if r.Spec.PreRelease != nil {
			group = with
		}
		group[r.Spec.Repository.URI] = append(group[r.Spec.Repository.URI], r.Service.Name)
	}
	for _, repository := range slices.Sorted(maps.Keys(with)) {
		if others := without[repository]; len(others) > 0 {
			v.note("Warning: %s will not wait for the pre-release task of %s, and will get the image even if that fails.", list(others), list(with[repository]))
			v.note("They share a repository. To release them as one, leave out --independently.")
		}
	}
}
