package stacks

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/jsii-runtime-go"
)

// allowCalls opens each service's ports to the services that it names.
//
// A rule needs both services' groups, so one stack must import from the other. It
// goes in the stack of the one whose name sorts later: two services can then call
// each other without their stacks waiting for each other.
func (e *Environment) allowCalls() {
	for _, name := range sortedKeys(e.Services) {
		cfg := e.Config.Services[name]
		for _, caller := range cfg.AllowFrom {
			for _, port := range cfg.AllPorts() {
				protocol := "tcp"
				if port.UDP {
					protocol = "udp"
				}
				id := fmt.Sprintf("Allow %s to %s on %s %d", caller, name, protocol, port.Port)
				awsec2.NewCfnSecurityGroupIngress(e.Services[max(name, caller)].Stack, &id, &awsec2.CfnSecurityGroupIngressProps{
					GroupId: e.securityGroupOf(name), SourceSecurityGroupId: e.securityGroupOf(caller),
					IpProtocol: &protocol, FromPort: jsii.Number(port.Port), ToPort: jsii.Number(port.Port),
					Description: jsii.String("From the service " + caller),
				})
			}
		}
	}
}

// securityGroupOf returns the group from which a service's traffic comes: its own, or its instances'.
func (e *Environment) securityGroupOf(service string) *string {
	if group := e.Services[service].Service.SecurityGroup; group != nil {
		return group.SecurityGroupId()
	}
	return (*e.Cluster.Cluster.Connections().SecurityGroups())[0].SecurityGroupId()
}
