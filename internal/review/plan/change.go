package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/internal/review/template"
)

// An action is what CloudFormation does to a resource.
type action int

const (
	kept action = iota
	mayUpdate
	updated
	mayReplace
	replaced
	created
	deleted
)

// ownResourceTypes are Holdfast's custom resources, which only read, or create the parameters that are missing.
var ownResourceTypes = []string{record.SeedsType, record.UntaggedType, record.FormerRolesType}

// A change is what becomes of one resource.
type change struct {
	id, typeName string
	action       action
	// old and next are the resource as written; before and after are its evaluated
	// properties, and nil where it does not exist.
	old, next     *template.Value
	before, after *value
	// changed names the properties that differ, and unsure those that may.
	changed, unsure []string
	// why says what replaces the resource, or may.
	why string
	// causes names the properties that replace it.
	causes []string
	// title is what messages call it, if not by its id and type.
	title string
}

func (s *stack) change(id string) *change {
	if c := s.changes[id]; c != nil {
		return c
	}
	c := &change{id: id, old: s.before.at("Resources", id), next: s.after.at("Resources", id)}
	c.typeName = cmp.Or(c.next, c.old).Get("Type").String()
	c.title = s.titleOf(c)
	c.action, c.why = mayReplace, "it refers to itself" // until it is settled
	s.changes[id] = c
	was, will := s.before.has(id), s.after.has(id)
	if !was.is(no) {
		c.before = s.before.properties(c.old)
	}
	if !will.is(no) {
		c.after = s.after.properties(c.next)
	}
	switch {
	case was.is(no) && will.is(no):
		c.action = kept
	case c.next == nil:
		c.action = deleted
	case c.old == nil:
		c.action = created
	case concat(was, will).symbolic() && compareText(was, will) != same:
		c.why = "the resource has a Condition that cannot be decided"
	case will.is(no):
		c.action = deleted
	case was.is(no):
		c.action = created
	case c.old.Get("Type").String() != c.typeName:
		c.action, c.why = replaced, "its type changes. CloudFormation refuses that, so give it a new logical id"
	default:
		c.classify()
	}
	return c
}

func (v *version) properties(resource *template.Value) *value {
	return cmp.Or(v.evaluate(resource.Get("Properties")), &value{kind: template.Map})
}

// classify settles the change of a resource that exists before and after.
func (c *change) classify() {
	c.action, c.why = kept, ""
	for _, key := range keys(c.before, c.after) {
		switch compare(c.before.Get(key), c.after.Get(key)) {
		case differs:
			c.changed, c.action = append(c.changed, key), updated
		case mayDiffer:
			c.unsure, c.action = append(c.unsure, key), max(c.action, mayUpdate)
		}
	}
	if c.action == kept && compare(c.before, c.after) == same {
		return
	}
	at := func(paths []string, least likeness) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return compareAt(c.before, c.after, path) < least }), ", ")
	}
	facts, published := schema.Lookup(c.typeName)
	facts = c.settle(facts)
	switch {
	case slices.Contains(ownResourceTypes, c.typeName):
	case strings.HasPrefix(c.typeName, "Custom::"), c.typeName == "AWS::CloudFormation::CustomResource":
		c.action, c.why = mayReplace, "it is a custom resource, so its own code decides what the change does"
	case c.typeName == "AWS::CloudFormation::Stack":
		c.action, c.why = mayReplace, "it changes, and the plan does not look into nested stacks"
	case !published:
		c.action, c.why = mayReplace, "it changes, and Holdfast has no schema for its type"
	case at(facts.Replacing, differs) != "":
		c.action, c.why = replaced, "of a change to "+at(facts.Replacing, differs)
		c.causes = strings.Split(at(facts.Replacing, differs), ", ")
	case at(facts.Replacing, mayDiffer) != "":
		c.action, c.why = mayReplace, "the value of "+at(facts.Replacing, mayDiffer)+" cannot be resolved"
	case at(facts.Conditional, mayDiffer) != "":
		c.action, c.why = mayReplace, "AWS replaces it for some changes to "+at(facts.Conditional, mayDiffer)
	}
}

// label names the resource, for a message.
func (c *change) label() string { return cmp.Or(c.title, c.id+" ("+c.typeName+")") }

// stays reports whether the logical id has a resource both before the deploy and after it.
func (c *change) stays() bool { return c.before != nil && c.after != nil }

// written says whether CloudFormation sends the resource's properties to its service.
func (c *change) written() likeness {
	switch {
	case c.action == kept:
		return same
	case c.action < replaced && len(c.changed) == 0:
		return mayDiffer
	}
	return differs
}

// mayVanish reports whether it is the resource's existence that is in doubt.
func (c *change) mayVanish() bool { return c.action == mayReplace && len(c.changed)+len(c.unsure) == 0 }

func (c *change) repolicied() bool {
	return !c.old.Get("DeletionPolicy").Equal(c.next.Get("DeletionPolicy")) || !c.old.Get("UpdateReplacePolicy").Equal(c.next.Get("UpdateReplacePolicy"))
}
