package live

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Snapshot returns one of a stack that Locate has found, or else the last one. It reads no task definition that the last
// has already. It takes none of a stack that is not idle, or whose task definitions have another image than it has.
func (r *Reader) Snapshot(ctx context.Context, stack Stack, spec *record.Spec, last record.Snapshot) (record.Snapshot, error) {
	if spec == nil || !stack.Idle() || stack.Ignores != "" {
		return last, nil
	}
	next := record.Snapshot{
		Stamp:     record.StackStamp(stack.ID, stack.Status, stack.Updated, stack.Image),
		Processes: map[string]record.ProcessSnapshot{},
	}
	for _, name := range spec.ProcessNames() {
		outputs := stack.Of(name).Outputs
		p := record.ProcessSnapshot{
			Service: outputs[record.OutputServiceARN], Definition: outputs[record.OutputTaskDefinition], URL: outputs[record.OutputURL],
		}
		if was := last.Processes[name]; next.Stamp == last.Stamp && p.Definition == was.Definition {
			p.Mentions = was.Mentions
		} else if p.Definition != "" {
			definition, err := r.TaskDefinition(ctx, p.Definition)
			if err != nil || ImageIn(definition.ContainerDefinitions, spec.Container) != stack.Image {
				return last, err
			}
			p.Mentions = mentionsIn(definition.ContainerDefinitions, generatedName.MatchString)
		}
		next.Processes[name] = p
	}
	return next, nil
}

// Recall returns a service's stack from the snapshot in its status, if CloudFormation lists that stack as unchanged since,
// and with the good image. The stack has no parameters, and no more of its outputs than [Stack.Of] keeps.
// Recall is for a Reader from [Reader.WithListing].
func (r *Reader) Recall(ctx context.Context, spec *record.Spec, status record.Status) (Stack, bool) {
	if spec == nil || status.Snapshot.Stamp == "" {
		return Stack{}, false
	}
	listed, _ := r.listStacks(ctx) // without it, each stack is read by itself
	i := slices.IndexFunc(listed, func(s types.StackSummary) bool { return aws.ToString(s.StackName) == spec.Stack })
	if i < 0 {
		return Stack{}, false
	}
	stack := Stack{
		Stack:   cfn.Stack{Name: spec.Stack, ID: aws.ToString(listed[i].StackId), Status: string(listed[i].StackStatus), Image: status.Good},
		Updated: aws.ToTime(listed[i].LastUpdatedTime), Outputs: map[string]string{}, Recalled: status.Snapshot.Processes,
	}
	for _, name := range spec.ProcessNames() {
		p, known := stack.Recalled[name]
		if !known {
			return Stack{}, false
		}
		key := record.ProcessKey(name)
		stack.Outputs[key+record.OutputServiceARN], stack.Outputs[key+record.OutputTaskDefinition] = p.Service, p.Definition
		stack.Outputs[key+record.OutputURL] = p.URL
	}
	return stack, record.StackStamp(stack.ID, stack.Status, stack.Updated, stack.Image) == status.Snapshot.Stamp
}
