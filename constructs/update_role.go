package constructs

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/updaterole"
)

// The policy follows what AWS lists for the handler of each type that a release touches. Within a service it is
// generous, since a missing right could leave a stack in UPDATE_ROLLBACK_FAILED. It is strict about roles.

const (
	ecsPrincipal   = "ecs.amazonaws.com"
	tasksPrincipal = "ecs-tasks.amazonaws.com"
)

func (c *Controller) addUpdateRole() {
	c.UpdateRole = awsiam.NewRole(c, jsii.String("UpdateRole"), &awsiam.RoleProps{
		AssumedBy:   awsiam.NewServicePrincipal(jsii.String("cloudformation.amazonaws.com"), nil),
		Path:        jsii.String(c.environment.ReleaseRolePath()),
		Description: jsii.String("CloudFormation carries out the releases of " + c.environment.Path() + " under this role"),
	})
	local := func(service, resource string) string { return arn(c.stack, service, resource) }
	scalingRole, anyService := iamARN(c.stack, updaterole.ScalingRole), c.environment.Service("*")
	grant(c.UpdateRole,
		allow(updaterole.ReadActions(), "*"),
		allow([]string{"ssm:GetParameters", "ssm:ListTagsForResource"}, c.parameterARN(c.environment.Path()+"/*"),
			c.parameterARN("/holdfast-route-locks/*"), c.parameterARN("/cdk-bootstrap/*/version")),

		allow([]string{"ecs:RegisterTaskDefinition"}, local("ecs", "task-definition/*")),
		allow([]string{"ecs:DeregisterTaskDefinition"}, "*"), // IAM cannot narrow it
		tagAtCreation(c.environment, "RegisterTaskDefinition", local("ecs", "task-definition/*")),
		tagAtCreation(c.environment, "CreateService", c.inCluster("service", "*")),
		when(allow([]string{"ecs:TagResource", "ecs:UntagResource"}, local("ecs", "task-definition/*")),
			"StringEquals", environmentKey, c.environment.Tag()),
		c.denyOthersTag(),
		when(allow([]string{"ecs:CreateService"}, c.inCluster("service", "*")),
			"StringEquals", "aws:RequestTag/"+record.EnvironmentTag, c.environment.Tag()),
		c.onlyOwn(c.writeServices("*")),
		// Not by each name, which would double the policy. CloudFormation stops only a deployment of its stack's service.
		notOthers(c.environment, allow([]string{"ecs:StopServiceDeployment"}, c.inCluster("service-deployment", "*/*"))),

		passTo(c.rolesFor(updaterole.Task), tasksPrincipal, ecsPrincipal),
		passTo(c.rolesFor(updaterole.Traffic), ecsPrincipal),
		passTo(c.rolesFor(updaterole.Job), "scheduler.amazonaws.com"),
		// AWS defines this role, and only Application Auto Scaling can assume it. An account's first scaled service creates it.
		allow([]string{"iam:PassRole"}, scalingRole),
		when(allow([]string{"iam:CreateServiceLinkedRole"}, scalingRole), "StringEquals", "iam:AWSServiceName", updaterole.ScalingService),

		// The ARNs of these say nothing of a stack, or may cut its name short.
		when(allow([]string{
			"application-autoscaling:RegisterScalableTarget", "application-autoscaling:DeregisterScalableTarget",
			"application-autoscaling:PutScalingPolicy", "application-autoscaling:DeleteScalingPolicy",
			"application-autoscaling:PutScheduledAction", "application-autoscaling:DeleteScheduledAction",
		}, local("application-autoscaling", "scalable-target/*")), "StringEqualsIfExists", "application-autoscaling:service-namespace", "ecs"),
		// A target gets the stack's tags, and CloudFormation's own. These calls do not say whose target it is.
		allow([]string{"application-autoscaling:TagResource", "application-autoscaling:UntagResource"},
			local("application-autoscaling", "scalable-target/*")),
		allow([]string{"cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms", "cloudwatch:TagResource", "cloudwatch:UntagResource"}, "*"),
		allow([]string{"scheduler:CreateSchedule", "scheduler:UpdateSchedule", "scheduler:DeleteSchedule"}, local("scheduler", "schedule/default/*")),
		allow([]string{
			"servicediscovery:CreateService", "servicediscovery:DeleteService", "servicediscovery:UpdateServiceAttributes",
			"servicediscovery:TagResource", "servicediscovery:UntagResource",
		}, "*"), // a namespace may be another account's
		// For a stack that was deployed with --notification-arns, which no synthesis sees.
		allow([]string{"sns:Publish"}, "arn:"+*c.stack.Partition()+":sns:"+*c.stack.Region()+":*:*"),
		allow([]string{"ssm:PutParameter", "ssm:DeleteParameter", "ssm:AddTagsToResource", "ssm:RemoveTagsFromResource"},
			c.parameterARN(anyService.Path()+"/"+record.JobListPrefix+"*")),
	)
}

// writeServices is all that the update role does to the ECS services whose names match.
func (c *Controller) writeServices(name string) awsiam.PolicyStatement {
	return allow([]string{
		"ecs:CreateService", "ecs:UpdateService", "ecs:DeleteService", "ecs:StopServiceDeployment", "ecs:TagResource", "ecs:UntagResource",
	}, c.inCluster("service", name))
}

// denyOthersTag keeps a role from giving anything another environment's tag.
func (c *Controller) denyOthersTag() awsiam.PolicyStatement {
	const key = "aws:RequestTag/" + record.EnvironmentTag
	statement := allow([]string{"ecs:TagResource"}, "*")
	statement.SetEffect(awsiam.Effect_DENY)
	return when(when(statement, "StringNotEquals", key, c.environment.Tag()), "Null", key, "false")
}

func passTo(role string, services ...string) awsiam.PolicyStatement {
	return when(allow([]string{"iam:PassRole"}, role), "StringEquals", "iam:PassedToService", services...)
}
