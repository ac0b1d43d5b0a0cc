package plan

import (
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
)

// reviewRole reports a stack whose releases begin to run under its own role. That is a danger where any ran under the update role.
func (s *stack) reviewRole() {
	id, was, will := s.roles()
	if will != record.StacksOwnRole || was == will {
		return
	}
	list := &s.Notes
	if slices.ContainsFunc(s.stacks, func(other *stack) bool {
		_, was, _ := other.roles()
		return was == record.UpdateRole && other.after != nil && other.after.Stage == s.after.Stage
	}) {
		list = &s.Dangers
	}
	s.report(list, StackRole, id, "its releases will run under the stack's own role, with which the controller amounts to an administrator. "+
		"Either the environment has updateRole: stack, or synthesis names a resource that the update role does not cover")
}

// roles returns the logical id of the stack's spec, and the role that it names before and after the deploy.
func (s *stack) roles() (id string, was, will record.StackRole) {
	for _, c := range s.all(template.ParameterType) {
		roleIn := func(parameter *value) record.StackRole {
			if _, kind, _ := record.ParseName(parameter.Get("Name").String()); kind != record.SpecRecord {
				return ""
			}
			spec, _ := specIn(parameter) // one that cannot be read names none
			return spec.Role
		}
		if was, will = roleIn(c.before), roleIn(c.after); was != "" || will != "" {
			return c.id, was, will
		}
	}
	return "", "", ""
}

// keepsFormerRights reports whether a policy follows the release stack's look at what is deployed. That grants nothing new.
func (s *stack) keepsFormerRights(c *change) bool {
	return c.typeName == "AWS::IAM::ManagedPolicy" && slices.ContainsFunc(s.all(record.FormerRolesType, record.UntaggedType),
		func(lookup *change) bool { return s.mentions(c.after, lookup.id) })
}
