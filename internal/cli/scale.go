package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/scale"
)

type scaleVerb struct {
	scope
	waiter
	request scale.Request
	lasting string
}

func scaleCommand(p *Process) *cobra.Command {
	v := &scaleVerb{}
	cmd := &cobra.Command{
		Use:   "scale " + processArgument + " --env ENV (--count N | [--min N] [--max N] | --reset)",
		Short: "Set a service's task count or scaling bounds, and keep them",
		Long: `Set a service's desired count, or the minimum and maximum of its auto scaling. The change takes
effect at once, even during a release, and replaces no task. The command does not wait for the tasks.

Releases and deploys keep your numbers until you run scale --reset, or until the time in --for
has passed. Scheduled scaling is suspended until then, and a missed action does not run later.

The exit code is 1 if ECS refuses the count, or if someone else's numbers have overtaken yours.

SERVICE means the service's main process. SERVICE/PROCESS means another.`,
		Example: `  holdfast scale api --env prod --min 20 --for 3d --reason "the sale"
  holdfast scale web/mail --env prod --count 0 --reason "the mail provider is down"
  holdfast scale api --env prod --reset`,
		Args: oneService,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindTimeout(cmd)
	flags := cmd.Flags()
	number := func(name, usage string, to **int) {
		flags.Func(name, usage, func(text string) error {
			n, err := strconv.Atoi(text)
			if err != nil {
				return errors.New("give a whole number")
			}
			*to = &n
			return nil
		})
	}
	number("count", "run exactly `N` tasks", &v.request.Count)
	number("min", "let scaling go no lower than `N` tasks (default: the template's, or --max if that is less)", &v.request.Min)
	number("max", "let scaling go no higher than `N` tasks (default: the template's, or --min if that is more)", &v.request.Max)
	flags.StringVar(&v.lasting, "for", "", "keep the numbers for this `time`, such as 90m, 12h or 3d (default: until --reset)")
	flags.StringVar(&v.request.Reason, "reason", "", "`text` that says why, shown by holdfast status")
	flags.BoolVar(&v.request.Reset, "reset", false, "go back to the count or the bounds in the deployed template")
	cmd.MarkFlagsOneRequired("count", "min", "max", "reset")
	cmd.MarkFlagsMutuallyExclusive("count", "min", "reset")
	cmd.MarkFlagsMutuallyExclusive("count", "max", "reset")
	cmd.MarkFlagsMutuallyExclusive("for", "reset")
	return cmd
}

func (v *scaleVerb) run(ctx context.Context, labels []string) error {
	label := labels[0]
	change, err := v.prepare(ctx, label)
	if err != nil {
		return err
	}
	if err := change.Write(ctx); err != nil {
		return err
	}
	stopped := v.until(ctx, v.Process, 1, func(ctx context.Context) (string, error) {
		done, err := change.Look(ctx)
		if _, hasFailed := errors.AsType[scale.Failure](err); hasFailed {
			return "", no("%w", err)
		} else if done || err != nil {
			return "", err
		}
		if v.progress.Elapsed() > release.SlowController {
			v.progress.Say("unseen", release.ControllerAdvice(v.env))
		}
		return "the controller", nil
	})
	if stopped != nil {
		return stopped.then(v.seeStatus(label))
	}
	return show(v.Process, v.json, change.Result(), func(r scale.Result) { v.render(label, r) })
}

func (v *scaleVerb) prepare(ctx context.Context, label string) (*scale.Change, error) {
	lasting, err := parseLasting(v.lasting)
	if err != nil {
		return nil, err
	}
	r, process, err := v.findProcess(ctx, label)
	if err != nil {
		return nil, err
	}
	if err := v.refuseUnopened(ctx, r); err != nil {
		return nil, err
	}
	v.request.Process, v.request.Lasting = process, lasting
	change, err := scale.Prepare(ctx, v.aws, r, v.request, v.Now, v.Sleep)
	switch {
	case errors.Is(err, scale.ErrSpecLost):
		return nil, no("the spec parameter of %s is missing, so its count cannot be set", r.Service.Name).
			then("To see how to restore it, run: " + v.command("status", r.Service.Name))
	case errors.Is(err, scale.ErrUnreleased):
		return nil, no("%s has no ECS service yet", label).then("Deploy it and release an image first.")
	}
	return change, err
}

func (v *scaleVerb) render(label string, r scale.Result) {
	if r.Reset {
		v.say("%s is back at its template's %s.", label, r.Bounds)
		if r.AutoScales {
			v.say("A scheduled action that was missed meanwhile is not replayed.")
		}
		return
	}
	v.say("%s is %s", label, r.Describe())
	if v.request.Min != nil && v.request.Max == nil && r.Min == r.Max {
		v.say("The service cannot scale above that, since its template's maximum is no higher. To allow more tasks, add --max.")
	}
	v.say("To end that, run: %s", v.command("scale", label, "--reset"))
}

// parseLasting reads a duration, or a number of days.
func parseLasting(text string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 366 * 24 * time.Hour
	lasting, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		lasting = time.Duration(n) * day
	}
	if text != "" && (err != nil || lasting < time.Minute || lasting > longest) {
		return 0, cannot("--for %q is not a time from a minute to a year; write it as in 90m, 12h or 3d", text)
	}
	return lasting, nil
}
