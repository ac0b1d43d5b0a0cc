package constructs

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsservicediscovery"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/workload"
)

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
			LogDriver: awsecs.LogDrivers_AwsLogs(&awsecs.AwsLogDriverProps{LogGroup: s.LogGroup, StreamPrefix: jsii.String("connect")}),
		}
		if p.Port != 0 { // otherwise it only calls others
			connect.Services = &[]*awsecs.ServiceConnectService{{PortMappingName: jsii.String(portName), DiscoveryName: &p.DiscoveryName}}
		}
		s.Service.EnableServiceConnect(connect)
	}
	awscdk.Aspects_Of(s.resource()).Add(&emptyRegistries{s}, &awscdk.AspectOptions{Priority: awscdk.AspectPriority_MUTATING()})
}

// emptyRegistries sends an empty list for a service that has no registry by the time
// of synthesis. Left out, the property would keep a registry that it had before.
type emptyRegistries struct{ s *DecoupledService }

func (e *emptyRegistries) Visit(base.IConstruct) {
	if e.s.Service.CloudMapService() == nil && e.s.stack.Resolve(e.s.resource().ServiceRegistries()) == nil {
		e.s.resource().SetServiceRegistries(listOf[string]())
	}
}
