package taskdef

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/workload"
)

const maxContainers = 10

// A Task is a task definition on its way to being a service.
type Task struct {
	*draft.Source
	// Definition is the task definition itself, without what describe-task-definition prints around it.
	Definition draft.Field
	// Main is the container that the pipeline ships, and Image is its image.
	Main  draft.Field
	Image image.Reference

	// Convert sets these.
	Region       string
	Vault        draft.Vault
	OnEC2        bool
	Architecture workload.Architecture
	// Released holds the sidecars that are built in-house, by their names in the config.
	Released map[string]*ReleasedSidecar

	document   draft.Field
	containers []draft.Field
	router     draft.Field // absent unless it is carried as logs.fireLens
	// all holds the containers as the input has them, and containers only those whose images are known.
	all []draft.Field
	// The names in the config.
	sidecarNames, volumeNames draft.Names
	name                      string
	logGroup                  string
	onlyContainers            bool // the file says nothing of the task itself
	networkMode               workload.NetworkMode
	// secrets holds each container's key of that name, to which its log driver may add.
	secrets map[*template.Value]*draft.Entry
}

func readTask(f draft.File, o draft.Options) (*Task, error) {
	value, fault := f.Parse()
	if fault != nil {
		return nil, f.Unreadable(fmt.Errorf("%s:%w%s", f.Name, fault, templateHint(f.Text, fault.Line)))
	}
	if len(slices.Collect(value.Walk())) > draft.MaxValues {
		return nil, fmt.Errorf("%s: the file has more than %d values, far more than a task definition can; "+
			"give the output of describe-task-definition", f.Name, draft.MaxValues)
	}
	if value.Get("Resources") != nil {
		return nil, fmt.Errorf("%s: this is a CloudFormation template; "+
			"give it to `holdfast check`, and import the output of `aws ecs describe-task-definition`", f.Name)
	}
	t, err := New(Open(f.Name, value), o)
	if t == nil {
		return nil, f.Unreadable(err)
	}
	return t, err
}

// New finds a task definition's main container, its image and its name.
// The task is nil if the document is no task definition at all.
func New(document draft.Field, o draft.Options) (*Task, error) {
	t := &Task{Source: document.Source, document: document, secrets: map[*template.Value]*draft.Entry{}}
	t.wrapContainers()
	t.Definition = cmp.Or(present(t.document.Get("taskDefinition")), t.document)
	t.Definition.Path = ""
	if t.Fault != nil || !t.Definition.Get("containerDefinitions").Given() {
		return nil, fmt.Errorf("%s: this is not a task definition, since it has no containerDefinitions; "+
			"give the output of `aws ecs describe-task-definition --output json`", t.File)
	}
	find := sensitive.Find
	if t.isTemplate() {
		find = sensitive.FindInTemplate
	}
	secrets := find(t.document.Value)
	Withhold(t.Definition, secrets)
	Withhold(t.document.Get("tags"), secrets)
	t.readContainers()
	if t.Fault == nil {
		t.hidePlaceholders()
		t.findMain(o.Containers)
		t.readImage(o.Image)
		t.dropUnknownImages()
		t.readName()
	}
	return t, t.Fault
}

// wrapContainers makes a task definition of a list of containers, as Terraform keeps it, or of one container.
func (t *Task) wrapContainers() {
	containers := t.document.Value
	has := func(key string) bool { return containers.Get(key) != nil }
	if has("name") && slices.ContainsFunc([]string{"image", "essential", "portMappings", "logConfiguration"}, has) {
		containers = &template.Value{Kind: template.List, Line: containers.Line, Children: []*template.Value{containers}}
	}
	if first := containers.At(0); first == nil || first.Kind != template.Map {
		return
	}
	containers.Key, t.onlyContainers = "containerDefinitions", true
	t.document.Value = &template.Value{Kind: template.Map, Line: containers.Line, Children: []*template.Value{containers}}
	t.Chose("roles and volumes", "none, since the file holds only containers; add those of the task definition")
}

// present returns the zero field for an absent one.
func present(f draft.Field) draft.Field {
	if f.Value == nil {
		return draft.Field{}
	}
	return f
}

// NameOf returns a container's name in its task definition.
func NameOf(container draft.Field) string { return container.Get("name").Peek() }

func namesOf(containers []draft.Field) string {
	names := make([]string, len(containers))
	for i, c := range containers {
		names[i] = NameOf(c)
	}
	return strings.Join(names, ", ")
}

func (t *Task) readContainers() {
	definitions := t.Definition.Get("containerDefinitions")
	t.all, t.containers = definitions.Items(), definitions.Items()
	if len(t.containers) > maxContainers {
		definitions.Fail("a task holds %d containers, and this one has %d; split it", maxContainers, len(t.containers))
		return
	}
	for i, c := range t.containers {
		isNamesake := func(other draft.Field) bool { return NameOf(other) == NameOf(c) }
		if NameOf(c) == "" || slices.ContainsFunc(t.containers[:i], isNamesake) {
			c.Fail("each container needs a name of its own; give this one a name")
		}
	}
}

// readName takes the family, or else the file's name, for what the service was called.
func (t *Task) readName() {
	file := filepath.Base(t.File)
	t.name = cmp.Or(t.family().Text(), strings.TrimSuffix(file, filepath.Ext(file)))
}

func (t *Task) family() draft.Field { return t.Definition.Get("family") }

var regionInText = regexp.MustCompile(`^(?:arn:[\w-]+:\w+:|\d{12}\.dkr\.ecr\.)?([a-z]{2,4}(?:-[a-z]+)+-\d{1,2})(?:$|[:.])`)

// statedRegion looks for the task's region, in the fields most likely to share it first.
func (t *Task) statedRegion() (string, draft.Field) {
	fields := []draft.Field{t.Definition.Get("taskDefinitionArn")}
	for _, secret := range t.Main.Get("secrets").Items() {
		fields = append(fields, secret.Get("valueFrom"))
	}
	for _, c := range append([]draft.Field{t.Main}, t.containers...) {
		fields = append(fields, logOption(c, "awslogs-region"))
	}
	for _, f := range append(fields, t.Main.Get("image")) {
		if m := regionInText.FindStringSubmatch(f.Peek()); m != nil {
			return m[1], f
		}
	}
	return "", draft.Field{}
}

// Finish returns the notes, those on every field that is still unread among them.
func (t *Task) Finish() []draft.Note {
	var recorded []string
	for _, key := range []string{
		"taskDefinitionArn", "revision", "status", "requiresAttributes", "compatibilities",
		"registeredAt", "registeredBy", "deregisteredAt",
	} {
		if f := t.Definition.Get(key); f.Given() {
			f.MarkRead()
			recorded = append(recorded, key)
		}
	}
	if len(recorded) > 0 {
		t.About(strings.Join(recorded, ", ")).Note(draft.Dropped, "ECS's own record of the revision")
	}
	t.Definition.DropUnread(AdviceForUnread)
	t.Definition.MarkRead()
	t.document.DropUnread(AdviceForUnread)
	return t.Notes()
}
