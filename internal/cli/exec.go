package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/ops/shell"
	"github.com/holdfast/holdfast/internal/text/term"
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

SERVICE means the service's main process. SERVICE/PROCESS means another.`,
		Example: `  holdfast exec api --env prod
  holdfast exec web/mail --env prod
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
	err = errors.Join(v.advise(err), installed("aws", "the AWS CLI"),
		installed("session-manager-plugin", "the Session Manager plugin for the AWS CLI"))
	if err != nil {
		return err
	}
	command := "/bin/sh"
	if words := args[1:]; len(words) == 1 {
		command = words[0] // the agent splits it
	} else if len(words) > 1 {
		command = term.Command(words...)
	}
	v.note("Running %s in container %s of task %s.", command, target.Container, target.TaskID())
	session, err := awsclient.HandOn(ctx, v.aws)
	if err != nil {
		return err
	}
	flags := v.commands().AWSFlags
	if session != nil { // with a profile, the AWS CLI would ask for another MFA code
		flags = given("--region", v.aws.Region)
	}
	return v.attach(target, command, session, flags)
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

// attach hands the terminal to the AWS CLI. It takes no context: an interrupt is for the remote shell.
func (v *execVerb) attach(target shell.Target, command string, session, flags []string) error {
	args := []string{
		"ecs", "execute-command", "--cluster", target.Cluster, "--task", target.TaskARN,
		"--container", target.Container, "--interactive", "--command=" + command,
	}
	var complaint bytes.Buffer
	cmd := exec.Command("aws", append(args, flags...)...)
	cmd.Env = awsclient.Environ(session)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = v.Stdin, v.stdout.to, io.MultiWriter(v.Stderr, &complaint)
	err := cmd.Run()
	switch said := complaint.String(); {
	case err == nil:
		return nil
	case strings.Contains(said, "AccessDenied"):
		action := cmp.Or(awsclient.ActionIn(said), "ecs:ExecuteCommand")
		return cannot("not allowed to call %s", action).then(rightAdvice(action))
	case strings.Contains(said, "TargetNotConnected"):
		return cannot("the exec agent in container %s has no connection to AWS", target.Container).then(agentAdvice)
	}
	return cannot("aws ecs execute-command: %w", err)
}
