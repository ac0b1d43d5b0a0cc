package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/restart"
	"github.com/holdfast/holdfast/internal/text/term"
)

type restartVerb struct {
	scope
	waiter
}

func restartCommand(p *Process) *cobra.Command {
	v := &restartVerb{}
	cmd := &cobra.Command{
		Use:   "restart " + processArgument + "... --env ENV",
		Short: "Replace a service's tasks, with the same image and settings",
		Long: `Replace a service's tasks, and wait until the new ones are healthy. The image and the settings
stay the same. The new tasks read their secrets again, so restart after you change a secret.

A restart works during a freeze, but not during a release or a stack update. All the named
services restart at the same time. If one of them cannot restart, none does.

SERVICE covers all of the service's processes. SERVICE/PROCESS covers one.`,
		Example: `  holdfast restart api worker --env prod
  holdfast restart web/mail --env prod`,
		Args: someServices,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindTimeout(cmd)
	return cmd
}

func (v *restartVerb) run(ctx context.Context, names []string) error {
	services, only, err := v.findLabels(ctx, names, exists)
	if err != nil {
		return err
	}
	batch, err := restart.Prepare(ctx, v.aws, services, only)
	if blocked, ok := errors.AsType[restart.BlockedError](err); ok {
		return no("%w", blocked).then(v.seeStatus(blocked.Label))
	} else if err != nil {
		return err
	}
	begun, err := batch.Start(ctx)
	if err != nil && len(begun) > 0 {
		return failureOf(err).then("The restart of "+list(begun)+" had begun, and goes on.", v.seeStatus(names...))
	} else if err != nil {
		return err
	}

	stopped := v.until(ctx, v.Process, len(begun), func(ctx context.Context) (string, error) {
		open, err := batch.Look(ctx, v.Now, v.progress.Say)
		return brief(open), err
	})
	if err := v.print(batch); err != nil {
		return err
	}
	var bad []error
	for _, p := range batch.Processes() {
		if p.State.Final() && p.State != record.Succeeded {
			crashed := logs.Stream{Process: p.Name, Container: p.Crash.Container, Task: p.Crash.ID}
			v.lastLines(ctx, p.Service, p.Spec, crashed, p.Started)
			bad = append(bad, errors.New(p.Summary()))
		}
	}
	if stopped != nil {
		stopped.error = errors.Join(append(bad, stopped.error)...)
		return stopped.then("The restart was not cancelled, and goes on. " + v.seeStatus(names...))
	} else if len(bad) > 0 {
		return no("%w", errors.Join(bad...))
	}
	return nil
}

func (v *restartVerb) print(batch *restart.Batch) error {
	if !v.json {
		for _, p := range batch.Processes() {
			v.say("%s: restart %s: %s", p.Label(), p.State, p.Image())
		}
		return nil
	}
	results := batch.Results()
	if len(results) == 1 {
		return term.JSON(v.Stdout, results[0], "  ")
	}
	return term.JSON(v.Stdout, results, "  ")
}
