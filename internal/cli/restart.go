package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/restart"
	"github.com/holdfast/holdfast/internal/ops/status"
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

SERVICE covers all of the service's processes. SERVICE/PROCESS covers one. With --json, the
output is an object for one service, and a list for several.`,
		Example: `  holdfast restart api --env prod
  holdfast restart api worker --env prod
  holdfast restart web/mail --env prod`,
		Args: someServices,
		RunE: runs(v.run),
	}
	v.bind(p, cmd)
	v.bindTimeout(cmd)
	return cmd
}

// A restartResult has the deployment and image of the first process. Its state is the worst of them all.
type restartResult struct {
	Service string `json:"service"`
	restarted
	Processes []restarted `json:"processes,omitempty"`
}

type restarted struct {
	Name       string       `json:"name,omitempty"`
	Deployment string       `json:"deployment"`
	Image      string       `json:"image"`
	State      record.State `json:"state"`
	Reason     string       `json:"reason,omitempty"`
}

// A restarting is the restart of one process.
type restarting struct {
	restart.Restart
	restart.Verdict
	service, process, label string
	stack                   live.Stack
	spec                    *record.Spec
	before                  live.Service
}

func (p *restarting) story() string {
	return strings.TrimSuffix(p.label+": restart "+string(p.State)+": "+p.Reason, ": ")
}

func (v *restartVerb) run(ctx context.Context, names []string) error {
	services, only, err := v.findLabels(ctx, names, exists)
	if err != nil {
		return err
	}
	byService, err := awsclient.ReadEach(ctx, services, func(ctx context.Context, r store.Records) ([]*restarting, error) {
		return v.choose(ctx, r, only[r.Service.Name])
	})
	if err != nil {
		return err
	}
	processes := slices.Concat(byService...)
	seeStatus := "To see the current state, run: " + v.command(append([]string{"status"}, names...)...)
	var begun []string
	for _, p := range processes {
		if p.Restart, err = restart.Start(ctx, v.aws, p.spec, p.before); err != nil && begun != nil {
			return failureOf(err).then("The restart of "+list(begun)+" had begun, and goes on.", seeStatus)
		} else if err != nil {
			return err
		}
		p.State, begun = record.RollingOut, append(begun, p.label)
	}
	stopped := v.until(ctx, v.Process, len(processes), func(ctx context.Context) (string, error) { return v.follow(ctx, processes) })
	if err := v.print(byService); err != nil {
		return err
	}
	var bad []error
	for _, p := range processes {
		if p.State.Final() && p.State != record.Succeeded {
			v.lastLines(ctx, p.service, p.spec, logs.Stream{Process: p.process, Container: p.Crash.Container, Task: p.Crash.ID}, p.Started)
			bad = append(bad, errors.New(p.story()))
		}
	}
	if stopped != nil {
		stopped.error = errors.Join(append(bad, stopped.error)...)
		return stopped.then("The restart was not cancelled, and goes on. " + seeStatus)
	} else if len(bad) > 0 {
		return no("%w", errors.Join(bad...))
	}
	return nil
}

func (v *restartVerb) print(byService [][]*restarting) error {
	if !v.json {
		for _, p := range slices.Concat(byService...) {
			v.say("%s: restart %s: %s", p.label, p.State, p.before.Image)
		}
		return nil
	}
	var results []restartResult
	for _, processes := range byService {
		results = append(results, resultOfRestart(processes))
	}
	if len(results) == 1 {
		return term.JSON(v.Stdout, results[0], "  ")
	}
	return term.JSON(v.Stdout, results, "  ")
}

// choose reads the named processes, or else all. It fails unless every one of them can be restarted.
func (v *restartVerb) choose(ctx context.Context, r store.Records, only []string) ([]*restarting, error) {
	stack, err := status.Stack(ctx, v.live, r)
	if err != nil {
		return nil, err
	}
	names := []string{""}
	if r.Spec != nil {
		names = slices.DeleteFunc(r.Spec.ProcessNames(), func(name string) bool { return only != nil && !slices.Contains(only, name) })
	}
	var processes []*restarting
	for _, name := range names {
		p := &restarting{service: r.Service.Name, process: name, label: record.Label(r.Service.Name, name), stack: stack.Of(name)}
		if r.Spec != nil {
			p.spec = r.Spec.Of(name)
			if p.before, err = v.live.Service(ctx, p.stack, p.spec); err != nil {
				return nil, err
			}
		}
		if obstacle := restartObstacle(r, stack, p.before); obstacle != "" {
			return nil, no("cannot restart %s: %s", p.label, obstacle).then("To see the current state, run: " + v.command("status", p.label))
		}
		processes = append(processes, p)
	}
	return processes, nil
}

// follow judges the restarts that have not ended, and names those that still have not.
func (v *restartVerb) follow(ctx context.Context, processes []*restarting) (string, error) {
	var open []string
	for _, p := range processes {
		if p.State.Final() {
			continue
		}
		now, err := v.live.Service(ctx, p.stack, p.spec)
		if err == nil {
			err = v.live.ReadTasks(ctx, &now, p.stack, p.spec)
		}
		if err != nil {
			return "", err
		}
		if p.Verdict = p.Judge(v.Now(), p.spec, now); !p.State.Final() {
			v.progress.Say(p.label, p.story())
			open = append(open, p.label)
		}
	}
	return brief(open), nil
}

func resultOfRestart(processes []*restarting) restartResult {
	worse := map[record.State]int{record.RollingOut: 1, record.Superseded: 2, record.Failed: 3}
	first := processes[0]
	result := restartResult{Service: first.service, restarted: restarted{"", first.Deployment, first.before.Image, first.State, first.Reason}}
	for _, p := range processes {
		if p.process != "" {
			result.Processes = append(result.Processes, restarted{p.process, p.Deployment, p.before.Image, p.State, p.Reason})
		}
		if worse[p.State] > worse[result.State] {
			result.State, result.Reason = p.State, p.label+": "+p.Reason
		}
	}
	return result
}

// restartObstacle says why the service cannot be restarted now, or "".
func restartObstacle(r store.Records, stack live.Stack, service live.Service) string {
	switch {
	case r.Status.Active.Exists(), r.Status.Next.Exists() && !stack.Stuck():
		return "a release is under way, and replaces the tasks itself"
	case stack.Busy():
		return "the stack " + stack.Name + " is in " + stack.Status
	case service.ARN == "":
		return "nothing runs before the first release"
	}
	return ""
}
