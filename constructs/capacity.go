package constructs

import (
	"cmp"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

// capacityStrategy returns nil for a service that has a plain launch type, as a daemon must.
func (s *DecoupledService) capacityStrategy() *[]*awsecs.CapacityProviderStrategy {
	switch p := s.props; {
	case p.Spot != nil:
		return &[]*awsecs.CapacityProviderStrategy{
			{CapacityProvider: jsii.String("FARGATE"), Base: jsii.Number(p.Spot.Base), Weight: jsii.Number(p.Spot.RegularWeight)},
			{CapacityProvider: jsii.String("FARGATE_SPOT"), Weight: jsii.Number(p.Spot.SpotWeight)},
		}
	case p.CapacityProvider != "" && !p.Daemon:
		return &[]*awsecs.CapacityProviderStrategy{{CapacityProvider: &p.CapacityProvider, Weight: jsii.Number(1)}}
	}
	return nil
}

// oneOff says where a task that runs once should run: as the service's do, but never on Spot.
func (s *DecoupledService) oneOff() record.OneOff {
	p := s.props
	where := record.OneOff{LaunchType: "FARGATE", PlatformVersion: p.PlatformVersion, PublicIP: p.AssignPublicIP, MemberOf: p.Placement.MemberOf}
	if p.CapacityProvider != "" {
		where.LaunchType, where.CapacityProvider = "", p.CapacityProvider
	} else if p.Capacity == workload.EC2 {
		where.LaunchType = "EC2"
	}
	overridden := p.Overridden()
	where.NoTags, where.NoManagedTags = tagSources[overridden.PropagateTags] == "", !*overridden.ManagedTags
	if p.NetworkMode == workload.AWSVPC {
		where.Subnets, where.SecurityGroups = plainStrings(p.Cluster.Vpc().SelectSubnets(s.subnets()).SubnetIds), s.securityGroupIDs()
	}
	return where
}

var spreadFields = map[string]string{"zone": "attribute:ecs.availability-zone", "host": "instanceId"}

// place sets the placement rules. The lists are sent even when empty: left out, the old rules would stay.
func (s *DecoupledService) place(resource awsecs.CfnService) {
	p := s.props
	strategies, constraints := []*awsecs.CfnService_PlacementStrategyProperty{}, []*awsecs.CfnService_PlacementConstraintProperty{}
	for _, strategy := range p.Placement.Strategies {
		kind, field := "random", ""
		if strategy.Spread != "" {
			kind, field = "spread", cmp.Or(spreadFields[strategy.Spread], strategy.Spread)
		} else if strategy.Binpack != "" {
			kind, field = "binpack", string(strategy.Binpack)
		}
		strategies = append(strategies, &awsecs.CfnService_PlacementStrategyProperty{Type: &kind, Field: optionalString(field)})
	}
	for _, expression := range p.Placement.MemberOf {
		constraints = append(constraints, &awsecs.CfnService_PlacementConstraintProperty{Type: jsii.String("memberOf"), Expression: &expression})
	}
	if p.Placement.DistinctInstance {
		constraints = append(constraints, &awsecs.CfnService_PlacementConstraintProperty{Type: jsii.String("distinctInstance")})
	}
	if p.Capacity == workload.EC2 {
		resource.SetPlacementConstraints(listOf(constraints...))
	}
	if p.Capacity == workload.EC2 && !p.Daemon {
		resource.SetPlacementStrategies(listOf(strategies...))
	}

	// ECS turns zone rebalancing on by itself, and then refuses the settings that it cannot go with.
	if !p.Daemon && (p.ClassicLoadBalancer != nil || p.RebalancingObstacle() != "" || p.Overridden().RebalancingObstacle() != "") {
		resource.SetAvailabilityZoneRebalancing(jsii.String("DISABLED"))
	}
}
