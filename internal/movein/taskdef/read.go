package taskdef

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/workload"
)

const (
	// MaxValues is well above what fits in the 64 KiB that ECS allows a task definition.
	MaxValues     = 10_000
	maxContainers = 10
)

// A task is a task definition on its way to being a service.
type task struct {
	*source
	document, definition field
	containers           []field
	main, router         field // the router is absent unless it is carried as logs.fireLens
	name, region         string
	logGroup             string
	onlyContainers       bool // the file says nothing of the task itself
	image                image.Reference
	vault                Vault
	onEC2                bool
	networkMode          workload.NetworkMode
	architecture         workload.Architecture
	// secrets holds each container's key of that name, to which its log driver may add.
	secrets map[*template.Value]*entry
}

func readTask(f File, o Options) (*task, error) {
	value, fault := f.Parse()
	if fault != nil {
		return nil, fmt.Errorf("%s:%w%s", f.Name, fault, templateHint(f.Text, fault.Line))
	}
	if len(slices.Collect(value.Walk())) > MaxValues {
		return nil, fmt.Errorf("%s: the file has more than %d values, far more than a task definition can; give the output of describe-task-definition", f.Name, MaxValues)
	}
	if value.Get("Resources") != nil {
		return nil, fmt.Errorf("%s: this is a CloudFormation template; give it to `holdfast check`, and import the output of `aws ecs describe-task-definition`", f.Name)
	}
	return newTask(open(f.Name, value), o)
}

// newTask finds a task definition's main container, its image and its name.
func newTask(document field, o Options) (*task, error) {
	t := &task{source: document.source, document: document, secrets: map[*template.Value]*entry{}}
	t.wrapContainers()
	t.definition = cmp.Or(present(t.document.get("taskDefinition")), t.document)
	t.definition.path = ""
	if t.fault != nil || t.definition.get("containerDefinitions").empty() {
		return nil, fmt.Errorf("%s: this is not a task definition, since it has no containerDefinitions; give the output of `aws ecs describe-task-definition --output json`", t.file)
	}
	find := sensitive.Find
	if t.isTemplate() {
		find = sensitive.FindInTemplate
	}
	secrets := find(t.document.value)
	t.definition.withhold(secrets)
	t.document.get("tags").withhold(secrets)
	t.readContainers()
	if t.fault == nil {
		t.hidePlaceholders()
		t.findMain(o.Containers)
		t.readImage(o.Image)
		t.readName()
	}
	return t, t.fault
}

// wrapContainers makes a task definition of a list of containers, as Terraform keeps it, or of one container.
func (t *task) wrapContainers() {
	containers := t.document.value
	if containers.Get("image") != nil && containers.Get("name") != nil {
		containers = &template.Value{Kind: template.List, Line: containers.Line, Children: []*template.Value{containers}}
	}
	if first := containers.At(0); first == nil || first.Kind != template.Map {
		return
	}
	containers.Key, t.onlyContainers = "containerDefinitions", true
	t.document.value = &template.Value{Kind: template.Map, Line: containers.Line, Children: []*template.Value{containers}}
	t.chose("roles and volumes", "none, since the file holds only containers; add those of the task definition")
}

// present returns the zero field for an absent one.
func present(f field) field {
	if f.value == nil {
		return field{}
	}
	return f
}

func nameOf(container field) string { return container.get("name").peek() }

func namesOf(containers []field) string {
	names := make([]string, len(containers))
	for i, c := range containers {
		names[i] = nameOf(c)
	}
	return strings.Join(names, ", ")
}

func (t *task) readContainers() {
	definitions := t.definition.get("containerDefinitions")
	if t.containers = definitions.items(); len(t.containers) > maxContainers {
		definitions.fail("a task holds %d containers, and this one has %d; split it", maxContainers, len(t.containers))
		return
	}
	for i, c := range t.containers {
		if nameOf(c) == "" || slices.ContainsFunc(t.containers[:i], func(other field) bool { return nameOf(other) == nameOf(c) }) {
			c.fail("each container needs a name of its own; give this one a name")
		}
	}
}

func (t *task) readImage(given string) {
	f := t.main.get("image")
	text := f.text()
	if given != "" {
		f.drop("--image stands for it")
	}
	var err error
	if text == "" && given == "" {
		f.fail("the main container needs an image, with no password in it; give the image that runs today with --image")
	}
	if t.image, err = image.Parse(tagged(f, cmp.Or(given, text))); err != nil {
		f.fail("%q is not an image; if it is a placeholder, give the image that runs today with --image", cmp.Or(given, text))
	}
}

// tagged spells out the tag that Docker assumes.
func tagged(f field, reference string) string {
	if _, err := image.Repository(reference); err != nil {
		return reference
	}
	f.note(Changed, "%s has no tag, which means latest; that may have moved since the tasks started", reference)
	return reference + ":latest"
}

func (t *task) readName() {
	family := t.definition.get("family")
	file := filepath.Base(t.file)
	t.name = serviceName(cmp.Or(family.text(), strings.TrimSuffix(file, filepath.Ext(file))))
	if family.empty() {
		t.chose("service name", "%s, after the file, which names no family", t.name)
	} else if t.name != family.peek() {
		family.note(Changed, "the service is called %s, as Holdfast's names are short and in lower case", t.name)
	}
}

var regionInText = regexp.MustCompile(`^(?:arn:[\w-]+:\w+:|\d{12}\.dkr\.ecr\.)?([a-z]{2,4}(?:-[a-z]+)+-\d{1,2})(?:$|[:.])`)

// statedRegion looks for the task's region, in the fields most likely to share it first.
func (t *task) statedRegion() (string, field) {
	fields := []field{t.definition.get("taskDefinitionArn")}
	for _, secret := range t.main.get("secrets").items() {
		fields = append(fields, secret.get("valueFrom"))
	}
	for _, c := range append([]field{t.main}, t.containers...) {
		fields = append(fields, logOption(c, "awslogs-region"))
	}
	for _, f := range append(fields, t.main.get("image")) {
		if m := regionInText.FindStringSubmatch(f.peek()); m != nil {
			return m[1], f
		}
	}
	return "", field{}
}

// finish returns the notes, those on every field that is still unread among them.
func (t *task) finish() []Note {
	var recorded []string
	for _, key := range []string{"taskDefinitionArn", "revision", "status", "requiresAttributes", "compatibilities", "registeredAt", "registeredBy", "deregisteredAt"} {
		if f := t.definition.get(key); !f.empty() {
			f.take()
			recorded = append(recorded, key)
		}
	}
	if len(recorded) > 0 {
		field{source: t.source, path: strings.Join(recorded, ", ")}.note(Dropped, "ECS's own record of the revision")
	}
	t.definition.dropRest()
	t.definition.take()
	t.document.dropRest()
	return t.sortedNotes()
}
