package plan

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/internal/review/template"
)

// reviewResources reports the resources that are replaced or deleted, or may be.
func (s *stack) reviewResources() {
	for _, c := range s.all() {
		_, published := schema.Lookup(c.typeName)
		what, stateful := c.label(), c.holdsData()
		// Where a condition deletes it, both templates have a policy, and AWS does not say which one counts.
		retained := c.action == deleted && s.before.retains(c.old) && (c.next == nil || s.after.retains(c.next))
		switch {
		case c.typeName == template.TaskDefinitionType, c.typeName == template.ServiceType: // reported with the service
		case s.goesWithStore(c):
		case c.action == mayReplace && stateful && published:
			s.report(&s.Unknown, StatefulMayBeReplaced, c.id, "%s can hold data, and may be replaced: %s", what, c.why)
		case c.action == mayReplace:
			s.report(&s.Unknown, MayBeReplaced, c.id, "%s may be replaced: %s", what, c.why)
		case c.action == mayUpdate && s.keepsFormerRights(c):
		case c.action == mayUpdate:
			s.report(&s.Unknown, UnresolvedValue, c.id, "%s may change: the value of %s cannot be resolved", what, strings.Join(c.unsure, ", "))
		case c.action == replaced && stateful:
			s.report(&s.Dangers, StatefulReplaced, c.id, "%s is replaced because %s. The new one starts without its data, and the old one is %s",
				what, c.why, fate(s.after.policy(c.next, updateReplacePolicy)))
		case c.action == replaced:
			s.report(&s.Notes, ResourceReplaced, c.id, "%s is replaced because %s", what, c.why)
		case c.action == created && slices.Contains(ownResourceTypes, c.typeName):
		case c.action == created && (!published || c.typeName == "AWS::CloudFormation::Stack") && s.before != nil:
			s.report(&s.Unknown, UnknownType, c.id, "%s is created. The plan cannot tell what a resource of this type does", what)
		case c.typeName == secretType && slices.Contains(c.changed, "GenerateSecretString") &&
			c.after.Get("GenerateSecretString") != nil:
			s.report(&s.Dangers, StatefulReplaced, c.id, "%s gets a newly generated value, because GenerateSecretString changes. "+
				"Whatever expects today's value, such as a database, will refuse the new one", what)
		case c.action != deleted:
		case retained && stateful && s.gains(c.typeName):
			s.report(&s.Dangers, StatefulReplaced, c.id, "%s leaves the stack, and is retained with its data. "+
				"The deploy creates another resource of the same type. If that one is meant to replace it, it starts without the data", what)
		case retained:
			s.report(&s.Notes, ResourceRetained, c.id, "%s leaves the stack, and is retained", what)
		case stateful:
			policy := s.before.policy(c.old, deletionPolicy)
			if c.next != nil && protectiveness[s.after.policy(c.next, deletionPolicy).String()] < protectiveness[policy.String()] {
				policy = s.after.policy(c.next, deletionPolicy)
			}
			s.report(&s.Dangers, StatefulDeleted, c.id, "%s is %s. To keep it, first deploy it with a DeletionPolicy of Retain. "+
				"To let it go, deploy with --allow stateful-deleted", what, fate(policy))
		case c.cluster() != nil:
			s.reviewDeletedInstance(c)
		case c.typeName == "AWS::EC2::EIP":
			s.report(&s.Notes, AddressReleased, c.id, "%s is deleted, and its public address goes back to AWS. Take it off any allow list", what)
		}
	}
}

// reviewDeletedInstance reports a database instance whose data stays in its cluster.
func (s *stack) reviewDeletedInstance(c *change) {
	for _, cluster := range s.all(strings.Replace(c.typeName, "DBInstance", "DBCluster", 1)) {
		if !s.mentions(c.cluster(), cluster.id) {
			continue
		}
		if !cluster.stays() { // reported with the cluster
			return
		}
		if !slices.ContainsFunc(s.all(c.typeName), func(other *change) bool { return s.mentions(other.after, cluster.id) }) {
			s.report(&s.Dangers, StatefulDeleted, c.id, "%s is deleted, which leaves %s no instance in this stack. "+
				"The cluster keeps its data, but nothing can reach that without an instance", c.label(), cluster.id)
			return
		}
	}
	s.report(&s.Notes, InstanceRemoved, c.id, "%s is deleted, and its connections end. Its cluster keeps the data", c.label())
}

func (s *stack) gains(typeName string) bool {
	return slices.ContainsFunc(s.all(typeName), func(c *change) bool { return c.action == created })
}

// reviewState reports what stands in the way of judging or deploying the stack as a whole.
func (s *stack) reviewState() {
	if s.transformed {
		s.report(&s.Unknown, HasTransform, "", "the template has a transform, so the plan cannot tell what CloudFormation would deploy")
	}
	if s.live == nil {
		return
	}
	if s.deployed.Busy() {
		s.report(&s.Dangers, StackBusy, "", "the stack is in %s, so a deploy would fail. Wait for the stack to finish, and plan again", s.deployed.Status)
	} else if remedy := s.deployed.Remedy(); remedy != "" && s.before != nil {
		s.report(&s.Dangers, StackStuck, "", "%s", remedy)
	}
	for _, p := range s.after.Get("Parameters").All() {
		name := s.deployed.NextValue(p)
		seeded := s.before == nil && s.isSeeded(name) || template.IsGatesParameter(p) && s.before.at("Parameters", p.Key) == nil
		if template.ReadsSSM(p) && s.live.lacks(name) && !seeded {
			s.report(&s.Unknown, ParameterMissing, p.Key, "the SSM parameter %s does not exist. The deploy fails unless something creates it first", name)
		}
	}
}

// reviewProtection reports the stacks of the environment that would be protected before they are complete.
func (p *planner) reviewProtection() {
	var names []string
	for _, s := range p.stacks {
		if s.before == nil && s.after.Protected && s.after.Stage != "" {
			names = append(names, s.name)
		}
	}
	if names != nil {
		p.Notes = append(p.Notes, Finding{Kind: ProtectedFirstDeploy, Stack: names[0],
			Text: "the deploy creates " + strings.Join(names, ", ") + " with protection on. " +
				"If a protected stack's first deploy fails, neither the rollback nor your next try can delete it. " +
				"So holdfast deploy creates new stacks unprotected, and then protects them. " +
				"With cdk deploy, create them with --exclusively -c protected=false. Then deploy again without those flags"})
	}
}

func (p *planner) clashing(c Clash) {
	p.Dangers = append(p.Dangers, Finding{Kind: StackNameClash, Stack: c.Stack, Text: "the deployed stack of this name belongs to " + c.Owner +
		", and a deploy would overwrite it. Give this app or environment another name, or use another account or region"})
}
