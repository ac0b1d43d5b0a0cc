package constructs

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/rights"
	"github.com/holdfast/holdfast/internal/model/updaterole"
)

// Where it can, the policy names services by pattern, not one by one. That keeps it the same size
// for any number of them, and keeps a service releasable after it has left the app.

var stackActions = []string{
	"cloudformation:DescribeStacks", "cloudformation:DescribeStackEvents", "cloudformation:ListStackResources",
	"cloudformation:GetTemplate", "cloudformation:CancelUpdateStack", "cloudformation:SignalResource",
	"cloudformation:DescribeEvents",
}

func (c *Controller) parameterARN(name string) string { return arn(c.stack, "ssm", "parameter"+name) }

func (c *Controller) addRole(logs awslogs.LogGroup, queues ...awssqs.Queue) {
	c.role = awsiam.NewRole(c, jsii.String("Role"), &awsiam.RoleProps{
		AssumedBy: awsiam.NewServicePrincipal(jsii.String("lambda.amazonaws.com"), nil),
		Path:      jsii.String(c.environment.ReleaseRolePath()),
	})
	logs.GrantWrite(c.role)
	for _, queue := range queues {
		queue.GrantConsumeMessages(c.role)
		queue.GrantSendMessages(c.role)
	}
	c.Releases.GrantPublish(c.role)
	c.Alerts.GrantPublish(c.role)

	inCluster := func(s awsiam.PolicyStatement) awsiam.PolicyStatement {
		return when(s, "ArnLike", "ecs:cluster", c.clusterARN())
	}
	anyService := c.environment.Service("*")
	oneOffs := []string{
		arn(c.stack, "ecs", "task-definition/"+anyService.PreReleaseFamily()+":*"), arn(c.stack, "ecs", "task-definition/"+anyService.PostReleaseFamily()+":*"),
	}
	for _, statement := range []awsiam.PolicyStatement{
		allow([]string{"ssm:GetParameters", "ssm:GetParameterHistory"}, c.parameterARN(c.environment.Path()+"/*")),
		allow([]string{"ssm:GetParametersByPath"}, c.parameterARN(c.environment.Path()), c.parameterARN(c.environment.Path()+"/*")),
		allow([]string{"ssm:PutParameter"},
			c.parameterARN(anyService.Parameter(record.AdmittedImage)),
			c.parameterARN(anyService.Parameter(record.GatesRecord)),
			c.parameterARN(anyService.Parameter(record.StatusRecord)),
			c.parameterARN(anyService.Parameter(record.ProvenRecord)),
			c.parameterARN(anyService.Parameter(record.ScaleRecord)), // to end the held count of a process that is gone
			c.parameterARN(anyService.Runs("", "*")),
			c.parameterARN(c.environment.Verdict("*")),
			c.parameterARN(anyService.Parameter(record.HistoryRecord))),
		// A precaution. Every CDK template reads this parameter, and CloudFormation may resolve it as the caller.
		allow([]string{"ssm:GetParameters"}, c.parameterARN("/cdk-bootstrap/*/version")),
		passTo(*c.UpdateRole.RoleArn(), "cloudformation.amazonaws.com"),
		allow([]string{"ssm:DeleteParameters"}, c.parameterARN(c.environment.Pause("*")), c.parameterARN(c.environment.Verdict("*"))),
		c.onlyOwn(c.onServices("*")),
		// A target's ARN does not name its service. The call also takes ecs:UpdateService on that service.
		when(allow([]string{"application-autoscaling:RegisterScalableTarget"}, arn(c.stack, "application-autoscaling", "scalable-target/*")),
			"StringEquals", "application-autoscaling:service-namespace", "ecs"),
		// That call refuses a caller who lacks these, which it tries with no alarm's name. The controller never uses them.
		// It also checks for ECS rights. AWS does not say whether those on the controller's own services are enough.
		allow([]string{"cloudwatch:DeleteAlarms", "cloudwatch:DescribeAlarms", "cloudwatch:PutMetricAlarm"}, "*"),
		allow([]string{"ecs:DescribeTasks"}, c.inCluster("task", "*")), // only its description says whose a listed task is
		inCluster(allow([]string{"ecs:ListTasks"}, "*")),
		allow([]string{"ecs:RegisterTaskDefinition"}, oneOffs...),
		inCluster(allow([]string{"ecs:RunTask"}, oneOffs...)),
		passToTasks(c.rolesFor(updaterole.Task)),
		fromOwnSource(allow([]string{"events:PutEvents"}, arn(c.stack, "events", "event-bus/default"))),
		// IAM cannot narrow these reads to a resource. The first returns names, not values.
		allow([]string{"ssm:DescribeParameters", "ecs:DescribeTaskDefinition", "application-autoscaling:DescribeScalableTargets"}, "*"),
	} {
		c.role.AddToPolicy(statement)
	}
	c.allowClosingSlots()
	c.allowJobs()
	c.allowUpdating(anyService.StackName())
	c.GrantTagAndStopTasks(c.role)
	c.GrantTagNewTaskDefinitions(c.role, oneOffs...)
	c.allowNamed(anyService.StackName())
}

