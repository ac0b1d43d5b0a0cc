package constructs

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/updaterole"
)

// allowJobs holds without any job too, since the services' stacks change after this one. It has a policy of its own
// for the same reason as allowClosingSlots.
func (c *Controller) allowJobs() {
	statements := []awsiam.PolicyStatement{
		allow([]string{"scheduler:GetSchedule"}, arn(c.stack, "scheduler", "schedule/default/*")),
		allow([]string{"sts:AssumeRole"}, c.rolesFor(updaterole.Job)), // only those of jobs that skip overlaps trust it
	}
	if c.cluster == nil { // nothing then says where a deleted stack's tasks run
		statements = append(statements, allow([]string{"ecs:ListClusters"}, "*"))
	}
	c.jobsPolicy = awsiam.NewManagedPolicy(c, jsii.String("Jobs"), &awsiam.ManagedPolicyProps{
		Roles: &[]awsiam.IRole{c.role}, Statements: &statements,
	})
}

// exportForTicks keeps both exports for good. Otherwise the deploy that turns the last overlap: skip off would
// remove them while a service's stack still imports them, and fail.
func (c *Controller) exportForTicks() {
	c.stack.ExportValue(c.queue.QueueArn(), nil)
	c.stack.ExportValue(c.role.RoleArn(), nil)
}
