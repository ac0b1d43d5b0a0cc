package rig

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/holdfast/holdfast/internal/awsclient"
	"github.com/holdfast/holdfast/internal/record"
	"github.com/holdfast/holdfast/internal/store"
	"github.com/holdfast/holdfast/test/sandbox"
)

// An Account is an administrator's view of one account and region of a sandbox. It
// asks AWS's APIs what runs, and takes nothing on the product's word.
type Account struct {
	*sandbox.Sandbox
	Caller sandbox.Caller
	SSM    *ssm.Client
	ECS    *ecs.Client
	ECR    *ecr.Client
	CFN    *cloudformation.Client
	Store  *store.Store
	// ImportExisting makes deploys take up retained resources.
	ImportExisting bool

	t T
}

var ctx = context.Background()

// step is the modelled time between two looks at something awaited.
const step = 2 * time.Second

// NewAccount returns a caller's handles on a sandbox.
func NewAccount(t T, s *sandbox.Sandbox, caller sandbox.Caller) *Account {
	cfg := s.Config(caller)
	return &Account{s, caller, ssm.NewFromConfig(cfg), ecs.NewFromConfig(cfg), ecr.NewFromConfig(cfg), cloudformation.NewFromConfig(cfg), store.New(cfg), false, t}
}

// Push puts an image in an ECR repository, and returns it by digest. The sandbox
// reads its behaviour from the tag: see docs/sandbox.md.
func (a *Account) Push(repository, tag string) string {
	a.t.Helper()
	return a.PushManifest(repository, tag, fmt.Sprintf(`{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","annotations":{"tag":%q}}`, tag))
}

// PushManifest is Push for a given manifest.
func (a *Account) PushManifest(repository, tag, manifest string) string {
	a.t.Helper()
	image := Must(a.ECR.PutImage(ctx, &ecr.PutImageInput{RepositoryName: &repository, ImageTag: &tag, ImageManifest: &manifest}))(a.t).Image
	return fmt.Sprintf("%s.dkr.ecr.%s.amazonaws.com/%s@%s", *image.RegistryId, a.ECR.Options().Region, repository, *image.ImageId.ImageDigest)
}

// Put writes a parameter, and returns its version.
func (a *Account) Put(name, value string) int64 {
	a.t.Helper()
	return Must(a.SSM.PutParameter(ctx, &ssm.PutParameterInput{Name: &name, Value: &value, Type: ssmtypes.ParameterTypeString, Overwrite: aws.Bool(true)}))(a.t).Version
}

// Get reads a parameter, or returns "".
func (a *Account) Get(name string) string {
	a.t.Helper()
	return Must(a.Store.Get(ctx, name))(a.t)[name].Value
}

// Request is all that a pipeline does: one write to desired-image.
func (a *Account) Request(service record.Service, value string) int64 {
	a.t.Helper()
	return a.Put(service.Parameter(record.DesiredImage), value)
}

// Release makes a request and waits for its end.
func (a *Account) Release(service record.Service, value string) record.Release {
	a.t.Helper()
	return a.Await(service, a.Request(service, value))
}

// Await waits until the history has the release.
func (a *Account) Await(service record.Service, version int64) record.Release {
	a.t.Helper()
	id := Must(a.Store.Version(ctx, service.Parameter(record.DesiredImage), version))(a.t).ID()
	var history []record.Release
	found := -1
	a.Until(func() bool {
		history = Must(a.Store.History(ctx, service))(a.t)
		found = slices.IndexFunc(history, func(r record.Release) bool { return r.Is(id) })
		return found >= 0
	}, func() string {
		return fmt.Sprintf("release %d to end; the status is %s", version, a.Get(service.Parameter(record.StatusRecord)))
	})
	return history[found]
}

// Status reads the status of a service.
func (a *Account) Status(service record.Service) record.Status {
	a.t.Helper()
	return Must(a.Store.Read(ctx, service))(a.t).Status
}

// Until lets up to an hour of modelled time pass.
func (a *Account) Until(done func() bool, awaited func() string) {
	a.t.Helper()
	for range time.Hour / step {
		if done() {
			return
		}
		a.Advance(step)
	}
	a.t.Fatalf("waited in vain for %s", awaited())
}

// Stack describes a stack. One that does not exist has no status.
func (a *Account) Stack(name string) cfntypes.Stack {
	a.t.Helper()
	out, err := a.CFN.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if awsclient.Says(err, "does not exist") {
		return cfntypes.Stack{}
	}
	return Must(out, err)(a.t).Stacks[0]
}

