package plan

import (
	"cmp"
	"slices"
	"strings"
)

// storeKeys names the key behind each property that replaces a store.
var storeKeys = map[string]string{"DBName": "name", "MasterUsername": "user", "FifoQueue": "fifo"}

// renewsStore reports whether the stack's store gives way to a new one.
func (s *stack) renewsStore() bool {
	was, will := s.stores()
	return was != nil && (was.id != will.id || s.change(will.id).action == replaced)
}

// goesWithStore reports whether a finding about the whole store covers what becomes of a resource.
func (s *stack) goesWithStore(c *change) bool {
	was, will := s.stores()
	switch {
	case !was.includes(c.id):
		return false
	case c.action < replaced: // a secret's host is in doubt whenever the server is
		return c.action == mayUpdate && c.id == was.connection && s.change(will.id).action == mayReplace
	case s.renewsStore():
		return true
	case c.typeName == secretType:
		return c.id != was.connection && s.change(will.id).changesPassword()
	}
	return c.action == replaced && !c.holdsData()
}

// reviewStore reports a store that is replaced or cannot move, or whose services are told something else of it.
func (s *stack) reviewStore() {
	was, will := s.stores()
	if was == nil {
		return
	}
	s.reviewStoreNetwork()
	switch main := s.change(will.id); {
	case s.renewsStore():
		s.reportNewStore()
	case main.stays() && was.connection != "" && s.change(was.connection).rewritesSecret() && !main.changesPassword():
		f := s.report(&s.Dangers, ConnectionChanged, was.connection, "%s gives its services another URL, but the %s stays as it is. "+
			"New tasks can connect only if it has that name and user already", was, s.before.noun())
		s.askForRestart(f, "the old URL", was.connection)
	}
}

func (c *change) rewritesSecret() bool {
	return c.typeName == secretType && c.action == updated && slices.Contains(c.changed, "SecretString")
}

func (s *stack) reportNewStore() {
	was, will := s.stores()
	old := s.change(was.id)
	why, policy := "its logical id changes", s.before.policy(old.old, deletionPolicy)
	if was.kind != will.kind {
		why = "its kind changes from " + was.kind + " to " + will.kind
	} else if was.id == will.id {
		why, policy = old.storeCause(), s.after.policy(old.next, updateReplacePolicy)
	}
	if old.before.Get("DeletionProtection").String() == yes { // CloudFormation's attempt to delete it would fail
		policy = literal("Retain")
	}
	f := s.report(&s.Dangers, StatefulReplaced, was.id, "%s is replaced, because %s. The new %s %s. The old %s %s",
		was, why, s.after.noun(), s.after.origin(), s.before.noun(), s.before.end(policy))
	if was.connection != "" && was.connection == will.connection { // otherwise the tasks get a new definition
		s.askForRestart(f, "the old address", was.connection)
	}
}

// storeCause says, in the config's words, what replaces a store.
func (c *change) storeCause() string {
	switch was, will := snapshotIn(c.before), snapshotIn(c.after); { // which decides several properties
	case was == nil && will != nil:
		return "snapshot is added"
	case was != nil && will == nil:
		return "snapshot is removed"
	case compare(was, will) == differs:
		return "snapshot changes"
	}
	var causes []string
	for _, property := range c.causes {
		causes = append(causes, cmp.Or(storeKeys[property], property)+" changes")
	}
	return cmp.Or(strings.Join(causes, " and "), c.why)
}

// movesStore reports whether the store's security group goes to another VPC.
func (s *stack) movesStore() bool {
	return slices.ContainsFunc(s.all(securityGroupType), func(c *change) bool {
		return s.before.store.hasPart(c.id) && slices.Contains(c.causes, "VpcId")
	})
}

// reviewStoreNetwork reports a move to other subnets. CloudFormation tries that in place, on the subnet group.
func (s *stack) reviewStoreNetwork() {
	was, _ := s.stores()
	if s.movesStore() {
		s.report(&s.Dangers, ChangeRefused, was.id, "%s cannot move to another VPC, so the deploy will fail. "+
			"Take a snapshot of it. Then give the store another name, and have it start from that snapshot", was)
		return
	}
	for _, c := range s.all(subnetGroupTypes...) {
		leaves := func(subnet *value) bool {
			return !slices.ContainsFunc(c.after.Get("SubnetIds").items(), func(next *value) bool { return compare(subnet, next) == same })
		}
		if was.hasPart(c.id) && c.action < replaced && c.stays() && slices.ContainsFunc(c.before.Get("SubnetIds").items(), leaves) {
			s.report(&s.Unknown, ChangeRefused, was.id, "%s loses a subnet. The deploy fails if it runs in that one", was)
		}
	}
}

// reviewStoreExports reports at once all the exports of a store that change while in use, and returns their names.
func (s *stack) reviewStoreExports() (changed []string) {
	was, will := s.stores()
	if was == nil {
		return nil
	}
	// differing returns the names of a version's exports of its store that the other version does not have as they are.
	differing := func(v, other *version) []string {
		return slices.DeleteFunc(v.exportNames(), func(name string) bool {
			output := v.output(v.exported()[name])
			return !v.storeIsIn(output.line()) || compare(output, other.output(other.exported()[name])) != differs
		})
	}
	changed = differing(s.before, s.after)
	if s.movesStore() { // which fails in any case
		return changed
	}
	u := s.usersOf(changed...)
	// A stack that goes on to the new exports cannot be deployed first.
	u.leaving = slices.DeleteFunc(u.leaving, func(other *stack) bool {
		movesOn := other.after.importsAny(differing(s.after, s.before))
		if movesOn {
			u.staying = append(u.staying, other.name)
		}
		return movesOn
	})
	if u.staying != nil {
		s.report(&s.Dangers, ExportInUse, will.id, "CloudFormation will refuse this change to %s, since its exports are in use by %s. "+
			"Keep the store as it is, add one with another name, and point the uses at that", was, strings.Join(u.staying, ", "))
	} else if steps, command := u.steps(); steps != "" {
		s.report(&s.Dangers, ExportInUse, will.id, "CloudFormation will refuse this change to %s while its exports are in use. %s",
			was, steps).Command = command
	}
	return changed
}

// reviewStorePolicies reports a store of which less would stay, and says whether that covers the policies of its parts.
func (s *stack) reviewStorePolicies() (reported bool) {
	was, will := s.stores()
	if was == nil || was.id != will.id {
		return false
	}
	c := s.change(will.id)
	before, after := s.before.policy(c.old, deletionPolicy), s.after.policy(c.next, deletionPolicy)
	if after.symbolic() || protectiveness[after.String()] >= protectiveness[before.String()] ||
		!after.equal(s.after.policy(c.next, updateReplacePolicy)) {
		return false
	}
	s.report(&s.Dangers, DeletionPolicyWeakened, c.id, "the policies of %s change from %s to %s. "+
		"Once it is replaced or its stack is deleted, the %s %s", was, before, after, s.after.noun(), s.after.end(after))
	return true
}
