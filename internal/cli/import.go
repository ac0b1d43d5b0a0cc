package cli

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/movein/copilot"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

type importVerb struct {
	*Process
	draft.Options
	cluster, profile string
	services         []string
}

func importCommand(p *Process) *cobra.Command {
	v := &importVerb{Process: p}
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Write a holdfast.yaml for services that you already have",
		Long: `Write a holdfast.yaml for services that you already have. The command reads one of these:

  - ECS task definitions, from JSON files
  - AWS Copilot's manifests, or a folder of them
  - running ECS services, with --cluster and --service

The config goes to stdout. Read stderr too: it lists every setting that was changed or left out,
and the next steps. Only --cluster needs AWS credentials, and it changes nothing in AWS.

A value that looks like a password or a key is neither written nor printed. It becomes a secret,
and stderr has the command that stores it.`,
		Example: `  aws ecs describe-task-definition --task-definition api > api.json
  holdfast import api.json worker.json --app shop --env prod > holdfast.yaml
  holdfast import copilot/ --region eu-west-1 > holdfast.yaml
  holdfast import --cluster main --service web worker --app shop --env prod > holdfast.yaml`,
		Args: func(cmd *cobra.Command, args []string) error {
			if importsLive(cmd) {
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if v.App = cmp.Or(v.App, v.Getenv(record.EnvApp)); importsLive(cmd) {
				return v.runLive(cmd.Context(), args)
			}
			return v.run(args)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&v.Containers, "container", nil, "the `name` of the container that your pipeline ships, if import cannot tell; repeat for several files")
	flags.StringVar(&v.Image, "image", "", "the `image` that runs today, if the task definition has a placeholder for it")
	flags.StringVar(&v.App, "app", "", "the `name` of the app (default: HOLDFAST_APP, then the first service's name)")
	flags.StringVar(&v.Environment, "env", "", "the `name` of the environment (default: dev)")
	flags.StringVar(&v.Region, "region", "", "the environment's AWS `region` (default: one that the files name)")
	flags.StringVar(&v.cluster, "cluster", "", "the `name` of an ECS cluster, to import running services in place of files")
	flags.StringSliceVar(&v.services, "service", nil, "the `name` of an ECS service in that cluster; more names may follow")
	flags.StringVar(&v.profile, "profile", "", "the `name` of an AWS profile, for --cluster (default: AWS_PROFILE)")
	return cmd
}

func importsLive(cmd *cobra.Command) bool {
	return slices.ContainsFunc([]string{"cluster", "service", "profile"}, cmd.Flags().Changed)
}

func (v *importVerb) run(paths []string) error {
	paths, err := copilot.Expand(paths)
	if err != nil {
		return err
	}
	files := make([]draft.File, len(paths))
	for i, path := range paths {
		text, err := textfile.Read(path)
		if err != nil {
			return err
		}
		files[i] = draft.File{Name: path, Text: text}
	}
	convert := taskdef.Import
	if slices.ContainsFunc(files, copilot.IsManifest) {
		convert = copilot.Import
	}
	result, err := convert(files, v.Options)
	if err != nil {
		return err
	}
	if err := v.write(result); err != nil {
		return err
	}
	if len(result.Secrets) > 0 {
		v.note("Before you deploy, store the secrets whose values are left out. Run these beside holdfast.yaml; each asks for its value:")
	}
	for _, s := range result.Secrets {
		v.note("  %s", term.Command("holdfast", "secret", "set", s.Service, s.Name, "--app", result.App, "--env", s.Environment))
	}
	v.note("After the first deploy, release what runs today:")
	for _, s := range result.Services {
		v.note("  %s", term.Command("holdfast", "release", s.Name, "--app", result.App, "--env", result.Environment, "--image", s.Image))
	}
	return nil
}

// write prints the config, and the notes on it.
func (v *importVerb) write(result *draft.Result) error {
	if _, err := v.Stdout.Write(result.YAML); err != nil {
		return err
	}
	for _, note := range result.Notes {
		v.note("%s", note)
	}
	return nil
}
