package stacks

import (
	"cmp"
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	acm "github.com/aws/aws-cdk-go/awscdk/v2/awscertificatemanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudfront"
	origins "github.com/aws/aws-cdk-go/awscdk/v2/awscloudfrontorigins"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/record"
)

// An Edge is the CloudFront distribution in front of the public load balancer. No service's stack refers to it.
type Edge struct {
	Stack        awscdk.Stack
	Distribution awscloudfront.Distribution
	// Bucket holds the static files. It is nil without static paths.
	Bucket awss3.Bucket
}

func newEdge(e *Environment) *Edge {
	edge := &Edge{Stack: e.NewStack("edge", "Holdfast: CloudFront and the static files")}
	balancer, pass := e.Cluster.LoadBalancer, newOriginPass(edge.Stack)
	behaviors := map[bool]*awscloudfront.BehaviorOptions{false: serviceBehavior(balancer, pass)}
	paths := e.Config.EdgePaths()
	if len(paths) > 0 {
		behaviors[true] = edge.addBucket(e)
	}

	staticSite := slices.Contains(e.Config.Edge.StaticPaths, config.AnyPath)
	props := &awscloudfront.DistributionProps{Comment: edge.Stack.StackName(), DefaultBehavior: behaviors[staticSite]}
	if staticSite {
		props.DefaultRootObject = jsii.String("index.html")
	}
	hosts := e.Config.Hosts(config.Public)
	if len(hosts) > 0 {
		props.DomainNames, props.Certificate = jsii.Strings(hosts...), edge.certificate(e.Config)
		props.MinimumProtocolVersion = awscloudfront.SecurityPolicyProtocol_TLS_V1_2_2021
	}
	edge.Distribution = awscloudfront.NewDistribution(edge.Stack, jsii.String("Distribution"), props)
	for _, path := range paths {
		if b := behaviors[path.Static]; path.Pattern != config.AnyPath {
			edge.Distribution.AddBehavior(&path.Pattern, b.Origin, &awscloudfront.AddBehaviorOptions{
				AllowedMethods: b.AllowedMethods, CachePolicy: b.CachePolicy, OriginRequestPolicy: b.OriginRequestPolicy, ViewerProtocolPolicy: b.ViewerProtocolPolicy,
			})
		}
	}
	requirePass(edge.Stack, balancer, pass).Node().AddDependency(edge.Distribution)

	name := edge.Distribution.DistributionDomainName()
	export(edge.Stack, name)
	edge.output(record.OutputURL, jsii.String("https://"+append(hosts, *name)[0]))
	edge.output("DistributionId", edge.Distribution.DistributionId())
	return edge
}

// serviceBehavior passes requests on whole, and caches nothing.
func serviceBehavior(balancer *LoadBalancer, pass *string) *awscloudfront.BehaviorOptions {
	protocol := awscloudfront.OriginProtocolPolicy_HTTP_ONLY
	if balancer.certificateARN != "" {
		protocol = awscloudfront.OriginProtocolPolicy_HTTPS_ONLY
	}
	return &awscloudfront.BehaviorOptions{
		Origin: origins.NewHttpOrigin(&balancer.host, &origins.HttpOriginProps{
			ProtocolPolicy: protocol,
			CustomHeaders:  &map[string]*string{passHeader: pass},
			ReadTimeout:    awscdk.Duration_Seconds(jsii.Number(60)), // as long as the load balancer waits
		}),
		AllowedMethods: awscloudfront.AllowedMethods_ALLOW_ALL(),
		CachePolicy:    awscloudfront.CachePolicy_CACHING_DISABLED(),
		// This includes Host. Routes match on it, and CloudFront checks the origin's
		// certificate against it, where the load balancer's own name would not match.
		OriginRequestPolicy:  awscloudfront.OriginRequestPolicy_ALL_VIEWER(),
		ViewerProtocolPolicy: awscloudfront.ViewerProtocolPolicy_REDIRECT_TO_HTTPS,
	}
}

func (edge *Edge) addBucket(e *Environment) *awscloudfront.BehaviorOptions {
	edge.Bucket = awss3.NewBucket(edge.Stack, jsii.String("Static"), &awss3.BucketProps{
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(),
		Encryption:        awss3.BucketEncryption_S3_MANAGED,
		EnforceSSL:        jsii.Bool(true),
		RemovalPolicy:     e.RemovalPolicy(),
	})
	edge.output("StaticBucket", edge.Bucket.BucketName())
	return &awscloudfront.BehaviorOptions{
		Origin:               origins.S3BucketOrigin_WithOriginAccessControl(edge.Bucket, nil),
		CachePolicy:          awscloudfront.CachePolicy_CACHING_OPTIMIZED(),
		ViewerProtocolPolicy: awscloudfront.ViewerProtocolPolicy_REDIRECT_TO_HTTPS,
	}
}

// certificate requests one of its own where the cluster has done so: were the
// cluster's imported here, it could not be replaced when the domain changes.
func (edge *Edge) certificate(cfg *config.Environment) acm.ICertificate {
	if arn := cmp.Or(cfg.Edge.Certificate, cfg.LoadBalancer.Certificate); arn != "" {
		return acm.Certificate_FromCertificateArn(edge.Stack, jsii.String("Certificate"), &arn)
	}
	return newCertificate(edge.Stack, cfg.Domain)
}

func (edge *Edge) output(id string, value *string) {
	awscdk.NewCfnOutput(edge.Stack, &id, &awscdk.CfnOutputProps{Value: value})
}
