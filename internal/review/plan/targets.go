package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/workload"
)

const changesBalancer = "the target group %s%s moves to another load balancer. " +
	"A target group can serve only one load balancer at a time, so the deploy will fail. " +
	"Deploy the service once with the rolling strategy and no routes, and then with its routes on the new load balancer. " +
	"The routes are down between the two deploys. To avoid that, add a service of another name on the new load balancer. " +
	"Release an image to it, and remove the old service once its callers have moved"

// reviewBalancers reports a target group that a second load balancer would use while the first still does.
func (s *stack) reviewBalancers() {
	groupsOf := func(properties *value) []*change {
		return s.groupsIn(cmp.Or(properties.Get("Actions"), properties.Get("DefaultActions")))
	}
	forwarders := s.all(ruleType, listenerType)
	for _, next := range forwarders {
		if next.action == kept {
			continue
		}
		for _, group := range groupsOf(next.after) {
			for _, old := range forwarders {
				if group.action >= replaced || !slices.Contains(groupsOf(old.before), group) {
					continue
				}
				was, will := s.before.balancerOf(old.before), s.after.balancerOf(next.after)
				switch {
				case was == nil || will == nil:
					if compare(old.before.Get("ListenerArn"), next.after.Get("ListenerArn")) != same {
						s.report(&s.Unknown, TargetGroupInUse, group.id,
							"the target group %s gets another listener. The deploy fails if that listener is on another load balancer", group.id)
					}
				case !was.equal(will):
					s.report(&s.Dangers, TargetGroupInUse, group.id, changesBalancer, group.id, s.routesTo(group))
				}
			}
		}
	}
}

// routesTo lists in brackets the routes that lead to a target group now, if any do.
func (s *stack) routesTo(group *change) string {
	var routes []string
	for _, r := range s.before.rules() {
		if slices.Contains(r.groups, group) && r.String() != "" {
			routes = append(routes, r.String())
		}
	}
	if routes == nil {
		return ""
	}
	return fmt.Sprint(" ", routes)
}

// reviewTargets reports a running service whose tasks would move to another network or target group.
func (v *service) reviewTargets() {
	c := v.resource
	mode := func(t task) text {
		return cmp.Or(t.properties.Get("NetworkMode"), scalar(literal(string(workload.Bridge)))).text
	}
	was, will, awsvpc := mode(v.was), mode(v.will), string(workload.AWSVPC)
	crosses := v.was.id != "" && v.will.id != "" && !concat(was, will).symbolic() && was.is(awsvpc) != will.is(awsvpc)
	groups := slices.DeleteFunc(v.groupsIn(c.before.Get("LoadBalancers")), func(group *change) bool { return group.action != replaced })

	const emptyGroup = "Requests go to the new target group before it has tasks, and get 503. "
	switch {
	case crosses && (c.action != replaced || len(groups) > 0):
		harm := ""
		if len(groups) > 0 {
			harm = emptyGroup
		}
		if c.action != replaced {
			harm += "ECS may refuse the change, since the service's network settings and discovery records belong to the old mode. "
		}
		v.report(&v.Dangers, NetworkModeChanged, c.id, "the network mode of %s changes from %s to %s. %s%s", v.label, was, will, harm, v.succession())
	case len(groups) > 0:
		v.report(&v.Dangers, TargetGroupReplaced, groups[0].id, "the target group of %s is replaced because %s. %s%s", v.label, groups[0].why, emptyGroup, v.succession())
	}
}

// succession returns the steps by which a new service takes this one's place.
func (v *service) succession() string {
	const advice = "Leave this service as it is, and add a service of another name that has the change. "
	routes := v.before.routes(v.resource.old)
	if len(routes) == 0 {
		return advice + "Release an image to the new service, and then remove the old one"
	}
	steps := advice + v.handOver(routes[0], false, routes[0].shifts())
	if len(routes) > 1 {
		steps += ". These priorities are for " + routes[0].name() + ". Move the other routes in the same deploys, each next to its own old priority"
	}
	return steps
}
