package live

import (
	"context"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
)

// readAhead holds what was read for many services at once. It only saves calls: what it lacks is read by
// itself, and that call alone says whether the thing is absent, denied or failing. So reading ahead never fails.
type readAhead struct {
	stacks   map[string]cfntypes.Stack // by name and by id
	services map[serviceIn]types.Service
	images   map[containerIn]string
	// definitions holds the task definitions that have been read, by ARN. It may be nil.
	definitions *sync.Map
	// listing returns the one listing of the region's stacks. It may be nil.
	listing func() ([]cfntypes.StackSummary, error)
}

type (
	serviceIn   struct{ cluster, arn string }
	containerIn struct{ definition, name string }
)

// soughtPerPage bounds a listing, which may be mostly of other things: it gets a page for each ten that are sought.
const soughtPerPage = 10

// WithStacks returns a Reader that answers for the named services' stacks from one listing, and so
// sees no later change to them. Those stacks do not say whether they are Protected.
func (r Reader) WithStacks(ctx context.Context, names []string) *Reader {
	r.ahead.stacks = map[string]cfntypes.Stack{}
	sought := slices.Clone(names)
	resolved := func(p cfntypes.Parameter) bool { return p.ResolvedValue != nil }
	pages := cloudformation.NewDescribeStacksPaginator(r.cfn, &cloudformation.DescribeStacksInput{})
	for left := len(sought) / soughtPerPage; left > 0 && len(sought) > 0 && pages.HasMorePages(); left-- {
		page, err := pages.NextPage(ctx)
		if err != nil {
			break
		}
		for _, stack := range page.Stacks {
			name := aws.ToString(stack.StackName)
			i := slices.Index(sought, name)
			if i >= 0 && stack.StackStatus != cfntypes.StackStatusDeleteComplete && slices.ContainsFunc(stack.Parameters, resolved) {
				r.ahead.stacks[name], r.ahead.stacks[aws.ToString(stack.StackId)] = stack, stack
				sought = slices.Delete(sought, i, i+1)
			}
		}
	}
	return &r
}

// WithDefinitions returns a Reader that reads no task definition twice, since a revision's containers never change.
func (r Reader) WithDefinitions() *Reader {
	r.ahead.definitions = &sync.Map{}
	return &r
}

// WithListing returns a Reader that lists the region's stacks at most once.
func (r *Reader) WithListing(ctx context.Context) *Reader {
	once := *r
	once.ahead.listing = sync.OnceValues(func() ([]cfntypes.StackSummary, error) { return r.listStacks(ctx) })
	return &once
}

// A Process is the stack and the spec of one ECS service, as [Reader.Service] takes them.
type Process struct {
	Stack Stack
	Spec  *record.Spec
}

// WithServices returns a Reader that has read the processes' ECS services together, and so sees no later change to them.
func (r Reader) WithServices(ctx context.Context, processes []Process) *Reader {
	r.ahead.services, r.ahead.images = map[serviceIn]types.Service{}, map[containerIn]string{}
	arns := map[string][]string{} // by cluster
	for _, p := range processes {
		if arn := p.Stack.Outputs[record.OutputServiceARN]; arn != "" {
			arns[p.Spec.Cluster] = append(arns[p.Spec.Cluster], arn)
		}
	}
	for cluster := range arns {
		r.readServices(ctx, cluster, arns[cluster])
		expected := map[containerIn]string{}
		for _, p := range processes {
			service, definition := r.ahead.services[serviceIn{cluster, p.Stack.Outputs[record.OutputServiceARN]}], p.Stack.Outputs[record.OutputTaskDefinition]
			if p.Stack.Recalled != nil {
				r.ahead.images[containerIn{definition, p.Spec.Container}] = p.Stack.Image
			} else if service.RunningCount > 0 && aws.ToString(service.TaskDefinition) == definition {
				expected[containerIn{definition, p.Spec.Container}] = p.Stack.Image
			}
		}
		r.confirmImages(ctx, cluster, expected)
	}
	return &r
}

func (r *Reader) readServices(ctx context.Context, cluster string, arns []string) {
	const mostPerCall = 10
	if len(arns) == 1 {
		return
	}
	batches, _ := awsclient.ReadEach(ctx, slices.Collect(slices.Chunk(arns, mostPerCall)), func(ctx context.Context, batch []string) ([]types.Service, error) {
		out, err := r.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: &cluster, Services: batch})
		if err != nil {
			return nil, err
		}
		return out.Services, nil
	})
	for _, service := range slices.Concat(batches...) {
		r.ahead.services[serviceIn{cluster, aws.ToString(service.ServiceArn)}] = service
	}
}

// confirmImages learns task definitions' images from their tasks, since ECS describes a hundred tasks in a call and
// only one definition. A task may spell its image otherwise than its definition does, so only the expected image counts.
func (r *Reader) confirmImages(ctx context.Context, cluster string, expected map[containerIn]string) {
	pages := ecs.NewListTasksPaginator(r.ecs, &ecs.ListTasksInput{Cluster: &cluster})
	for left := len(expected) / soughtPerPage; left > 0 && len(expected) > 0 && pages.HasMorePages(); left-- {
		tasks, err := r.nextTasks(ctx, &cluster, pages)
		if err != nil {
			return
		}
		for _, task := range tasks {
			for _, c := range task.Containers {
				key := containerIn{aws.ToString(task.TaskDefinitionArn), aws.ToString(c.Name)}
				if image := expected[key]; image != "" && image == aws.ToString(c.Image) {
					r.ahead.images[key] = image
				}
				delete(expected, key)
			}
		}
	}
}
