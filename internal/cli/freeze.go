package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/ops/freeze"
)

type freezeVerb struct{ freezer }

func freezeCommand(p *Process) *cobra.Command {
	v := &freezeVerb{}
	v.change.Frozen = true
	cmd := &cobra.Command{
		Use:   "freeze [SERVICE...] --env ENV",
		Short: "Block releases to some services, or to a whole environment",
		Long: `Block releases to the named services. With no names, block them in the whole environment.

Holdfast rejects every new release until you run holdfast unfreeze. Rollbacks and cancels still
work. A release that has already started runs to its end.`,
		Example: `  holdfast freeze api --env prod --reason "checkout errors, see #incident"
  holdfast freeze --env prod --wait && npx cdk deploy 'prod/*'; holdfast unfreeze --env prod`,
		RunE: runs(v.run),
	}
	v.bindFreezing(p, cmd, "wait until the freeze has taken effect and no release is running")
	return cmd
}

func (v *freezeVerb) run(ctx context.Context, names []string) error {
	return v.apply(ctx, names, func(states []freeze.State) {
		if v.change.Whole {
			v.say("%s is frozen. To lift that, run: %s", v.env.Name, v.command("unfreeze"))
			return
		}
		for _, s := range states {
			v.say("%s is frozen. To lift that, run: %s", s.Service, v.command("unfreeze", s.Service))
		}
	})
}
