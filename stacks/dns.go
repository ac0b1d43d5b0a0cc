package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	acm "github.com/aws/aws-cdk-go/awscdk/v2/awscertificatemanager"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsroute53"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/awsname"
)

// cloudFrontZone is the hosted zone of every distribution's name.
const cloudFrontZone = "Z2FDTNDATAQYW2"

// newDNS adds a record for each host in the zone. They have a stack of their own, since
// services share hosts, and the cluster's template must not change with its services.
func newDNS(e *Environment) awscdk.Stack {
	stack, domain := e.NewStack("dns", "Holdfast: the DNS records of the routes' hosts"), e.Config.Domain
	for _, side := range []config.Side{config.Public, config.Internal} {
		for _, host := range e.Config.Hosts(side) {
			if !domain.Holds(host) {
				continue
			}
			// The id is the host's alone, so a record that moves to another target is changed in place.
			scope := base.NewConstruct(stack, jsii.String(awsname.ConstructID(host)))
			awsroute53.NewCfnRecordSet(scope, jsii.String("A"), &awsroute53.CfnRecordSetProps{
				HostedZoneId: &domain.HostedZone, Name: jsii.String(host + "."), Type: jsii.String("A"), AliasTarget: e.aliasTarget(side),
			})
		}
	}
	keepDeployable(stack)
	return stack
}

func (e *Environment) aliasTarget(side config.Side) *awsroute53.CfnRecordSet_AliasTargetProperty {
	if side == config.Public && e.Edge != nil {
		return &awsroute53.CfnRecordSet_AliasTargetProperty{DnsName: e.Edge.Distribution.DistributionDomainName(), HostedZoneId: jsii.String(cloudFrontZone)}
	}
	l := e.Cluster.balancer(side).LoadBalancer
	return &awsroute53.CfnRecordSet_AliasTargetProperty{DnsName: l.LoadBalancerDnsName(), HostedZoneId: l.LoadBalancerCanonicalHostedZoneId()}
}

// newCertificate requests a certificate for the domain and the names directly below it.
func newCertificate(stack awscdk.Stack, domain *config.Domain) acm.ICertificate {
	return acm.NewCertificate(stack, jsii.String("Certificate"), &acm.CertificateProps{
		DomainName:              jsii.String(domain.Base()),
		SubjectAlternativeNames: jsii.Strings("*." + domain.Base()),
		Validation:              acm.CertificateValidation_FromDns(awsroute53.HostedZone_FromHostedZoneId(stack, jsii.String("Zone"), &domain.HostedZone)),
	})
}
