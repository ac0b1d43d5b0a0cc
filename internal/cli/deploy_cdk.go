package cli

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/ops/deploy"
	"github.com/holdfast/holdfast/internal/ops/survey"
)

// takeAssembly copies --assembly, or one that it synthesizes, to the workspace, and opens the scope for it.
func (v *deployVerb) takeAssembly(ctx context.Context, workspace deploy.Workspace) (survey.Choice, error) {
	source := cmp.Or(v.assembly, workspace.Synthesized())
	if v.assembly != "" {
		v.warnIfStale(source)
	} else if err := v.synthesize(ctx, source); err != nil {
		return survey.Choice{}, err
	}
	stacks, err := workspace.Take(ctx, source)
	if err != nil {
		return survey.Choice{}, err
	}
	if err := v.cdkFlags.CheckParameters(stacks); err != nil {
		return survey.Choice{}, err
	}
	return v.openFor(ctx, cmp.Or(v.assembly, "the synthesized app"), stacks)
}

// synthesize needs the credentials already, since cdk asks STS for the default account.
func (v *deployVerb) synthesize(ctx context.Context, folder string) error {
	at := v.locate()
	cfg, err := v.load(ctx, at)
	if err != nil {
		return err
	}
	if err := v.cdk(at, cfg).Synthesize(ctx, folder, append([]string{"env=" + v.env.Name}, v.contexts...)); err != nil {
		return cannot("%w", err)
	}
	return nil
}

// cdk gets the same credentials and region, and writes where we do. Under --json, stdout is for the result alone.
func (v *deployVerb) cdk(at home, cfg aws.Config) deploy.CDK {
	command := deploy.Command{Stdout: v.Stdout, Stderr: v.Stderr, Standby: &v.standby}
	if v.json {
		command.Stdout = v.Stderr
	}
	if at.region != "" {
		command.Env = []string{"AWS_REGION=" + at.region}
	}
	identity := func(ctx context.Context) (args, env []string, err error) {
		session, err := awsclient.HandOn(ctx, cfg)
		if session == nil {
			return given("--profile", at.profile), nil, err
		}
		return []string{"--profile="}, session, nil // the empty flag overrides a profile in cdk.json
	}
	return deploy.CDK{Start: v.StartCDK, Command: command, Identity: identity, DeployFlags: v.cdkFlags, Outputs: v.outputs}
}
