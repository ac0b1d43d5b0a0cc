// Package rights is the table of what each verb needs of IAM. Holdfast's roles are made from it, and so
// are their references in docs/cli.md.
//
// The table is in three files: verbs.go says which actions each verb needs, resources.go what those
// actions are on, and roles.go which verbs each role covers. After a change, run make generate.
package rights

import "slices"

// A Right is some actions on one resource.
type Right struct {
	On      *Resource
	Actions []string
}

func on(resource *Resource, actions ...string) *Right { return &Right{resource, actions} }

// A Verb is a command, and the rights that it needs.
type Verb struct {
	// Names are those of the command, and of any other with the same needs.
	Names []string
	// Includes is a verb whose Always this one needs too, if there is one.
	Includes  *Verb
	Always    []*Right
	Sometimes []Case
}

// Common returns what every verb that reads an environment needs beside its own rights.
func Common() *Verb { return common }

// Roles lists the roles, in the manual's order.
func Roles() []Role { return []Role{PipelineRole, PreviewRole, ReviewRole, DeployRole, OperatorRole} }

// A Case is a use that needs more rights.
type Case struct {
	// When describes the use, for the manual.
	When   string
	Rights []*Right
	// Ungranted is set if Holdfast's roles get no rights for this case.
	Ungranted bool
}

func when(use string, rights ...*Right) Case { return Case{When: use, Rights: rights} }

func (c Case) ungranted() Case {
	c.Ungranted = true
	return c
}

// required returns the rights without which the verb cannot work.
func (v *Verb) required() []*Right {
	if v == nil {
		return nil
	}
	return slices.Concat(v.Includes.required(), v.Always)
}

// Rights returns what a role gets for the verb.
func (v *Verb) Rights() []*Right { return slices.Concat(v.required(), granted(v.Sometimes)) }

func granted(cases []Case) (rights []*Right) {
	for _, c := range cases {
		if !c.Ungranted {
			rights = append(rights, c.Rights...)
		}
	}
	return rights
}

// Merge returns the same rights as one for each resource, which keeps a policy short.
func Merge(rights []*Right) (merged []*Right) {
	byResource := map[*Resource]*Right{}
	for _, right := range rights {
		if byResource[right.On] == nil {
			byResource[right.On] = on(right.On)
			merged = append(merged, byResource[right.On])
		}
		sum := byResource[right.On]
		for _, action := range right.Actions {
			if !slices.Contains(sum.Actions, action) {
				sum.Actions = append(sum.Actions, action)
			}
		}
	}
	return merged
}
