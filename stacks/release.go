package stacks

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/constructs"
)

// A Release is the stack of an environment's controller.
type Release struct {
	Stack      awscdk.Stack
	Controller *constructs.Controller
}

func newRelease(e *Environment) *Release {
	r := &Release{Stack: e.NewStack("release", "Holdfast: the release controller")}
	r.Controller = constructs.NewController(r.Stack, "Controller", &constructs.ControllerProps{
		App: e.id.App, Environment: e.id.Name, Cluster: e.Cluster.Cluster,
	})
	if registry := e.app.Registry; registry.Region != "" {
		r.Controller.AllowRegistry(cmp.Or(registry.Account, *r.Stack.Account()), registry.Region)
	}
	awscdk.NewCfnOutput(r.Stack, jsii.String("ReleasesTopic"), &awscdk.CfnOutputProps{Value: r.Controller.Releases.TopicArn()})
	awscdk.NewCfnOutput(r.Stack, jsii.String("AlertsTopic"), &awscdk.CfnOutputProps{Value: r.Controller.Alerts.TopicArn()})
	return r
}
