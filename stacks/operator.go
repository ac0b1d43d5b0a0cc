package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
)

// newOperator returns the role for the day-to-day verbs. Each grant holds the rights of one verb, and no more.
func (r *Release) newOperator(e *Environment, id string, trust config.Trust) awsiam.Role {
	role := awsiam.NewRole(r.Stack, &id, &awsiam.RoleProps{
		AssumedBy:   r.principal(trust),
		Description: jsii.String("Operates the services under " + e.id.Path()),
	})
	r.grantStatus(e, role) // history and jobs too
	// Status looks up the tag of an image that was promoted by digest.
	r.grantOnRepositories(e, role, "ecr:DescribeImages")
	r.grantLogs(e, role, nil)
	r.Controller.GrantOnServices(role, "ecs:UpdateService") // restart
	r.Controller.GrantExec(role)
	r.Controller.GrantFreeze(role)
	r.grantRollback(e, role)
	r.Controller.GrantScale(role)
	r.grantRun(e, role)
	r.grantDescribeSecrets(role)
	r.grantSetSecrets(e, role)
	r.grantPrune(e, role)
	return role
}

// grantRollback lets a role roll back and cancel, and see a stack's own rollback through. A rollback is
// a request like any other, so the role can also release any image that is in a service's repository.
func (r *Release) grantRollback(e *Environment, role awsiam.Role) {
	anyService := e.id.Service("*")
	role.AddToPolicy(statement([]string{"ssm:PutParameter"},
		r.arn("ssm", e.Config.Region, "parameter"+anyService.Parameter(record.DesiredImage))))
	role.AddToPolicy(statement([]string{"cloudformation:DescribeStackEvents", "cloudformation:ContinueUpdateRollback"},
		r.arn("cloudformation", e.Config.Region, "stack/"+anyService.StackName()+"/*")))
}
