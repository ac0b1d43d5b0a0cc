// Apps are the hand-written CDK apps of the end-to-end tests. The context key "kind"
// picks one, and "note" is an unrelated setting for a deploy to change.
package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsapplicationautoscaling"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudfront"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudfrontorigins"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/workload"
)

func main() {
	constructs.Main(func() error {
		app := awscdk.NewApp(nil)
		kind, _ := app.Node().TryGetContext(jsii.String("kind")).(string)
		note, _ := app.Node().TryGetContext(jsii.String("note")).(string)
		stack := awscdk.NewStack(app, jsii.String("site"), nil)
		vpc := awsec2.NewVpc(stack, jsii.String("Vpc"), &awsec2.VpcProps{NatGateways: jsii.Number(1), RestrictDefaultSecurityGroup: jsii.Bool(false)})
		cluster := awsecs.NewCluster(stack, jsii.String("Cluster"), &awsecs.ClusterProps{Vpc: vpc})
		if kind == "naive" {
			naive(stack, cluster, note)
		} else {
			decoupled(stack, cluster, note, kind == "overridden")
		}
		app.Synth(nil)
		return nil
	})
}

// naive is how a service is usually written: the image and the count are in the template.
func naive(stack awscdk.Stack, cluster awsecs.Cluster, note string) {
	task := awsecs.NewFargateTaskDefinition(stack, jsii.String("Task"), nil)
	task.AddContainer(jsii.String("app"), &awsecs.ContainerDefinitionOptions{
		Image:       awsecs.ContainerImage_FromRegistry(jsii.String("ghcr.io/acme/site:v1"), nil),
		Environment: &map[string]*string{"NOTE": &note},
	})
	awsecs.NewFargateService(stack, jsii.String("Service"), &awsecs.FargateServiceProps{
		Cluster: cluster, TaskDefinition: task, DesiredCount: jsii.Number(2),
	}).AutoScaleTaskCount(&awsapplicationautoscaling.EnableScalingProps{MaxCapacity: jsii.Number(10)})
}

// decoupled is the construct with no controller, among other things that a team keeps in the same stack.
func decoupled(stack awscdk.Stack, cluster awsecs.Cluster, note string, overridden bool) {
	bucket := awss3.NewBucket(stack, jsii.String("Files"), nil)
	awscloudfront.NewDistribution(stack, jsii.String("Cdn"), &awscloudfront.DistributionProps{
		Comment:         &note,
		DefaultBehavior: &awscloudfront.BehaviorOptions{Origin: awscloudfrontorigins.S3BucketOrigin_WithOriginAccessControl(bucket, nil)},
	}).Node().AddDependency(newService(stack, cluster, bucket, overridden))
	awslambda.NewFunction(stack, jsii.String("Hook"), &awslambda.FunctionProps{
		Runtime: awslambda.Runtime_NODEJS_LATEST(), Handler: jsii.String("index.handler"),
		Code: awslambda.Code_FromInline(jsii.String("exports.handler = async () => {}")),
	})
}

func newService(stack awscdk.Stack, cluster awsecs.Cluster, bucket awss3.Bucket, overridden bool) *constructs.DecoupledService {
	service := constructs.NewDecoupledService(stack, "Site", &constructs.DecoupledServiceProps{
		Cluster:        cluster,
		ImageParameter: "/site/image",
		Repository:     constructs.Repository{URI: "ghcr.io/acme/site"},
		Settings:       workload.Settings{Scaling: &workload.Scaling{Min: new(2), Max: 10, CPUPercent: 60}},
	})
	bucket.GrantRead(service, nil)
	if overridden {
		service.TaskDefinition.Node().DefaultChild().(awscdk.CfnResource).AddPropertyOverride(jsii.String("ContainerDefinitions.0.Image"), "nginx")
	}
	return service
}
