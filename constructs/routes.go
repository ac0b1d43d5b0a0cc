package constructs

import (
	elb "github.com/aws/aws-cdk-go/awscdk/v2/awselasticloadbalancingv2"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/workload"
)

// addRoutes puts the target group and the rules in the service's own stack, so that
// the load balancer's stack never changes with its services.
func (s *DecoupledService) addRoutes() {
	p := s.props
	if len(p.Routes) == 0 {
		return
	}
	h := p.HealthCheck
	s.TargetGroup = elb.NewApplicationTargetGroup(s, jsii.String("Targets"), &elb.ApplicationTargetGroupProps{
		Vpc: p.Cluster.Vpc(),
		// ECS registers each task with its own port. Were the service's port here, changing it would replace the group.
		Port:                jsii.Number(80),
		Protocol:            elb.ApplicationProtocol_HTTP,
		DeregistrationDelay: seconds(p.Deployment.Drain),
		HealthCheck: &elb.HealthCheck{
			Path:                    &h.Path,
			HealthyHttpCodes:        &h.Codes,
			Interval:                seconds(h.Interval),
			Timeout:                 seconds(h.Timeout),
			HealthyThresholdCount:   jsii.Number(h.HealthyAfter),
			UnhealthyThresholdCount: jsii.Number(h.UnhealthyAfter),
		},
	})
	for _, route := range p.Routes {
		elb.NewApplicationListenerRule(s, jsii.String("Route"+route.ID()), &elb.ApplicationListenerRuleProps{
			Listener:     p.Listener,
			Priority:     jsii.Number(route.Order()),
			Conditions:   conditions(route),
			TargetGroups: &[]elb.IApplicationTargetGroup{s.TargetGroup},
		})
	}
	// This also makes the service wait for the rules: ECS refuses a target group that no load balancer uses yet.
	s.TargetGroup.AddTarget(s.Service)
}

func conditions(route workload.Route) *[]elb.ListenerCondition {
	var all []elb.ListenerCondition
	if route.Host != "" {
		all = append(all, elb.ListenerCondition_HostHeaders(jsii.Strings(route.Host)))
	}
	if route.Path != "" {
		all = append(all, elb.ListenerCondition_PathPatterns(jsii.Strings(route.Path)))
	}
	return &all
}
