package stacks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
)

// grantPrune lets a role say which images its environment needs. In the registry's own account it
// may also list the rest, and delete them if it has prune: true.
func (r *Release) grantPrune(e *Environment, role awsiam.Role) {
	if len(e.app.Repositories()) == 0 {
		return
	}
	role.AddToPolicy(statement([]string{"cloudformation:GetTemplate"},
		r.arn("cloudformation", e.Config.Region, "stack/"+e.id.Service("*").StackName()+"/*")))
	role.AddToPolicy(statement([]string{"ecs:ListTaskDefinitions"}, "*")) // IAM cannot narrow it
	if registry := e.app.Registry; cmp.Or(e.Config.Account, registry.Account) == registry.Account {
		role.AddToPolicy(statement([]string{"cloudformation:ListStackResources"},
			r.arn("cloudformation", registry.Region, "stack/"+e.id.App+"-registry/*")))
		r.grantOnRepositories(e, role, "ecr:DescribeRepositories", "ecr:BatchGetImage")
		if e.Config.Infrastructure.Operator.Prune {
			r.grantOnRepositories(e, role, "ecr:BatchDeleteImage")
		}
	}
}

// grantOnRepositories names the registry's repositories a few at a time, so that the CDK can spread many over several policies.
func (r *Release) grantOnRepositories(e *Environment, role awsiam.Role, actions ...string) {
	const perStatement = 15
	registry := e.app.Registry
	for names := range slices.Chunk(e.app.Repositories(), perStatement) {
		var arns []string
		for _, name := range names {
			arns = append(arns, fmt.Sprintf("arn:%s:ecr:%s:%s:repository/%s",
				*r.Stack.Partition(), registry.Region, cmp.Or(registry.Account, *r.Stack.Account()), name))
		}
		role.AddToPolicy(statement(actions, arns...))
	}
}
