package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/preview"
)

type previewUpVerb struct {
	requester
	image string
}

// An opened is the result of preview up.
type opened struct {
	Name string `json:"name"`
	Slot int    `json:"slot"`
	// ExpiresAt is left out if the preview has lost its slot, and so are the URLs.
	//manual:publish
	ExpiresAt time.Time       `json:"expiresAt,omitzero"`
	Services  []openedService `json:"services"`
}

type openedService struct {
	// Service is the copy of Of.
	//manual:publish
	Service string `json:"service"`
	Of      string `json:"of"`
	URL     string `json:"url,omitempty"`
	record.Release
}

func previewUpCommand(p *Process) *cobra.Command {
	v := &previewUpVerb{}
	cmd := &cobra.Command{
		Use:   "up NAME [SERVICE...] --image TAG --env ENV",
		Short: "Open a preview or update it, and print its URLs",
		Long: `Open a preview or update it, and print its URLs. Push the image to the -preview repositories first.

It takes the slot that NAME has, or else a free one. It releases the image to that slot's copies
of the named services, by default of all, as one set. Each run puts off the preview's expiry.

If a preview's first release fails, its slot is freed. If a later one fails, it keeps its images.
The exit code is 1 then, and also if every slot is taken or releases are frozen.`,
		Example: `  holdfast preview up pr-42 --env dev --image "$GITHUB_SHA"
  holdfast preview up pr-42 web --env dev --image c3 --json`,
		Args: namesPreview,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindRequesting(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.Flags().StringVar(&v.image, "image", "", "the `tag` to release, or anything else that holdfast release takes")
	require(cmd, "image")
	return cmd
}

func (v *previewUpVerb) run(ctx context.Context, args []string) error {
	wish := preview.Wish{Name: args[0], Image: strings.TrimSpace(v.image), Services: args[1:]}
	if err := checkImage(v.image); err != nil {
		return err
	}
	slots, err := v.openSlots(ctx)
	if err != nil {
		return err
	}
	if slots.Settings.Slots == 0 {
		return cannot("%s/%s has no slots for previews", v.env.App, v.env.Name).
			then("Add previews to the environment in holdfast.yaml, and deploy it.")
	}
	for _, name := range wish.Services {
		if !slices.Contains(slots.Settings.Services, name) {
			return cannot("the previews of %s have no service %q", v.env.Name, name).then("They have: " + list(slots.Settings.Services))
		}
	}
	if len(wish.Services) == 0 {
		wish.Services = slots.Settings.Services
	}

	const mostStays = 3
	for stays := 1; ; stays++ {
		stay, err := v.take(ctx, slots, wish)
		if err != nil {
			return err
		}
		if unwritten := v.write(ctx, stay.Releases); unwritten != nil {
			return unwritten.then("If the preview has no image yet, the controller frees its slot within a few minutes.")
		}
		outcome, stopped := v.await(ctx, stay)
		if outcome != preview.Displaced || stays == mostStays {
			return v.conclude(ctx, stay, outcome, stopped)
		}
		v.note("%s has lost slot %s meanwhile, so it starts again.", wish.Name, stay.Slot.Name())
	}
}

// take waits for a slot only if one is about to be free.
func (v *previewUpVerb) take(ctx context.Context, slots preview.Slots, wish preview.Wish) (stay *preview.Stay, _ error) {
	stopped := v.until(ctx, v.Process, 1, func(ctx context.Context) (awaited string, err error) {
		stay, awaited, err = slots.Take(ctx, wish)
		return awaited, v.refusal(err)
	})
	if stopped != nil {
		return nil, stopped
	}
	v.note("%s has slot %s.", wish.Name, stay.Slot.Name())
	return stay, nil
}

// refusal makes a failure of an error that no further try would mend.
func (v *previewUpVerb) refusal(err error) error {
	if full, isFull := errors.AsType[preview.FullError](err); isFull {
		f := no("%s/%s has no slot to give", v.env.App, v.env.Name)
		for _, p := range full.Previews {
			f = f.then(standingOf(p))
		}
		if f = f.then(full.Unfit...); len(full.Previews) > 0 {
			f = f.then("Raise previews.slots in holdfast.yaml, or close one: " + v.command("preview", "down", "NAME"))
		}
		return f
	} else if _, isFrozen := errors.AsType[preview.FrozenError](err); isFrozen {
		return no("%w", err).then("Run this again after holdfast unfreeze.")
	} else if _, isBad := errors.AsType[preview.ImageError](err); isBad {
		return cannot("--image %q: %w", v.image, err)
	} else if err != nil && (awsclient.FailedCall(err) == nil || awsclient.Denied(err)) {
		return cannot("%w", err)
	}
	return err
}

func (v *previewUpVerb) await(ctx context.Context, stay *preview.Stay) (outcome preview.Outcome, stopped *failure) {
	if v.noWait {
		return outcome, nil
	}
	if stopped = v.follow(ctx, stay.Releases); stopped != nil {
		return outcome, stopped
	}
	stopped = v.until(ctx, v.Process, 1, func(ctx context.Context) (_ string, err error) {
		outcome, err = stay.Outcome(ctx)
		return "", err
	})
	return outcome, stopped
}

// conclude prints the result. After a failed first release, it waits until the slot is free.
func (v *previewUpVerb) conclude(ctx context.Context, stay *preview.Stay, outcome preview.Outcome, stopped *failure) error {
	v.remark(ctx, stay.Releases)
	verdict := v.verdict(stay.Releases, stopped)
	isOver := outcome != preview.Answered
	if verdict == nil && isOver {
		verdict = no("%s was closed just as its release had succeeded", stay.Name)
	} else if verdict != nil && stopped == nil {
		unfreed := v.until(ctx, v.Process, len(stay.Releases), func(ctx context.Context) (awaited string, err error) {
			isOver, awaited, err = stay.Vacated(ctx)
			return awaited, stuck(err)
		})
		switch f := failureOf(verdict); {
		case unfreed != nil:
			isOver, verdict = true, f.then(unfreed.Error())
		case isOver:
			verdict = f.then("Slot " + stay.Slot.Name() + " has been freed.")
		default:
			verdict = f.then(stay.Name + " keeps slot " + stay.Slot.Name() + ".")
		}
	}

	result := opened{Name: stay.Name, Slot: stay.Slot.Number}
	if !isOver {
		result.ExpiresAt = stay.ExpiresAt(v.Now())
	}
	for _, r := range stay.Releases {
		service := openedService{Service: r.Service, Of: stay.Settings.Copy(r.Service).Of, Release: r.Release}
		if r.Records.Spec != nil && !isOver {
			service.URL = r.Records.Spec.URL
		}
		result.Services = append(result.Services, service)
	}
	err := show(v.Process, v.json, result, func(result opened) {
		v.render(stay.Releases)
		if verdict == nil {
			v.renderAddresses(result)
		}
	})
	if verdict == nil && len(stay.Unserved) > 0 {
		v.note("The preview has no image of %s, so those routes answer 503.", list(stay.Unserved))
	}
	return errors.Join(verdict, err)
}

func (v *previewUpVerb) renderAddresses(result opened) {
	v.say("%s has slot %s until %s.", result.Name, record.SlotName(result.Slot), when(result.ExpiresAt))
	for _, s := range result.Services {
		if s.URL != "" {
			v.say("%s: %s", s.Of, s.URL)
		}
	}
}
