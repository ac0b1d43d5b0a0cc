package live

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Stack is a deployed stack.
type Stack struct {
	cfn.Stack
	Description string
	Parameters  []types.Parameter
	Outputs     map[string]string
	Protected   bool      // against termination
	Updated     time.Time // when its latest update started
	// Recalled is set, by process, if the stack is from a snapshot: see [Reader.Recall].
	Recalled map[string]record.ProcessSnapshot
}

// Stack reads a stack by name or id. One that does not exist has no Status.
func (r *Reader) Stack(ctx context.Context, name string) (Stack, error) {
	stack := Stack{Stack: cfn.Stack{Name: name}, Outputs: map[string]string{}}
	found, known := r.ahead.stacks[name]
	if !known {
		out, err := r.cfn.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
		if awsclient.Says(err, "does not exist") {
			return stack, nil
		}
		if err != nil || len(out.Stacks) == 0 {
			return stack, err
		}
		found = out.Stacks[0]
	}
	stack.ID, stack.Status, stack.Parameters = aws.ToString(found.StackId), string(found.StackStatus), found.Parameters
	stack.Name, stack.Updated = aws.ToString(found.StackName), aws.ToTime(found.LastUpdatedTime)
	stack.Protected, stack.DeployRole = aws.ToBool(found.EnableTerminationProtection), stack.deployRole(aws.ToString(found.RoleARN))
	stack.Description = aws.ToString(found.Description)
	stack.Express = found.DeploymentConfig != nil && found.DeploymentConfig.Mode == types.DeploymentConfigModeExpress
	for _, output := range found.Outputs {
		stack.Outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	return stack, nil
}

// Given returns the value that the stack was given for a parameter, or "" if it has none such.
func (s Stack) Given(key string) string { return aws.ToString(s.parameter(key).ParameterValue) }

func (s Stack) parameter(key string) types.Parameter {
	for _, p := range s.Parameters {
		if aws.ToString(p.ParameterKey) == key {
			return p
		}
	}
	return types.Parameter{}
}

// heldCounts returns the bounds that the stack's parameters store, for each process that has such parameters.
func (s Stack) heldCounts(spec *record.Spec) map[string]record.Bounds {
	if spec == nil {
		return nil
	}
	stored := map[string]record.Bounds{}
	for _, process := range spec.ProcessNames() {
		if b, ok := record.StoredBounds(process, s.Given); ok {
			stored[process] = b
		}
	}
	return stored
}

// Of returns the stack as it would be if one process were the whole service. It goes with [record.Spec.Of].
func (s Stack) Of(process string) Stack {
	own := map[string]string{}
	for _, output := range []string{record.OutputServiceARN, record.OutputTaskDefinition, record.OutputURL} {
		own[output] = s.Outputs[record.ProcessKey(process)+output]
	}
	s.Outputs = own
	return s
}

// physicalIDs returns those of a stack's resources, by logical id.
func (r *Reader) physicalIDs(ctx context.Context, stack string) (map[string]string, error) {
	ids := map[string]string{}
	return ids, r.eachResource(ctx, stack, func(logical, _, physical string) { ids[logical] = physical })
}

// Resources returns the physical ids of a stack's resources, by type.
func (r *Reader) Resources(ctx context.Context, stack string) (map[string][]string, error) {
	ids := map[string][]string{}
	return ids, r.eachResource(ctx, stack, func(_, kind, physical string) {
		if physical != "" { // or it is yet to be created
			ids[kind] = append(ids[kind], physical)
		}
	})
}

func (r *Reader) eachResource(ctx context.Context, stack string, visit func(logical, kind, physical string)) error {
	for pages := cloudformation.NewListStackResourcesPaginator(r.cfn, &cloudformation.ListStackResourcesInput{StackName: &stack}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, resource := range page.StackResourceSummaries {
			if resource.ResourceStatus != types.ResourceStatusDeleteComplete {
				visit(aws.ToString(resource.LogicalResourceId), aws.ToString(resource.ResourceType), aws.ToString(resource.PhysicalResourceId))
			}
		}
	}
	return nil
}

// Owner tells whose the stack is by the SSM parameters that it reads, as a service's does. It is zero if they do not say.
func (s Stack) Owner() record.Environment {
	var names []string
	for _, p := range s.Parameters {
		names = append(names, aws.ToString(p.ParameterValue))
	}
	return record.OwnerOf(s.Name, names)
}
