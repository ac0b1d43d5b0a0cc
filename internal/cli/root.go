// Package cli is the holdfast command. It finds services through Parameter Store
// alone, so it needs neither a config file nor the CDK.
//
// It is also a wing: flags in, words out. The work of a verb does not belong here, but in ops or movein. The wing
// imports every other but engine and synth.
//
// Each verb has a file, all of one shape: a struct for its flags, a function that
// returns its cobra.Command, and a run method. A verb prints data to stdout and
// progress to stderr, and returns its error for [Run] to report.
//
// The help is also the manual: make generate writes docs/cli.md from it. See reference_test.go.
package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
)

// A verb builds one command.
type verb func(*Process) *cobra.Command

// groups lists the commands by their job, in the order in which the help shows them.
var groups = []struct {
	title string
	verbs []verb
}{
	{"Ship an image, or take it back:", []verb{releaseCommand, promoteCommand, rollbackCommand, cancelCommand, previewCommand}},
	{"Stop releases for a while:", []verb{freezeCommand, unfreezeCommand}},
	{"See what runs, and what happened:", []verb{statusCommand, historyCommand, tasksCommand, logsCommand, jobsCommand}},
	{"Operate your services:", []verb{restartCommand, scaleCommand, runCommand, execCommand, secretCommand, pruneCommand}},
	{"Change the infrastructure:", []verb{validateCommand, planCommand, deployCommand}},
	{"Start a project, or move services in:", []verb{initCommand, schemaCommand, importCommand, checkCommand}},
}

func init() { cobra.EnableCommandSorting = false }

// Run runs a command line, and returns its exit code.
func Run(ctx context.Context, p Process, args []string) int {
	p.stdout = &output{to: p.Stdout}
	p.Stdout = p.stdout
	p.completing = len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd)
	started := false // until then, an error is cobra's, about the command line
	root := rootCommand(&p, func() { started = true })
	root.SetOut(p.Stdout)
	refuseUnknownTopics(root)
	root.SetArgs(append([]string{}, args...)) // given nil, cobra reads os.Args
	root.SetIn(p.Stdin)
	root.SetErr(p.Stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = usageFailure(err).then("Usage: "+cmd.UseLine(), "For examples, run: "+cmd.CommandPath()+" --help")
	}
	return report(p.Stderr, p.stdout.outcome(err))
}

// rootCommand returns the command with all of its verbs and topics. Each verb calls starting before it runs.
func rootCommand(p *Process, starting func()) *cobra.Command {
	root := &cobra.Command{
		Use:   "holdfast",
		Short: "Release images to ECS services, separately from their infrastructure",
		Long: `Holdfast releases images to ECS services, separately from their infrastructure.
A release changes a service's image. A deploy changes everything else, and keeps the image.

Data goes to stdout, and progress goes to stderr. The command finds services through Parameter
Store, so most verbs need no holdfast.yaml. Only deploy needs the CDK and Node.js.`,
		Example: `  holdfast release api --env dev --image v1.4.2
  holdfast promote api --from dev --to prod
  source <(holdfast completion bash)`,
		Version:       p.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, build := range group.verbs {
			cmd := build(p)
			cmd.GroupID = group.title
			for _, runnable := range append([]*cobra.Command{cmd}, cmd.Commands()...) {
				run := runnable.RunE
				runnable.RunE = func(cmd *cobra.Command, args []string) error {
					starting()
					return run(cmd, args)
				}
			}
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(topics()...)
	return root
}

// usageFailure keeps the lines in which cobra suggests a verb. It quotes the mistyped one, so they are all its own.
func usageFailure(err error) *failure {
	if !strings.HasPrefix(err.Error(), "unknown command ") {
		return cannot("%w", err)
	}
	said := strings.Split(err.Error(), "\n")
	return cannot("%s", said[0]).then(said[1:]...)
}

// refuseUnknownTopics makes errors of `completion bsh` and `help relase`. Cobra would
// print the help and exit with 0, and a shell would then source that text.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.RunE = func(*cobra.Command, []string) error { return cannot("name a shell: bash, zsh, fish or powershell") }
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		}
	}
}

// runs adapts a verb's run method to cobra.
func runs(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) }
}

// require makes flags compulsory.
func require(cmd *cobra.Command, flags ...string) {
	for _, name := range flags {
		if err := cmd.MarkFlagRequired(name); err != nil {
			panic(err) // the verb has no such flag
		}
	}
}
