package template

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const taskSetType = "AWS::ECS::TaskSet"

// A use is a service or a task set that may run a task definition.
type use struct {
	runner, task *Value
	// loose is set if the runner may name another revision than the stack's own.
	loose bool
}

// runners returns the resources that keep tasks running.
func (t Template) runners() []*Value {
	return append(t.Resources(ServiceType), t.Resources(taskSetType)...)
}

// HasOnlyTasks reports whether the template has task definitions and no service, so that it cannot show them safe.
func (t Template) HasOnlyTasks() bool {
	return len(t.Resources(TaskDefinitionType)) > 0 && len(t.runners()) == 0
}

// uses finds what runs each task definition: by a reference, by its family, or through other resources.
func (t Template) uses() (all []use) {
	tasks, families := t.Resources(TaskDefinitionType), map[*Value][]string{}
	for _, task := range tasks {
		families[task] = t.spellings(task.Get("Properties", "Family"), task)
	}
	for _, runner := range t.runners() {
		f, given := t.within(runner), runner.Get("Properties", "TaskDefinition")
		direct, readings := f.referredTo(given), f.read(given)
		indirect := f.reached(slices.Concat(direct, t.ownersIn(readings)))
		for _, task := range tasks {
			named, pinned := namesFamily(readings, families[task])
			exact := slices.ContainsFunc(direct, isIDOf(task)) || named && !pinned
			if (exact || named || slices.ContainsFunc(indirect, isIDOf(task))) && !t.contradict(f.known, t.within(task).known) {
				all = append(all, use{runner, task, !exact})
			}
		}
	}
	return all
}

var revision = regexp.MustCompile(`:(\d+|\$\{[^}]*\})$`)

// namesFamily reports whether a task definition's name or ARN has one of some families, and whether with a revision.
func namesFamily(names []reading, families []string) (named, pinned bool) {
	for _, r := range names {
		name := r.String()
		if _, after, isARN := strings.Cut(name, ":task-definition/"); isARN {
			name = after
		}
		if family := revision.ReplaceAllString(name, ""); slices.Contains(families, family) {
			named, pinned = true, pinned || family != name
		}
	}
	return named, pinned
}

var loopVariable = regexp.MustCompile(`[$&]\{[^}]*\}`)

// isIDOf returns a test for a resource's logical id, or for any that Fn::ForEach may make of it.
func isIDOf(resource *Value) func(string) bool {
	if !strings.Contains(resource.Key, "{") {
		return func(id string) bool { return id == resource.Key }
	}
	pattern := loopVariable.ReplaceAllString(resource.Key, "*")
	return func(id string) bool {
		matches, _ := path.Match(pattern, id) // what is no pattern is no logical id either
		return matches
	}
}

// referredTo returns the logical ids that v names in the branches that can be taken.
func (f *follower) referredTo(v *Value) (ids []string) {
	for _, branch := range f.branches(v) {
		ids = append(ids, targets(branch)...)
		if function, arg := branch.Function(); function == "Ref" || function == "Fn::GetAtt" {
			for _, id := range []*Value{arg, arg.At(0)} { // in a loop, an id can be built
				if built := id.Get("Fn::Sub"); built != nil {
					ids = append(ids, built.Text+built.At(0).String())
				}
			}
		}
		for _, child := range branch.All() {
			ids = append(ids, f.referredTo(child)...)
		}
	}
	return ids
}

// ownersIn returns the ids of the template's SSM parameters that some readings read by name.
func (t Template) ownersIn(readings []reading) (ids []string) {
	for _, p := range slices.Concat(readings...) {
		name := p.name
		if p.origin == fromSSM {
			name = t.Get("Parameters", p.name, "Default").String()
		} else if p.origin != fromDynamic {
			continue
		}
		if owner := t.ownerOf(name); owner != nil {
			ids = append(ids, owner.Key)
		}
	}
	return ids
}

// reached adds to some ids all that their resources may pass on, as a parameter or a custom resource does.
func (f *follower) reached(ids []string) (found []string) {
	seen := map[string]bool{}
	for i := 0; i < len(ids); i++ {
		if id := ids[i]; !seen[id] {
			seen[id], found = true, append(found, id)
			if r := f.Get("Resources", id); r.Get("Type").String() != TaskDefinitionType {
				ids = append(ids, f.referredTo(r.Get("Properties"))...)
			}
		}
	}
	return found
}
