package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/ops/deploy"
	"github.com/holdfast/holdfast/internal/ops/survey"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/text/term"
)

type deployVerb struct {
	requester
	assembly                string
	images, allow, contexts []string
	yes                     bool

	imageOf  map[string]string // by service
	cdkFlags deploy.Flags
	copy     string // the folder of the deploy's own assembly
	choice   survey.Choice
	answers  *bufio.Reader
}

type deployResult struct {
	Plan plan.Plan `json:"plan"`
	deploy.Result
}

// deployTimeout is the deploy role's longest session. The other verbs' hour is too short for a new database or a slow rollout.
const deployTimeout = 4 * time.Hour

func deployCommand(p *Process) *cobra.Command {
	v := &deployVerb{}
	cmd := &cobra.Command{
		Use:   "deploy --env ENV [--image SERVICE=REF]... [-- CDK-DEPLOY-FLAG...]",
		Short: "Deploy infrastructure changes, and keep the running images",
		Long: `Deploy infrastructure changes, and keep the running images. Run this in the project's folder.

The command synthesizes the CDK app, prints the plan, and runs cdk deploy on the stacks that
change. It works from its own copy of the cloud assembly. Releases of those services wait until
the deploy has ended, and then go out. A new stack gets its protection once it has been created.

The command stops if the plan has an unsafe change, or would reset an image or a count. The error
then says what to pass to --allow. At a terminal, the command asks before it deploys.
Anywhere else, it needs --yes. If another deploy changes the plan meanwhile, the command prints
the new plan, and asks again.

Use --image when a new image and new settings need each other. Both then arrive in one task
definition revision. If the rollout fails, both go back.`,
		Example: `  holdfast deploy --env prod
  holdfast deploy --env prod --image api=v42 --yes
  holdfast deploy --env prod --assembly cdk.out --allow count-reset --yes -- --import-existing-resources`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return cannot("deploy takes no names of stacks or services, since it finds the stacks that change; put flags for cdk deploy after --")
			}
			return nil
		},
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindTimeout(cmd)
	flags := cmd.Flags()
	v.timeout = deployTimeout
	flags.Lookup("timeout").DefValue = deployTimeout.String()
	flags.StringVar(&v.assembly, "assembly", "", "the `folder` of a cloud assembly to deploy (default: synthesize one)")
	flags.StringArrayVar(&v.images, "image", nil, "release an image together with the service's new settings, as `SERVICE=REF`; repeat for more services")
	flags.StringSliceVar(&v.allow, "allow", nil, "deploy even if the plan has this `kind` of unsafe change, such as service-replaced")
	flags.StringArrayVarP(&v.contexts, "context", "c", nil, "pass the context `KEY=VALUE` to the CDK app when synthesizing")
	flags.StringVar(&v.comment, "note", "", "with --image, `text` to store with the release in the history")
	flags.BoolVarP(&v.yes, "yes", "y", false, "deploy without asking")
	cmd.MarkFlagsMutuallyExclusive("assembly", "context")
	cmd.ValidArgsFunction, cmd.DisableFlagsInUseLine = cobra.NoFileCompletions, true
	return cmd
}

func (v *deployVerb) run(ctx context.Context, cdkArgs []string) (err error) {
	if v.imageOf, err = parseImages(v.images); err != nil {
		return err
	}
	if v.cdkFlags, err = deploy.ParseFlags(cdkArgs); err != nil {
		return err
	}
	for _, kind := range v.allow {
		if kind != "" && !slices.Contains(deploy.Allowable, kind) {
			v.note("Warning: --allow %q names no kind of danger or reset, so it has no effect. The kinds are: %s", kind, list(deploy.Allowable))
		}
	}
	v.progress, v.answers = term.NewProgress(v.Stderr, v.Width, v.Now), bufio.NewReader(v.Stdin)
	private, err := os.MkdirTemp("", "holdfast-deploy-")
	if err != nil {
		return cannot("making a folder for the deploy's copy of the cloud assembly: %w", err).then("Set TMPDIR to a folder that you can write to.")
	}
	defer os.RemoveAll(private) //nolint:errcheck // the deploy's result does not depend on it
	var first proposal
	if err = v.takeAssembly(ctx, private); err == nil {
		first, err = v.propose(ctx)
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return cannot("stopped at the timeout of %s, and nothing was deployed: %w", v.timeout, err)
	} else if err != nil {
		return err
	}
	result, err := v.carryOut(ctx, first)
	return errors.Join(show(v.Process, v.json, result, v.render), err)
}

