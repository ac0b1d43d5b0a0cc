package constructs

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsautoscaling"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsservicediscovery"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/workload"
)

// portName returns the name by which Service Connect finds the service's own port. An override may give it.
func (s *DecoupledService) portName() string {
	container, _ := schema.Container.Conform(s.props.Overrides.Container) // checked with the settings
	mappings, _ := container["PortMappings"].([]any)
	for _, mapping := range mappings {
		if name, named := field(mapping, "Name").(string); named && field(mapping, "ContainerPort") == float64(s.props.Port) {
			return name
		}
	}
	return "main"
}

func (s *DecoupledService) addDiscovery() {
	p := s.props
	switch p.Discovery {
	case workload.CloudMap:
		record := awsservicediscovery.DnsRecordType_SRV // on an instance, the port is part of the answer
		if p.NetworkMode == workload.AWSVPC {
			record = awsservicediscovery.DnsRecordType_A
		}
		s.Service.EnableCloudMap(&awsecs.CloudMapOptions{
			CloudMapNamespace: p.Namespace, Name: &p.DiscoveryName, DnsRecordType: record, DnsTtl: seconds(10 * time.Second),
		})
	case workload.ServiceConnect:
		connect := &awsecs.ServiceConnectProps{
			Namespace: p.Namespace.NamespaceArn(),
			LogDriver: s.logDriver("connect"),
		}
		if p.Port != 0 { // otherwise it only calls others
			connect.Services = &[]*awsecs.ServiceConnectService{{
				PortMappingName: jsii.String(s.portName()),
				DnsName:         jsii.String(p.DiscoveryName + "." + *p.Namespace.NamespaceName()),
				// Both kinds of discovery put an entry in the namespace, and a switch makes the new one before the old goes.
				DiscoveryName: jsii.String(p.DiscoveryName + "_connect"),
			}}
		}
		s.Service.EnableServiceConnect(connect)
		for _, child := range *p.Cluster.Node().Children() {
			if instances, ok := child.(awsautoscaling.AutoScalingGroup); ok && p.Capacity == workload.EC2 {
				GrantServiceConnect(instances, p.Cluster)
			}
		}
	}
	awscdk.Aspects_Of(s.resource).Add(&unusedDiscovery{s}, &awscdk.AspectOptions{Priority: awscdk.AspectPriority_MUTATING()})
}

// GrantServiceConnect lets a cluster's EC2 instances fetch the configuration of Service Connect's proxies, which
// the CDK's own policy for them does not. A service does this itself for instances that came from AddCapacity.
func GrantServiceConnect(instances awsiam.IGrantable, cluster awsecs.ICluster) {
	grant(instances, allow([]string{"ecs:Poll"}, arn(cluster.Stack(), "ecs", "task-set/"+*cluster.ClusterName()+"/*")))
}

// unusedDiscovery turns off each kind of discovery that the service does not have by the
// time of synthesis. Left out, a property would keep the value that it had before.
type unusedDiscovery struct{ s *DecoupledService }

func (u *unusedDiscovery) Visit(base.IConstruct) {
	s, resource := u.s, u.s.resource
	if s.Service.CloudMapService() == nil && s.stack.Resolve(resource.ServiceRegistries()) == nil {
		resource.SetServiceRegistries(listOf[string]())
	}
	// Without a namespace it cannot have been on, and the property would only cost the service an update.
	// The property's own getter panics on the CDK's lazy value.
	if s.props.Namespace != nil && s.stack.Resolve((*resource.CfnProperties())["serviceConnectConfiguration"]) == nil {
		resource.SetServiceConnectConfiguration(&awsecs.CfnService_ServiceConnectConfigurationProperty{Enabled: false})
	}
}
