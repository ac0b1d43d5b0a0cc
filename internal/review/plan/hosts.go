package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/workload"
)

// address matches a host name, and the path after it.
var address = regexp.MustCompile(`([\w-]+(?:\.[\w-]+)+)\.?(?::\d+)?(/[^\s"',;?#]*)?`)

// lostRoutes returns the stack's rules that lead to tasks, and that the deploy removes or gives another host or path.
func (s *stack) lostRoutes() []route {
	after := s.after.rules()
	return slices.DeleteFunc(s.before.rules(), func(old route) bool {
		return slices.ContainsFunc(after, func(next route) bool { return next.Covers(old.Route) }) || !old.served()
	})
}

// callersThrough returns the remaining services whose settings have an address that a lost route serves, and no other will.
func (s *stack) callersThrough(old route, orBefore bool) (callers []string) {
	var remaining []route
	for _, other := range s.stacks {
		if other.stage() == s.stage() {
			remaining = append(remaining, slices.DeleteFunc(other.after.rules(), func(next route) bool {
				return next.Host == "" && !next.listener.equal(old.listener)
			})...)
		}
	}
	hosts := []string{old.Host}
	if old.Host == "" {
		hosts = s.before.hostsOf(old)
	}
	isLost := func(setting string) bool {
		return slices.ContainsFunc(address.FindAllStringSubmatch(setting, -1), func(m []string) bool {
			call := workload.Route{Host: m[1], Path: cmp.Or(m[2], "/")}
			return slices.ContainsFunc(hosts, func(host string) bool { return hasHost(host, call) }) && old.drops(call, remaining)
		})
	}
	s.remaining(func(in *stack, c *change) {
		// A service's own address changes in the same update as its route.
		if in.hasSetting(c, orBefore && in != s, isLost) {
			callers = append(callers, in.nameOf(c))
		}
	})
	return callers
}

func hasHost(pattern string, call workload.Route) bool {
	return workload.Route{Host: pattern}.Covers(call)
}

// drops reports whether calls to an address on the route's host may fail once the route is gone.
func (r route) drops(call workload.Route, remaining []route) bool {
	serves := func(rule route) bool {
		return rule.Covers(call) || rule.Covers(workload.Route{Host: call.Host, Path: call.Path + "/"})
	}
	hostStays := r.Host == ""
	for _, next := range remaining {
		// A wider route that another service has had all along would get the calls, but is not meant for them.
		isMeant := next.in == r.in || next.rule.action != kept || next.Priority < r.Priority || r.Covers(next.Route)
		if isMeant && serves(next) {
			return false
		}
		hostStays = hostStays || (next.Host != "" || next.in == r.in) && hasHost(next.Host, call)
	}
	return serves(r) || !hostStays // the address may be only the start of those that the caller uses
}

// hostsOf returns the names in the app's DNS records that lead straight to a route's load balancer.
func (v *version) hostsOf(r route) (hosts []string) {
	balancer := v.balancerOf(r.rule.before)
	if len(balancer) != 1 || balancer[0].kind != reference {
		return nil
	}
	owner := v.of.named(balancer[0].target.stack)
	for _, other := range v.of.stacks {
		for _, record := range other.all("AWS::Route53::RecordSet") {
			if name := record.before.Get("Name").Text().known(); name != "" && owner.mentions(record.before, balancer[0].target.id) {
				hosts = append(hosts, strings.TrimSuffix(name, "."))
			}
		}
	}
	return hosts
}
