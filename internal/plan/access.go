package plan

import (
	"slices"
	"strings"
)

// reviewAccess lists what IAM and the security groups would allow that they did not.
func (s *stack) reviewAccess() {
	before, after := s.before.grants(), s.after.grants()
	coveredBy := func(grants []grant, g grant) bool {
		return slices.ContainsFunc(grants, func(other grant) bool { return other.covers(g) })
	}
	// The actions that differ in nothing else share a line.
	var lines []grant
	actions := map[grant][]string{}
	add := func(g grant) {
		action := g.action
		if g.action = ""; actions[g] == nil {
			lines = append(lines, g)
		}
		actions[g] = append(actions[g], action)
	}
	for _, g := range after {
		// The rights of a role or a group that this deploy creates have lines of their own.
		isOwn := g.verb == gets && slices.ContainsFunc(s.all(), func(c *change) bool { return c.action == created && s.mentions(scalar(g.resource), c.id) })
		if !g.limits() && !isOwn && !coveredBy(before, g) {
			add(g)
		}
	}
	for _, g := range before {
		holderGoes := s.change(g.source).action == deleted && !slices.ContainsFunc(after, func(other grant) bool { return other.holder == g.holder }) && symbolic(g.holder)
		if g.limits() && !holderGoes && !coveredBy(after, g) {
			add(g)
		}
	}
	for _, g := range lines {
		list, on, when := &s.Access, " ", ""
		switch g.verb {
		case may, mayNot:
			on = " on "
		case unread:
			list, on = &s.Unknown, ""
		}
		if g.condition != "" {
			when = ", given " + g.condition
		}
		who := g.holder
		if who == "*" {
			who = "anyone"
		}
		s.report(list, "iam", g.source, "%s %s %s%s%s%s", who, g.verb, strings.Join(actions[g], ", "), on, g.resource, when)
	}

	open := s.before.openings()
	for _, o := range s.after.openings() {
		if !slices.ContainsFunc(open, func(old opening) bool { return old.covers(o) }) {
			s.report(&s.Access, "security-group", o.source, "%s", o)
		}
	}
}
