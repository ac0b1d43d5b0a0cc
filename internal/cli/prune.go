package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/ops/prune"
)

type pruneVerb struct {
	scope
	keep, keepPulled int
	notDeployed      []string
	apply            bool
	registryProfile  string
}

func pruneCommand(p *Process) *cobra.Command {
	v := &pruneVerb{scope: scope{Process: p}}
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "List or delete the ECR images that no environment needs",
		Long: `List the images in the app's ECR repositories that no environment needs. With --apply, check
again and delete them. Deleting an image cannot be undone.

These images stay, with their child manifests, signatures and attestations:

  - each repository's newest, those that were pulled lately, and archived ones
  - those that an environment or a preview runs, would deploy, or has been asked to release
  - the proven ones among each service's last 100 requests, which a rollback may need
  - the fixed images of sidecars and log routers

The command knows of any other user of an image, such as a Lambda function, only by its pulls.
An image's age counts from its push, and not from its newest tag. Do not release an old image
while --apply runs, since ECR has no conditional delete.

It reads every environment in ./holdfast.yaml, each with its own region and profile, and every one
that the registry stack has ever recorded. It also looks for others in all regions of their
accounts, so CloudTrail may record refusals. It passes over such a region if that does not answer.

It deletes nothing, and exits with 2, if it cannot read an environment or a deploy is under way.
Once an environment is gone for good, remove it from the config and deploy the registry stack.
The command then prints how to delete its record.

An operator role reads only its own environment, so give each environment a profile. Only one with
prune: true, in the registry's account, may delete images. It may delete those of every environment.`,
		Example: `  holdfast prune
  holdfast prune --keep 10 --apply
  holdfast prune --json | jq '.[].keep[] | [.tags, .why]'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              runs(v.run),
	}
	v.bindJSON(cmd)
	flags := cmd.Flags()
	flags.IntVar(&v.keep, "keep", 30, "keep this `number` of each repository's newest images, even if nothing needs them")
	flags.IntVar(&v.keepPulled, "keep-pulled", 14, "keep the images that anyone has pulled in this number of `days`")
	flags.StringSliceVar(&v.notDeployed, "not-deployed", nil, "go on if this `environment` cannot be read, since nothing of it runs; may be repeated")
	flags.BoolVar(&v.apply, "apply", false, "delete the images, and do not just list them")
	flags.StringVar(&v.profile, "profile", "", "the `name` of an AWS profile for all environments (default: AWS_PROFILE, or each one's in ./holdfast.yaml)")
	flags.StringVar(&v.registryProfile, "registry-profile", "", "the `name` of an AWS profile for the registry (default: that of an environment in its account)")
	return cmd
}

func (v *pruneVerb) run(ctx context.Context, _ []string) error {
	const untouched = "Nothing was deleted."
	if v.keep < 0 {
		return cannot("--keep %d is negative; give a number of images, or 0 to keep only those that are needed", v.keep)
	}
	if v.keepPulled < 0 {
		return cannot("--keep-pulled %d is negative; give a number of days, or 0 to take no account of pulls", v.keepPulled)
	}
	pruner, err := v.pruner(ctx)
	if err != nil {
		return cannot("%w", err).then(failureOf(err).next...).then(untouched)
	}
	plans, err := pruner.Plan(ctx)
	if err == nil && v.apply && slices.ContainsFunc(plans, func(p prune.Plan) bool { return len(p.Delete) > 0 }) {
		plans, err = pruner.Apply(ctx, plans)
	}
	if plans == nil {
		return cannot("%w", explainEach(err)).then(untouched)
	}
	if awsclient.Denied(err) && awsclient.Action(err) == "ecr:BatchDeleteImage" {
		err = cannot("%w", err).then(
			"An operator role has that right only with prune: true under infrastructure.operator, in an environment of the registry's account.",
			"Set that and deploy the environment, or name other credentials with --registry-profile.")
	}
	shown := show(v.Process, v.json, plans, v.render)
	v.noteRecords(plans, pruner.Registry.Region)
	v.noteArchived(plans)
	return cmp.Or(shown, err)
}

// explainEach puts every environment's failure in plain words. The report of an error does that only for the first.
func explainEach(err error) error {
	unread, several := errors.AsType[prune.Unread](err)
	if !several {
		return err
	}
	var lines []error
	for _, one := range unread {
		raw, plain, _ := translate(one)
		for _, line := range linesOf(one) {
			lines = append(lines, errors.New(strings.Replace(line, raw, plain, 1)))
		}
	}
	_, advice := explain(err)
	return errors.Join(append(lines, errors.New(advice))...)
}

// pruner finds the way to each environment, and to the registry.
func (v *pruneVerb) pruner(ctx context.Context) (p prune.Pruner, err error) {
	file, refusal := v.wholeApp()
	if refusal != nil {
		return p, refusal
	}
	p = prune.Pruner{
		App: file.App, Repositories: file.Repositories(),
		Keep: v.keep, KeepPulled: v.keepPulled, NotDeployed: v.notDeployed, Now: v.Now, Sleep: v.Sleep,
	}
	if len(p.Repositories) == 0 {
		return p, cannot("no service in %s has an image.ecr, so the app has no repositories of its own", configFile)
	}
	for _, name := range environmentNames(file) {
		env := file.Environments[name]
		e := prune.Environment{Name: name, Named: env.Account != "", Configured: prune.FixedImages(env)}
		switch s, account, err := v.enter(ctx, file, name); {
		case err == nil:
			e.AWS, e.Account = s.aws, account
		case slices.Contains(v.notDeployed, name):
			e.AWS.Region, e.Account, e.Unreachable = env.Region, env.Account, err
		default:
			return p, fmt.Errorf("the environment %s: %w", name, err)
		}
		p.Environments = append(p.Environments, e)
	}
	p.Registry, p.RegistryAccount, err = v.registry(ctx, file, p.Environments)
	return p, err
}

// registry returns credentials for the registry, and their account. It takes the flag's, or else those of
// an environment in the registry's account: the first whose operator role may prune, or else the first.
func (v *pruneVerb) registry(ctx context.Context, file *config.Config, environments []prune.Environment) (aws.Config, string, error) {
	at := file.Registry
	pruning := slices.DeleteFunc(slices.Clone(environments), func(e prune.Environment) bool {
		operator := file.Environments[e.Name].Infrastructure.Operator
		return operator == nil || !operator.Prune
	})
	for _, e := range slices.Concat(pruning, environments) {
		if v.registryProfile == "" && e.Unreachable == nil && cmp.Or(at.Account, e.Account) == e.Account {
			e.AWS.Region = at.Region
			return e.AWS, e.Account, nil
		}
	}
	cfg, err := v.LoadAWS(ctx, cmp.Or(v.registryProfile, v.profile), at.Region)
	if err != nil {
		return cfg, "", cannot("reading the AWS configuration for the registry: %w", err)
	}
	caller, err := awsclient.Caller(ctx, cfg)
	if err == nil && at.Account != "" && at.Account != caller.Account {
		err = fmt.Errorf("the credentials are for the account %s, and %s puts it in %s", caller.Account, configFile, at.Account)
	}
	if err != nil {
		return cfg, "", cannot("the registry: %w", err).then("Name a profile of its account with --registry-profile.")
	}
	return cfg, caller.Account, nil
}
