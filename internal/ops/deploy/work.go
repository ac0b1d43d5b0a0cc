package deploy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/review/template"
)

// Work is what a deploy has to do.
type Work struct {
	Environment record.Environment
	// First holds the controller's stack, the stores', those that they need, and a new environment's registry.
	// Rest holds the others. Only those that change are in either.
	First, Rest []assembly.Stack
	// Copies holds those of the copies in slots that change. A [Session] deploys them after all others.
	Copies []assembly.Stack
	// Paused names the services whose releases must wait.
	Paused []string
	// Unsettled names the stacks that have the assembly's template only because an update is under way, which may yet fail,
	// and those whose update decides whether their listener rule can be rewritten.
	Unsettled []string
	// Images holds the images to release with the deploy, by service.
	Images map[string]string

	plan     plan.Plan
	rewrites []rewrite
	all      []assembly.Stack
	found    map[string]state // by the stacks' names
	isNew    bool             // the deploy creates the environment's controller
}

// A state is how a plan found a stack.
type state struct {
	template     *template.Value // nil if there is no stack, or if it could not be read
	compared     bool            // it is in the deploy's account and region, and could be read
	busy         bool
	failed       bool   // it must be rolled back before it can be deployed
	remedy       string // what it needs before it takes an update, or ""
	protectLater bool   // the deploy creates the stack, which refuses deletion
}

// creationFailed holds the states of a stack that is still there, and has never been complete.
var creationFailed = []string{"CREATE_FAILED", "ROLLBACK_FAILED"}

// Choose works out from a plan which of an environment's stacks to deploy. What the plan could not judge is deployed.
func Choose(env record.Environment, stacks []assembly.Stack, in plan.Input, p plan.Plan, images map[string]string) (Work, error) {
	w := Work{Environment: env, Images: images, plan: p, all: stacks, found: map[string]state{}}
	if err := w.checkImages(in); err != nil {
		return w, err
	}
	w.isNew = slices.ContainsFunc(stacks, func(s assembly.Stack) bool { return w.controls(s) && creates(in, s.Name) })
	hasController := slices.ContainsFunc(stacks, w.controls)
	for _, stack := range stacks {
		service := w.serviceOf(stack)
		deployed, compared := in.Live.Stacks[stack.Name]
		isLast := w.goesLast(stack)
		if deployed.NeedsExpress() && !isLast {
			return w, errors.New("holdfast deploy cannot mend this: " + deployed.Remedy())
		}
		found := state{
			template:     deployedAs(in, stack.Name).Value,
			compared:     compared,
			busy:         deployed.Busy(),
			failed:       deployed.CanRollBack() && !deployed.NeedsExpress(),
			protectLater: creates(in, stack.Name) && stack.RefusesDeletion(),
		}
		if found.template != nil {
			found.remedy = deployed.Remedy()
		}
		w.found[stack.Name] = found
		w.rewrites = append(w.rewrites, safeRewrites(in, p, stack.Name)...)
		if isLast {
			if changes(in, p, stack) {
				w.Copies = append(w.Copies, stack)
			}
			continue
		}
		if found.busy && slices.ContainsFunc(p.Dangers, rewritesRule(stack.Name)) {
			w.Unsettled = append(w.Unsettled, stack.Name)
		}
		inOtherAccount := stack.Stage == "" && stack.Account != "" && stack.Account != in.Live.Account
		switch {
		case !changes(in, p, stack) && images[service] == "":
			status := in.Live.Releases[env.Service(service).Parameter(record.AdmittedImage)]
			if found.busy && !isReleasing(status) {
				w.Unsettled = append(w.Unsettled, stack.Name)
			}
		case inOtherAccount: // an environment of that account deploys it
		case w.goesFirst(stack):
			w.First = append(w.First, stack)
		default:
			w.Rest = append(w.Rest, stack)
			// A new stack is paused too, or a release that waits for it would get in before the update that protects it.
			if service != "" && (found.template != nil || found.protectLater && hasController) {
				w.Paused = append(w.Paused, service)
			}
		}
	}
	return w, w.checkTogether()
}

// goesFirst reports whether a stack belongs in First.
func (w Work) goesFirst(stack assembly.Stack) bool {
	return w.goesWithController(stack) ||
		slices.ContainsFunc(w.all, func(s assembly.Stack) bool { return w.isEarlyStore(s) && w.isOrNeeds(s, stack) })
}

func (w Work) goesWithController(stack assembly.Stack) bool {
	if w.isNew && w.isRegistry(stack) { // it must record the environment before that can run an image
		return true
	}
	return slices.ContainsFunc(w.all, func(s assembly.Stack) bool { return w.controls(s) && w.isOrNeeds(s, stack) })
}

func (w Work) isOrNeeds(stack, other assembly.Stack) bool {
	return stack.Path == other.Path || w.needs(stack, other)
}