// Output returns one output of a stack, or "".
func (a *Account) Output(stack, key string) string {
	a.t.Helper()
	for _, output := range a.Stack(stack).Outputs {
		if *output.OutputKey == key {
			return *output.OutputValue
		}
	}
	return ""
}

// Resource returns the first resource of a type in a stack, or the zero Resource.
func (a *Account) Resource(stack, resourceType string) sandbox.Resource {
	for _, r := range a.Resources(aws.ToString(a.Stack(stack).StackId)) {
		if r.Type == resourceType {
			return r
		}
	}
	return sandbox.Resource{}
}

// Service describes the ECS service of a stack, or returns nil.
func (a *Account) Service(stack string) *ecstypes.Service {
	a.t.Helper()
	arn := a.Resource(stack, "AWS::ECS::Service").PhysicalID
	if arn == "" {
		return nil
	}
	out := Must(a.ECS.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: aws.String(path.Base(path.Dir(arn))), Services: []string{arn}}))(a.t)
	if len(out.Services) == 0 || *out.Services[0].Status != "ACTIVE" {
		return nil
	}
	return &out.Services[0]
}

// Running counts, by the image of their first container, the running tasks of a stack's service.
func (a *Account) Running(stack string) map[string]int {
	a.t.Helper()
	running := map[string]int{}
	service := a.Service(stack)
	if service == nil {
		return running
	}
	arns := Must(a.ECS.ListTasks(ctx, &ecs.ListTasksInput{Cluster: service.ClusterArn, ServiceName: service.ServiceName}))(a.t).TaskArns
	if len(arns) == 0 {
		return running
	}
	for _, task := range Must(a.ECS.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: service.ClusterArn, Tasks: arns}))(a.t).Tasks {
		if *task.LastStatus == "RUNNING" {
			running[*task.Containers[0].Image]++
		}
	}
	return running
}

// WantRunning fails unless ECS is set to run count tasks of the image, and soon runs those alone.
func (a *Account) WantRunning(stack, image string, count int) {
	a.t.Helper()
	service := a.Service(stack)
	if service == nil {
		a.t.Fatalf("%s has no ECS service; want %d of %s", stack, count, image)
		return
	}
	if got := *a.TaskDefinition(*service.TaskDefinition).ContainerDefinitions[0].Image; got != image {
		a.t.Fatalf("%s is set to run %s; want %s", stack, got, image)
	}
	for range 30 {
		if running := a.Running(stack); len(running) == min(count, 1) && running[image] == count {
			return
		}
		a.Advance(step)
	}
	a.t.Fatalf("%s runs %v; want %d of %s", stack, a.Running(stack), count, image)
}

// TaskDefinition describes a task definition.
func (a *Account) TaskDefinition(arn string) *ecstypes.TaskDefinition {
	a.t.Helper()
	return Must(a.ECS.DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{TaskDefinition: &arn}))(a.t).TaskDefinition
}

// Scale sets a service's count as the autoscaler would.
func (a *Account) Scale(stack string, count int) {
	a.t.Helper()
	service := a.Service(stack)
	Must(a.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: service.ClusterArn, Service: service.ServiceArn, DesiredCount: aws.Int32(int32(count))}))(a.t)
}

// ShipThroughECS does what most pipelines do: it registers a revision with the image, and points the service at it.
func (a *Account) ShipThroughECS(stack, image string) {
	a.t.Helper()
	service := a.Service(stack)
	old := a.TaskDefinition(*service.TaskDefinition)
	old.ContainerDefinitions[0].Image = &image
	revision := Must(a.ECS.RegisterTaskDefinition(ctx, &ecs.RegisterTaskDefinitionInput{
		Family: old.Family, ContainerDefinitions: old.ContainerDefinitions, Cpu: old.Cpu, Memory: old.Memory, NetworkMode: old.NetworkMode,
		ExecutionRoleArn: old.ExecutionRoleArn, TaskRoleArn: old.TaskRoleArn, RequiresCompatibilities: old.RequiresCompatibilities,
	}))(a.t).TaskDefinition
	Must(a.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: service.ClusterArn, Service: service.ServiceArn, TaskDefinition: revision.TaskDefinitionArn}))(a.t)
}

// WantNothingUnmodelled fails if the sandbox was asked for something that it lacks, or if IAM refused a call.
func (a *Account) WantNothingUnmodelled() {
	a.t.Helper()
	if missing := a.Unsupported(); len(missing) > 0 {
		a.t.Fatalf("the sandbox does not model %v", missing)
	}
	for _, call := range a.Calls() {
		if call.Denied {
			a.t.Fatalf("%s may not %s on %v", call.Caller, call.Action, call.Resources)
		}
	}
}
