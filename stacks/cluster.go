package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscertificatemanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsservicediscovery"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
)

// A Cluster is the ECS cluster and what else an environment's services share.
type Cluster struct {
	Stack awscdk.Stack
	// Cluster's connections hold the security group of its instances, if it has any.
	Cluster awsecs.ICluster
	// CapacityProvider is the name of the EC2 capacity provider, or empty.
	CapacityProvider string
	// Namespace is nil unless configured.
	Namespace awsservicediscovery.INamespace
	// LoadBalancer is the public one. Either is nil if the environment does without it.
	LoadBalancer, InternalLoadBalancer *LoadBalancer

	certificate awscertificatemanager.ICertificate
}

func newCluster(e *Environment, stack awscdk.Stack) *Cluster {
	c := &Cluster{Stack: stack}
	if existing := e.Config.Cluster.Existing; existing != nil {
		c.useCluster(e, existing)
	} else {
		c.addCluster(e)
	}
	if name := e.Config.Namespace; name != "" {
		c.Namespace = awsservicediscovery.NewPrivateDnsNamespace(stack, jsii.String("Namespace"), &awsservicediscovery.PrivateDnsNamespaceProps{
			Name: &name, Vpc: e.Network.Vpc,
		})
		export(stack, c.Namespace.NamespaceId(), c.Namespace.NamespaceArn())
	}
	c.LoadBalancer = c.newLoadBalancer(e, config.Public)
	c.InternalLoadBalancer = c.newLoadBalancer(e, config.Internal)
	keepDeployable(stack)
	return c
}

func (c *Cluster) addCluster(e *Environment) {
	props := &awsecs.ClusterProps{Vpc: e.Network.Vpc, EnableFargateCapacityProviders: jsii.Bool(true)}
	if e.Config.Cluster.ContainerInsights {
		props.ContainerInsightsV2 = awsecs.ContainerInsights_ENABLED
	}
	cluster := awsecs.NewCluster(c.Stack, jsii.String("Cluster"), props)
	export(c.Stack, cluster.ClusterName(), cluster.ClusterArn())
	if e.Config.EC2 != nil {
		c.CapacityProvider = addFleet(cluster, e.Network, e.Config.EC2.WithDefaults())
	}
	c.Cluster = cluster
}

func (c *Cluster) useCluster(e *Environment, existing *config.ExistingCluster) {
	groups := []awsec2.ISecurityGroup{}
	if existing.SecurityGroup != "" {
		groups = append(groups, awsec2.SecurityGroup_FromSecurityGroupId(c.Stack, jsii.String("Instances"), &existing.SecurityGroup, nil))
	}
	c.CapacityProvider = existing.CapacityProvider
	c.Cluster = awsecs.Cluster_FromClusterAttributes(c.Stack, jsii.String("Cluster"), &awsecs.ClusterAttributes{
		ClusterName: &existing.Name, Vpc: e.Network.Vpc, SecurityGroups: &groups, HasEc2Capacity: jsii.Bool(e.Config.HasEC2()),
	})
}

func (c *Cluster) balancer(side config.Side) *LoadBalancer {
	if side == config.Internal {
		return c.InternalLoadBalancer
	}
	return c.LoadBalancer
}
