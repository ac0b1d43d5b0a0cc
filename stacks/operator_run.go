package stacks

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
)

// grantRun lets a role start tasks under the services' roles, and stop one that it has left running.
func (r *Release) grantRun(e *Environment, role awsiam.Role) {
	definitions := r.arn("ecs", e.Config.Region, "task-definition/"+e.id.Service("*").RunFamily()+":*")
	for _, s := range []awsiam.PolicyStatement{
		statement([]string{"ecs:RegisterTaskDefinition"}, definitions),
		onCluster(e, statement([]string{"ecs:RunTask"}, definitions)),
		// CloudFormation names a job's schedule, and cuts the stack's name short in it.
		statement([]string{"scheduler:GetSchedule"}, r.arn("scheduler", e.Config.Region, "schedule/default/*")),
	} {
		role.AddToPolicy(s)
	}
	r.Controller.GrantTagAndStopTasks(role)
	var existing []string
	for _, name := range sortedKeys(e.Config.Services) {
		cfg := e.Config.Services[name].Resolved(*r.Stack.Account(), func(export string) string { return *awscdk.Fn_ImportValue(&export) })
		existing = append(existing, cfg.TaskRole, cfg.ExecutionRole)
	}
	r.Controller.GrantPassTaskRoles(role, slices.DeleteFunc(existing, func(arn string) bool { return arn == "" })...)
}
