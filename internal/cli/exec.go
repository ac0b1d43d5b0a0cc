package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/ops/shell"
)

type execVerb struct {
	scope
	container, task string
}

func execCommand(p *Process) *cobra.Command {
	v := &execVerb{}
	cmd := &cobra.Command{
		Use:   "exec " + processArgument + " --env ENV [-- COMMAND...]",
		Short: "Open a shell in a running task",
		Long: `Open a shell in a running task with ECS Exec, or run another command there.

The service needs exec: true in holdfast.yaml. Your machine needs the AWS CLI and its
session-manager-plugin. ECS does not pass on the exit code of your command.
For a console in a task of its own, use holdfast run --interactive.

SERVICE means the service's main process. SERVICE/PROCESS means another.`,
		Example: `  holdfast exec api --env prod
  holdfast exec api --env prod --task 3f9c01ab -- cat /etc/resolv.conf`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return oneService(cmd, args)
		},
		RunE: runs(v.run),
	}
	v.bindAs(p, cmd, "env", envUsage)
	cmd.Flags().StringVar(&v.container, "container", "", containerUsage)
	cmd.Flags().StringVar(&v.task, "task", "", "the task's `id`, or the first characters of it (default: the newest task that is ready)")
	cmd.DisableFlagsInUseLine = true
	return cmd
}

func (v *execVerb) run(ctx context.Context, args []string) error {
	r, process, err := v.findProcess(ctx, args[0])
	if err != nil {
		return err
	}
	target, err := shell.Pick(ctx, v.aws, r, shell.Request{Process: process, Container: v.container, Task: v.task})
	if err = errors.Join(v.advise(err), canAttach()); err != nil {
		return err
	}
	command := shell.Command(args[1:])
	if len(args[1:]) == 1 {
		command = args[1] // the agent splits it
	}
	v.note("Running %s in container %s of task %s.", command, target.Container, target.TaskID())
	err = v.attach(context.WithoutCancel(ctx), target, command, v.Stderr) // an interrupt is for the remote shell
	if errors.Is(err, errUnconnected) {
		return cannot("container %s: %w", target.Container, err).then(agentAdvice)
	}
	return err
}

// canAttach says which programs attach lacks.
func canAttach() error {
	return errors.Join(installed("aws", "the AWS CLI"),
		installed("session-manager-plugin", "the Session Manager plugin for the AWS CLI"))
}

func installed(program, what string) error {
	if _, err := exec.LookPath(program); err != nil {
		return cannot("%s is not on PATH; install %s", program, what)
	}
	return nil
}

const agentAdvice = "The task role needs the four ssmmessages actions, the task a route to that service, and the container a writable root file system."

// advise adds the next steps to the error of a process in which no task takes commands.
func (v *execVerb) advise(err error) error {
	notReady, ok := errors.AsType[shell.NotReadyError](err)
	if !ok {
		return err
	}
	f, restart := cannot("%w", err), v.command("restart", notReady.Label)
	switch notReady.Obstacle {
	case shell.NoRunningTask:
		return f.then("To see why, run: " + v.command("status", notReady.Label))
	case shell.AgentNotRunning:
		return f.then(agentAdvice)
	case shell.TasksPredateExec:
		return f.then("To replace them, run: " + restart)
	}
	return f.then("Set exec: true for the service in holdfast.yaml, and deploy its stack.",
		"Tasks that started before that need: "+restart)
}

// errUnconnected means that no session was opened, so the command has not run.
var errUnconnected = errors.New("the exec agent has no connection to AWS")

// attach hands the terminal to the AWS CLI, until the session or the context ends.
func (s *scope) attach(ctx context.Context, target shell.Target, command string, stderr io.Writer) error {
	session, err := awsclient.HandOn(ctx, s.aws)
	if err != nil {
		return err
	}
	flags := s.commands().AWSFlags
	if session != nil { // with a profile, the AWS CLI would ask for another MFA code
		flags = given("--region", s.aws.Region)
	}
	args := []string{
		"ecs", "execute-command", "--cluster", target.Cluster, "--task", target.TaskARN,
		"--container", target.Container, "--interactive", "--command=" + command,
	}
	var complaint bytes.Buffer
	cmd := exec.CommandContext(ctx, "aws", append(args, flags...)...)
	cmd.Env = awsclient.Environ(session)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Stdin, s.stdout.to, io.MultiWriter(stderr, &complaint)
	cmd.WaitDelay = 2 * time.Second // the plugin outlives an AWS CLI that is killed, and holds its stderr open
	defer survive(keySignals...)()
	err = cmd.Run()
	switch said := complaint.String(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case strings.Contains(said, "AccessDenied"):
		action := cmp.Or(awsclient.ActionIn(said), "ecs:ExecuteCommand")
		return cannot("not allowed to call %s", action).then(rightAdvice(action))
	case strings.Contains(said, "TargetNotConnected"), strings.Contains(said, "agent isn"): // "isn't running"
		return errUnconnected
	}
	return cannot("aws ecs execute-command: %w", err)
}

// survive keeps signals from ending or suspending this process, until stop is called. Were they ignored instead,
// its children would ignore them too.
func survive(signals ...os.Signal) (stop func()) {
	unread := make(chan os.Signal, 1)
	signal.Notify(unread, signals...)
	return func() { signal.Stop(unread) }
}
