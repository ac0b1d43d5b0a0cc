package taskdef

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/internal/review/template"
)

// restated gives the property that an override must repeat, to merge over something that a key has written.
var restated = map[string]string{"PortMappings": "ContainerPort", "Volumes": "Name", "EFSVolumeConfiguration": "FilesystemId"}

// plainValue matches what needs no quotes in an override, where the property decides how a value is read.
var plainValue = regexp.MustCompile(`^(true|false|0|-?[1-9]\d{0,9})$`)

// overrides returns what no key has read of a field, in CloudFormation's names. What CloudFormation lacks stays unread.
func (t *task) overrides(key string, f field, shape schema.Shape) *entry {
	all := mapping(key)
	for _, property := range t.properties(f, shape) {
		all.add(property.whole())
	}
	return all
}

func (t *task) containerOverrides(c field) *entry {
	t.dropAmbiguousPorts(c)
	t.readOwnLogs(c)
	secretOptions := t.secretOptions(c)
	all := t.overrides("container", c, schema.Container)
	t.addLogNeeds(all.child("LogConfiguration"), c)
	t.addSecretOptions(all.child("LogConfiguration"), t.secrets[c.value], secretOptions)
	return all
}

func (t *task) properties(f field, shape schema.Shape) (all []*entry) {
	if !f.is(template.Map, "keys and values") {
		return nil
	}
	for _, child := range f.children() {
		name, inner := shape.Property(child.value.Key)
		switch {
		case name == "" || child.empty() || t.taken[child.value]:
		case inner.IsSwitch() && strings.EqualFold(child.peek(), "false"):
			child.take() // as it is when left out
		default:
			if e := t.unread(name, child, inner); e != nil {
				all = append(all, e)
			}
		}
	}
	return all
}

// unread returns what is left of a property or of one of its items, or nil.
func (t *task) unread(property string, f field, shape schema.Shape) *entry {
	if shape.IsSingle() {
		return t.single(property, f)
	}
	e, partly := mapping(property).of(f), f.touched()
	if item := shape.Item(); item != "" {
		e = list(property).of(f)
		for _, child := range f.items() {
			if !t.taken[child.value] {
				e.add(t.unread(property, child, item))
			}
		}
		return only(len(e.children) > 0, e)
	}
	properties := t.properties(f, shape)
	if name := restated[property]; name != "" && partly {
		e.add(t.single(name, f.get(name))).needing(f, "")
	}
	for _, p := range properties {
		if p.key == "SourceContainer" || p.key == "ContainerName" {
			e.needing(t.named(p.from.peek()), "the container that it names is not carried")
		}
	}
	return only(len(properties) > 0, e.add(properties...))
}

// single copies one value. One that names a container follows it to its new name.
func (t *task) single(property string, f field) *entry {
	text := f.text()
	switch property {
	case "SourceContainer", "ContainerName":
		text = t.newName(text)
	case "Links":
		name, alias, _ := strings.Cut(text, ":")
		if t.newName(name) != name {
			text = t.newName(name) + ":" + cmp.Or(alias, name)
		}
		return quoted(property, text).of(f).needing(t.named(name), "the container that it names is not carried")
	}
	if plainValue.MatchString(text) {
		return bare(property, text).of(f)
	}
	return quoted(property, text).of(f)
}

// dropAmbiguousPorts drops the names of a port that is mapped twice, since an override finds a port by its number.
func (t *task) dropAmbiguousPorts(c field) {
	ports := c.get("portMappings").items()
	for _, p := range ports {
		number := p.get("containerPort").peek()
		if number != "" && slices.ContainsFunc(ports, func(q field) bool { return q != p && q.get("containerPort").peek() == number }) {
			for _, key := range []string{"name", "appProtocol"} {
				p.get(key).drop("port %s is mapped twice, and an override cannot tell the two apart", number)
			}
		}
	}
}
