// Package run starts a task that runs once, on request: a service's own, with the image
// that it runs and another command. It is no part of a release, and changes no record.
package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/runner"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/oneoff"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/workload"
)

// A Size is a task's CPU units and MiB. What is zero is not given.
type Size struct{ CPU, Memory int }

// A Request says what to run: a command, the job with some name, or a console.
type Request struct {
	// Process may be "" for the job of any one process.
	Process string
	Command []string
	Job     string
	// Console asks for a task that runs nothing until it is entered. See [Run.Target].
	Console bool
	// Size goes over that of the process or of the job.
	Size Size
}

// A launch is how a task differs from those of its process.
type launch struct {
	process string
	command []string
	env     map[string]string
	size    Size   // a job's own
	group   string // makes the task a run of the job whose group it is
}

// ErrUnreleased means that there is no image to run.
var ErrUnreleased = errors.New("there is no image to run before the first release")

// A Run is one task on its way.
type Run struct {
	oneoff.Run
	// Process is the one whose task definition it copies.
	Process string
	// Task is what ECS last showed. Its ID is empty until ECS shows it.
	Task tasks.Task
	// Image is the one that it runs, and Logged says whether its output goes to CloudWatch Logs.
	Image  string
	Logged bool
	// Waiting says why ECS has not taken the task yet, or is "".
	Waiting string
	// InDoubt means that ECS may have started the task, though its id is not known.
	InDoubt bool

	shown        types.Task
	runningSince time.Time

	task   runner.Task
	source live.Definition
	token  string
	runner runner.Runner
	live   *live.Reader
}

// Prepare reads how the process runs. It starts nothing.
func Prepare(ctx context.Context, cfg aws.Config, now time.Time, records store.Records, req Request) (*Run, error) {
	stack, err := status.Stack(ctx, live.New(cfg), records)
	if err != nil {
		return nil, err
	}
	if records.Spec == nil || stack.Outputs[record.OutputServiceARN] == "" {
		return nil, ErrUnreleased
	}
	l := launch{process: req.Process, command: req.Command}
	if req.Job != "" {
		job, err := jobs.Named(ctx, store.New(cfg), now, records, req.Process, req.Job)
		if err != nil {
			return nil, err
		}
		if err := checkOverlap(ctx, live.New(cfg), records, job); err != nil {
			return nil, err
		}
		l, err = launchOfJob(ctx, cfg, stack, job.Process, job.Name)
		if err != nil {
			return nil, err
		}
	}
	r, err := newRun(ctx, cfg, records, stack, l)
	if err != nil {
		return nil, err
	}
	if req.Console {
		r.makeConsole()
	}
	return r, r.resize(l.size, req.Size)
}

func newRun(ctx context.Context, cfg aws.Config, records store.Records, stack live.Stack, l launch) (*Run, error) {
	service, spec := records.Service, records.Spec
	r := &Run{
		Run: oneoff.Run{Timeout: math.MaxInt64}, Process: l.process,
		token: rand.Text(), runner: runner.New(cfg, service.Environment), live: live.New(cfg),
	}
	running, err := r.live.Service(ctx, stack.Of(l.process), spec.Of(l.process))
	if err != nil {
		return nil, err
	} else if running.ARN == "" {
		return nil, ErrUnreleased
	}
	definition := running.TaskDefinition
	if running.Image != records.Status.Good { // in a rollout, the new image has yet to show that it works
		definition = cmp.Or(running.Outgoing, definition)
	}
	if r.source, err = r.live.TaggedDefinition(ctx, definition); err != nil {
		return nil, err
	}
	for _, c := range r.source.ContainerDefinitions {
		if aws.ToString(c.Name) == spec.Container {
			r.Logged = spec.LogGroup != "" && c.LogConfiguration != nil && c.LogConfiguration.LogDriver == types.LogDriverAwslogs
		}
	}
	r.Image = live.ImageIn(r.source.ContainerDefinitions, spec.Container)
	// The images stay, and so do their credentials: the task needs no Repository.
	r.task = runner.Task{
		OneOff: placeOf(running.Described), Cluster: spec.Cluster, Container: spec.Container, Image: image.Split(r.Image).Main,
		Family: service.RunFamily(), StartedBy: service.RunBy(l.process), Group: l.group, Env: l.env,
	}
	r.task.Command = l.command
	r.task.Tagging, _, err = r.live.Tagging(ctx, spec.Cluster, running.ARN, r.source)
	return r, err
}

