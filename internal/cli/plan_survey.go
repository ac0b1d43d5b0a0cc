package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/holdfast/holdfast/internal/assembly"
	"github.com/holdfast/holdfast/internal/plan"
	"github.com/holdfast/holdfast/internal/record"
	"github.com/holdfast/holdfast/internal/term"
)

// survey reads what is deployed of the environment's stacks, and of those in no stage.
func (v *planVerb) survey(ctx context.Context, all []assembly.Stack) (in plan.Input, err error) {
	stacks, err := v.choose(all)
	if err != nil {
		return in, err
	}
	if err := v.open(ctx); err != nil {
		return in, err
	}
	caller, err := sts.NewFromConfig(v.aws).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return in, err
	}
	here := &plan.Live{
		Account: aws.ToString(caller.Account), Region: v.aws.Region, Stacks: map[string]plan.Deployed{},
		Parameters: map[string]string{}, Releases: map[string]record.Status{}, Importers: map[string][]string{},
		Holdfast: v.command,
		AWS: func(words ...string) string {
			return term.Command(slices.Concat([]string{"aws"}, words, v.awsFlags())...)
		},
	}
	if stacks, err = v.within(here, stacks); err != nil {
		return in, err
	}
	found, err := each(ctx, stacks, v.inspect)
	if err != nil {
		return in, err
	}
	for i, f := range found {
		if f.unreadable != "" {
			here.Skipped = append(here.Skipped, plan.Finding{Kind: "not-compared", Stack: stacks[i].Name, Text: "not compared: " + f.unreadable})
			continue
		}
		if in.After = append(in.After, stacks[i]); f.before.Value != nil {
			in.Before = append(in.Before, f.before)
		}
		here.Stacks[stacks[i].Name] = f.Deployed
		maps.Copy(here.Parameters, f.parameters)
		maps.Copy(here.Releases, f.releases)
		maps.Copy(here.Importers, f.importers)
	}
	in.Live = here
	here.Abandoned, err = v.abandoned(ctx, all)
	return in, err
}

// choose returns the stacks that concern the environment, and takes the app's name from them.
func (v *planVerb) choose(all []assembly.Stack) (stacks []assembly.Stack, err error) {
	var known []string
	for _, stack := range all {
		env := stack.Stage
		for _, name := range stack.ImageParameters() {
			if service, _, ok := record.ParseName(name); ok {
				if env = cmp.Or(env, service.Environment.Name); service.Environment.Name == v.env.Name {
					env, v.env.App = v.env.Name, service.Environment.App
				}
			}
		}
		if env != "" {
			known = append(known, env)
		}
		if env == "" || env == v.env.Name {
			stacks = append(stacks, stack)
		}
	}
	if len(known) > 0 && !slices.Contains(known, v.env.Name) {
		return nil, cannot("%s has no environment %s", v.assembly, v.env.Name).then("It has: " + list(known))
	}
	if v.appFlag != "" && v.env.App != "" && v.appFlag != v.env.App {
		return nil, cannot("%s holds the app %s, not %s", v.assembly, v.env.App, v.appFlag).then("Leave out --app, or name another --assembly.")
	}
	return stacks, nil
}

// within returns the stacks that these credentials reach, and notes the others.
func (v *planVerb) within(here *plan.Live, stacks []assembly.Stack) (reached []assembly.Stack, err error) {
	ofEnvironment := func(s assembly.Stack) bool { return s.Stage != "" }
	for _, stack := range stacks {
		account, region := cmp.Or(stack.Account, here.Account), cmp.Or(stack.Region, here.Region)
		if account == here.Account && region == here.Region {
			reached = append(reached, stack)
			continue
		}
		here.Skipped = append(here.Skipped, plan.Finding{Kind: "not-compared", Stack: stack.Name,
			Text: fmt.Sprintf("not compared: it belongs in account %s and %s, and this plan reads account %s and %s", account, region, here.Account, here.Region)})
	}
	if len(reached) == 0 || slices.ContainsFunc(stacks, ofEnvironment) && !slices.ContainsFunc(reached, ofEnvironment) {
		first := here.Skipped[0]
		return nil, cannot("no stack of %s is here; %s is %s", v.env.Name, first.Stack, first.Text).then("Choose the environment's account and region with --profile and --region.")
	}
	return reached, nil
}

// abandoned returns the environment's deployed service stacks that the app does not have.
func (v *planVerb) abandoned(ctx context.Context, all []assembly.Stack) ([]string, error) {
	names, err := v.live.StackNames(ctx, v.env.Service("").StackName())
	if err != nil {
		return nil, err
	}
	// A stack with a name of its own is found through the spec that it owns.
	parameters, err := v.store.List(ctx, v.env.Path())
	if err != nil {
		return nil, err
	}
	specs, err := v.store.Get(ctx, slices.DeleteFunc(slices.Sorted(maps.Keys(parameters)), func(name string) bool {
		return !strings.HasSuffix(name, "/"+string(record.SpecRecord))
	})...)
	for _, parameter := range specs {
		if spec, err := record.Decode[record.Spec](parameter.Value); err == nil && spec.Stack != "" {
			names = append(names, spec.Stack)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return slices.ContainsFunc(all, func(s assembly.Stack) bool { return s.Name == name })
	}), err
}
