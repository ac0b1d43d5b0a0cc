package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/preview"
	"github.com/holdfast/holdfast/internal/text/term"
)

func previewCommand(p *Process) *cobra.Command {
	const choices = "preview up, preview down or preview list"
	cmd := &cobra.Command{
		Use:   "preview",
		Short: "Open a preview for a pull request, close one, or list them",
		Long: `Open a preview for a pull request, close one, or list them.

A preview runs with its environment's secrets and data.`,
		Example: `  holdfast preview up pr-42 --env dev --image "$GITHUB_SHA"
  holdfast preview list --env dev
  holdfast preview down pr-42 --env dev`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return cannot("there is no preview %q; use "+choices, args[0])
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error { return cannot("say what to do: " + choices) },
	}
	cmd.AddCommand(previewUpCommand(p), previewDownCommand(p), previewListCommand(p))
	return cmd
}

// openSlots opens the scope, and finds the environment's slots. It may have none.
func (s *scope) openSlots(ctx context.Context) (preview.Slots, error) {
	if err := s.open(ctx); err != nil {
		return preview.Slots{}, err
	}
	roster, err := s.store.Roster(ctx, s.env)
	if err != nil {
		return preview.Slots{}, s.deniedOrUnknown(ctx, err)
	} else if roster.Format == 0 {
		return preview.Slots{}, s.unknown(ctx, "", roster, cannot("%s is missing, so the slots are unknown", s.env.Roster()))
	}
	return preview.Slots{Store: s.store, Env: s.env, Settings: roster.Previews}, nil
}

// namesPreview checks the arguments of a verb whose first is a preview's name.
func namesPreview(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return cannot("name the preview, as in pr-42")
	}
	return record.CheckPreviewName(args[0])
}

type previewListVerb struct{ scope }

func previewListCommand(p *Process) *cobra.Command {
	v := &previewListVerb{}
	cmd := &cobra.Command{
		Use:     "list --env ENV",
		Short:   "List the previews, with their images, URLs and expiry",
		Long:    "List the previews, with their images, URLs and expiry. Free slots are only counted.",
		Example: "  holdfast preview list --env dev",
		Args:    cobra.NoArgs,
		RunE:    runs(v.run),
	}
	v.bind(p, cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return cmd
}

func (v *previewListVerb) run(ctx context.Context, _ []string) error {
	slots, err := v.openSlots(ctx)
	if err != nil {
		return err
	}
	previews, err := slots.List(ctx)
	if err != nil {
		return err
	}
	return show(v.Process, v.json, previews, func(previews []preview.Preview) {
		v.render(previews)
		if total := slots.Settings.Slots; total == 0 {
			v.note("%s has no slots for previews.", v.env.Name)
		} else {
			v.note("Free slots: %d of %d.", total-len(previews), total)
		}
	})
}

func (v *previewListVerb) render(previews []preview.Preview) {
	if len(previews) == 0 {
		return
	}
	rows := [][]string{{"NAME", "SLOT", "STATE", "EXPIRES", "SERVICE", "IMAGE", "COMMIT", "URL"}}
	for _, p := range previews {
		expires, services := "-", p.Services
		if !p.ExpiresAt.IsZero() {
			expires = when(p.ExpiresAt)
		}
		if len(services) == 0 {
			services = []preview.Service{{}}
		}
		for _, s := range services {
			row := []string{p.Name, record.SlotName(p.Slot), string(p.State), expires, s.Service, short(cmp.Or(s.Tag, s.Image)), shortCommit(s.Commit), s.URL}
			for i, cell := range row {
				row[i] = cmp.Or(cell, "-")
			}
			rows = append(rows, row)
		}
	}
	term.Table(v.Stdout, rows)
	for _, p := range previews {
		if p.State == preview.Stuck {
			v.say("%s", standingOf(p))
		}
	}
}

// standingOf says in a line who has a slot, and until when.
func standingOf(p preview.Preview) string {
	holder := strings.TrimSpace(record.SlotName(p.Slot) + ": " + p.Name)
	if p.ExpiresAt.IsZero() {
		return holder + " is " + string(p.State) + ": " + p.Reason
	}
	return holder + ", until " + when(p.ExpiresAt)
}
