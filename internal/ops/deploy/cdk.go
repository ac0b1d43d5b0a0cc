package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
)

// A CDK is the cdk command, with what each run of it is given.
type CDK struct {
	Start Starter
	Command
	// Identity, if set, returns the arguments and variables that give the next run its credentials.
	Identity func(context.Context) (args, env []string, err error)
	// DeployFlags go to cdk deploy alone.
	DeployFlags Flags
	// Outputs, if set, gathers those of all runs.
	Outputs *OutputsFile
}

func (c CDK) start(ctx context.Context, args ...string) (<-chan error, error) {
	command := c.Command
	command.Args = slices.Concat(args, c.Args)
	if args[0] != "synth" { // synthesis runs the app, which may read any variable
		command.Env = slices.Concat(command.Env, unplannedVariables)
	}
	if c.Identity != nil {
		args, env, err := c.Identity(ctx)
		if err != nil {
			return nil, err
		}
		command.Args = append(command.Args, args...)
		command.Env = slices.Concat(command.Env, env)
	}
	return c.Start(ctx, command), nil
}

// Synthesize writes the cloud assembly to a folder. Each context is a KEY=VALUE for the app.
func (c CDK) Synthesize(ctx context.Context, folder string, contexts []string) error {
	args := []string{"synth", "--quiet", "--output", folder}
	for _, pair := range contexts {
		args = append(args, "--context", pair)
	}
	done, err := c.start(ctx, args...)
	if err != nil {
		return err
	}
	return <-done
}

// deployArgs returns the arguments of cdk deploy. It asks for no approval, since the plan has shown what cdk would ask about.
// It asks for the rollback, since a flag outranks CDK_ROLLBACK, cdk.json and ~/.cdk.json.
func deployArgs(folder string, stacks []string, images int, flags Flags) []string {
	concurrency := strconv.Itoa(max(images, 4))
	defaults := []flagValue{{"require-approval", "never"}, {"progress", "events"}, {"concurrency", concurrency}, {"rollback", "true"}}
	return slices.Concat([]string{"deploy", "--app", folder, "--exclusively"}, stacks, flags.orDefaults(defaults))
}

func (d *Deploy) deployInWaves(ctx context.Context, waves [][]assembly.Stack) error {
	for _, wave := range waves {
		if err := d.retry(ctx, d.checkMayGoOn); err != nil {
			return err
		}
		if err := d.deployWave(ctx, wave); err != nil {
			return err
		}
	}
	return nil
}

// checkMayGoOn fails if something has happened after which cdk must deploy no more.
func (d *Deploy) checkMayGoOn(ctx context.Context) error {
	if err := d.checkNoneGivenUp(ctx); err != nil {
		return err
	}
	return d.checkRewritesSafe(ctx)
}

func (d *Deploy) deployStacks(ctx context.Context, stacks []assembly.Stack, check func(context.Context) error) error {
	var paths, quick []string
	for _, stack := range stacks {
		paths = append(paths, stack.Path)
		// A rollback skips the traffic steps. The controller turns them on again as it removes the gates.
		if d.Back && d.bringsImage(stack) && stack.Get("Parameters", record.QuickParameter) != nil {
			quick = append(quick, "--parameters", stack.Name+":"+record.QuickParameter+"=true")
		}
	}
	began := d.Now()
	err := d.runCDK(ctx, append(deployArgs(d.Folder, paths, len(d.Images), d.CDK.DeployFlags), quick...), check)
	if err != nil {
		return d.withInvalid(ctx, err, stacks, began)
	}
	return d.CDK.Outputs.collect()
}

// neverStop is the check for a run of cdk that nothing but an interrupt or the timeout stops.
func neverStop(context.Context) error { return nil }

// runCDK runs the command to its end, unless a check finds that it must stop.
func (d *Deploy) runCDK(ctx context.Context, args []string, check func(context.Context) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	done, err := d.CDK.start(running, args...)
	if err != nil {
		return err
	}
	run := &cdkRun{done: done}
	err = d.awaitWith(ctx, run.cutsShort(d.Sleep), func() (string, error) {
		if run.hasEnded() {
			return "", nil
		}
		return awaitedCDK, check(ctx)
	})
	stop()
	if !run.ended {
		<-done
	}
	return cmp.Or(err, run.result)
}

// A cdkRun is a cdk command that has been started.
type cdkRun struct {
	done   <-chan error
	ended  bool
	result error
}

func (r *cdkRun) hasEnded() bool {
	select {
	case r.result = <-r.done:
		r.ended = true
	default:
	}
	return r.ended
}

// cutsShort returns a sleep that ends as soon as the run does.
func (r *cdkRun) cutsShort(sleep once.Sleep) once.Sleep {
	return func(ctx context.Context, interval time.Duration) error {
		asleep, wake := context.WithCancel(ctx)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			select {
			case r.result = <-r.done:
				r.ended = true
				wake()
			case <-asleep.Done():
			}
		})
		err := sleep(asleep, interval)
		wake()
		watcher.Wait()
		if r.ended && errors.Is(err, context.Canceled) {
			return ctx.Err()
		}
		return err
	}
}
