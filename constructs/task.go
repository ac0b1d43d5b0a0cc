package constructs

import (
	"strconv"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/workload"
)

// mainContainer names the container that runs the released image.
const mainContainer = "app"

// logStreamPrefix starts every stream's name; ECS adds /CONTAINER/TASK-ID.
const logStreamPrefix = "ecs"

func (s *DecoupledService) addTask() {
	p := s.props
	architecture := awsecs.CpuArchitecture_X86_64()
	if p.Architecture == workload.ARM64 {
		architecture = awsecs.CpuArchitecture_ARM64()
	}
	s.TaskDefinition = awsecs.NewTaskDefinition(s, jsii.String("Task"), &awsecs.TaskDefinitionProps{
		Compatibility: awsecs.Compatibility_FARGATE,
		Cpu:           jsii.String(strconv.Itoa(p.CPU)),
		MemoryMiB:     jsii.String(strconv.Itoa(p.Memory)),
		RuntimePlatform: &awsecs.RuntimePlatform{
			CpuArchitecture:       architecture,
			OperatingSystemFamily: awsecs.OperatingSystemFamily_LINUX(),
		},
	})
	// An image given as a token gets no pull grant from the CDK, and no warning either.
	for _, repository := range p.repositories() {
		repository.grantPull(s.TaskDefinition.ObtainExecutionRole())
	}

	s.LogGroup = newLogGroup(s, "Logs", p.Logs.RetentionDays)
	container := &awsecs.ContainerDefinitionOptions{
		ContainerName: jsii.String(mainContainer),
		Image:         s.Image,
		Environment:   stringMap(p.Env),
		Logging:       awsecs.LogDrivers_AwsLogs(&awsecs.AwsLogDriverProps{LogGroup: s.LogGroup, StreamPrefix: jsii.String(logStreamPrefix)}),
	}
	if len(p.Secrets) > 0 {
		container.Secrets = &p.Secrets
	}
	if p.Port != 0 {
		container.PortMappings = &[]*awsecs.PortMapping{{ContainerPort: jsii.Number(p.Port)}}
	}
	s.Container = s.TaskDefinition.AddContainer(jsii.String(mainContainer), container)
}

// newLogGroup returns a log group with no fixed name, so that one left behind never
// blocks a later deploy. Its events outlive the stack, until their retention ends.
func newLogGroup(scope base.Construct, id string, days int) awslogs.LogGroup {
	group := awslogs.NewLogGroup(scope, &id, &awslogs.LogGroupProps{RemovalPolicy: awscdk.RemovalPolicy_RETAIN_ON_UPDATE_OR_DELETE})
	// The CDK's enum has no constructor from a number.
	group.Node().DefaultChild().(awslogs.CfnLogGroup).SetRetentionInDays(jsii.Number(days))
	return group
}
