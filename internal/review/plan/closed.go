package plan

import (
	"cmp"
	"slices"
	"strings"
)

// reviewClosedPorts reports a security group rule that goes while the service it lets in still names the one behind it.
func (s *stack) reviewClosedPorts() {
	if !slices.ContainsFunc(s.all(securityGroupType, securityGroupType+"Ingress"), func(c *change) bool { return c.action != kept }) {
		return
	}
	closed := slices.DeleteFunc(s.before.openings(), func(o opening) bool { return o.outbound })
	for _, other := range append([]*stack{s}, s.stacks...) {
		if len(closed) == 0 {
			return
		}
		open := cmp.Or(other.after, other.before).openings()
		closed = slices.DeleteFunc(closed, func(old opening) bool {
			return slices.ContainsFunc(open, func(next opening) bool { return next.covers(old) })
		})
	}
	for _, o := range closed {
		admitted := s.admitted([]text{o.peer})
		s.remaining(func(in *stack, called *change) {
			if !hasGroup(called.after, o.group) || !in.after.taskOf(called.next).listensBehind(o) {
				return
			}
			for _, name := range in.after.namesOf(called.after) {
				callers := slices.DeleteFunc(s.callersOf(name, true), func(caller string) bool { return !slices.Contains(admitted, caller) })
				if len(callers) > 0 {
					s.report(&s.Dangers, ServiceStillCalled, o.source, "port %s of %s closes to %s, whose settings still have the name %s. "+
						"Those calls would fail. Keep the allowFrom for now. Point the callers away from the name, and deploy. Only then remove it",
						o.from, in.nameOf(called), strings.Join(callers, ", "), name)
				}
			}
		})
	}
}

// listensBehind reports whether one of the task's ports is among a rule's.
func (t task) listensBehind(o opening) bool {
	return slices.ContainsFunc(t.properties.Get("ContainerDefinitions").walk(), func(port *value) bool {
		one := o
		one.from, one.to = port, port
		return port.key == "ContainerPort" && o.covers(one)
	})
}