const fargate = string(types.LaunchTypeFargate)

// placeOf returns where a service's tasks run, but never Spot, which could end the command halfway.
func placeOf(s types.Service) record.OneOff {
	where := record.OneOff{LaunchType: string(s.LaunchType), PlatformVersion: aws.ToString(s.PlatformVersion)}
	if len(s.CapacityProviderStrategy) > 0 {
		where.LaunchType, where.CapacityProvider = "", aws.ToString(s.CapacityProviderStrategy[0].CapacityProvider)
	}
	if where.CapacityProvider == fargate || where.CapacityProvider == fargate+"_SPOT" {
		where.LaunchType, where.CapacityProvider = fargate, ""
	}
	for _, c := range s.PlacementConstraints {
		if c.Type == types.PlacementConstraintTypeMemberOf {
			where.MemberOf = append(where.MemberOf, aws.ToString(c.Expression))
		}
	}
	if n := s.NetworkConfiguration; n != nil && n.AwsvpcConfiguration != nil {
		vpc := n.AwsvpcConfiguration
		where.Subnets, where.SecurityGroups, where.PublicIP = vpc.Subnets, vpc.SecurityGroups, vpc.AssignPublicIp == types.AssignPublicIpEnabled
	}
	return where
}

// resize gives the task another size. On Fargate, the half that is not given grows as the other needs.
func (r *Run) resize(usual, asked Size) error {
	if cmp.Or(usual, asked) == (Size{}) {
		return nil
	}
	wantCPU := cmp.Or(asked.CPU, usual.CPU, number(aws.ToString(r.source.Cpu)))
	wantMemory := cmp.Or(asked.Memory, usual.Memory, number(aws.ToString(r.source.Memory)))
	if r.task.LaunchType == fargate {
		offeredCPU, offeredMemory := workload.FargateSize(wantCPU, wantMemory)
		if cmp.Or(asked.CPU, offeredCPU) != offeredCPU || cmp.Or(asked.Memory, offeredMemory) != offeredMemory {
			return fmt.Errorf("there is no Fargate task of %d CPU units and %d MiB; the nearest is --cpu %d --memory %d",
				wantCPU, wantMemory, offeredCPU, offeredMemory)
		}
		wantCPU, wantMemory = offeredCPU, offeredMemory
	}
	r.source.Cpu, r.source.Memory = new(strconv.Itoa(wantCPU)), new(strconv.Itoa(wantMemory))
	return nil
}

// number reads a task's size. One that is not given is 0.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// Step makes the calls that are due, and returns the stage that the run has then reached. After an error it can be
// called again, and starts no second task. A [model.Refusal] is final.
func (r *Run) Step(ctx context.Context, now time.Time) (oneoff.Stage, error) {
	if stage := r.Stage(now, r.Task.Seen); stage == oneoff.Unregistered || stage == oneoff.Unstarted {
		if err := r.start(ctx, now); err != nil {
			return stage, err
		}
	}
	if r.ID != "" {
		shown, err := r.live.Task(ctx, r.task.Cluster, r.ID)
		if err != nil {
			return oneoff.Running, err
		}
		r.Task.Seen.ID = ""
		if shown != nil {
			r.shown, r.Task = *shown, tasks.Describe(*shown, r.task.Container)
		}
	}
	return r.Stage(now, r.Task.Seen), nil
}

func (r *Run) start(ctx context.Context, now time.Time) (err error) {
	if r.Definition == "" {
		r.Definition, err = r.runner.Register(ctx, r.task, r.source)
		r.Since = now
	}
	if err == nil {
		r.ID, err = r.runner.Start(ctx, r.task, r.Definition, r.token)
	}
	_, notYet := errors.AsType[model.NotYet](err)
	_, spent := errors.AsType[model.Spent](err)
	_, refused := errors.AsType[model.Refusal](err)
	r.InDoubt = err != nil && r.Definition != "" && !notYet && !spent && !refused
	if spent {
		r.token = rand.Text()
	}
	switch {
	case notYet || spent:
		r.Waiting = err.Error()
		return nil
	case err == nil:
		r.Waiting, r.Since = "", now
	}
	return err
}
