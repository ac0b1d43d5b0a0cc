package deploy

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/plan"
)

// waitedOut holds the kinds of danger that pass by themselves, and for whose end a deploy waits.
var waitedOut = []plan.Kind{plan.ReleaseInProgress, plan.StackBusy}

// Allowable lists the kinds that [Blockers] can return.
var Allowable = slices.Concat(plan.DangerKinds, []plan.Kind{plan.ImageReset, plan.CountReset, plan.StatefulMayBeReplaced})

// Blockers returns the kinds of a plan's dangers and resets that are not allowed, each once.
func Blockers(p plan.Plan, allowed []string) (kinds []plan.Kind) {
	for _, risk := range risks(p) {
		kinds = append(kinds, risk.Kind)
	}
	slices.Sort(kinds)
	isAllowed := func(kind plan.Kind) bool { return slices.Contains(allowed, string(kind)) }
	return slices.DeleteFunc(slices.Compact(kinds), isAllowed)
}

// Unsafe returns the findings at which a deploy stops. Of what the plan cannot judge, that is what could cost data.
func Unsafe(p plan.Plan) []plan.Finding {
	isHarmless := func(f plan.Finding) bool { return f.Kind != plan.StatefulMayBeReplaced }
	return slices.Concat(p.Dangers, slices.DeleteFunc(slices.Clone(p.Unknown), isHarmless))
}

// risks returns the kind and the place of each of a plan's dangers and resets.
func risks(p plan.Plan) (found []plan.Finding) {
	for _, danger := range Unsafe(p) {
		found = append(found, plan.Finding{Kind: danger.Kind, Stack: danger.Stack, Resource: danger.Resource})
	}
	for _, s := range p.Services {
		if p.CopyIn(s.Stack).Exists() {
			continue
		}
		if s.Image.Verdict == plan.Reset {
			found = append(found, plan.Finding{Kind: plan.ImageReset, Stack: s.Stack, Resource: s.Name})
		}
		if s.Count.Verdict == plan.Reset {
			found = append(found, plan.Finding{Kind: plan.CountReset, Stack: s.Stack, Resource: s.Name})
		}
	}
	return found
}

// asDeployed returns a plan as this deploy would carry it out: with the images of --image,
// and without the findings that the deploy itself takes care of.
func asDeployed(p plan.Plan, images map[string]string) plan.Plan {
	p.Notes = slices.DeleteFunc(slices.Clone(p.Notes), func(f plan.Finding) bool { return f.Kind == plan.ProtectedFirstDeploy })
	p.Dangers = slices.DeleteFunc(slices.Clone(p.Dangers), func(f plan.Finding) bool {
		isSetAside := f.Kind == plan.StackStuck && p.CopyIn(f.Stack).Exists() // which stops no other stack
		if isSetAside {
			p.Notes = append(p.Notes, f)
		}
		return isSetAside || slices.Contains(waitedOut, f.Kind)
	})
	p.Services, p.Stacks = slices.Clone(p.Services), slices.Clone(p.Stacks)
	for i, s := range p.Services {
		service, _, _ := strings.Cut(s.Name, "/")
		if image := images[service]; image != "" && s.Image.Verdict != plan.Removed {
			if !slices.Contains(p.Stacks, s.Stack) {
				p.Stacks = append(p.Stacks, s.Stack)
			}
			brought := plan.Outcome{Verdict: plan.Changed, Text: "changes to " + image + ", as --image asks"}
			p.Services[i].Image = plan.Image{Outcome: brought, From: s.Image.From, To: image}
			if s.Tasks.Verdict == plan.Untouched || s.Tasks.Verdict == plan.None {
				p.Services[i].Tasks.Outcome = plan.Outcome{Verdict: plan.Rolled, Text: "started anew, with that image"}
			}
		}
	}
	return p
}
