// Package runner makes the calls to ECS for a task that runs once. Package oneoff says which call is next.
package runner

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Task says what to run, and where.
type Task struct {
	record.OneOff
	Cluster string
	// Container is the one that gets the command, and Image replaces its image wherever the task has that.
	// If Image is a bundle, it also replaces those of the released sidecars.
	Container, Image string
	// Repository is that of Image, if it may take other credentials than the image that it replaces.
	Repository *record.Repository
	// Family is that of the copy. A revision in the service's own family could be taken for the service's.
	Family    string
	StartedBy string
	// Group is the task's group in ECS, or "" for the usual one.
	Group string
	// Env holds variables for Container, beside its own.
	Env map[string]string
	// Tagging is that of the service's own tasks.
	Tagging live.Tagging
	// Console has Container wait to be entered with ECS Exec, in place of running a command.
	Console bool
}

// A Runner runs tasks in one account and region. It sorts ECS's errors into
// [model.NotYet], [model.Spent] and [model.Refusal].
type Runner struct {
	ecs   *ecs.Client
	owner record.Environment
}

// New returns a Runner that tags its tasks as an environment's, whose roles may then stop them.
func New(cfg aws.Config, owner record.Environment) Runner {
	return Runner{ecs.NewFromConfig(cfg), owner}
}

// Register copies a service's task definition for the task, since RunTask cannot override an image.
func (r Runner) Register(ctx context.Context, t Task, source live.Definition) (definition string, err error) {
	in := t.copyOf(source)
	out, err := r.ecs.RegisterTaskDefinition(ctx, in)
	if awsclient.Denied(err) && awsclient.Says(err, "ecs:TagResource") { // nothing depends on the copy's tags
		in.Tags = nil
		out, err = r.ecs.RegisterTaskDefinition(ctx, in)
	}
	if err != nil {
		return "", judgeECS(err)
	}
	return path.Base(aws.ToString(out.TaskDefinition.TaskDefinitionArn)), nil
}

// tags returns the task's, with the environment's tag even if the service passes none on.
func (r Runner) tags(t Task) []types.Tag {
	tags := slices.DeleteFunc(settable(t.Tagging.Tags), func(tag types.Tag) bool { return aws.ToString(tag.Key) == record.EnvironmentTag })
	return append(tags, types.Tag{Key: new(record.EnvironmentTag), Value: new(r.owner.Tag())})
}

// Start starts the task and returns its id. With the same token it returns the same task.
func (r Runner) Start(ctx context.Context, t Task, definition, token string) (id string, err error) {
	where := t.OneOff
	in := &ecs.RunTaskInput{
		Cluster:        &t.Cluster,
		TaskDefinition: &definition,
		StartedBy:      &t.StartedBy,
		LaunchType:     types.LaunchType(where.LaunchType),

		Tags: r.tags(t), EnableECSManagedTags: t.Tagging.Managed, EnableExecuteCommand: t.Console,
	}
	if len(t.Env) > 0 {
		override := types.ContainerOverride{Name: &t.Container}
		for _, name := range slices.Sorted(maps.Keys(t.Env)) {
			override.Environment = append(override.Environment, types.KeyValuePair{Name: &name, Value: aws.String(t.Env[name])})
		}
		in.Overrides = &types.TaskOverride{ContainerOverrides: []types.ContainerOverride{override}}
	}
	if where.CapacityProvider != "" {
		in.CapacityProviderStrategy = []types.CapacityProviderStrategyItem{{CapacityProvider: &where.CapacityProvider, Weight: 1}}
	}
	for _, expression := range where.MemberOf {
		in.PlacementConstraints = append(in.PlacementConstraints, types.PlacementConstraint{Type: types.PlacementConstraintTypeMemberOf, Expression: &expression})
	}
	if t.Group != "" {
		in.Group = &t.Group
	}
	if where.PlatformVersion != "" {
		in.PlatformVersion = &where.PlatformVersion
	}
	if len(where.Subnets) > 0 {
		network := &types.AwsVpcConfiguration{Subnets: where.Subnets, SecurityGroups: where.SecurityGroups}
		if where.PublicIP {
			network.AssignPublicIp = types.AssignPublicIpEnabled
		}
		in.NetworkConfiguration = &types.NetworkConfiguration{AwsvpcConfiguration: network}
	}
	return r.run(ctx, in, token)
}

func (r Runner) run(ctx context.Context, in *ecs.RunTaskInput, token string) (id string, err error) {
	in.ClientToken = new(fmt.Sprintf("%x", sha256.Sum256([]byte("/"+*in.StartedBy+token)))) // tokens are shared by the cluster
	out, err := r.ecs.RunTask(ctx, in)
	// A deploy has changed the subnets or the like since the call that did start the task.
	if conflict, ok := errors.AsType[*types.ConflictException](err); ok && len(conflict.ResourceIds) > 0 {
		return path.Base(conflict.ResourceIds[0]), nil
	}
	if err != nil {
		return "", judgeECS(err)
	}
	if len(out.Tasks) == 0 {
		reason := "it gave no reason"
		for _, f := range out.Failures {
			reason = aws.ToString(f.Reason)
		}
		return "", model.Spent(reason)
	}
	return path.Base(aws.ToString(out.Tasks[0].TaskArn)), nil
}

// Read returns a task as ECS shows it. If ECS does not know it, its ID is empty.
func (r Runner) Read(ctx context.Context, cluster, id, container string) (health.Task, error) {
	out, err := r.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &cluster, Tasks: []string{id}})
	if awsclient.Denied(err) || awsclient.Is(err, "ClusterNotFoundException") { // the service has moved to another cluster since
		return health.Task{}, nil
	}
	if err != nil || len(out.Tasks) == 0 {
		return health.Task{}, err
	}
	return live.TaskOf(out.Tasks[0], container), nil
}

// Stop asks ECS to stop a task.
func (r Runner) Stop(ctx context.Context, cluster, id, reason string) error {
	const longestReason = 250
	_, err := r.ecs.StopTask(ctx, &ecs.StopTaskInput{Cluster: &cluster, Task: &id, Reason: aws.String(record.Clip(reason, longestReason))})
	return err
}

// passing matches what ECS reports as the caller's fault, though it passes by itself:
// a revision that is too new for RunTask to find, and limits on what may happen at once.
var passing = regexp.MustCompile(`(?i)task ?definition not found|too many concurrent attempts|provisioning capacity limit|limit on the number of tasks|request limit exceeded`)

func judgeECS(err error) error {
	if awsclient.Code(err) != "" && passing.MatchString(awsclient.Message(err)) {
		return model.NotYet(awsclient.Message(err))
	}
	if awsclient.Denied(err) || awsclient.Is(err, "ClientException", "InvalidParameterException", "ClusterNotFoundException",
		"PlatformUnknownException", "PlatformTaskDefinitionIncompatibilityException", "UnsupportedFeatureException", "BlockedException") {
		return model.Refusal(awsclient.Message(err))
	}
	return err
}
