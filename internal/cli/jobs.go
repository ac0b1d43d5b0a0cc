package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/internal/text/term"
)

type jobsVerb struct {
	scope
	inFull bool
}

func jobsCommand(p *Process) *cobra.Command {
	v := &jobsVerb{}
	cmd := &cobra.Command{
		Use:   "jobs [SERVICE...] --env ENV",
		Short: "Show each scheduled job's last result and next run",
		Long: `Show each scheduled job's last run, with its result and duration, and the time of its next run.
If you name services or pass --json, the output has each job's last ten runs.

A run is overdue if no task started for it. Runs that overlap: skip left out are counted beside
the run that was under way. Times are in UTC.
The exit code is 0 even if a job has failed.`,
		Example: `  holdfast jobs --env prod
  holdfast jobs web --env prod
  holdfast jobs --env prod --json | jq '.[] | select(.runs[0].result == "failed")'`,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	return cmd
}

func (v *jobsVerb) run(ctx context.Context, names []string) (err error) {
	var services []store.Records
	v.inFull = len(names) > 0
	if v.inFull {
		services, err = v.find(ctx, names...)
	} else {
		services, err = v.findAll(ctx)
	}
	if err != nil {
		return err
	}
	found, err := jobs.Read(ctx, v.store, v.Now(), services...)
	if err != nil {
		return err
	}
	return show(v.Process, v.json, found, v.render)
}

// noJobs says why a job that the config has may not be listed.
const noJobs = "A job appears once this version of Holdfast has deployed its service, and the service has had a release."

func (v *jobsVerb) render(found []jobs.Job) {
	if len(found) == 0 {
		v.say("There are no jobs. %s", noJobs)
		return
	}
	if v.inFull {
		v.renderInFull(found)
	} else {
		v.renderTable(found)
	}
	for _, job := range found {
		for _, run := range job.Troubles() {
			v.say("")
			v.say("%s: %s", job.Label(), run.Describe(job.Name))
			if run.Task != "" {
				v.say("To see its log, run: %s", v.command("logs", job.Label(), "--job", job.Name, "--run", fmt.Sprintf("%.8s", run.Task)))
			}
			if run.Result == job.Jam.Result {
				v.say("To see its tasks, run: %s", v.command("tasks", job.Label()))
			}
		}
	}
}

func (v *jobsVerb) renderTable(found []jobs.Job) {
	rows := [][]string{{"SERVICE", "JOB", "LAST RUN", "RESULT", "DURATION", "NEXT", "SCHEDULE"}}
	for _, job := range found {
		last := []string{"-", "-", "-"}
		if len(job.Runs) > 0 {
			last = runCells(job.Runs[0])
		}
		rows = append(rows, append(append([]string{job.Label(), job.Name}, last...), nextTime(job), scheduleOf(job)))
	}
	term.Table(v.Stdout, rows)
}

func (v *jobsVerb) renderInFull(found []jobs.Job) {
	for i, job := range found {
		if i > 0 {
			v.say("")
		}
		v.say("%s %s: %s, next %s", job.Label(), job.Name, scheduleOf(job), nextTime(job))
		rows := [][]string{{"", "WHEN", "RESULT", "DURATION", "TASK", "DETAIL"}}
		for _, run := range job.Runs {
			rows = append(rows, append(append([]string{""}, runCells(run)...), fmt.Sprintf("%.8s", cmp.Or(run.Task, "-")), run.Reason))
		}
		if len(job.Runs) == 0 {
			rows = [][]string{{"", "It has not run yet."}}
		}
		term.Table(v.Stdout, rows)
	}
}

// runCells returns a run's time, result and duration.
func runCells(run jobs.Run) []string {
	cells := []string{when(run.At), string(run.Result), "-"}
	if run.ByHand {
		cells[1] += ", by hand"
	}
	if run.Skipped > 0 {
		cells[1] += fmt.Sprintf(", %d skipped", run.Skipped)
	}
	if run.Duration > 0 {
		cells[2] = run.Duration.Duration().String()
	}
	return cells
}

func scheduleOf(job jobs.Job) string { return strings.TrimSpace(job.Schedule + " " + job.TimeZone) }

func nextTime(job jobs.Job) string {
	if job.Next.IsZero() {
		return "never"
	}
	return when(job.Next)
}
