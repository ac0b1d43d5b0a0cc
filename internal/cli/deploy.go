package cli

import (
	"bufio"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/deploy"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/text/term"
)

type deployVerb struct {
	requester
	assembly                string
	images, allow, contexts []string
	yes, back               bool

	imageOf  map[string]string // by service
	cdkFlags deploy.Flags
	outputs  *deploy.OutputsFile
	standby  deploy.Standby
	answers  *bufio.Reader
}

func deployCommand(p *Process) *cobra.Command {
	v := &deployVerb{}
	cmd := &cobra.Command{
		Use:   "deploy --env ENV [--image SERVICE=REF]... [--rollback] [-- CDK-DEPLOY-FLAG...]",
		Short: "Deploy infrastructure changes, and keep the running images",
		Long: `Deploy infrastructure changes, and keep the running images. Run this in the project's folder.

The command synthesizes the CDK app, prints the plan, and runs cdk deploy on the stacks that
change. Releases of those services wait until the deploy has ended, and then go out.
Flags after -- go to cdk deploy, unless they would make it leave the plan.

The command stops if the plan has an unsafe change, or would reset an image or a count. At a
terminal, it asks before it deploys. Anywhere else, it needs --yes.

Use --image when a new image and new settings need each other. Both arrive in one stack update,
and both go back if it fails. Several images are a set.
To take both back later, check out the earlier settings, name the earlier image, and add --rollback.

The exit code is 1 if the plan stops the deploy, cdk fails, an image does not go out, or the time
runs out. It is 2 if the deploy cannot start.`,
		Example: `  holdfast deploy --env prod
  holdfast deploy --env prod --image api=v42 --yes
  holdfast deploy --env prod --image api=v41 --rollback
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
	v.timeout = deploy.DefaultTimeout
	flags.Lookup("timeout").DefValue = deploy.DefaultTimeout.String()
	flags.StringVar(&v.assembly, "assembly", "", "the `folder` of a cloud assembly to deploy (default: synthesize one)")
	flags.StringArrayVar(&v.images, "image", nil, "release an image together with the service's new settings, as `SERVICE=REF`; repeat for more services")
	flags.StringSliceVar(&v.allow, "allow", nil, "deploy even if the plan has this `kind` of unsafe change, such as service-replaced")
	flags.StringArrayVarP(&v.contexts, "context", "c", nil, "pass the context `KEY=VALUE` to the CDK app when synthesizing")
	flags.StringVar(&v.comment, "note", "", "with --image, `text` to store with the release in the history")
	flags.BoolVar(&v.back, "rollback", false,
		"with --image, go back to an image that is proven here: pass a freeze, and run no pre-release or post-release task")
	flags.BoolVarP(&v.yes, "yes", "y", false, "deploy without asking")
	cmd.MarkFlagsMutuallyExclusive("assembly", "context")
	cmd.ValidArgsFunction, cmd.DisableFlagsInUseLine = cobra.NoFileCompletions, true
	return cmd
}

func (v *deployVerb) run(ctx context.Context, cdkArgs []string) (err error) {
	v.imageOf, err = parseImages(v.images)
	if err != nil {
		return err
	}
	if v.back && len(v.imageOf) == 0 {
		return cannot("--rollback goes back to an image; name it, as in --image api=v41 --rollback")
	}
	v.cdkFlags, err = deploy.ParseFlags(cdkArgs)
	if err != nil {
		return err
	}
	if err := v.cdkFlags.CheckConcurrency(len(v.imageOf)); err != nil && !v.back {
		return err
	}
	for _, kind := range v.allow {
		if kind != "" && !slices.Contains(kindNames(deploy.Allowable), kind) {
			v.note("Warning: --allow %q names no kind of danger or reset, so it has no effect. The kinds are: %s",
				kind, list(kindNames(deploy.Allowable)))
		}
	}
	v.progress = term.NewProgress(v.Stderr, v.Width, v.Now)
	v.answers = bufio.NewReader(v.Stdin)
	workspace, err := deploy.NewWorkspace()
	if err != nil {
		return cannot("%w", err).then("Set TMPDIR to a folder that you can write to.")
	}
	defer workspace.Remove()
	v.outputs, v.cdkFlags = workspace.DivertOutputs(v.cdkFlags)
	v.standby.Flags = v.cdkFlags
	defer v.standby.Close()

	session, first, err := v.prepare(ctx, workspace)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return cannot("stopped at the timeout of %s, and nothing was deployed: %w", v.timeout, err)
	} else if err != nil {
		return err
	}
	outcome, err := session.CarryOut(ctx, first)
	err = v.conclude(ctx, outcome.Releases, err)
	return errors.Join(show(v.Process, v.json, outcome, v.render), err)
}

// prepare opens the scope for the cloud assembly, and makes the first plan.
func (v *deployVerb) prepare(ctx context.Context, workspace deploy.Workspace) (*deploy.Session, deploy.Proposal, error) {
	choice, err := v.takeAssembly(ctx, workspace)
	if err != nil {
		return nil, deploy.Proposal{}, err
	}
	session := &deploy.Session{
		AWS: v.aws, Choice: choice, Images: v.imageOf, Allowed: v.allow, Commands: v.commands(),
		Approve:    v.approve,
		OnOutdated: func() { v.note("The plan has changed since it was made.") },
		Base: deploy.Deploy{
			Folder: workspace.Assembly(), Note: v.comment, Origin: v.origin(), Back: v.back, Timeout: v.timeout,
			Store: v.store, Live: v.live, CDK: v.cdk(v.home, v.aws), Progress: v.progress, Now: v.Now, Sleep: v.Sleep,
		},
	}
	if len(v.imageOf) > 0 { // only an image's release records it
		session.Base.Commit = deploy.Commit(ctx)
	}
	first, err := session.Propose(ctx)
	return session, first, adviseIfElsewhere(err)
}

func parseImages(pairs []string) (map[string]string, error) {
	images := map[string]string{}
	for _, pair := range pairs {
		service, image, _ := strings.Cut(pair, "=")
		image = strings.TrimSpace(image)
		if service == "" || image == "" || images[service] != "" {
			return nil, cannot("--image %q: give each service one image, as in --image api=v42", pair)
		}
		images[service] = image
	}
	return images, nil
}

// conclude follows the images' releases to their ends, and gives the deploy's error its exit code.
func (v *deployVerb) conclude(ctx context.Context, releases []*release.Tracker, deployErr error) error {
	var releaseErr error
	if len(releases) > 0 && ctx.Err() == nil {
		releaseErr = v.awaitReleases(ctx, releases)
	}
	failed, hasFailed := errors.AsType[deploy.Failure](deployErr)
	if hasFailed || deployErr == nil && releaseErr != nil {
		answer := no("%w", errors.Join(failed.Unwrap(), releaseErr))
		if f, ok := errors.AsType[*failure](releaseErr); ok {
			answer.next = f.next
		}
		return answer
	}
	return errors.Join(deployErr, releaseErr)
}

func (v *deployVerb) awaitReleases(ctx context.Context, releases []*release.Tracker) error {
	stopped := v.follow(ctx, releases)
	v.remark(ctx, releases)
	for _, rel := range releases {
		switch {
		case rel.State == record.Failed && rel.Settings != (record.Settings{}) && rel.Records.Status.Attention == "":
			v.note("%s keeps its earlier image and settings. From this checkout, "+
				"a deploy without --image would put the new settings on that image.", rel.Service)
		case rel.State == record.Succeeded && rel.Back:
			v.note("%s is back. Revert the settings on your main branch too, or its next deploy puts them on this image.", rel.Service)
		}
	}
	return v.verdict(releases, stopped)
}

func (v *deployVerb) render(r deploy.Outcome) {
	if len(r.Deployed) > 0 {
		v.say("Deployed %s.", stacksIn(r.Plan, r.Deployed))
	}
	v.requester.render(r.Releases)
	var restarts []string
	for _, f := range r.Plan.Dangers {
		isRestart := f.Kind == plan.PasswordChanged || f.Kind == plan.ConnectionChanged || f.Kind == plan.StatefulReplaced
		if isRestart && f.Command != "" && slices.Contains(r.Deployed, f.Stack) && !slices.Contains(restarts, f.Command) {
			restarts = append(restarts, f.Command)
			v.say("Running tasks still have a store's earlier address or password. Now run: %s", f.Command)
		}
	}
}
