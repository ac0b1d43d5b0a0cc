package constructs

import (
	"regexp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	elb "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancingv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/workload"
)

// DecoupledServiceProps describe a [DecoupledService]. The first three are required.
type DecoupledServiceProps struct {
	// Cluster is where the service runs.
	Cluster awsecs.ICluster
	// ImageParameter is the literal name of the SSM parameter that holds the image.
	// No stack may own it.
	ImageParameter string
	// Repository is where the images are. The service gets the right to pull from it.
	Repository Repository

	// FormerRepositories stay open to the running image and to rollbacks after a move.
	FormerRepositories []Repository
	// WaitForFirstRelease leaves the ECS service out of the stack while the parameter
	// holds "none", so that the stack can be deployed before there is an image. By
	// default the parameter must hold an image from the start.
	WaitForFirstRelease bool

	// Settings are the size, port, routes, scaling and the like.
	workload.Settings

	// Listener takes the rules for the Routes. Required with routes.
	Listener elb.IApplicationListener
	// Secrets are variables whose values ECS reads when a task starts.
	Secrets map[string]awsecs.Secret
	// Subnets are where the tasks run. By default, the VPC's private subnets.
	Subnets *awsec2.SubnetSelection
	// AssignPublicIP lets tasks in public subnets reach the internet.
	AssignPublicIP bool
}

// A DecoupledService is an ECS service whose template holds no image, only the name
// of a parameter that CloudFormation reads at every update. It can be the grantee of
// any CDK grant, and the peer of any CDK connection.
type DecoupledService struct {
	base.Construct

	// Service is the CDK's service. While it waits for the first release, whatever
	// refers to it must go through [DecoupledService.OnceReleased].
	Service        awsecs.BaseService
	TaskDefinition awsecs.TaskDefinition
	// Container runs the released image.
	Container awsecs.ContainerDefinition
	// Image is the released image, for another container that shares it.
	Image    awsecs.ContainerImage
	LogGroup awslogs.ILogGroup
	// TargetGroup is nil without routes.
	TargetGroup elb.ApplicationTargetGroup
	// TaskCount takes further scaling policies. It is nil without Scaling.
	TaskCount awsecs.ScalableTaskCount
	// Released is true once there is an image. It is nil without WaitForFirstRelease.
	Released awscdk.CfnCondition

	props      DecoupledServiceProps
	stack      awscdk.Stack
	imageValue *string
	groups     []awsec2.ISecurityGroup
	outputs    map[string]awscdk.CfnOutput
}

// NewDecoupledService adds a service to a stack.
func NewDecoupledService(scope base.Construct, id string, props *DecoupledServiceProps) *DecoupledService {
	s := &DecoupledService{outputs: map[string]awscdk.CfnOutput{}}
	base.NewConstruct_Override(s, scope, &id)
	if props != nil {
		s.props = *props
	}
	s.stack = awscdk.Stack_Of(s)
	s.check().raise(s)
	s.props.Settings = s.props.WithDefaults()

	s.imageValue = awsssm.StringParameter_ValueForStringParameter(s, &s.props.ImageParameter, nil)
	s.Image = awsecs.ContainerImage_FromRegistry(s.imageValue, s.props.Repository.imageProps())

	s.addTask()
	s.addService()
	s.addRoutes()
	s.addScaling()
	s.addOutputs()
	if s.props.WaitForFirstRelease {
		s.waitForRelease()
	}
	awscdk.Validations_Of(s).Acknowledge(&awscdk.Acknowledgment{
		Id:     jsii.String("CloudFormation-Validate::E1029"),
		Reason: jsii.String("A ${…} in a variable or a command is text for the container, not a forgotten Fn::Sub."),
	})
	s.guard()
	return s
}

// GrantPrincipal makes the service an [awsiam.IGrantable]: grants go to its task role.
func (s *DecoupledService) GrantPrincipal() awsiam.IPrincipal { return s.TaskDefinition.TaskRole() }

// Connections makes the service an [awsec2.IConnectable].
func (s *DecoupledService) Connections() awsec2.Connections { return s.Service.Connections() }

var parameterName = regexp.MustCompile(`^((/[\w.-]+)+|[\w.-]+)$`)

func (s *DecoupledService) check() mistakes {
	var m mistakes
	p := s.props
	if p.Cluster == nil {
		m.addf("Cluster", "missing; give the cluster in which the service runs")
	}
	switch {
	case isToken(p.ImageParameter):
		m.addf("ImageParameter", "the name is a token, and CloudFormation must know it before the deploy starts; "+
			`write it out, as in "/shop/api/image", and do not take it from a parameter resource`)
	case !parameterName.MatchString(p.ImageParameter):
		m.addf("ImageParameter", `%q is not a parameter name; use one like "/shop/api/image", with no version or label`, p.ImageParameter)
	}
	m.add("Repository", p.Repository.check())
	for _, former := range p.FormerRepositories {
		m.add("FormerRepositories", former.check())
	}
	if len(p.Routes) > 0 && p.Listener == nil {
		m.addf("Listener", "missing; routes need the listener of a load balancer")
	}
	if len(p.Routes) == 0 && p.Listener != nil {
		m.addf("Routes", `missing; say which of the listener's requests to take, as in {Path: "/*"}`)
	}
	if s.stack.NestedStackParent() != nil {
		m.addf("scope", "a nested stack is not updated when only its parameter's value has changed; put the service in a top-level stack")
	}
	for _, problem := range p.Check() {
		m = append(m, problem)
	}
	return m
}

func (s *DecoupledService) addService() {
	p := s.props
	// Made beside the service, not inside it, so that it exists before the first release:
	// the pre-release task runs in it, and other stacks refer to it.
	s.groups = []awsec2.ISecurityGroup{
		awsec2.NewSecurityGroup(s, jsii.String("SecurityGroup"), &awsec2.SecurityGroupProps{Vpc: p.Cluster.Vpc()}),
	}
	var grace awscdk.Duration
	if p.HasHealthCheck() {
		grace = seconds(p.HealthCheck.GracePeriod)
	}
	s.Service = awsecs.NewFargateService(s, jsii.String("Service"), &awsecs.FargateServiceProps{
		Cluster:                p.Cluster,
		TaskDefinition:         s.TaskDefinition,
		DesiredCount:           optionalNumber(p.Count), // nil with scaling, which leaves the live count alone
		CircuitBreaker:         &awsecs.DeploymentCircuitBreaker{Enable: jsii.Bool(true), Rollback: jsii.Bool(true)},
		MinHealthyPercent:      optionalNumber(p.Deployment.MinPercent),
		MaxHealthyPercent:      jsii.Number(p.Deployment.MaxPercent),
		HealthCheckGracePeriod: grace,
		SecurityGroups:         &s.groups,
		VpcSubnets:             s.subnets(),
		AssignPublicIp:         &p.AssignPublicIP,
		EnableECSManagedTags:   jsii.Bool(true),
		PropagateTags:          awsecs.PropagatedTagSource_SERVICE,
	})
	// The CDK waits for the task role alone, and a task cannot start without the right to pull.
	s.Service.Node().AddDependency(s.TaskDefinition.ObtainExecutionRole())
}

func (s *DecoupledService) subnets() *awsec2.SubnetSelection {
	if s.props.Subnets == nil && s.props.AssignPublicIP {
		return &awsec2.SubnetSelection{SubnetType: awsec2.SubnetType_PUBLIC}
	}
	return s.props.Subnets
}
