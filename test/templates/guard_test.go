package templates

import (
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapplicationautoscaling"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/workload"
)

func cfn(c base.IConstruct) awscdk.CfnResource { return c.Node().DefaultChild().(awscdk.CfnResource) }

func ownParameter(scope base.Construct, name string) awsssm.StringParameter {
	return awsssm.NewStringParameter(scope, str("Image"), &awsssm.StringParameterProps{ParameterName: &name, StringValue: str("nginx")})
}

func TestGuardsFailSynthesisWithCauseAndFix(t *testing.T) {
	waiting := func(o own) *constructs.DecoupledService { o.props.WaitForFirstRelease = true; return o.service() }
	for _, c := range []struct {
		name       string
		build      func(own)
		cause, fix string
	}{
		{"a token as the parameter's name", func(o own) {
			o.props.ImageParameter = *ownParameter(o.stack, "/other").ParameterName()
			o.service()
		}, "the name is a token", "write it out"},
		{"an image put in by an override", func(o own) {
			cfn(o.service().TaskDefinition).AddPropertyOverride(str("ContainerDefinitions.0.Image"), "nginx:1")
		}, says.ImageOverridden(imageParameter), "remove the override"},
		{"a service pointed at another task definition", func(o own) {
			cfn(o.service().Service).AddPropertyOverride(str("TaskDefinition"), "legacy:7")
		}, "no service runs this task definition", "remove the override"},
		{"a count beside scaling", func(o own) {
			o.props.Count, o.props.Scaling = new(2), &workload.Scaling{Max: 4}
			o.service()
		}, says.CountBesideScaling, "not both"},
		{"a count put in by an override", func(o own) {
			o.props.Scaling = &workload.Scaling{Max: 4}
			cfn(o.service().Service).AddPropertyOverride(str("DesiredCount"), 2)
		}, "resets the number of tasks", "remove DesiredCount"},
		{"scaling added to a service with a count", func(o own) {
			o.service().Service.AutoScaleTaskCount(&awsapplicationautoscaling.EnableScalingProps{MaxCapacity: jsii.Number(4)})
		}, "resets the number of tasks", "set Scaling and no Count"},
		{"a transform", func(o own) {
			o.service()
			o.stack.AddTransform(str("AWS::Serverless-2016-10-31"))
		}, says.TransformHazard, "move what needs it to another stack"},
		{"a transform that the CDK adds by itself", func(o own) {
			o.service()
			awscdk.NewCfnOutput(o.stack, str("Json"), &awscdk.CfnOutputProps{Value: awscdk.Fn_ToJsonString(awscdk.Fn_GetAzs(nil))})
		}, says.TransformHazard, "Fn.toJsonString"},
		{"another SSM parameter in a managed stack", func(o own) {
			o.managed().Container.AddEnvironment(str("MODE"), awsssm.StringParameter_ValueForStringParameter(o.stack, str("/team/mode"), nil))
		}, "the latest value of /team/mode", "as a secret"},
		{"a weak reference in a managed stack", func(o own) {
			queue := awssqs.NewQueue(awscdk.NewStack(o.app, str("data"), nil), str("Queue"), nil)
			awscdk.CrossStackReferences_Of(queue).Produce(awscdk.ReferenceStrength_WEAK)
			o.managed().Container.AddEnvironment(str("QUEUE"), queue.QueueUrl())
		}, "another stack's output", `"strong"`},
		{"an image parameter that the stack owns", func(o own) {
			ownParameter(o.stack, imageParameter)
			o.service()
		}, "this resource owns " + imageParameter, "remove the resource"},
		{"a desired-image that another stack owns", func(o own) {
			ownParameter(awscdk.NewStack(o.app, str("other"), nil), "/holdfast/team/dev/api/desired-image")
			o.managed()
		}, "this resource owns /holdfast/team/dev/api/desired-image", "remove the resource"},
		{"an alarm on a service that may not exist", func(o own) { cpuAlarm(o, waiting(o)) },
			"does not exist until its first release", "OnceReleased"},
		{"a dependency on a service that may not exist", func(o own) {
			awssqs.NewQueue(o.stack, str("Queue"), nil).Node().AddDependency(waiting(o).Service)
		}, "does not exist until its first release", "OnceReleased"},
		{"another stack's reference to a service that may not exist", func(o own) {
			awscdk.NewCfnOutput(awscdk.NewStack(o.app, str("other"), nil), str("Name"), &awscdk.CfnOutputProps{Value: waiting(o).Service.ServiceName()})
		}, "does not exist until its first release", "move what imports it"},
		{"a condition taken off by an override", func(o own) { cfn(waiting(o).Service).AddDeletionOverride(str("Condition")) },
			"has lost the condition", "remove the override"},
	} {
		t.Run(c.name, func(t *testing.T) { rig.Refused(t, tryOwn(t, c.build), c.cause, c.fix) })
	}
}

func TestServiceWithoutControllerMayReadOtherParameters(t *testing.T) {
	stack := ownStack(t, func(o own) {
		o.service().Container.AddEnvironment(str("MODE"), awsssm.StringParameter_ValueForStringParameter(o.stack, str("/team/mode"), nil))
	})
	rig.Contains(t, stack.Get("Parameters").Compact(), "/team/mode", imageParameter)
}
