package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/ops/freeze"
)

type unfreezeVerb struct{ freezer }

func unfreezeCommand(p *Process) *cobra.Command {
	v := &unfreezeVerb{}
	cmd := &cobra.Command{
		Use:   "unfreeze [SERVICE...] --env ENV",
		Short: "Allow releases again after a freeze",
		Long: `Lift the freezes of the named services. With no names, lift the environment's freeze.

A service's freeze and the environment's freeze are separate. If both are set, lift both.
The exit code is 0 even if the other one keeps a service frozen.
Releases that were rejected during the freeze do not go out by themselves. Release them again.`,
		Example: `  holdfast unfreeze api --env prod
  holdfast unfreeze --env prod --wait`,
		RunE: runs(v.run),
	}
	v.bindFreezing(p, cmd, "wait until the change has taken effect")
	return cmd
}

func (v *unfreezeVerb) run(ctx context.Context, names []string) error {
	return v.apply(ctx, names, v.render)
}

func (v *unfreezeVerb) render(states []freeze.State) {
	if v.change.Whole {
		v.say("%s is not frozen.", v.env.Name)
	}
	for _, s := range states {
		lift := v.command("unfreeze")
		if v.change.Whole {
			lift = v.command("unfreeze", s.Service)
		}
		if s.Frozen {
			v.say("%s is still frozen: %s", s.Service, s.Freeze)
			v.say("  To lift that, run: %s", lift)
		} else if !v.change.Whole {
			v.say("%s is not frozen.", s.Service)
		}
	}
}
