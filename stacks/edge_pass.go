package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssecretsmanager"
	waf "github.com/aws/aws-cdk-go/awscdk/v2/awswafv2"
	"github.com/aws/jsii-runtime-go"
)

// passHeader carries the secret that tells this distribution from all the others,
// which call from the same addresses.
const passHeader = "x-holdfast-edge"

// newOriginPass returns a reference to a new secret, which CloudFormation resolves.
func newOriginPass(stack awscdk.Stack) *string {
	return awssecretsmanager.NewSecret(stack, jsii.String("Pass"), &awssecretsmanager.SecretProps{
		Description:          jsii.String("What CloudFront shows the load balancer"),
		GenerateSecretString: &awssecretsmanager.SecretStringGenerator{ExcludePunctuation: jsii.Bool(true), PasswordLength: jsii.Number(40)},
	}).SecretValue().UnsafeUnwrap()
}

// requirePass has the load balancer refuse requests without the pass. A web ACL does
// it because a listener could only by a condition on every service's rules.
func requirePass(stack awscdk.Stack, balancer *LoadBalancer, pass *string) waf.CfnWebACLAssociation {
	visibility := func(metric string) *waf.CfnWebACL_VisibilityConfigProperty {
		return &waf.CfnWebACL_VisibilityConfigProperty{
			MetricName: &metric, CloudWatchMetricsEnabled: true,
			SampledRequestsEnabled: false, // a sample would show the pass
		}
	}
	acl := waf.NewCfnWebACL(stack, jsii.String("OnlyThisEdge"), &waf.CfnWebACLProps{
		Scope:            jsii.String("REGIONAL"),
		DefaultAction:    &waf.CfnWebACL_DefaultActionProperty{Block: &waf.CfnWebACL_BlockActionProperty{}},
		VisibilityConfig: visibility(*stack.StackName()),
		Rules: &[]any{&waf.CfnWebACL_RuleProperty{
			Name:             jsii.String("HasPass"),
			Priority:         jsii.Number(0),
			Action:           &waf.CfnWebACL_RuleActionProperty{Allow: &waf.CfnWebACL_AllowActionProperty{}},
			VisibilityConfig: visibility("HasPass"),
			Statement: &waf.CfnWebACL_StatementProperty{ByteMatchStatement: &waf.CfnWebACL_ByteMatchStatementProperty{
				FieldToMatch:         &waf.CfnWebACL_FieldToMatchProperty{SingleHeader: &map[string]any{"Name": passHeader}},
				PositionalConstraint: jsii.String("EXACTLY"),
				SearchString:         pass,
				TextTransformations:  &[]any{&waf.CfnWebACL_TextTransformationProperty{Priority: jsii.Number(0), Type: jsii.String("NONE")}},
			}},
		}},
	})
	return waf.NewCfnWebACLAssociation(stack, jsii.String("OnlyThisEdgeAssociation"), &waf.CfnWebACLAssociationProps{
		ResourceArn: balancer.LoadBalancer.LoadBalancerArn(), WebAclArn: acl.AttrArn(),
	})
}
