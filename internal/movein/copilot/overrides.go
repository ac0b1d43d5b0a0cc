package copilot

import (
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

func (s *service) overrides(resource string) *draft.Entry {
	return s.keys.Section("overrides").Section(resource)
}

// rulePath matches the paths that do not depend on the order of Copilot's lists: they set a property, or add to one.
var rulePath = regexp.MustCompile(`^(ContainerDefinitions\[0]\.)?((?:\w+\.)*)(\w+)(\[-])?$`)

func (s *service) taskOverrides() {
	for _, rule := range s.Get("taskdef_overrides").Items() {
		if s.secrets.Within(rule.Value) {
			s.secretRule(rule)
			continue
		}
		path, value := rulePath.FindStringSubmatch(rule.Get("path").Word()), property("", rule.Get("value"))
		applied := path != nil && value != nil && s.override(rule, path, value)
		if !applied {
			rule.Drop("it depends on Copilot's template, or on another rule; write the property whole under overrides")
		}
	}
}

// override applies a rule, unless its place is taken.
func (s *service) override(rule draft.Field, path []string, value *draft.Entry) bool {
	inContainer, parents, name, appends := path[1] != "", path[2], path[3], path[4] != ""
	m := s.overrides("taskDefinition")
	if inContainer {
		m = s.overrides("container")
	}
	for parent := range strings.FieldsFuncSeq(parents, func(r rune) bool { return r == '.' }) {
		m = m.Section(parent).From(rule)
		if !m.IsMapping() {
			return false
		}
	}
	value.WhollyFrom(rule)
	switch earlier := m.Child(name); {
	case earlier == nil && appends:
		m.Add(draft.InlineList(name, value).From(rule))
	case earlier == nil:
		value.Key = name
		m.Add(value)
	case appends && earlier.IsList():
		earlier.Add(value)
	default:
		return false
	}
	return true
}

// property copies a value, or returns nil if any of it is a function of CloudFormation or a variable of the shell.
func property(key string, f draft.Field) *draft.Entry {
	if function, _ := f.Value.Function(); function != "" {
		return nil
	}
	if !f.Is(template.Map) && !f.Is(template.List) {
		return copyText(key, f)
	}
	var parts []*draft.Entry
	for _, child := range f.Children() {
		parts = append(parts, property(child.Key(), child))
	}
	switch {
	case slices.Contains(parts, nil):
		return nil
	case f.Is(template.Map):
		return draft.InlineMapping(key, parts...)
	}
	return draft.InlineList(key, parts...)
}
