package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
)

// A Copy is the stack of a service's copy in a slot.
type Copy struct {
	record.Copy
	Stack string `json:"stack"`
	// A copy's Verdict is created, changed, removed or untouched.
	//manual:publish
	Verdict Verdict `json:"verdict"`
	// Preview names the one that runs in it, if any does.
	Preview string `json:"preview,omitempty"`
}

// CopyIn returns the copy that a stack holds, or the zero Copy.
func (p Plan) CopyIn(stack string) Copy {
	if i := slices.IndexFunc(p.Copies, func(c Copy) bool { return c.Stack == stack }); i >= 0 {
		return p.Copies[i]
	}
	return Copy{}
}

// Brief returns the names of some stacks, with a count in place of those of the copies.
func (p Plan) Brief(stacks []string) []string {
	own := slices.DeleteFunc(slices.Clone(stacks), func(name string) bool { return p.CopyIn(name).Exists() })
	if n := len(stacks) - len(own); n > 1 {
		return append(own, fmt.Sprintf("%d copies", n))
	}
	return stacks
}

// asCopy returns what the version's spec says that it is a copy of, or the zero Copy.
func (v *version) asCopy() record.Copy {
	if v == nil {
		return record.Copy{}
	}
	for _, resource := range v.Resources(template.ParameterType) {
		parameter := v.properties(resource)
		if _, kind, _ := record.ParseName(parameter.Get("Name").String()); kind == record.SpecRecord {
			spec, _ := specIn(parameter)
			return spec.Copy
		}
	}
	return record.Copy{}
}

// asCopy goes by the app, or by what is deployed if the stack has left the app.
func (s *stack) asCopy() record.Copy { return cmp.Or(s.after, s.before).asCopy() }

// slot returns the one in which the deployed stack is a copy. It is free if there is none, or if only templates are compared.
func (s *stack) slot() record.Slot {
	if s.live == nil {
		return record.Slot{}
	}
	return s.live.Slots[s.before.asCopy().Slot]
}

// runs reports whether the stack has an ECS service before the deploy, which the controller is not about to remove.
func (s *stack) runs() bool {
	return !s.slot().IsClosing() && slices.ContainsFunc(s.all(template.ServiceType), func(c *change) bool { return c.before != nil })
}

// isDeployedAlready reports whether the stack has the app's template and tags.
func (s *stack) isDeployedAlready() bool {
	return s.before != nil && s.after != nil && s.after.Equal(s.before.Value) && s.before.Protected == s.after.Protected &&
		(len(s.after.Tags) == 0 || maps.Equal(s.before.Tags, s.after.Tags))
}

// isControllers reports whether the stack is a copy in which only a preview's release or closing changes anything.
func (s *stack) isControllers() bool {
	if s.live == nil || !s.asCopy().Exists() || !s.isDeployedAlready() {
		return false
	}
	return s.deployed.Busy() || s.slot().IsClosing() ||
		slices.ContainsFunc(s.after.ImageParameters(), func(name string) bool { return s.live.Releases[name].Busy() })
}

// reviewSlot reports a stack that enters a slot while it runs, or leaves one that a preview has.
func (s *stack) reviewSlot() {
	was, will := s.before.asCopy(), s.after.asCopy()
	switch slot := s.slot(); {
	case will.Exists() && !was.Exists() && s.runs():
		s.report(&s.Dangers, ServiceDeleted, "", "the service %s becomes the copy of %s in the slot %s, "+
			"so the controller would remove its tasks. First move it to another name, and delete this stack",
			will.Name(), will.Of, record.SlotName(will.Slot))
	case was.Exists() && !will.Exists() && slot.IsOpen():
		isNew := !slices.ContainsFunc(s.Dangers, func(f Finding) bool { return f.Kind == PreviewClosed && f.Command == s.takeDown() })
		if isNew {
			s.report(&s.Dangers, PreviewClosed, "", "the preview %s has the slot %s, and this deploy takes %s out of the app's slots. "+
				"The controller would close that much of the preview. Take it down first",
				slot.Preview(), slot.Name(), was.Name()).Command = s.takeDown()
		}
	}
}

// takeDown returns the command that ends the preview which has the stack, or "".
func (s *stack) takeDown() string {
	if slot := s.slot(); slot.IsOpen() {
		return s.live.Holdfast("preview", "down", slot.Preview())
	}
	return ""
}

// What keeps a copy's stack from being deployed, or reaches beyond it, matters even while nothing runs there.
var beyondTasks = []Kind{
	ExportInUse, ExportMissing, ExportChanges, RoutePriorityInUse, RouteBeforeRelease, SecurityRuleInUse, TargetGroupInUse,
	ChangeRefused, StackRole, HasTransform, ParameterMissing, NotCompared, PreviewClosed, ServiceStillCalled, IAMAccess,
}

// What state a copy's stack is in matters only to a deploy that has something for it.
var ofState = []Kind{StackBusy, StackStuck, ReleaseInProgress}

// addCopy lists a stack that is a copy, and makes notes of its findings that put nothing at stake.
// It drops those that come only from what the controller is doing for a preview.
func (s *stack) addCopy() {
	c := Copy{Copy: s.asCopy(), Stack: s.name, Verdict: Untouched}
	if !c.Exists() {
		return
	}
	switch {
	case s.after == nil:
		c.Verdict = Removed
	case s.before == nil:
		c.Verdict = Created
	case slices.Contains(s.Stacks, s.name):
		c.Verdict = Changed
	}
	if s.runs() {
		c.Preview = s.slot().Preview()
	}
	s.Copies = append(s.Copies, c)

	isHarmless := func(f Finding) bool {
		if slices.Contains(ofState, f.Kind) {
			return s.isDeployedAlready()
		}
		return (!s.runs() || s.isControllers()) && !slices.Contains(beyondTasks, f.Kind)
	}
	for _, list := range []*[]Finding{&s.Dangers, &s.Unknown} {
		*list = slices.DeleteFunc(*list, func(f Finding) bool {
			if f.Stack != s.name || !isHarmless(f) {
				return false
			}
			if isPassing := s.slot().IsClosing() || s.isControllers(); !isPassing || f.Kind == StackStuck {
				s.Notes = append(s.Notes, f)
			}
			return true
		})
	}
}
