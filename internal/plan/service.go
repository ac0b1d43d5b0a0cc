package plan

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/record"
	"github.com/holdfast/holdfast/internal/template"
)

// A service is an ECS service on both sides of the deploy.
type service struct {
	*stack
	resource  *change
	label     string
	was, will task
	oldID     string // differs from id if the service moves to a new logical id
	running   Running
	seenInECS bool
}

// A task is the task definition of a service in one version.
type task struct {
	template.Mark
	id         string
	properties *template.Value // evaluated
	container  *template.Value // the main one
}

func (t task) image() string { return t.container.Get("Image").String() }

func (s *stack) reviewServices() {
	for _, c := range s.serviceChanges() {
		v := &service{stack: s, resource: c, was: s.before.taskOf(c.old), will: s.after.taskOf(c.next), label: c.id, oldID: c.id}
		if c.old != nil {
			v.oldID = c.old.Key
		}
		if id, _, ok := record.ParseName(cmp.Or(v.will.ImageParameter, v.was.ImageParameter)); ok {
			v.label = id.Name
		}
		v.running, v.seenInECS = s.deployed.Services[v.oldID]
		v.reviewDangers()
		s.Services = append(s.Services, v.review())
	}
}

// serviceChanges returns the stack's services, taking one that goes while one comes as a replacement.
func (s *stack) serviceChanges() []*change {
	var others, gone, added []*change
	for _, c := range s.all(template.ServiceType) {
		switch {
		case c.next == nil && c.before != nil:
			gone = append(gone, c)
		case c.old == nil && c.after != nil:
			added = append(added, c)
		case c.next != nil:
			others = append(others, c)
		}
	}
	if len(gone) != 1 || len(added) != 1 {
		return slices.Concat(others, gone, added)
	}
	moved := *added[0]
	moved.old, moved.before, moved.action, moved.why = gone[0].old, gone[0].before, replaced, "its logical id changes from "+gone[0].id+" to "+moved.id
	return append(others, &moved)
}

func (v *version) taskOf(service *template.Value) task {
	for _, definition := range v.at("Resources").All() {
		if definition.Get("Type").String() != template.TaskDefinitionType || !template.RefersTo(service.Get("Properties", "TaskDefinition"), definition.Key) {
			continue
		}
		t := task{id: definition.Key, properties: v.properties(definition)}
		t.Mark, _ = template.MarkOf(definition)
		t.container = byName(t.properties.Get("ContainerDefinitions")).Get(MainContainer(definition))
		return t
	}
	return task{}
}

func (v *service) review() Service {
	result := Service{Name: v.label, Stack: v.name}
	var whole Outcome
	switch c := v.resource; {
	case v.transformed:
		whole = outcome(Unknown, "unknown: the template has a transform")
	case c.mayVanish():
		whole = outcome(Unknown, "unknown: %s", c.why)
	case c.before == nil && c.after == nil && v.will.image() == record.NoImage:
		whole = outcome(None, "none until the first release")
	case c.before == nil && c.after == nil:
		whole = outcome(None, "none: a condition leaves the service out")
	case c.after == nil:
		whole = outcome(Removed, "none: the service is deleted")
		result.Image.From = v.running.Image
	case v.live != nil && c.before != nil && !v.seenInECS:
		whole = outcome(Unknown, "unknown: the stack has the service, but ECS does not show it")
	default:
		result.Image, result.Tasks, result.Count = v.image(), v.tasks(), v.count()
		return result
	}
	result.Image.Outcome, result.Tasks.Outcome, result.Count.Outcome = whole, whole, whole
	return result
}

// written says whether CloudFormation updates the service. If so it sends the template's
// task definition and DesiredCount, whatever it was that changed.
func (v *service) written() likeness {
	if v.retagged() {
		return differs
	}
	return v.resource.written()
}
