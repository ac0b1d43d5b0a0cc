package taskdef

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// restated gives the property that an override must repeat, to merge over something that a key has written.
var restated = map[string]string{
	"PortMappings":           "ContainerPort",
	"Volumes":                "Name",
	"EFSVolumeConfiguration": "FilesystemId",
}

// plainValue matches what needs no quotes in an override, where the property decides how a value is read.
var plainValue = regexp.MustCompile(`^(true|false|0|-?[1-9]\d{0,9})$`)

// overrides returns what no key has read of a field, in CloudFormation's names. What CloudFormation lacks stays unread.
func (t *Task) overrides(key string, f draft.Field, shape schema.Shape) *draft.Entry {
	all := draft.Mapping(key)
	for _, property := range t.properties(f, shape) {
		all.Add(property.Whole())
	}
	return all
}

func (t *Task) containerOverrides(c draft.Field) *draft.Entry {
	t.dropAmbiguousPorts(c)
	t.readOwnLogs(c)
	secretOptions := t.secretOptions(c)
	all := t.overrides("container", c, schema.Container)
	t.addLogNeeds(all.Child("LogConfiguration"), c)
	t.addSecretOptions(all.Child("LogConfiguration"), t.secrets[c.Value], secretOptions)
	return all
}

func (t *Task) properties(f draft.Field, shape schema.Shape) (all []*draft.Entry) {
	if !f.Wants(template.Map, "keys and values") {
		return nil
	}
	for _, child := range f.Children() {
		name, inner := shape.Property(child.Key())
		switch {
		case name == "" || !child.Given() || child.IsRead():
		case inner.IsSwitch() && strings.EqualFold(child.Peek(), "false"):
			child.MarkRead() // as it is when left out
		default:
			if e := t.unread(name, child, inner); e != nil {
				all = append(all, e)
			}
		}
	}
	return all
}

// unread returns what is left of a property or of one of its items, or nil.
func (t *Task) unread(property string, f draft.Field, shape schema.Shape) *draft.Entry {
	if shape.IsSingle() {
		return t.single(property, f)
	}
	e, partly := draft.Mapping(property).From(f), f.IsPartlyRead()
	if item := shape.Item(); item != "" {
		e = draft.List(property).From(f)
		for _, child := range f.Items() {
			if !child.IsRead() {
				e.Add(t.unread(property, child, item))
			}
		}
		return draft.If(len(e.Children) > 0, e)
	}
	properties := t.properties(f, shape)
	if name := restated[property]; name != "" && partly {
		repeated := t.single(name, f.Get(name))
		if property == "Volumes" {
			repeated = draft.Text(name, t.volumeNames.Of(f.Get(name).Peek())).From(f.Get(name))
		}
		e.Add(repeated).Needing(f, "")
	}
	for _, p := range properties {
		if p.Key == "SourceContainer" || p.Key == "ContainerName" {
			e.Needing(t.named(p.Origin.Peek()), notCarried)
		}
	}
	return draft.If(len(properties) > 0, e.Add(properties...))
}

// single copies one value. One that names a container follows it to its new name.
func (t *Task) single(property string, f draft.Field) *draft.Entry {
	text := f.Text()
	switch property {
	case "SourceContainer", "ContainerName":
		text = t.NewName(text)
	case "Links":
		name, alias, _ := strings.Cut(text, ":")
		if t.NewName(name) != name {
			text = t.NewName(name) + ":" + cmp.Or(alias, name)
		}
		return draft.Text(property, text).From(f).Needing(t.named(name), notCarried)
	}
	if plainValue.MatchString(text) {
		return draft.Bare(property, text).From(f)
	}
	return draft.Text(property, text).From(f)
}

// dropAmbiguousPorts drops the names of a port that is mapped twice, since an override finds a port by its number.
func (t *Task) dropAmbiguousPorts(c draft.Field) {
	ports := c.Get("portMappings").Items()
	for _, p := range ports {
		number := p.Get("containerPort").Peek()
		isTwin := func(q draft.Field) bool { return q != p && q.Get("containerPort").Peek() == number }
		if number != "" && slices.ContainsFunc(ports, isTwin) {
			for _, key := range []string{"name", "appProtocol"} {
				p.Get(key).Drop("port %s is mapped twice, and an override cannot tell the two apart", number)
			}
		}
	}
}
