package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/preview"
	"github.com/holdfast/holdfast/internal/ops/release"
)

type previewDownVerb struct {
	scope
	waiter
	noWait, cleared bool
}

// A takenDown is the result of preview down.
type takenDown struct {
	Name  string `json:"name"`
	Slots []int  `json:"slots"`
	Freed bool   `json:"freed"`
}

func previewDownCommand(p *Process) *cobra.Command {
	v := &previewDownVerb{}
	cmd := &cobra.Command{
		Use:   "down NAME --env ENV",
		Short: "Close a preview, and wait until its slot is free",
		Long: `Close a preview, and wait until its slot is free.

It works during a freeze. It is no error if there is no such preview.

The exit code is 1 if the slot cannot be freed until a person has acted.`,
		Example: "  holdfast preview down pr-42 --env dev",
		Args:    cobra.MatchAll(namesPreview, cobra.MaximumNArgs(1)),
		RunE:    runs(v.run),
	}
	v.bind(p, cmd)
	v.bindTimeout(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Flags().BoolVar(&v.noWait, "no-wait", false, "return at once, without waiting until the slot is free")
	cmd.Flags().BoolVar(&v.cleared, "cleared", false, "free a stuck slot, once you have deleted what CloudFormation left behind; it closes no open preview")
	return cmd
}

func (v *previewDownVerb) run(ctx context.Context, args []string) error {
	slots, err := v.openSlots(ctx)
	if err != nil {
		return err
	}
	closing, err := v.takeDown(ctx, slots, args[0])
	if err != nil {
		return err
	}
	if holder, _ := slots.Holder(ctx, args[0]); holder != "" && len(closing) == 0 { // only a hint
		v.note("%s is a slot. To close the preview in it, run: %s", args[0], v.command("preview", "down", holder))
	}
	result := takenDown{Name: args[0], Slots: []int{}, Freed: !v.noWait || len(closing) == 0}
	var stopped error
	for _, slot := range closing {
		result.Slots = append(result.Slots, slot.Number)
		if !v.noWait && stopped == nil {
			stopped = v.awaitFreeing(ctx, slots, slot)
		}
	}
	result.Freed = result.Freed && stopped == nil
	return errors.Join(stopped, show(v.Process, v.json, result, v.render))
}

// takeDown asks twice, since a claim of the last few seconds may not show yet. It returns the slots that are closing.
func (v *previewDownVerb) takeDown(ctx context.Context, slots preview.Slots, name string) ([]record.Slot, error) {
	if v.cleared {
		return v.ask(ctx, slots.Clear, name)
	}
	closing, err := v.ask(ctx, slots.Down, name)
	if err != nil {
		return nil, err
	}
	if v.Sleep(ctx, record.SpreadTime) != nil {
		return nil, no("stopped watching: interrupted").then(v.goesOn())
	}
	later, err := v.ask(ctx, slots.Down, name)
	for _, slot := range later {
		closing = slices.DeleteFunc(closing, func(earlier record.Slot) bool { return earlier.Number == slot.Number })
	}
	return append(closing, later...), err
}

// ask tries again if a call fails. Unlike a request, a down does no harm by being written twice.
func (v *previewDownVerb) ask(
	ctx context.Context, down func(context.Context, string) ([]record.Slot, error), name string,
) (closing []record.Slot, _ error) {
	stopped := v.until(ctx, v.Process, 1, func(ctx context.Context) (_ string, err error) {
		if closing, err = down(ctx, name); awsclient.Denied(err) {
			return "", cannot("%w", err)
		}
		return "", err
	})
	if stopped != nil {
		return nil, stopped
	}
	return closing, nil
}

func (v *previewDownVerb) awaitFreeing(ctx context.Context, slots preview.Slots, slot record.Slot) error {
	stopped := v.until(ctx, v.Process, len(slots.Settings.Services), func(ctx context.Context) (string, error) {
		awaited, err := slots.Freeing(ctx, slot)
		_, isStuck := errors.AsType[preview.StuckError](err)
		if isStuck && v.cleared && v.progress.Elapsed() < release.SlowController {
			return "the controller to look at slot " + slot.Name() + " again", nil
		}
		return awaited, stuck(err)
	})
	if stopped == nil {
		return nil
	}
	return stopped.then(v.goesOn())
}

func (v *previewDownVerb) goesOn() string {
	return "The controller goes on closing it. To see how far it has come, run: " + v.command("preview", "list")
}

// stuck ends a wait for a slot that cannot be freed.
func stuck(err error) error {
	if _, isStuck := errors.AsType[preview.StuckError](err); isStuck {
		return no("%w", err)
	}
	return err
}

func (v *previewDownVerb) render(result takenDown) {
	if len(result.Slots) == 0 && v.cleared {
		v.say("%s has no stuck preview %s.", v.env.Name, result.Name)
	} else if len(result.Slots) == 0 {
		v.say("%s has no preview %s.", v.env.Name, result.Name)
	}
	for _, slot := range result.Slots {
		if result.Freed {
			v.say("%s is closed, and slot %s has been freed.", result.Name, record.SlotName(slot))
		} else {
			v.say("%s is closing in slot %s.", result.Name, record.SlotName(slot))
		}
	}
}
