// Package plan works out what a deploy would mean for each service: for its image,
// its tasks and its count. A diff lists changes, and leaves their meaning to the reader.
//
// Computing is pure, and rendering is elsewhere. Both versions of each template are
// evaluated as far as can be done without deploying, and what is left open comes
// out as unknown, never as safe.
package plan

import (
	"fmt"
	"slices"
)

// A Plan is what a deploy would do.
type Plan struct {
	// Live is false if the comparison is with another assembly, which says nothing of what runs.
	Live     bool      `json:"live"`
	Services []Service `json:"services"`
	// Stacks names those that the deploy would change, or might.
	Stacks  []string  `json:"changedStacks"`
	Dangers []Finding `json:"dangers"`
	Unknown []Finding `json:"unknown"`
	Access  []Finding `json:"access"`
	// Notes stop no deploy. Most are replacements and removals that lose no data.
	Notes []Finding `json:"notes"`
	// Drift was changed outside CloudFormation, and this deploy leaves it.
	Drift []Finding `json:"drift"`
	// Copies tells which of the stacks hold the copies in slots.
	Copies []Copy `json:"copies,omitempty"`
}

// A Service is what would become of one ECS service.
type Service struct {
	Name  string `json:"name"`
	Stack string `json:"stack"`
	Image Image  `json:"image"`
	Tasks Tasks  `json:"tasks"`
	Count Count  `json:"count"`
}

// A Verdict is an outcome in a word, for machines.
type Verdict string

// The verdicts. docs/deploying.md says which apply to what.
const (
	Unknown   Verdict = "unknown"
	None      Verdict = "none" // there is no service, before or after
	Created   Verdict = "created"
	Removed   Verdict = "removed"
	Replaced  Verdict = "replaced"
	Reset     Verdict = "reset"   // a value set outside the template is undone
	Changed   Verdict = "changed" // the template asks for another value
	Stays     Verdict = "stays"
	Pending   Verdict = "pending"
	Untouched Verdict = "untouched"
	Rolled    Verdict = "rolled"
	Kept      Verdict = "kept"
	Rebounded Verdict = "bounds-changed"
	Unscaled  Verdict = "scaling-removed"
)

// An Outcome is a verdict, and the same in words.
type Outcome struct {
	Verdict Verdict `json:"verdict"`
	Text    string  `json:"text"`
}

func outcome(verdict Verdict, format string, args ...any) Outcome {
	return Outcome{verdict, fmt.Sprintf(format, args...)}
}

// Image is what becomes of a service's image. From and To are empty where they are not known.
type Image struct {
	Outcome
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Prevent is the command that keeps the image that runs.
	Prevent string `json:"prevent,omitempty"`
}

// Tasks is what becomes of a service's tasks.
type Tasks struct {
	Outcome
	Because     []string `json:"because,omitempty"`
	NewRevision bool     `json:"newRevision"`
}

// Count is what becomes of the number of tasks. From and To are nil where they are not known.
type Count struct {
	Outcome
	From *int `json:"from,omitempty"`
	To   *int `json:"to,omitempty"`
}

// A Finding is one line about a stack.
type Finding struct {
	Kind     Kind   `json:"kind"`
	Stack    string `json:"stack"`
	Resource string `json:"resource,omitempty"` // a logical id
	Text     string `json:"text"`
	Command  string `json:"command,omitempty"`
}

// Resets counts the images and counts that the deploy would reset in the environment's own services.
func (p Plan) Resets() (n int) {
	for _, s := range p.Services {
		for _, verdict := range []Verdict{s.Image.Verdict, s.Count.Verdict} {
			if verdict == Reset && !p.CopyIn(s.Stack).Exists() {
				n++
			}
		}
	}
	return n
}

// Compute returns the plan.
func Compute(in Input) Plan {
	none := []Finding{}
	p := &planner{live: in.Live, ways: map[string]string{}}
	p.Plan = Plan{in.Live != nil, []Service{}, []string{}, none, none, none, none, none, nil}
	p.pairUp(in)
	if p.live != nil {
		p.Unknown = append(p.Unknown, p.live.Skipped...)
		for _, clash := range p.live.Clashes {
			p.clashing(clash)
		}
		for _, name := range p.live.Abandoned {
			p.reviewAbandoned(name)
		}
		p.reviewProtection()
	}
	for _, s := range p.stacks {
		s.reviewSlot()
		if s.after == nil {
			s.reviewDeparture()
			continue
		}
		s.reviewState()
		s.reviewServices()
		s.reviewPriorities()
		s.noteRoutes()
		s.reviewBalancers()
		s.reviewEntrances()
		s.reviewClusters()
		s.reviewAttributes()
		s.reviewRepeatedOpenings()
		s.reviewEgress()
		s.noteMovedFleets()
		s.reviewNames()
		s.reviewClosedPorts()
		s.reviewStore()
		s.reviewStoreSecrets()
		s.reviewServers()
		s.reviewResources()
		s.reviewPolicies()
		s.reviewSafeguards()
		s.reviewExpiries()
		s.reviewRepositories()
		s.noteRemovedWork()
		s.reviewExports()
		s.reviewImports()
		s.reviewAccess()
		s.reviewRole()
		if s.differs() && !s.isControllers() {
			p.Stacks = append(p.Stacks, s.name)
		}
	}
	for _, s := range p.stacks {
		s.addCopy()
	}
	return p.Plan
}

type planner struct {
	Plan
	live   *Live
	stacks []*stack
	// The listener rules of all stacks, once they have been asked for.
	rulesBefore, rulesAfter []route
	ways                    map[string]string // what makingWay has returned, by stage
}

// report adds a finding to one of the plan's lists, unless it is there.
func (s *stack) report(list *[]Finding, kind Kind, resource, format string, args ...any) *Finding {
	f := Finding{Kind: kind, Stack: s.name, Resource: resource, Text: fmt.Sprintf(format, args...)}
	if !slices.Contains(*list, f) {
		*list = append(*list, f)
	}
	return &(*list)[slices.Index(*list, f)]
}