// carryOut deploys a proposal, or the newer ones that overtake it, each once it has been approved.
func (v *deployVerb) carryOut(ctx context.Context, latest proposal) (deployResult, error) {
	result := deployResult{Result: deploy.Result{Deployed: []string{}}}
	for {
		shown := latest
		result.Plan = shown.plan
		d := &deploy.Deploy{
			Work: shown.work, Folder: v.copy, Origin: v.assembly, By: shown.caller, Note: v.comment, Timeout: v.timeout,
			Store: v.store, Live: v.live, CDK: v.cdk(v.home, v.aws), Progress: v.progress, Now: v.Now, Sleep: v.Sleep,
		}
		if unsettled := shown.work.Unsettled; len(unsettled) > 0 {
			err := d.AwaitStacks(ctx, unsettled)
			if err == nil {
				latest, err = v.propose(ctx)
			}
			if err != nil {
				return result, v.conclude(ctx, d, err)
			}
			continue
		}
		if err := v.approve(ctx, shown, result.Deployed); err != nil || len(shown.work.Names()) == 0 {
			return result, err
		}
		d.Recheck = func(ctx context.Context, waited bool) (err error) {
			if latest, err = v.propose(ctx); err != nil {
				return err
			} else if deploy.Riskier(latest.plan, shown.plan) {
				return deploy.ErrOutdated
			}
			return d.Follow(latest.work, waited)
		}
		err := d.Run(ctx)
		earlier := slices.DeleteFunc(result.Deployed, func(stack string) bool { return slices.Contains(d.Deployed, stack) })
		result.Result = d.Result
		result.Deployed = append(earlier, d.Deployed...)
		if !errors.Is(err, deploy.ErrOutdated) {
			return result, v.conclude(ctx, d, err)
		}
		v.note("The plan has changed since it was made.")
	}
}

func parseImages(pairs []string) (map[string]string, error) {
	images := map[string]string{}
	for _, pair := range pairs {
		service, image, _ := strings.Cut(pair, "=")
		if image = strings.TrimSpace(image); service == "" || image == "" || images[service] != "" {
			return nil, cannot("--image %q: give each service one image, as in --image api=v42", pair)
		}
		images[service] = image
	}
	return images, nil
}

// conclude follows the images' releases to their ends, and gives the deploy's error its exit code.
func (v *deployVerb) conclude(ctx context.Context, d *deploy.Deploy, err error) error {
	var released error
	if len(d.Releases) > 0 && ctx.Err() == nil {
		stopped := v.until(ctx, v.Process, len(d.Releases), func(ctx context.Context) (string, error) { return v.follow(ctx, d.Releases) })
		v.remark(ctx, d.Releases)
		released = v.verdict(d.Releases, stopped)
		for _, rel := range d.Releases {
			if status := rel.Records.Status; status.SettingsAhead {
				v.note("%s needs attention: %s", rel.Service, cmp.Or(status.Attention, "its stack still has the new settings"))
			}
		}
	}
	if failed, ok := errors.AsType[deploy.Failure](err); ok || released != nil && err == nil {
		return no("%w", errors.Join(failed.Unwrap(), released))
	}
	return errors.Join(err, released)
}

func (v *deployVerb) render(r deployResult) {
	if kept := slices.DeleteFunc(slices.Clone(r.Deployed), func(stack string) bool { return slices.Contains(r.PutBack, stack) }); len(kept) > 0 {
		v.say("Deployed %s.", list(kept))
	}
	if len(r.PutBack) > 0 {
		v.say("Put back the earlier template of %s.", list(r.PutBack))
	}
	v.requester.render(r.Releases)
}