// allowClosingSlots holds without Previews too, since a slot can be in use when they are removed.
func (c *Controller) allowClosingSlots() {
	ofCopies := func(kind record.Kind, others ...string) []string {
		return append(others,
			c.parameterARN(c.environment.Service("*-p?").Parameter(kind)), c.parameterARN(c.environment.Service("*-p??").Parameter(kind)))
	}
	// In the role's own policy, these could make the CDK move other statements, which the role would lack for a moment.
	awsiam.NewManagedPolicy(c, jsii.String("Slots"), &awsiam.ManagedPolicyProps{Roles: &[]awsiam.IRole{c.role}, Statements: &[]awsiam.PolicyStatement{
		allow([]string{"ssm:PutParameter"}, ofCopies(record.FreezeRecord, c.parameterARN(c.environment.Slots()+"/*/turn"))...),
		allow([]string{"ssm:DeleteParameters"}, ofCopies(record.DesiredImage, c.arnsOf(rights.Claims)...)...),
	}})
}

// onServices is all that the controller does to the ECS services whose names match. It updates one to hold its count.
func (c *Controller) onServices(name string) awsiam.PolicyStatement {
	return allow([]string{
		"ecs:DescribeServices", "ecs:UpdateService", "ecs:ListServiceDeployments", "ecs:DescribeServiceDeployments", "ecs:StopServiceDeployment",
	}, c.inCluster("service", name), c.inCluster("service-deployment", name+"/*"))
}

// allowNamed lets the controller and the update role manage the ECS services whose names match, with or without the environment's tag.
func (c *Controller) allowNamed(name string) {
	if !c.ownsCluster() && c.once("service/"+name) {
		c.role.AddToPolicy(notOthers(c.environment, c.onServices(name)))
		c.UpdateRole.AddToPolicy(notOthers(c.environment, c.writeServices(name)))
	}
}

// fromOwnSource matches whether IAM has events:source as a list or as one value. ForAllValues alone would also match no value.
func fromOwnSource(statement awsiam.PolicyStatement) awsiam.PolicyStatement {
	const key = "events:source"
	return when(when(statement, "ForAllValues:StringEquals", key, record.EventSource), "Null", key, "false")
}

func passToTasks(role string) awsiam.PolicyStatement {
	return passTo(role, tasksPrincipal)
}

// once reports whether the policy has yet to name a resource.
func (c *Controller) once(resource string) bool {
	first := !c.granted[resource]
	c.granted[resource] = true
	return first
}

// AllowRegistry lets the controller look images up in the ECR registry of an account
// and region. Manage does so for each service; call it to keep a registry open for
// services that have left the app but still run.
func (c *Controller) AllowRegistry(account, region string) {
	if repositories := "arn:" + *c.stack.Partition() + ":ecr:" + region + ":" + account + ":repository/*"; c.once(repositories) {
		c.role.AddToPolicy(allow([]string{"ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"}, repositories))
	}
}

func (c *Controller) allowRepository(s *DecoupledService, r Repository) {
	if r.ECR != nil {
		home := r.ECR.Env()
		c.AllowRegistry(*home.Account, *home.Region)
	} else if parts := strings.Split(r.arn(), ":"); r.arn() != "" {
		c.AllowRegistry(parts[4], parts[3])
	}
	if r.Credentials == nil {
		return
	}
	if *awscdk.Resource_IsOwnedResource(r.Credentials) && awscdk.Stack_Of(r.Credentials) == s.stack {
		fail(s, "the controller must read the registry's credentials before this stack exists; move the secret to another stack")
	}
	if c.once(*r.Credentials.SecretArn()) {
		r.Credentials.GrantRead(c.role, nil)
	}
}

// allowPassing lets the controller start a pre-release task under one of a service's roles.
func (c *Controller) allowPassing(s *DecoupledService, role awsiam.IRole) {
	if s.owns(role) {
		c.putOnPath(role, updaterole.Task)
	} else if (s.props.PreRelease != nil || s.props.PostRelease != nil) && c.once(*role.RoleArn()) {
		c.role.AddToPolicy(passToTasks(*role.RoleArn()))
	}
}
