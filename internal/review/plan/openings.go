package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
)

const (
	securityGroupType = "AWS::EC2::SecurityGroup"
	allProtocols      = "-1"
	// nowhere is the address in the rule by which the CDK shuts a group's way out.
	nowhere = "255.255.255.255/32"
)

// An opening is one rule of a security group.
type opening struct {
	source      string // a logical id
	outbound    bool
	group, peer text
	protocol    string
	from, to    *value // ports
}

func (v *version) openings() (all []opening) {
	var groups []opening
	v.each(func(c *change, p *value) {
		add := func(group text, outbound bool, rules ...*value) {
			for _, r := range rules {
				peer := cmp.Or(r.Get("CidrIp"), r.Get("CidrIpv6"), r.Get("SourceSecurityGroupId"), r.Get("SourceSecurityGroupName"),
					r.Get("SourcePrefixListId"), r.Get("DestinationSecurityGroupId"), r.Get("DestinationPrefixListId"), r)
				all = append(all, opening{c.id, outbound, group, holder(peer.line()), r.Get("IpProtocol").String(), r.Get("FromPort"), r.Get("ToPort")})
			}
		}
		switch self := v.of.refTo(c.id); c.typeName {
		case securityGroupType:
			add(self, false, p.Get("SecurityGroupIngress").items()...)
			add(self, true, p.Get("SecurityGroupEgress").items()...)
			groups = append(groups, opening{source: c.id, outbound: true, group: self, peer: literal("0.0.0.0/0"), protocol: allProtocols})
		case securityGroupType + "Ingress", securityGroupType + "Egress":
			add(holder(cmp.Or(p.Get("GroupId"), p.Get("GroupName")).line()), c.typeName == securityGroupType+"Egress", p)
		}
	})
	for _, implied := range groups { // a group with no outbound rule lets everything out
		if !slices.ContainsFunc(all, func(o opening) bool { return o.outbound && o.group.equal(implied.group) }) {
			all = append(all, implied)
		}
	}
	return slices.DeleteFunc(all, func(o opening) bool { return o.peer.is(nowhere) })
}

// reviewRepeatedOpenings reports a rule that is created while another resource still holds the same one.
func (s *stack) reviewRepeatedOpenings() {
	before := s.before.openings()
	for _, next := range s.after.openings() {
		c := s.change(next.source)
		if c.typeName == securityGroupType || c.action < replaced || c.after.line().change() == differs {
			continue
		}
		for _, old := range before {
			if old.covers(next) && next.covers(old) && old.source != next.source && s.change(old.source).typeName != securityGroupType {
				s.report(&s.Dangers, SecurityRuleInUse, c.id, "%s repeats the security group rule in %s: %s. "+
					"EC2 keeps a rule only once, so the deploy fails or loses the rule. "+
					"Deploy once without the setting that needs the rule, such as a route on that port. Then add the setting back", c.id, old.source, old)
			}
		}
	}
}

func (o opening) covers(other opening) bool {
	wide, wideErr := netip.ParsePrefix(o.peer.String())
	narrow, narrowErr := netip.ParsePrefix(other.peer.String())
	peer := o.peer.equal(other.peer) || wideErr == nil && narrowErr == nil && wide.Bits() <= narrow.Bits() && wide.Contains(narrow.Addr())
	atMost := func(a, b *value) bool {
		x, y := number(a), number(b)
		return a.line().equal(b.line()) || x != nil && y != nil && *x <= *y && (o.protocol == "tcp" || o.protocol == "udp")
	}
	ports := o.protocol == allProtocols || o.protocol == other.protocol && atMost(o.from, other.from) && atMost(other.to, o.to)
	return o.group.equal(other.group) && o.outbound == other.outbound && peer && ports
}

func (o opening) String() string {
	traffic := o.protocol + " " + o.from.String()
	switch {
	case o.protocol == allProtocols:
		traffic = "all traffic"
	case o.protocol == "":
		traffic = "unknown traffic"
	case !o.from.line().equal(o.to.line()):
		traffic += "-" + o.to.String()
	}
	if o.outbound {
		return fmt.Sprintf("%s lets %s out to %s", o.group, traffic, o.peer)
	}
	return fmt.Sprintf("%s lets %s in from %s", o.group, traffic, o.peer)
}
