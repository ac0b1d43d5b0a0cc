package stacks

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
)

// allowCalls opens each service's ports to the services that it names.
func (e *Environment) allowCalls() {
	for _, name := range sortedKeys(e.Services) {
		for process, cfg := range e.Config.Services[name].All() {
			e.warnIfClosed(name, process, cfg)
		}
	}
	for _, call := range e.Config.Calls() {
		e.allow(call)
	}
}

// warnIfClosed points out a name that leads to a closed port. It is no error, since app.go can open the port.
func (e *Environment) warnIfClosed(name, process string, cfg *config.Service) {
	service := cmp.Or(e.Services[name].Service.Processes[process], e.Services[name].Service)
	if e.Config.EC2 != nil && service.SecurityGroup == nil && cfg.Discovery != "" && cfg.Port != 0 {
		awscdk.Annotations_Of(service.Service).AddWarningV2(jsii.String("holdfast:closedName"), jsii.String(fmt.Sprintf(
			"in %s mode the tasks are behind the instances' security group, which allows only the load balancers, so no caller can reach the name of %s; "+
				"use awsvpc mode with allowFrom, or a route on the internal load balancer", cfg.NetworkMode, record.Label(name, process))), nil)
	}
}

func (e *Environment) allow(call config.Call) {
	rule := &awsec2.CfnSecurityGroupIngressProps{
		GroupId:    e.Services[call.Service].Service.SecurityGroup.SecurityGroupId(),
		IpProtocol: &call.Protocol, FromPort: jsii.Number(call.Port), ToPort: jsii.Number(call.Port),
	}
	if call.Caller == "" {
		rule.SourceSecurityGroupId, rule.Description = e.Cluster.instanceGroup(), jsii.String("From the services in bridge or host mode")
	} else {
		rule.SourceSecurityGroupId, rule.Description = e.Services[call.Caller].Service.SecurityGroup.SecurityGroupId(), jsii.String("From the service "+call.Caller)
	}
	awsec2.NewCfnSecurityGroupIngress(e.Services[call.Owner()].Stack, jsii.String(call.ID()), rule)
}
