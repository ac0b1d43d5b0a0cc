package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/ops/survey"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/review/planview"
)

type planVerb struct {
	scope
	assembly, base, format string
	isNamed                func() bool // whether --assembly was given
}

var planFormats = map[string]func(io.Writer, plan.Plan){"text": planview.Text, "markdown": planview.Markdown}

func planCommand(p *Process) *cobra.Command {
	v := &planVerb{}
	cmd := &cobra.Command{
		Use:   "plan [--assembly DIR] (--env ENV | --base DIR)",
		Short: "Show what a deploy would do to each service",
		Long: `Show what a deploy would do to each service's image, tasks and desired count. The command
changes nothing, and creates no change set.

Run npx cdk synth first, to write the cloud assembly. --env compares that assembly with what is
deployed. --base compares it with another assembly, and needs no AWS credentials.
A cdk.out that is older than the config or the Go code is refused.

The exit code is 1 if the plan has a danger, or would reset an image or a count. A change that
the plan cannot judge is listed as unknown, and leaves the exit code alone.`,
		Example: `  npx cdk synth --quiet && holdfast plan --env prod
  holdfast plan --base main.out --format markdown`,
		Args: cobra.NoArgs,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	flags := cmd.Flags()
	delete(flags.Lookup("env").Annotations, cobra.BashCompOneRequiredFlag) // --base can stand in for it
	flags.StringVar(&v.assembly, "assembly", "cdk.out", "the `folder` of the cloud assembly to deploy")
	v.isNamed = func() bool { return flags.Changed("assembly") }
	flags.StringVar(&v.base, "base", "", "the `folder` of a cloud assembly to compare with")
	flags.StringVar(&v.format, "format", "text", "the output's `format`: text or markdown")
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return cmd
}

func (v *planVerb) run(ctx context.Context, _ []string) error {
	render, ok := planFormats[v.format]
	if !ok {
		return cannot("there is no format %q", v.format).then("Use --format text, --format markdown or --json.")
	}
	if (v.env.Name == "") == (v.base == "") {
		return cannot("plan needs one thing to compare with").then("Pass either --env for what is deployed, or --base for another cloud assembly.")
	}
	stacks, err := assembly.Read(v.assembly)
	if err != nil {
		return err
	}
	if err := v.checkAge(); err != nil {
		return err
	}
	in := plan.Input{After: stacks}
	if v.base != "" {
		in.Before, err = assembly.Read(v.base)
	} else {
		in, err = v.openAndSurvey(ctx, stacks)
	}
	if err != nil {
		return err
	}
	result := plan.Compute(in)
	if err := show(v.Process, v.json, result, func(p plan.Plan) { render(v.Stdout, p) }); err != nil || len(result.Dangers)+result.Resets() == 0 {
		return err
	}
	return no("not safe to deploy as it is: the plan has a danger, or resets an image or a count")
}

func (v *planVerb) openAndSurvey(ctx context.Context, stacks []assembly.Stack) (plan.Input, error) {
	choice, err := v.openFor(ctx, v.assembly, stacks)
	if err != nil {
		return plan.Input{}, err
	}
	in, err := survey.Read(ctx, v.aws, choice, v.commands())
	return in, adviseIfElsewhere(err)
}

// checkAge refuses an assembly that nobody named, if it is not of today's config and code. The plan does not
// synthesize, since a review has credentials with which a pull request's code must not run.
func (v *planVerb) checkAge() error {
	if v.isNamed() {
		v.warnIfStale(v.assembly)
		return nil
	}
	synthesized, changed := assembly.Age(v.assembly, ".")
	if changed != "" {
		return cannot("%s has changed since %s was synthesized", changed, v.assembly).
			then("To include the change, run: npx cdk synth --quiet").
			then("To review " + v.assembly + " as it is, add: --assembly " + v.assembly)
	}
	v.note("Reviewing %s, which was synthesized at %s.", v.assembly, synthesized.Format("2006-01-02 15:04:05 MST"))
	return nil
}

// warnIfStale says so if the config or the code has been edited since an assembly was synthesized.
func (s *scope) warnIfStale(folder string) {
	if _, changed := assembly.Age(folder, "."); changed != "" {
		s.note("Warning: %s has changed since %s was synthesized. To include the change, run: npx cdk synth --quiet", changed, folder)
	}
}

// openFor opens the scope for the app of an assembly, and chooses the environment's stacks.
func (s *scope) openFor(ctx context.Context, folder string, stacks []assembly.Stack) (survey.Choice, error) {
	choice := survey.Choose(stacks, s.env.Name)
	if len(choice.Known) > 0 && !slices.Contains(choice.Known, s.env.Name) {
		return choice, cannot("%s has no environment %s", folder, s.env.Name).then("It has: " + list(choice.Known))
	}
	s.env = choice.Environment
	if s.appFlag != "" && s.env.App != "" && s.appFlag != s.env.App {
		return choice, cannot("%s holds the app %s, not %s", folder, s.env.App, s.appFlag).then("Leave out --app, or name another --assembly.")
	}
	err := s.open(ctx)
	choice.Environment = s.env
	return choice, err
}

// adviseIfElsewhere adds the next step to the error of a survey of the wrong account or region.
func adviseIfElsewhere(err error) error {
	if _, ok := errors.AsType[survey.ElsewhereError](err); ok {
		return cannot("%w", err).then("Choose the environment's account and region with --profile and --region.")
	}
	return err
}
