package plan

import (
	"slices"
	"strings"
)

const balancerType = "AWS::ElasticLoadBalancingV2::LoadBalancer"

// reviewEntrances reports changes to the way in which requests reach a load balancer that stays.
func (s *stack) reviewEntrances() {
	for _, balancer := range s.all(balancerType) {
		if balancer.stays() && balancer.action != replaced {
			listeners := slices.DeleteFunc(s.all(listenerType), func(c *change) bool { return !s.mentions(c.before, balancer.id) })
			s.reviewPorts(listeners)
			s.reviewEdge(balancer, listeners)
		}
	}
}

// reviewPorts reports a listener that moves to the port of one that goes. CloudFormation deletes that one only at the end.
func (s *stack) reviewPorts(listeners []*change) {
	for _, old := range listeners {
		takesPort := func(c *change) bool { return c.stays() && compare(c.after.Get("Port"), old.before.Get("Port")) == same }
		if old.action == deleted && slices.ContainsFunc(listeners, takesPort) {
			f := s.report(&s.Dangers, ListenerPortInUse, old.id, "a listener moves to port %s, which %s holds until the end of the update, "+
				"so the deploy would roll back. Delete that listener first, and then allow this danger", old.before.Get("Port"), old.id)
			if arn := s.deployed.PhysicalIDs[old.id]; arn != "" {
				f.Command = s.live.AWS("elbv2", "delete-listener", "--listener-arn", arn)
			}
		}
	}
}

// reviewEdge reports a load balancer in use that starts or stops being open only to a prefix list, as CloudFront's is,
// or that moves to another port there. That takes effect with this stack. The edge and the DNS records follow later.
func (s *stack) reviewEdge(balancer *change, listeners []*change) {
	isInUse := func(listener *change) bool {
		rules, _ := s.rulesOn(s.refTo(listener.id))
		return slices.ContainsFunc(rules, route.served)
	}
	was, will := s.before.edgePort(balancer.before), s.after.edgePort(balancer.after)
	switch {
	case was == will || !slices.ContainsFunc(listeners, isInUse):
	case will == "":
		s.report(&s.Dangers, EdgeSwitched, balancer.id, "the load balancer leaves CloudFront, but the edge's web ACL refuses direct "+
			"requests until the edge's stack is deleted. Deploy at a quiet time, and delete that stack right afterwards")
	default:
		s.report(&s.Dangers, EdgeSwitched, balancer.id, "the load balancer will take requests only from CloudFront, on port %s. "+
			"Public requests fail from this stack's update until the edge and the DNS records have followed. Deploy at a quiet time", will)
	}
}

// edgePort returns the port of a load balancer that only a prefix list may reach, given its properties, and otherwise "".
func (v *version) edgePort(properties *value) (port string) {
	for _, o := range v.openings() {
		if o.outbound || !hasGroup(properties, o.group) {
			continue
		}
		if !strings.HasPrefix(o.peer.String(), "pl-") {
			return ""
		}
		port = o.from.String()
	}
	return port
}
