// Package mailer is an ordinary CDK stack whose service takes its image from a parameter.
package mailer

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecr"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/workload"
)

// NewStack adds the stack to an app.
func NewStack(app awscdk.App) {
	stack := awscdk.NewStack(app, jsii.String("mailer"), nil)
	vpc := awsec2.NewVpc(stack, jsii.String("Vpc"), &awsec2.VpcProps{NatGateways: jsii.Number(1), RestrictDefaultSecurityGroup: jsii.Bool(false)})
	vpc.AddFlowLog(jsii.String("FlowLog"), nil)
	cluster := awsecs.NewCluster(stack, jsii.String("Cluster"), &awsecs.ClusterProps{Vpc: vpc, ContainerInsightsV2: awsecs.ContainerInsights_ENABLED})

	constructs.NewDecoupledService(stack, "Mailer", &constructs.DecoupledServiceProps{
		Cluster:        cluster,
		ImageParameter: "/team/mailer/image",
		Repository:     constructs.Repository{ECR: awsecr.Repository_FromRepositoryName(stack, jsii.String("Repository"), jsii.String("team/mailer"))},
		Settings:       workload.Settings{CPU: 512, Scaling: &workload.Scaling{Max: 4, CPUPercent: 60}},
	})
}
