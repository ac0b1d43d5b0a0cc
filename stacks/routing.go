package stacks

import (
	"cmp"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	elb "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancingv2"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/record"
)

// expose returns the listener for a service's routes, and gives its stack an address
// that the first route matches. Nothing here may depend on the edge, which has to be
// free to change without touching a service.
func (e *Environment) expose(stack awscdk.Stack, cfg *config.Service) elb.IApplicationListener {
	l, route := e.Cluster.balancer(cfg.Side()), cfg.Routes[0]
	if host := cmp.Or(e.Config.Host(cfg.Side(), route), l.host); host != "" {
		path := route.Path[:strings.IndexAny(route.Path+"*", "*?")]
		awscdk.NewCfnOutput(stack, jsii.String(record.OutputURL), &awscdk.CfnOutputProps{Value: jsii.String(l.scheme + "://" + host + path)})
	}
	return l.Listener(stack, "Listener")
}
