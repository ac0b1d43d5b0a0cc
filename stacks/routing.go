package stacks

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	elb "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancingv2"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/record"
	"github.com/holdfast/holdfast/workload"
)

// expose returns the listener for a service's routes, and adds to its stack what leads there.
func (e *Environment) expose(stack awscdk.Stack, cfg *config.Service) elb.IApplicationListener {
	awscdk.NewCfnOutput(stack, jsii.String(record.OutputURL), &awscdk.CfnOutputProps{Value: e.Cluster.LoadBalancer.url(cfg.Routes[0])})
	return e.Cluster.LoadBalancer.Listener(stack, "Listener")
}

// url returns an address that a route matches, as far as the route fixes one.
func (l *LoadBalancer) url(route workload.Route) *string {
	host := route.Host
	if host == "" {
		host = *l.LoadBalancer.LoadBalancerDnsName()
	}
	path := route.Path
	if wildcard := strings.IndexAny(path, "*?"); wildcard >= 0 {
		path = path[:wildcard]
	}
	return jsii.String(l.scheme + "://" + host + path)
}
