package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/config"
)

type validateVerb struct {
	*Process
	json bool
}

func validateCommand(p *Process) *cobra.Command {
	v := &validateVerb{Process: p}
	cmd := &cobra.Command{
		Use:   "validate [FILE]",
		Short: "Check holdfast.yaml for mistakes",
		Long: `Check a config file for mistakes, and print the line, the cause and the fix of each. FILE is
holdfast.yaml by default. The command needs neither AWS credentials nor Node.js.

The exit code is 1 if the file has an error. Warnings go to stderr, and leave the exit code at 0.`,
		Example: `  holdfast validate
  holdfast validate infra/holdfast.yaml --json`,
		Args: cobra.MaximumNArgs(1),
		RunE: runs(v.run),
	}
	cmd.Flags().BoolVar(&v.json, "json", false, "print the problems as JSON")
	return cmd
}

func (v *validateVerb) run(_ context.Context, args []string) error {
	file := append(args, config.DefaultFile)[0]
	cfg, err := config.Load(file)
	problems, wrong := errors.AsType[config.Problems](err)
	if err != nil && !wrong {
		return err
	}
	if !wrong { // on stderr, so that the JSON of a valid file stays an empty list
		for _, warning := range cfg.Warnings() {
			v.note("warning: %s", warning.String())
		}
	}
	v.noteStaleSchema(file)
	err = show(v.Process, v.json, append(config.Problems{}, problems...), func(problems config.Problems) {
		for _, problem := range problems {
			v.say("%s", problem.String())
		}
		if !wrong {
			v.say("%s is valid.", file)
		}
	})
	if err == nil && wrong {
		return no("%s is not valid (problems: %d)", file, len(problems))
	}
	return err
}
