package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	elb "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancingv2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsservicediscovery"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
)

// A Cluster is the ECS cluster and the load balancer that an environment's services share.
type Cluster struct {
	Stack   awscdk.Stack
	Cluster awsecs.ICluster
	// CapacityProvider is the name of the EC2 capacity provider, or empty.
	CapacityProvider string
	// Namespace is nil unless configured.
	Namespace    awsservicediscovery.INamespace
	LoadBalancer *LoadBalancer
}

// A LoadBalancer is an application load balancer with one listener for the services' rules.
type LoadBalancer struct {
	LoadBalancer elb.ApplicationLoadBalancer

	listener      elb.ApplicationListener
	securityGroup awsec2.SecurityGroup
	scheme        string
}

func newCluster(e *Environment) *Cluster {
	c := &Cluster{Stack: e.NewStack("cluster", "Holdfast: the ECS cluster and the shared load balancer")}
	c.Cluster = awsecs.NewCluster(c.Stack, jsii.String("Cluster"), &awsecs.ClusterProps{Vpc: e.Network.Vpc})
	export(c.Stack, c.Cluster.ClusterName(), c.Cluster.ClusterArn())
	c.LoadBalancer = newLoadBalancer(base.NewConstruct(c.Stack, jsii.String("Public")), e)
	return c
}

func newLoadBalancer(scope base.Construct, e *Environment) *LoadBalancer {
	vpc, certificate := e.Network.Vpc, e.Config.LoadBalancer.Certificate
	l := &LoadBalancer{scheme: "http"}
	// One fixed way out, to the whole VPC. Each service decides in its own group what
	// may come in; rules that services added here would overwrite one another.
	l.securityGroup = awsec2.NewSecurityGroup(scope, jsii.String("SecurityGroup"), &awsec2.SecurityGroupProps{Vpc: vpc, AllowAllOutbound: jsii.Bool(false)})
	l.securityGroup.AddEgressRule(awsec2.Peer_Ipv4(vpc.VpcCidrBlock()), awsec2.Port_AllTcp(), jsii.String("To the services"), nil)
	l.LoadBalancer = elb.NewApplicationLoadBalancer(scope, jsii.String("LoadBalancer"), &elb.ApplicationLoadBalancerProps{
		Vpc: vpc, InternetFacing: jsii.Bool(true), SecurityGroup: l.securityGroup, DropInvalidHeaderFields: jsii.Bool(true),
	})

	// The same resource serves HTTP or HTTPS, so a certificate can be added without
	// changing the ARN that every service imports.
	listener := &elb.BaseApplicationListenerProps{
		Protocol: elb.ApplicationProtocol_HTTP,
		Open:     jsii.Bool(true),
		DefaultAction: elb.ListenerAction_FixedResponse(jsii.Number(404), &elb.FixedResponseOptions{
			ContentType: jsii.String("text/plain"), MessageBody: jsii.String("No service takes this request.\n"),
		}),
	}
	if certificate != "" {
		l.scheme = "https"
		listener.Protocol, listener.SslPolicy = elb.ApplicationProtocol_HTTPS, elb.SslPolicy_RECOMMENDED_TLS
		listener.Certificates = &[]elb.IListenerCertificate{elb.ListenerCertificate_FromArn(&certificate)}
	}
	l.listener = l.LoadBalancer.AddListener(jsii.String("Listener"), listener)
	if certificate != "" {
		redirect := l.LoadBalancer.AddRedirect(&elb.ApplicationLoadBalancerRedirectConfig{Open: jsii.Bool(true)})
		redirect.Node().AddDependency(l.listener) // which may first have to leave port 80
	}
	export(awscdk.Stack_Of(scope), l.listener.ListenerArn(), l.securityGroup.SecurityGroupId(), l.LoadBalancer.LoadBalancerDnsName())
	return l
}

// Listener returns the listener for use in another stack. What is added through it
// lands in that stack, never in the cluster's.
func (l *LoadBalancer) Listener(scope base.Construct, id string) elb.IApplicationListener {
	return elb.ApplicationListener_FromApplicationListenerAttributes(scope, &id, &elb.ApplicationListenerAttributes{
		ListenerArn: l.listener.ListenerArn(),
		SecurityGroup: awsec2.SecurityGroup_FromSecurityGroupId(scope, jsii.String(id+"SecurityGroup"), l.securityGroup.SecurityGroupId(),
			&awsec2.SecurityGroupImportOptions{Mutable: jsii.Bool(false)}),
	})
}
