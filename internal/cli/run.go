package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/model"
	"github.com/holdfast/holdfast/internal/model/oneoff"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/run"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/internal/text/term"
)

type runVerb struct {
	scope
	waiter
	job         string
	interactive bool
	cpu, memory uint32

	label  string
	stage  oneoff.Stage
	output *logs.Follower // nil until the task has an id
}

func runCommand(p *Process) *cobra.Command {
	v := &runVerb{}
	cmd := &cobra.Command{
		Use:   "run " + processArgument + " --env ENV (-- COMMAND... | --job NAME | --interactive [-- COMMAND...])",
		Short: "Run a command, a scheduled job or a console, in a new task",
		Long: `Run a command or a scheduled job once, in a new ECS task. The task has the service's running
image, network, roles, environment variables, secrets and sidecars. The service must have had
a release, but it does not need running tasks. A freeze does not stop it, and it never uses Spot.

Your words go to the image's entry point, if it has one. They stay in a task definition, so keep
secrets out of them. A run with --job shows in holdfast jobs, and raises an alert if it fails.
If the job has overlap: skip and one of its runs has not stopped, nothing starts.

The container's log goes to stdout, or to stderr with --json. The exit code is 0 if the container
exits with 0 and nobody has stopped the task, and otherwise 1. Ctrl-C or --timeout only stops the
waiting, and the task goes on.

With --interactive, the command runs at your terminal, and defaults to /bin/sh.
For more, run: holdfast help console

SERVICE means the service's main process or, with --job, the process that has the job.
SERVICE/PROCESS means another.`,
		Example: `  holdfast run api --env prod -- bin/backfill --since 2026-01-01
  holdfast run web/mail --env prod --memory 4096 -- sh -c 'bin/export | gzip > /mnt/export.gz'
  holdfast run api --env prod --job report
  holdfast run api --env prod --interactive -- sh -c 'psql "$DATABASE_URL"'`,
		Args: func(cmd *cobra.Command, args []string) error {
			dash := cmd.ArgsLenAtDash()
			if dash < 0 {
				dash = len(args)
			}
			if v.interactive {
				return cmp.Or(checkConsoleFlags(cmd), oneService(cmd, args[:dash]))
			}
			if hasCommand := dash < len(args); hasCommand == (v.job != "") {
				return cannot("give either a command after --, or --job")
			}
			return oneService(cmd, args[:dash])
		},
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindTimeout(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.job, "job", "", "run the scheduled job with this `name`, with its command, variables and size")
	flags.BoolVar(&v.interactive, "interactive", false, "run the command at this terminal, and stop the task on leaving")
	flags.Uint32Var(&v.cpu, "cpu", 0, "the task's CPU `units` (default: the service's, raised on Fargate to fit --memory)")
	flags.Uint32Var(&v.memory, "memory", 0, "the task's memory in `MiB` (default: the service's, raised on Fargate to fit --cpu)")
	v.completeFlag(cmd, "job", v.completeJob)
	cmd.DisableFlagsInUseLine = true
	return cmd
}

type runResult struct {
	Service string `json:"service"`
	Job     string `json:"job,omitempty"`
	tasks.Task
}

func (v *runVerb) run(ctx context.Context, args []string) error {
	if v.interactive {
		if err := v.canOpenConsole(); err != nil {
			return err
		}
	}
	r, process, err := v.findProcess(ctx, args[0])
	if err != nil {
		return err
	}
	size := run.Size{CPU: int(v.cpu), Memory: int(v.memory)}
	request := run.Request{Process: process, Command: args[1:], Job: v.job, Console: v.interactive, Size: size}
	task, err := run.Prepare(ctx, v.aws, v.Now(), r, request)
	if errors.Is(err, run.ErrUnreleased) {
		return no("cannot run a task of %s: %w", args[0], err)
	} else if overlap, ok := errors.AsType[run.OverlapError](err); ok {
		return no("%w", overlap).then("Wait for it, or stop it with: " + v.stopCommandFor(overlap.Task, r.Spec))
	} else if err != nil {
		return adviseIfUnknownJob(err)
	}
	if active := r.Status.Active; active.Exists() && active.Image != task.Image {
		v.note("Release %d is under way. The task runs the image from before it.", active.Version)
	}
	v.label = record.Label(r.Service.Name, task.Process)
	if v.interactive {
		return v.console(ctx, task, r.Spec, args[1:])
	}
	if !task.Logged {
		v.note("The container does not log to CloudWatch Logs, so its output is not shown.")
	}
	stopped := v.until(ctx, v.Process, 1, func(ctx context.Context) (string, error) { return v.follow(ctx, task, r.Spec) })

	result := runResult{r.Service.Name, v.job, task.Task}
	result.ID, result.Process, result.Image = task.ID, task.Process, task.Image
	if task.ID != "" {
		if err := show(v.Process, v.json, result, func(runResult) {}); err != nil {
			return err
		}
	}
	switch {
	case stopped == nil:
		return v.conclude(task)
	case task.ID != "":
		return stopped.then("The task was not stopped, and goes on. To stop it, run: "+v.stopCommand(task, r.Spec),
			"To see how it ends, run: "+v.command("tasks", v.label))
	case task.InDoubt:
		return stopped.then("ECS may have started the task. To see, run: " + v.command("tasks", v.label))
	}
	return stopped
}

func (v *runVerb) stopCommand(task *run.Run, spec *record.Spec) string {
	return v.stopCommandFor(task.ID, spec)
}

func (v *runVerb) stopCommandFor(task string, spec *record.Spec) string {
	return v.commands().AWS("ecs", "stop-task", "--cluster", spec.Cluster, "--task", task)
}

// follow takes the run one step on, and prints what its container has logged meanwhile.
func (v *runVerb) follow(ctx context.Context, task *run.Run, spec *record.Spec) (_ string, err error) {
	v.stage, err = task.Step(ctx, v.Now())
	if refusal, ok := errors.AsType[model.Refusal](err); ok {
		if action := awsclient.ActionIn(refusal.Error()); action != "" {
			return "", cannot("not allowed to call %s: %w", action, refusal).then(rightAdvice(action))
		}
		return "", cannot("ECS refused the task: %w", refusal)
	} else if err != nil {
		return "", err
	}
	if task.Waiting != "" {
		v.progress.Say(v.label, v.label+": ECS cannot start the task yet: "+task.Waiting)
	} else if !task.Task.Seen.Stopped {
		v.progress.Say(v.label, v.label+": task "+task.ID+" is "+cmp.Or(task.Task.Status, "starting"))
	}
	if v.output == nil && task.ID != "" {
		const clockSkew = 15 * time.Minute
		stream := logs.Stream{Process: task.Process, Container: spec.Container, Task: task.ID}
		v.output = logs.New(v.aws).Follow(logs.QueryOf(spec, stream, task.Since.Add(-clockSkew)))
	}
	if v.stage < oneoff.NeverStarted {
		v.printLog(ctx, task, false)
		return "the task of " + v.label, nil
	}
	const ingestion = 5 * time.Second // for the last lines to reach CloudWatch Logs
	if task.Logged && task.Task.ExitCode != nil && v.Sleep(ctx, ingestion) == nil {
		v.printLog(ctx, task, true)
	}
	return "", nil
}

// printLog never fails the run: the exit code is the container's, with or without its log.
func (v *runVerb) printLog(ctx context.Context, task *run.Run, last bool) {
	if v.output == nil || !task.Logged {
		return
	}
	say := v.say
	if v.json {
		say = v.note
	}
	err := v.output.Poll(ctx, v.Now(), func(e logs.Event) error {
		v.progress.Clear()
		for _, line := range lines(e.Message) {
			say("%s", line)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil && (last || awsclient.Denied(err) || isMissing(err)) {
		message, _ := explain(err)
		v.progress.Say("log", v.label+": the log cannot be read: "+message)
		task.Logged = false
	}
}

func (v *runVerb) conclude(task *run.Run) error {
	t := task.Task
	switch {
	case v.stage == oneoff.NeverStarted:
		return no("ECS found no room for the task in %s: %s", oneoff.StartWindow, task.Waiting)
	case v.stage == oneoff.Lost:
		return no("ECS no longer knows the task %s, so how it ended is not known", task.ID)
	case v.stage == oneoff.Finished:
		v.note("%s: task %s exited with code 0 after %s.", v.label, t.ID, term.Age(t.StoppedAt.Sub(t.CreatedAt)))
		return nil
	case t.ExitCode == nil:
		return no("%s: task %s did not run: %s (%s)", v.label, t.ID, t.Cause, t.Reason)
	}
	return no("%s: container %s of task %s exited with code %d: %s (%s)", v.label, t.Container, t.ID, *t.ExitCode, t.Cause, t.Reason)
}
