package plan

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/workload"
)

const (
	listenerType    = "AWS::ElasticLoadBalancingV2::Listener"
	ruleType        = "AWS::ElasticLoadBalancingV2::ListenerRule"
	targetGroupType = "AWS::ElasticLoadBalancingV2::TargetGroup"
)

// A route is a listener rule in one version of its stack.
type route struct {
	workload.Route
	in       *stack
	rule     *change
	listener text
	groups   []*change // the stack's target groups to which it leads
}

// rules returns the listener rules that exist in the version, and whose priority is known.
func (v *version) rules() (all []route) {
	v.each(func(c *change, p *value) {
		priority := number(p.Get("Priority"))
		if c.typeName != ruleType || priority == nil {
			return
		}
		r := route{workload.Route{Priority: *priority}, v.of, c, p.Get("ListenerArn").line(), v.of.groupsIn(p.Get("Actions"))}
		for _, condition := range p.Get("Conditions").All() {
			r.Host += condition.Get("HostHeaderConfig", "Values").At(0).String()
			r.Path += condition.Get("PathPatternConfig", "Values").At(0).String()
		}
		all = append(all, r)
	})
	return all
}

// routes returns the rules that lead to a service, which need not exist in this version.
func (v *version) routes(service *template.Value) []route {
	return slices.DeleteFunc(v.rules(), func(r route) bool {
		return !slices.ContainsFunc(r.groups, func(group *change) bool { return template.RefersTo(service, group.id) })
	})
}

// groupsIn returns the stack's target groups that a value names.
func (s *stack) groupsIn(v *value) []*change {
	return slices.DeleteFunc(s.all(targetGroupType), func(group *change) bool { return !s.mentions(v, group.id) })
}

// name says which rule this is, for a message.
func (r route) name() string {
	if r.String() == "" {
		return "the rule " + r.rule.id
	}
	return "the route " + r.String()
}

// served reports whether the rule leads to tasks that run before the deploy.
func (r route) served() bool {
	return slices.ContainsFunc(r.in.all(template.ServiceType), func(service *change) bool {
		return slices.ContainsFunc(r.groups, func(group *change) bool { return r.in.mentions(service.before.Get("LoadBalancers"), group.id) })
	})
}

// shifts reports whether ECS moves traffic through the rule, which then cannot change its priority.
func (r route) shifts() bool {
	return slices.ContainsFunc(r.in.all(template.ServiceType), func(service *change) bool {
		return template.RefersTo(cmp.Or(service.next, service.old).Get("Properties", "LoadBalancers"), r.rule.id)
	})
}

// rulesOn returns the rules of every stack on one listener, before the deploy and after it.
func (p *planner) rulesOn(listener text) (before, after []route) {
	if p.rulesBefore == nil && p.rulesAfter == nil {
		for _, s := range p.stacks {
			p.rulesBefore, p.rulesAfter = append(p.rulesBefore, s.before.rules()...), append(p.rulesAfter, s.after.rules()...)
		}
	}
	elsewhere := func(r route) bool { return !r.listener.equal(listener) }
	return slices.DeleteFunc(slices.Clone(p.rulesBefore), elsewhere), slices.DeleteFunc(slices.Clone(p.rulesAfter), elsewhere)
}

// balancerOf identifies the load balancer of a listener or a rule, given its properties. It returns nil if that is not known.
func (v *version) balancerOf(properties *value) text {
	listener := properties.Get("ListenerArn").line()
	switch own := properties.Get("LoadBalancerArn"); {
	case own != nil:
		return own.line()
	case !listener.symbolic():
		return literal(strings.Replace(path.Dir(listener.String()), ":listener/", ":loadbalancer/", 1))
	}
	for _, other := range v.of.stacks {
		if source, id := v.beside(other), listener[0].target.id; source != nil && listener.equal(other.refTo(id)) {
			return source.properties(source.at("Resources", id)).Get("LoadBalancerArn").line()
		}
	}
	return nil
}
