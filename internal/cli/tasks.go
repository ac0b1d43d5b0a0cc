package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/internal/text/term"
)

type tasksVerb struct{ scope }

func tasksCommand(p *Process) *cobra.Command {
	v := &tasksVerb{}
	cmd := &cobra.Command{
		Use:   "tasks " + processArgument + " --env ENV",
		Short: "List a service's tasks, and say why any of them stopped",
		Long: `List a service's running and recently stopped tasks, and say why each one stopped. The list
includes the tasks of scheduled jobs, of releases and of holdfast run. The service's latest ECS
events follow it. ECS forgets a stopped task after about an hour.

SERVICE covers all of the service's processes. SERVICE/PROCESS covers one.`,
		Example: `  holdfast tasks api --env prod
  holdfast tasks web/mail --env prod --json | jq '.tasks[] | select(.cause == "out of memory")'`,
		Args: oneService,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	return cmd
}

func (v *tasksVerb) run(ctx context.Context, names []string) error {
	r, process, err := v.findProcess(ctx, names[0])
	if err != nil {
		return err
	} else if r.Spec == nil {
		return cannot("%s has no stack yet, and so no tasks", r.Service.Name)
	}
	stack, err := status.Stack(ctx, v.live, r)
	if err != nil {
		return err
	}
	report, err := tasks.Read(ctx, v.live, r.Service, r.Spec, stack, process)
	if err != nil {
		return err
	}
	return show(v.Process, v.json, report, func(report tasks.Report) {
		var images []string
		for _, t := range report.Tasks {
			images = append(images, t.Image)
		}
		v.render(report, status.Reader{Store: v.store, AWS: v.aws}.Origins(ctx, r, images, nil))
	})
}

func (v *tasksVerb) render(report tasks.Report, origins map[string]status.Origin) {
	const mostStopped = 20
	rows := [][]string{{"TASK", "PROCESS", "KIND", "STATUS", "HEALTH", "IMAGE", "AGE", "ZONE", "EXIT", "WHY"}}
	var reasons []string
	stopped := 0
	for _, t := range report.Tasks {
		state, end, exit, why := t.Status, v.Now(), "-", t.Cause
		if !t.StoppedAt.IsZero() {
			stopped++
			if stopped > mostStopped {
				continue
			}
			state, end = state+" "+term.Age(end.Sub(t.StoppedAt))+" ago", t.StoppedAt
		}
		if t.ExitCode != nil {
			exit = fmt.Sprint(*t.ExitCode)
		}
		if why != "" && t.Container != record.MainContainer {
			why = t.Container + ": " + why
		}
		if reason := t.Cause + ": " + t.Reason; t.Reason != "" && t.Seen.Failure != "" && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
		rows = append(rows, []string{t.ID, record.Label(report.Service, t.Process), string(t.Kind), state, cmp.Or(t.Health, "-"),
			short(cmp.Or(origins[t.Image].Tag, t.Image)), term.Age(end.Sub(t.CreatedAt)), cmp.Or(t.Zone, "-"), exit, why})
	}
	if len(rows) == 1 {
		v.say("No task runs, and none has stopped in the last hour.")
	} else {
		term.Table(v.Stdout, rows)
	}
	if stopped > mostStopped {
		v.say("%d more stopped before these; --json has them all.", stopped-mostStopped)
	}
	var events []string
	for _, e := range report.Events {
		events = append(events, when(e.At)+" "+record.Label(report.Service, e.Process)+": "+e.Message)
	}
	v.section("In ECS's words:", reasons)
	v.section("Latest events:", events)
}

func (v *tasksVerb) section(title string, lines []string) {
	if len(lines) > 0 {
		v.say("")
		v.say("%s", title)
	}
	for _, line := range lines {
		v.say("  %s", line)
	}
}
