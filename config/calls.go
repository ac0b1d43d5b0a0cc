package config

import (
	"fmt"
	"strconv"
	"strings"
)

// A Call is a security group rule that opens one port of a service to a caller.
type Call struct {
	// Service is the one that is called.
	Service string
	// Caller is a service, or "" for all those in bridge or host mode, which share the instances' group.
	Caller string
	// Protocol is tcp or udp.
	Protocol string
	Port     int
}

// Owner returns the service whose stack holds the rule. A rule needs both services' groups, so one
// stack must import from the other. With the name that sorts later as the owner, two services can
// call each other without their stacks waiting for each other.
func (c Call) Owner() string { return max(c.Service, c.Caller) }

// ID returns the rule's construct id.
func (c Call) ID() string {
	caller := c.Caller
	if caller == "" {
		caller = "the instances"
	}
	return fmt.Sprintf("Allow %s to %s on %s %d", caller, c.Service, c.Protocol, c.Port)
}

// Calls returns the rules that the services' allowFrom lists ask for, each once.
func (e *Environment) Calls() (calls []Call) {
	e.eachCall(func(call Call, _ []string) { calls = append(calls, call) })
	return calls
}

// eachCall stops once a stack has more rules than fit in it, which is an error: callers times ports can be millions.
func (e *Environment) eachCall(visit func(call Call, path []string)) {
	seen, owned := map[Call]bool{}, map[string]int{} // a service's processes share a group
	for _, m := range e.members() {
		ports, callers := m.AllPorts(), map[string]bool{} // and so can callers
		for i, caller := range m.AllowFrom {
			if s := e.Services[caller]; s != nil && s.sharesInstanceGroup() {
				caller = ""
			}
			if callers[caller] {
				continue
			}
			callers[caller] = true
			for _, port := range ports {
				call := Call{m.service, caller, "tcp", port.Port}
				if port.UDP {
					call.Protocol = "udp"
				}
				if seen[call] {
					continue
				}
				seen[call] = true
				visit(call, m.path("allowFrom", strconv.Itoa(i)))
				owned[call.Owner()]++
				if owned[call.Owner()] > maxResources {
					return
				}
			}
		}
	}
}

// usualGroupRules is the quota of inbound rules in a security group, unless the account has raised it.
const usualGroupRules = 60

// checkCalls refuses two rules with one logical id. Numbering them would not do: adding
// or removing one could rename the other, and EC2 refuses a rule that it has already.
func (e *Environment) checkCalls(p place) {
	type resource struct{ stack, logicalID string }
	taken, rules := map[resource]Call{}, map[string]int{}
	for name, s := range e.Services {
		rules[name] = s.balancerRules()
	}
	asLogicalID := strings.NewReplacer(" ", "", "-", "")
	e.eachCall(func(call Call, path []string) {
		id := resource{call.Owner(), asLogicalID.Replace(call.ID())}
		if other, clash := taken[id]; clash {
			p.at(path...).addf("CloudFormation's logical ids have no hyphens, so it cannot tell the rule %q from %q; rename the newer service", call.ID(), other.ID())
		}
		taken[id] = call
		if rules[call.Service]++; rules[call.Service] == usualGroupRules+1 {
			p.at(path...).warnf("this takes the security group of %s past %d inbound rules, one for each caller and port; "+
				"raise that quota of the VPC, or use a route on the internal load balancer", call.Service, usualGroupRules)
		}
	})
}

// balancerRules returns how many rules open the service's group to the load balancers.
func (s *Service) balancerRules() int {
	type opening struct {
		side Side
		port int
	}
	openings := map[opening]bool{}
	for _, process := range s.All() {
		_, front := process.Front()
		for _, port := range []int{front.Port, process.HealthPort()} {
			if port != 0 && (len(process.Routes) > 0 || process.TargetGroup != "") {
				openings[opening{process.Side(), port}] = true
			}
		}
	}
	return len(openings)
}
