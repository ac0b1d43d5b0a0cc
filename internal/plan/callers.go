package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/template"
)

// reviewCallers reports the services that may still call one whose stack has left the app, and says whether there are any.
func (s *stack) reviewCallers() bool {
	callers := s.admittedCallers()
	for _, name := range s.lostNames() {
		callers = append(callers, s.callersOf(name, false)...)
	}
	if callers == nil {
		return false
	}
	slices.Sort(callers)
	s.report(&s.Dangers, "service-still-called", "", "this stack's service leaves the app, but may still be called by %s. Those calls would fail. "+
		"Put the service back for now. If another takes its place, add that one with the same allowFrom, deploy, and release an image to it. "+
		"Point the callers away from the old service, and deploy. Remove its allowFrom, and deploy. Only then remove the service",
		strings.Join(slices.Compact(callers), ", "))
	return true
}

// reviewNames reports a name for service discovery that the deploy takes away from its callers.
func (s *stack) reviewNames() {
	for _, name := range s.lostNames() {
		if callers := s.callersOf(name, true); callers != nil {
			s.report(&s.Dangers, "service-still-called", "", "the name %s goes, but is still in the settings of %s. Calls to it would fail. "+
				"Keep the name for now, and deploy what takes its place. Point the callers away from the name, and deploy. Only then remove it",
				name, strings.Join(callers, ", "))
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
func (s *stack) admittedCallers() (callers []string) {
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
	return lost
}

// names returns the host names that the version has in Cloud Map and Service Connect.
func (v *version) names() (all []string) {
	v.each(func(c *change, p *value) {
		switch c.typeName {
		case template.ServiceType:
			for _, service := range p.Get("ServiceConnectConfiguration", "Services").All() {
				for _, alias := range service.Get("ClientAliases").All() {
					all = append(all, alias.Get("DnsName").String())
				}
			}
		case "AWS::ServiceDiscovery::Service":
			if id := p.Get("NamespaceId").Text(); len(id) == 1 && id[0].kind == reference {
				source := v.beside(v.of.named(id[0].target.stack))
				all = append(all, p.Get("Name").String()+"."+source.properties(source.at("Resources", id[0].target.id)).Get("Name").String())
			}
		}
	})
	return slices.DeleteFunc(all, func(name string) bool { return name == "" })
}

// callersOf returns the remaining services whose containers' settings have a host name after the deploy, or also before it.
func (s *stack) callersOf(host string, orBefore bool) (callers []string) {
	whole := regexp.MustCompile(`(?i)(^|[^\w.-])` + regexp.QuoteMeta(host) + `\.?($|[^\w.-])`)
	names := func(t task) bool {
		return slices.ContainsFunc(t.properties.Get("ContainerDefinitions").walk(), func(v *value) bool { return whole.MatchString(v.String()) })
	}
	s.remaining(func(in *stack, c *change) {
		if names(in.after.taskOf(c.next)) || orBefore && names(in.before.taskOf(c.old)) {
			callers = append(callers, in.nameOf(c))
		}
	})
	return callers
}