// changes reports whether a deploy of a stack would change it, or may.
func changes(in plan.Input, p plan.Plan, stack assembly.Stack) bool {
	before := deployedAs(in, stack.Name)
	differs := !stack.Equal(before.Value) || stack.Protected != before.Protected || slices.Contains(p.Stacks, stack.Name)
	// A failed stack shows a template that only some of its resources follow.
	halfDone := in.Live.Stacks[stack.Name].CanRollBack()
	return creates(in, stack.Name) || differs || halfDone
}

func creates(in plan.Input, name string) bool {
	deployed, compared := in.Live.Stacks[name]
	return compared && deployedAs(in, name).Value == nil || slices.Contains(creationFailed, deployed.Status)
}

// isReleasing reports whether the update of a service's stack is the controller's own, which keeps the template however it ends.
func isReleasing(status record.Status) bool {
	active := status.Active
	return active.Intent != record.Deploy && active.Stage != record.Checking &&
		(active.State == record.RollingOut || active.State == record.Restoring)
}

func (w Work) checkImages(in plan.Input) error {
	byService := map[string]assembly.Stack{}
	for _, stack := range w.all {
		if service := w.serviceOf(stack); service != "" && w.slotOf(stack) == 0 {
			byService[service] = stack
		}
	}
	for _, service := range slices.Sorted(maps.Keys(w.Images)) {
		if i := slices.IndexFunc(w.plan.Copies, func(c plan.Copy) bool { return c.Name() == service && c.Verdict != plan.Removed }); i >= 0 {
			return fmt.Errorf("--image names %s, a copy of %s, which gets its images only from previews; "+
				"deploy without that --image, and then run holdfast preview up", service, w.plan.Copies[i].Of)
		}
		stack, ok := byService[service]
		if !ok {
			return fmt.Errorf("--image names %q, which is not a service of %s; use one of %s",
				service, w.Environment.Name, strings.Join(slices.Sorted(maps.Keys(byService)), ", "))
		}
		if deployedAs(in, stack.Name).Value == nil {
			return fmt.Errorf("%s has no stack yet; deploy without its --image, then release the image", service)
		}
		if stack.Get("Resources", string(record.LastGate)) == nil || record.TemplateDigest(stack.Body) == "" {
			return fmt.Errorf("the template of %s has no gates, or is not JSON, so nothing could check the image inside its "+
				"update; synthesize it with this version of Holdfast", stack.Name)
		}
		if deployed := in.Live.Stacks[stack.Name]; deployed.Stuck() {
			return fmt.Errorf("%s can take no image until its stack is mended, by hand or by a deploy without its --image: %s",
				service, deployed.Remedy())
		}
	}
	return nil
}

func deployedAs(in plan.Input, name string) assembly.Stack {
	if i := slices.IndexFunc(in.Before, func(s assembly.Stack) bool { return s.Name == name }); i >= 0 {
		return in.Before[i]
	}
	return assembly.Stack{}
}

// Names returns those of the stacks to deploy.
func (w Work) Names() []string { return namesOf(slices.Concat(w.stacks(), w.Copies)) }

func (w Work) stacks() []assembly.Stack { return slices.Concat(w.First, w.Rest) }

func namesOf(stacks []assembly.Stack) (names []string) {
	for _, stack := range stacks {
		names = append(names, stack.Name)
	}
	return names
}

// serviceOf returns the name of the service that a stack has for the environment's controller, or "".
func (w Work) serviceOf(stack assembly.Stack) string {
	for _, parameter := range stack.ImageParameters() {
		if service, _, ok := record.ParseName(parameter); ok && service.Environment == w.Environment {
			return service.Name
		}
	}
	return ""
}

// controls reports whether a stack has the environment's controller, which owns the roster.
func (w Work) controls(stack assembly.Stack) bool {
	return slices.ContainsFunc(stack.Resources(template.ParameterType), func(r *template.Value) bool {
		return r.Get("Properties", "Name").String() == w.Environment.Roster()
	})
}

// needs reports whether one stack depends on another, however indirectly.
func (w Work) needs(stack, other assembly.Stack) bool {
	needed := slices.Clone(stack.Needs)
	for i := 0; i < len(needed); i++ {
		for _, s := range w.all {
			if s.Path != needed[i] {
				continue
			}
			for _, path := range s.Needs {
				if !slices.Contains(needed, path) {
					needed = append(needed, path)
				}
			}
		}
	}
	return slices.Contains(needed, other.Path)
}

// waves splits stacks into groups to deploy one after the other. cdk orders stacks itself, but it
// misses that one needs another if the link between them is a stack that it is not asked to deploy.
func (w Work) waves(stacks []assembly.Stack) (waves [][]assembly.Stack) {
	for len(stacks) > 0 {
		var now, later []assembly.Stack
		for _, s := range stacks {
			if slices.ContainsFunc(stacks, func(other assembly.Stack) bool { return w.needs(s, other) && !w.needs(other, s) }) {
				later = append(later, s)
			} else {
				now = append(now, s)
			}
		}
		waves = append(waves, now)
		stacks = later
	}
	return waves
}
