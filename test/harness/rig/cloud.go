package rig

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Cloud is one account and region as AWS's APIs show it, so it may be a sandbox's
// or a real one. It asks what runs, and takes nothing on the product's word.
type Cloud struct {
	SSM   *ssm.Client
	ECS   *ecs.Client
	ECR   *ecr.Client
	CFN   *cloudformation.Client
	Store *store.Store
	// Wait lets a modelled duration pass.
	Wait func(time.Duration)

	t           T
	serviceARNs func(stack string) map[string]string // by logical id
}

var ctx = context.Background()

// step is the modelled time between two looks at something awaited.
const step = 2 * time.Second

// NewCloud returns the handles on whatever account the configuration reaches.
func NewCloud(t T, cfg aws.Config, wait func(time.Duration)) *Cloud {
	c := &Cloud{SSM: ssm.NewFromConfig(cfg), ECS: ecs.NewFromConfig(cfg), ECR: ecr.NewFromConfig(cfg), CFN: cloudformation.NewFromConfig(cfg), Store: store.New(cfg), Wait: wait, t: t}
	c.serviceARNs = c.listedServices
	return c
}

func (c *Cloud) listedServices(stack string) map[string]string {
	c.t.Helper()
	out, err := c.CFN.DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{StackName: &stack})
	if awsclient.Says(err, "does not exist") {
		return nil
	}
	arns := map[string]string{}
	for _, r := range Must(out, err)(c.t).StackResources {
		if *r.ResourceType == serviceType {
			arns[*r.LogicalResourceId] = aws.ToString(r.PhysicalResourceId)
		}
	}
	return arns
}

// PushManifest puts a manifest in an ECR repository, and returns the image by digest.
func (c *Cloud) PushManifest(repository, tag, manifest string) string {
	c.t.Helper()
	image := Must(c.ECR.PutImage(ctx, &ecr.PutImageInput{RepositoryName: &repository, ImageTag: &tag, ImageManifest: &manifest}))(c.t).Image
	return fmt.Sprintf("%s.dkr.ecr.%s.amazonaws.com/%s@%s", *image.RegistryId, c.ECR.Options().Region, repository, *image.ImageId.ImageDigest)
}

// Put writes a parameter, and returns its version.
func (c *Cloud) Put(name, value string) int64 {
	c.t.Helper()
	return Must(c.SSM.PutParameter(ctx, &ssm.PutParameterInput{Name: &name, Value: &value, Type: ssmtypes.ParameterTypeString, Overwrite: aws.Bool(true)}))(c.t).Version
}

// Get reads a parameter, or returns "".
func (c *Cloud) Get(name string) string {
	c.t.Helper()
	return Must(c.Store.Get(ctx, name))(c.t)[name].Value
}

// DeleteParameter removes a parameter, which must exist.
func (c *Cloud) DeleteParameter(name string) {
	c.t.Helper()
	Must(c.SSM.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: &name}))(c.t)
}

// Request is all that a pipeline does: one write to desired-image.
func (c *Cloud) Request(service record.Service, value string) int64 {
	c.t.Helper()
	return c.Put(service.Parameter(record.DesiredImage), value)
}

// Release makes a request and waits for its end.
func (c *Cloud) Release(service record.Service, value string) record.Release {
	c.t.Helper()
	return c.Await(service, c.Request(service, value))
}

// Await waits until the history has the release.
func (c *Cloud) Await(service record.Service, version int64) record.Release {
	c.t.Helper()
	id := Must(c.Store.Version(ctx, service.Parameter(record.DesiredImage), version))(c.t).ID()
	var history []record.Release
	found := -1
	c.Until(func() bool {
		history = Must(c.Store.History(ctx, service))(c.t)
		found = slices.IndexFunc(history, func(r record.Release) bool { return r.Is(id) })
		return found >= 0
	}, func() string {
		return fmt.Sprintf("release %d to end; the status is %s", version, c.Get(service.Parameter(record.StatusRecord)))
	})
	return history[found]
}

// Status reads the status of a service.
func (c *Cloud) Status(service record.Service) record.Status {
	c.t.Helper()
	return Must(c.Store.Read(ctx, service))(c.t).Status
}

// Reaches waits until the service's active release is at a step.
func (c *Cloud) Reaches(service record.Service, state record.State) {
	c.t.Helper()
	c.Until(func() bool { return c.Status(service).Active.State == state }, func() string { return "the step " + string(state) })
}

// Until lets up to an hour of modelled time pass.
func (c *Cloud) Until(done func() bool, awaited func() string) {
	c.t.Helper()
	for range time.Hour / step {
		if done() {
			return
		}
		c.Wait(step)
	}
	c.t.Fatalf("waited in vain for %s", awaited())
}

// Stack describes a stack. One that does not exist has no status.
func (c *Cloud) Stack(name string) cfntypes.Stack {
	c.t.Helper()
	out, err := c.CFN.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if awsclient.Says(err, "does not exist") {
		return cfntypes.Stack{}
	}
	return Must(out, err)(c.t).Stacks[0]
}

// Output returns one output of a stack, or "".
func (c *Cloud) Output(stack, key string) string {
	c.t.Helper()
	for _, output := range c.Stack(stack).Outputs {
		if *output.OutputKey == key {
			return *output.OutputValue
		}
	}
	return ""
}

// Settle waits for a stack's operation to end, and returns its status.
func (c *Cloud) Settle(stack string) string {
	c.t.Helper()
	status := ""
	c.Wait(2 * step) // past the time in which a read may miss the start
	c.Until(func() bool {
		status = string(c.Stack(stack).StackStatus)
		return !strings.HasSuffix(status, "_IN_PROGRESS")
	}, func() string { return stack + " to leave " + status })
	return status
}

// Failures returns the reasons of a stack's failed events, newest first.
func (c *Cloud) Failures(stack string) string {
	c.t.Helper()
	var reasons []string
	for _, e := range Must(c.CFN.DescribeStackEvents(ctx, &cloudformation.DescribeStackEventsInput{StackName: &stack}))(c.t).StackEvents {
		if strings.HasSuffix(string(e.ResourceStatus), "_FAILED") {
			reasons = append(reasons, *e.LogicalResourceId+": "+aws.ToString(e.ResourceStatusReason))
		}
	}
	return strings.Join(reasons, "; ")
}
