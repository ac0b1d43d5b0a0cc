package constructs

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	classic "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancing"
	elb "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancingv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsservicediscovery"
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
	// SidecarRepositories makes up to three sidecars released ones, by name: each release then has an image for them too.
	// It holds for every process, wherever a sidecar of that name has no fixed Image. By default there are none.
	SidecarRepositories map[string]Repository
	// WaitForFirstRelease leaves the ECS service out of the stack while the parameter
	// holds "none", so that the stack can be deployed before there is an image. By
	// default the parameter must hold an image from the start.
	WaitForFirstRelease bool

	// Settings are the size, port, routes, scaling and the like.
	workload.Settings

	// Listener takes the rules for the Routes. Required with routes. With a TargetGroup, its load balancer is let in to the tasks.
	Listener elb.IApplicationListener
	// URL is where people reach the service, for the stack's outputs and holdfast status. By default none is shown.
	URL string
	// NetworkLoadBalancer gets a TCP listener that leads to the Port. By default there is none.
	NetworkLoadBalancer elb.INetworkLoadBalancer
	// NetworkPort is that listener's port. By default, the service's own.
	NetworkPort int
	// ClassicLoadBalancer sends to the tasks, in bridge or host mode. By default there is none.
	ClassicLoadBalancer classic.LoadBalancer
	// ServiceRole is the role with which ECS registers tasks at a load balancer, outside
	// awsvpc mode. Changing it replaces the service. By default, ECS's service-linked role.
	ServiceRole awsiam.IRole
	// InstancesAdmitLoadBalancer says that the instances' security group is open to the load balancer
	// already. Set it in bridge or host mode if services in several stacks share both: each would add
	// the same rule, and EC2 keeps one. By default the service adds its rule.
	InstancesAdmitLoadBalancer bool
	// Namespace is where Discovery registers the service, and DiscoveryName under what name.
	// Keep the Namespace for the deploy that turns Service Connect off.
	Namespace     awsservicediscovery.INamespace
	DiscoveryName string

	// Secrets are variables of the main container whose values ECS reads when a task starts.
	Secrets map[string]awsecs.Secret
	// SidecarSecrets are the same for sidecars, by sidecar.
	SidecarSecrets map[string]map[string]awsecs.Secret
	// Uses are variables of the main container that name stores. Each brings the way in to its store.
	Uses map[string]Use
	// SidecarUses are the same for sidecars, by sidecar.
	SidecarUses map[string]map[string]Use
	// TaskRole is what the containers act as, and ExecutionRole what ECS pulls and logs as. By default each is created.
	TaskRole, ExecutionRole awsiam.IRole

	// CapacityProvider names the provider of the instances, on EC2. By default any of the cluster's instances will do.
	CapacityProvider string
	// SecurityGroups are existing groups that the tasks join, beside their own. No rule is added to them.
	SecurityGroups []awsec2.ISecurityGroup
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
	// Sidecars are the other containers, by name.
	Sidecars map[string]awsecs.ContainerDefinition
	// Image is the released image, for another container that shares it.
	Image    awsecs.ContainerImage
	LogGroup awslogs.ILogGroup
	// SecurityGroup is the tasks' own. It is nil outside awsvpc mode.
	SecurityGroup awsec2.ISecurityGroup
	// TargetGroup is nil without routes.
	TargetGroup elb.ApplicationTargetGroup
	// TaskCount takes further scaling policies. It is nil without Scaling.
	TaskCount awsecs.ScalableTaskCount
	// Released is true once there is an image. It is nil without WaitForFirstRelease.
	Released awscdk.CfnCondition
	// Processes are those that [DecoupledService.AddProcess] has added, by name.
	Processes map[string]*DecoupledService

	props        DecoupledServiceProps
	stack        awscdk.Stack
	imageValue   *string
	targetGroups []elb.ApplicationTargetGroup
	outputs      map[string]awscdk.CfnOutput

	// The CloudFormation resources of Service and TaskDefinition. Each look-up would be two calls to Node.
	resource     awsecs.CfnService
	taskResource awsecs.CfnTaskDefinition
	jobRole      awsiam.Role             // nil without jobs
	skipping     map[string]*skippingJob // by name

	main    *DecoupledService // the service of a process, or else itself
	process string            // "" for the main one

	// These are kept on the main process, for all.
	given        workload.Settings // without defaults, which a process works out for itself
	imageName    *string           // the part of imageValue that is the service's own
	credentials  any               // the Fn::If that chooses the registry credentials, if they depend on the image
	managed      *management
	schedules    []awscdk.CfnResource
	mountTargets map[string]awsec2.ISecurityGroup // by id
}

// NewDecoupledService adds a service to a stack.
func NewDecoupledService(scope base.Construct, id string, props *DecoupledServiceProps) *DecoupledService {
	s := &DecoupledService{Processes: map[string]*DecoupledService{}, mountTargets: map[string]awsec2.ISecurityGroup{}}
	base.NewConstruct_Override(s, scope, &id)
	if props != nil {
		s.props = *props
	}
	s.stack, s.main, s.given = awscdk.Stack_Of(s), s, s.props.Settings
	s.check().raise(s)
	// Left out, deployment alarms would stay as they were. Without this flag the CDK turns them off, where ECS has them.
	s.Node().SetContext(jsii.String("@aws-cdk/aws-ecs:removeDefaultDeploymentAlarm"), false)

	s.imageValue = awsssm.StringParameter_ValueForStringParameter(s, &s.props.ImageParameter, nil)
	s.imageName = s.ownImage()
	s.Image = awsecs.ContainerImage_FromRegistry(s.imageName, s.props.Repository.imageProps())
	if s.hasBundle() {
		s.Node().AddValidation(&everyRepositoryIsUsed{s})
	}
	s.build()
	acknowledge(s, "E1029", "A ${…} in a variable or a command is text for the container, not a forgotten Fn::Sub.")
	return s
}

// build adds what each process has.
func (s *DecoupledService) build() {
	s.props.Settings, s.outputs = s.props.WithDefaults(), map[string]awscdk.CfnOutput{}
	s.addTask()
	s.applyCredentials()
	s.addService()
	s.addUses()
	s.addRoutes()
	s.addOtherBalancers()
	s.admitHealthChecks()
	if s.props.InstancesAdmitLoadBalancer && s.props.NetworkMode != workload.AWSVPC {
		s.dropInstanceRules()
	}
	s.setStrategy()
	s.addRollbackAlarms()
	s.addDiscovery()
	s.addScaling()
	s.addOutputs()
	if s.props.WaitForFirstRelease {
		s.waitForRelease()
	}
	s.addJobs()
	s.delaySchedules()
	s.addTags()
	s.tagAsOwn()
	s.addOverrides()
	s.guard()
}

func (s *DecoupledService) addTags() {
	for _, key := range sortedKeys(s.props.Tags) {
		awscdk.Tags_Of(s).Add(&key, jsii.String(s.props.Tags[key]), nil)
	}
	for _, key := range sortedKeys(s.main.props.Tags) { // these reach a process, whose construct is within its service's
		if _, kept := s.props.Tags[key]; !kept {
			awscdk.Tags_Of(s).Remove(&key, nil)
		}
	}
}

// GrantPrincipal makes the service an [awsiam.IGrantable]: grants go to its task role.
func (s *DecoupledService) GrantPrincipal() awsiam.IPrincipal { return s.TaskDefinition.TaskRole() }

// Connections makes the service an [awsec2.IConnectable].
func (s *DecoupledService) Connections() awsec2.Connections { return s.Service.Connections() }
