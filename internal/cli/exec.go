package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/status"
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
	task, err := v.pick(ctx, r, process)
	if err := errors.Join(err, installed("aws", "the AWS CLI"), installed("session-manager-plugin", "the Session Manager plugin for the AWS CLI")); err != nil {
		return err
	}
	command := "/bin/sh"
	if words := args[1:]; len(words) == 1 {
		command = words[0] // the agent splits it
	} else if len(words) > 1 {
		command = term.Command(words...)
	}
	v.note("Running %s in container %s of task %s.", command, v.container, taskID(task))
	session, err := awsclient.HandOn(ctx, v.aws)
	if err != nil {
		return err
	}
	flags := v.commands().AWSFlags
	if session != nil { // with a profile, the AWS CLI would ask for another MFA code
		flags = given("--region", v.aws.Region)
	}
	return v.connect(session, slices.Concat([]string{"ecs", "execute-command", "--cluster", r.Spec.Cluster, "--task", aws.ToString(task.TaskArn),
		"--container", v.container, "--interactive", "--command=" + command}, flags))
}

func installed(program, what string) error {
	if _, err := exec.LookPath(program); err != nil {
		return cannot("%s is not on PATH; install %s", program, what)
	}
	return nil
}

func taskID(t types.Task) string { return path.Base(aws.ToString(t.TaskArn)) }

// pick returns the newest running task that takes commands.
func (v *execVerb) pick(ctx context.Context, r store.Records, process string) (types.Task, error) {
	name := record.Label(r.Service.Name, process)
	stack, err := status.Stack(ctx, v.live, r)
	if err != nil {
		return types.Task{}, err
	}
	stack = stack.Of(process)
	serviceARN := stack.Outputs[record.OutputServiceARN]
	if serviceARN == "" || r.Spec == nil {
		return types.Task{}, cannot("%s has no task: nothing runs before the first release", name)
	}
	tasks, err := v.live.Tasks(ctx, stack, r.Spec, types.DesiredStatusRunning)
	if err != nil {
		return types.Task{}, err
	}
	if tasks, err = v.candidates(name, tasks); err != nil {
		return types.Task{}, err
	}
	v.container = cmp.Or(v.container, r.Spec.Container)
	var containers []string
	for _, t := range tasks {
		for _, c := range t.Containers {
			if containers = append(containers, aws.ToString(c.Name)); aws.ToString(c.Name) == v.container && t.EnableExecuteCommand && agentRuns(c) {
				return t, nil
			}
		}
	}
	if err := knownContainer(v.container, containers); err != nil {
		return types.Task{}, err
	}
	return types.Task{}, v.whyNotReady(ctx, name, r.Spec.Cluster, serviceARN, tasks)
}

// candidates returns the running tasks that --task allows, newest first.
func (v *execVerb) candidates(service string, tasks []types.Task) ([]types.Task, error) {
	var running []string
	var chosen []types.Task
	for _, t := range tasks {
		if aws.ToString(t.LastStatus) != "RUNNING" {
			continue
		}
		if running = append(running, taskID(t)); v.task == "" || strings.HasPrefix(taskID(t), path.Base(v.task)) {
			chosen = append(chosen, t)
		}
	}
	switch {
	case len(running) == 0:
		return nil, cannot("%s has no running task", service).then("To see why, run: " + v.command("status", service))
	case v.task != "" && len(chosen) != 1:
		return nil, cannot("--task %q matches %d running tasks; use one of %s", v.task, len(chosen), list(running))
	}
	slices.SortStableFunc(chosen, func(a, b types.Task) int { return aws.ToTime(b.StartedAt).Compare(aws.ToTime(a.StartedAt)) })
	return chosen, nil
}

func agentRuns(c types.Container) bool {
	return slices.ContainsFunc(c.ManagedAgents, func(a types.ManagedAgent) bool {
		return a.Name == types.ManagedAgentNameExecuteCommandAgent && aws.ToString(a.LastStatus) == "RUNNING"
	})
}

const agentAdvice = "The task role needs the four ssmmessages actions, the task a route to that service, and the container a writable root file system."

// whyNotReady tells a missing setting from tasks that are older than it, and from an agent that has not started.
func (v *execVerb) whyNotReady(ctx context.Context, name, cluster, serviceARN string, tasks []types.Task) error {
	if slices.ContainsFunc(tasks, func(t types.Task) bool { return t.EnableExecuteCommand }) {
		return cannot("the exec agent is not running in container %s; in a new task it takes a moment", v.container).then(agentAdvice)
	}
	out, err := ecs.NewFromConfig(v.aws).DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: &cluster, Services: []string{serviceARN}})
	if err != nil {
		return err
	}
	if len(out.Services) > 0 && out.Services[0].EnableExecuteCommand {
		return cannot("the tasks of %s started before exec was turned on", name).then("To replace them, run: " + v.command("restart", name))
	}
	return cannot("exec is off for %s", name).then("Set exec: true for the service in holdfast.yaml, and deploy its stack.",
		"Tasks that started before that need: "+v.command("restart", name))
}

// connect hands the terminal to the AWS CLI. It takes no context: an interrupt is for the remote shell.
func (v *execVerb) connect(session, args []string) error {
	var complaint bytes.Buffer
	cmd := exec.Command("aws", args...)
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
		return cannot("the exec agent in container %s has no connection to AWS", v.container).then(agentAdvice)
	}
	return cannot("aws ecs execute-command: %w", err)
}
