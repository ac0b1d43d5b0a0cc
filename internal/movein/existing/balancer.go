package existing

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// A Group is a target group.
type Group struct {
	types.TargetGroup
	Attributes map[string]string
	// Balancer is nil if there is none, or it could not be read.
	Balancer *Balancer
}

// A Balancer is a load balancer. Only an application load balancer has its listeners, and only if all could be read.
type Balancer struct {
	types.LoadBalancer
	Listeners []*Listener
}

// A Listener has its rules, the default one included.
type Listener struct {
	types.Listener
	Balancer *Balancer
	Rules    []types.Rule
}

// Internal reports whether only the VPC can reach it.
func (b *Balancer) Internal() bool { return b.Scheme == types.LoadBalancerSchemeEnumInternal }

const routes = "routes and health checks"

func (r *reader) readGroup(ctx context.Context, s *Service) error {
	if len(s.LoadBalancers) == 0 || s.LoadBalancers[0].TargetGroupArn == nil {
		return nil
	}
	client, arn := elb.NewFromConfig(r.cfg), s.LoadBalancers[0].TargetGroupArn
	groups, err := client.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{TargetGroupArns: []string{*arn}})
	if err != nil || len(groups.TargetGroups) == 0 {
		return r.tolerate(routes, err)
	}
	s.Group = &Group{TargetGroup: groups.TargetGroups[0], Attributes: map[string]string{}}
	attributes, attributesErr := client.DescribeTargetGroupAttributes(ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: arn})
	if attributesErr == nil {
		for _, a := range attributes.Attributes {
			s.Group.Attributes[aws.ToString(a.Key)] = aws.ToString(a.Value)
		}
	}
	if len(s.Group.LoadBalancerArns) > 0 { // a group serves one load balancer at most
		s.Group.Balancer, err = r.readBalancer(ctx, client, s.Group.LoadBalancerArns[0])
	}
	return errors.Join(r.tolerate("stickiness, draining and the target groups' other attributes", attributesErr), r.tolerate(routes, err))
}

// readBalancer returns as much as it could read.
func (r *reader) readBalancer(ctx context.Context, client *elb.Client, arn string) (*Balancer, error) {
	for _, known := range r.Balancers {
		if aws.ToString(known.LoadBalancerArn) == arn {
			return known, nil
		}
	}
	found, err := client.DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{arn}})
	if err != nil || len(found.LoadBalancers) == 0 {
		return nil, err
	}
	b := &Balancer{LoadBalancer: found.LoadBalancers[0]}
	r.Balancers = append(r.Balancers, b)
	for _, zone := range b.AvailabilityZones {
		r.Zones[aws.ToString(zone.SubnetId)] = aws.ToString(zone.ZoneName)
	}
	if b.Type != types.LoadBalancerTypeEnumApplication {
		return b, nil
	}
	listeners, err := awsclient.All(ctx, elb.NewDescribeListenersPaginator(client, &elb.DescribeListenersInput{LoadBalancerArn: &arn}),
		func(page *elb.DescribeListenersOutput) []types.Listener { return page.Listeners })
	for _, l := range listeners {
		rules, err := awsclient.All(ctx, elb.NewDescribeRulesPaginator(client, &elb.DescribeRulesInput{ListenerArn: l.ListenerArn}),
			func(page *elb.DescribeRulesOutput) []types.Rule { return page.Rules })
		if err != nil {
			b.Listeners = nil
			return b, err
		}
		b.Listeners = append(b.Listeners, &Listener{l, b, rules})
	}
	return b, err
}
