package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/ops/status"
)

type statusVerb struct{ scope }

func statusCommand(p *Process) *cobra.Command {
	v := &statusVerb{}
	cmd := &cobra.Command{
		Use:   "status [" + processArgument + "...] [--env ENV]",
		Short: "Show which image each service runs, and any problems",
		Long: `Show which image each service runs, how many tasks it has, and any problems.

With no --env, the output has a column for each environment in ./holdfast.yaml. One that cannot be
read is shown as unknown. Name a service to see its details, and its image at four places:

  requested:  the image that was last asked for (the SSM parameter desired-image)
  admitted:   the image that the next deploy will use (the SSM parameter admitted-image)
  deployed:   the image in the CloudFormation stack
  running:    the image that ECS runs

The exit code is 1 if a service or a store needs a person's attention, if tasks keep stopping, or
if there is drift. Drift means that ECS runs another image than the stack holds. Other problems,
such as a failed job, leave the exit code alone. With no --env, it is 2 if no environment can be read.
Every process of a service counts, unless you name one as SERVICE/PROCESS.

It also shows the version of the controller, and says what to do if that is not this command's.

The copies in free slots are left out. A preview's copy counts for the exit code only if you name
it. A slot that is stuck always counts.`,
		Example: `  holdfast status
  holdfast status --env prod
  holdfast status api --env prod --json
  holdfast status web/mail --env prod`,
		RunE: func(cmd *cobra.Command, names []string) error {
			if !cmd.Flags().Changed("env") {
				return v.runEverywhere(cmd.Context(), names)
			}
			return v.run(cmd.Context(), names)
		},
	}
	v.bindOptional(p, cmd, "env", envUsage+" (default: all that are in ./holdfast.yaml)")
	v.bindJSON(cmd)
	cmd.ValidArgsFunction = v.complete
	return cmd
}

func (v *statusVerb) run(ctx context.Context, names []string) error {
	render := v.renderInFull
	if len(names) == 0 {
		render = v.renderTable
	}
	report, err := v.reportHere(ctx, names)
	if err != nil {
		return err
	}
	err = show(v.Process, v.json, report.Services, func([]status.Service) {
		render(report)
		v.renderController(report.Controller)
	})
	if err != nil {
		return err
	}
	return statusVerdict(report.Drifted(), report.Crashing(), report.NeedingAttention())
}

// reportHere opens the scope, and reads what the labels name, or else the whole environment.
func (s *scope) reportHere(ctx context.Context, labels []string) (status.Report, error) {
	if len(labels) > 0 {
		services, only, err := s.findLabels(ctx, labels, leftTraces)
		if err != nil {
			return status.Report{}, err
		}
		return s.reportOnNamed(ctx, services, only)
	}
	if err := s.open(ctx); err != nil {
		return status.Report{}, err
	}
	c, err := s.takeCensus(ctx)
	if err != nil {
		return status.Report{}, err
	}
	return s.reportOnAll(ctx, c)
}

// reportOnNamed keeps only the stores that the services use.
func (s *scope) reportOnNamed(ctx context.Context, services []store.Records, only map[string][]string) (status.Report, error) {
	slots, err := status.SlotsOf(ctx, s.store, services)
	if err != nil {
		return status.Report{}, err
	}
	report, err := s.report(ctx, services, status.Reader{Named: true, Only: only, Slots: slots})
	report.KeepUsedStores()
	return report, err
}

// report reads the services and the stores, with a reader that says only what is asked for.
func (s *scope) report(ctx context.Context, services []store.Records, r status.Reader) (status.Report, error) {
	r.Environment, r.AWS, r.Store, r.Live, r.Commands, r.Now, r.Sleep = s.env, s.aws, s.store, s.live, s.commands(), s.Now, s.Sleep
	r.Configured = slices.Collect(maps.Keys(s.configured().Stores))
	report, err := r.Read(ctx, services)
	if report.Unlisted != "" && len(report.Stores) > 0 {
		s.note("These credentials lack %s, so some stores may not be shown.", report.Unlisted)
	}
	return report, err
}

func statusVerdict(drifted, crashing, needing []string) error {
	var wrong []error
	if len(drifted) > 0 {
		wrong = append(wrong, fmt.Errorf("drift in %s: ECS runs an image that the stack does not hold, and a later deploy may undo it", list(drifted)))
	}
	if len(crashing) > 0 {
		wrong = append(wrong, fmt.Errorf("the tasks of %s keep stopping", list(crashing)))
	}
	if len(needing) > 0 {
		wrong = append(wrong, fmt.Errorf("a person has to act on %s; see what is listed as attention", list(needing)))
	}
	if len(wrong) > 0 {
		return no("%w", errors.Join(wrong...))
	}
	return nil
}
