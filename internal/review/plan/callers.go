package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

const discoveryType = "AWS::ServiceDiscovery::Service"

// reviewCallers reports the services that may still call one whose stack has left the app, and says whether there are any.
func (s *stack) reviewCallers() bool {
	callers := s.admittedCallers()
	for _, name := range s.lostNames() {
		callers = append(callers, s.callersOf(name, false)...)
	}
	for _, old := range s.lostRoutes() {
		callers = append(callers, s.callersThrough(old, false)...)
	}
	if callers == nil {
		return false
	}
	slices.Sort(callers)
	s.report(&s.Dangers, ServiceStillCalled, "", "this stack's service leaves the app, but may still be called by %s. Those calls would fail. "+
		"Put the service back for now. If another takes its place, add that one with the same allowFrom or its own route, "+
		"deploy, and release an image to it. "+
		"Point the callers away from the old service, and deploy. Remove any allowFrom, and deploy. Only then remove the service",
		strings.Join(slices.Compact(callers), ", "))
	return true
}

// reviewNames reports a name for service discovery, or a route, that the deploy takes away from its callers.
func (s *stack) reviewNames() {
	for _, name := range s.lostNames() {
		if callers := s.callersOf(name, true); callers != nil {
			s.report(&s.Dangers, ServiceStillCalled, "", "the name %s goes, but is still in the settings of %s. Calls to it would fail. "+
				"Keep the name for now, and deploy what takes its place. Point the callers away from the name, and deploy. Only then remove it",
				name, strings.Join(callers, ", "))
		}
	}
	for _, old := range s.lostRoutes() {
		if callers := s.callersThrough(old, true); callers != nil {
			s.report(&s.Dangers, ServiceStillCalled, old.rule.id, "%s goes, but its address is still in the settings of %s. Calls to it would fail. "+
				"Keep the route for now, and deploy what takes its place. Point the callers away from it, and deploy. Only then remove it",
				old.name(), strings.Join(callers, ", "))
		}
	}
}

// remaining visits the ECS services that run both before the deploy and after it.
func (s *stack) remaining(visit func(in *stack, service *change)) {
	for _, other := range s.stacks {
		for _, c := range other.all(template.ServiceType) {
			if c.stays() && other.isIn(s.account, s.region) && other.stage() == s.stage() {
				visit(other, c)
			}
		}
	}
}

// stage returns the stack's stage where an assembly holds several. An account is read for one environment only.
func (s *stack) stage() string {
	if s.live != nil {
		return ""
	}
	return s.versions()[0].Stage
}

// admittedCallers returns the remaining services that a security group rule lets in to this stack's running ones.
func (s *stack) admittedCallers() []string {
	var peers []text
	services := s.all(template.ServiceType)
	for _, other := range s.stacks {
		for _, o := range other.before.openings() {
			// A group from outside the stack is shared, and says nothing of who calls whom.
			isOwn := len(o.group) == 1 && o.group[0].target.stack == s.name
			if isOwn && !o.outbound && slices.ContainsFunc(services, func(c *change) bool { return hasGroup(c.before, o.group) }) {
				peers = append(peers, o.peer)
			}
		}
	}
	return s.admitted(peers)
}

// admitted returns the remaining services that are in one of some security groups.
func (s *stack) admitted(peers []text) (callers []string) {
	if peers == nil {
		return nil
	}
	admits := func(properties *value) bool {
		return slices.ContainsFunc(peers, func(peer text) bool { return hasGroup(properties, peer) })
	}
	admitsInstances := slices.ContainsFunc(s.stacks, func(other *stack) bool {
		return slices.ContainsFunc(other.all("AWS::EC2::LaunchTemplate"), func(c *change) bool { return admits(c.before) })
	})
	s.remaining(func(in *stack, c *change) {
		if admits(c.before) || admitsInstances && c.before.Get("NetworkConfiguration") == nil {
			callers = append(callers, in.nameOf(c))
		}
	})
	return callers
}

// hasGroup reports whether a resource's properties name a security group.
func hasGroup(properties *value, group text) bool {
	return len(group) > 0 && slices.ContainsFunc(properties.walk(), func(v *value) bool { return holder(v.text).equal(group) })
}

// lostNames returns the stack's names for service discovery that no stack of the environment has after the deploy.
func (s *stack) lostNames() []string {
	lost := s.before.names()
	for _, other := range append([]*stack{s}, s.stacks...) {
		if len(lost) > 0 && other.stage() == s.stage() {
			kept := other.after.names()
			lost = slices.DeleteFunc(lost, func(name string) bool { return slices.Contains(kept, name) })
		}
	}
	slices.Sort(lost)
	return slices.Compact(lost)
}

// names returns the host names that the version has in Cloud Map and Service Connect.
func (v *version) names() (all []string) {
	v.each(func(c *change, p *value) {
		switch c.typeName {
		case template.ServiceType:
			all = append(all, v.namesOf(p)...)
		case discoveryType:
			all = append(all, v.cloudMapName(p))
		}
	})
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

// namesOf returns the host names of one ECS service, given its properties.
func (v *version) namesOf(service *value) (all []string) {
	for _, port := range service.Get("ServiceConnectConfiguration", "Services").All() {
		for _, alias := range port.Get("ClientAliases").All() {
			all = append(all, alias.Get("DnsName").String())
		}
	}
	v.each(func(c *change, p *value) {
		if c.typeName == discoveryType && v.of.mentions(service.Get("ServiceRegistries"), c.id) {
			all = append(all, v.cloudMapName(p))
		}
	})
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

// cloudMapName returns the host name of a Cloud Map service, or "" if its namespace is not the app's.
func (v *version) cloudMapName(properties *value) string {
	id := properties.Get("NamespaceId").Text()
	if len(id) != 1 || id[0].kind != reference {
		return ""
	}
	source := v.beside(v.of.named(id[0].target.stack))
	return properties.Get("Name").String() + "." + source.properties(source.at("Resources", id[0].target.id)).Get("Name").String()
}

// callersOf returns the remaining services whose containers' settings have a host name after the deploy, or also before it.
func (s *stack) callersOf(host string, orBefore bool) (callers []string) {
	whole := regexp.MustCompile(`(?i)(^|[^\w.-])` + regexp.QuoteMeta(host) + `\.?($|[^\w.-])`)
	s.remaining(func(in *stack, c *change) {
		if in.hasSetting(c, orBefore, whole.MatchString) {
			callers = append(callers, in.nameOf(c))
		}
	})
	return callers
}

// hasSetting reports whether a setting of a service's containers passes a test after the deploy, or also before it.
func (s *stack) hasSetting(service *change, orBefore bool, passes func(string) bool) bool {
	has := func(t task) bool {
		return slices.ContainsFunc(t.properties.Get("ContainerDefinitions").walk(), func(v *value) bool { return passes(v.String()) })
	}
	return has(s.after.taskOf(service.next)) || orBefore && has(s.before.taskOf(service.old))
}
