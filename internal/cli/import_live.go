package cli

import (
	"context"

	"github.com/holdfast/holdfast/internal/movein/ecsservice"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
)

// runLive is import's other form, which reads running services and no file.
func (v *importVerb) runLive(ctx context.Context, more []string) error {
	if v.cluster == "" || len(v.services) == 0 {
		return cannot("to read running services, give both --cluster and --service").then("To list them, run: aws ecs list-services --cluster NAME")
	} else if v.Image != "" {
		return cannot("--image is for a file with a placeholder, and a running service has its image; leave it out")
	}
	cfg, err := v.LoadAWS(ctx, v.profile, v.Region)
	if err != nil {
		return cannot("reading the AWS configuration: %w", err)
	} else if cfg.Region == "" {
		return cannot("no AWS region is set").then("Pass --region, or set AWS_REGION.")
	}
	cluster, err := existing.Read(ctx, cfg, v.cluster, append(v.services, more...))
	if err != nil {
		return err
	}
	profile := given("--profile", v.profile)
	commands := term.Commands{HoldfastFlags: profile, AWSFlags: append(given("--region", cfg.Region), profile...)}
	result, steps, err := ecsservice.Import(cluster, v.Options, commands)
	if err != nil {
		return err
	}
	if err := v.write(result); err != nil {
		return err
	}
	v.note("The cutover:")
	for i, step := range steps {
		v.note("%d. %s", i+1, step.Text)
		for _, line := range step.Lines {
			v.note("     %s", line)
		}
	}
	return nil
}
