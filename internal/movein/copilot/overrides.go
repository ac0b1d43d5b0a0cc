package copilot

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/review/template"
)

func (s *service) overrides(resource string) *yaml.Node {
	return section(section(s.out, "overrides"), resource)
}

// rulePath matches the paths that do not depend on the order of Copilot's lists: they set a property, or add to one.
var rulePath = regexp.MustCompile(`^(ContainerDefinitions\[0]\.)?((?:\w+\.)*)(\w+)(\[-])?$`)

func (s *service) taskOverrides() {
	for _, rule := range s.at("taskdef_overrides").items() {
		if s.secrets.Within(rule.value) {
			s.secretRule(rule)
			continue
		}
		path, value := rulePath.FindStringSubmatch(rule.at("path").word()), property(rule.at("value"))
		if path == nil || value == nil || !s.override(rule, path, value) {
			rule.leave("it depends on Copilot's template, or on another rule; write the property whole under overrides")
		}
	}
}

// override applies a rule, unless its place is taken.
func (s *service) override(rule field, path []string, value *yaml.Node) bool {
	inContainer, parents, name, appends := path[1] != "", path[2], path[3], path[4] != ""
	m := s.overrides("taskDefinition")
	if inContainer {
		m = s.overrides("container")
	}
	for parent := range strings.FieldsFuncSeq(parents, func(r rune) bool { return r == '.' }) {
		if m = rule.gives(section(m, parent)); m.Kind != yaml.MappingNode {
			return false
		}
	}
	switch earlier := valueAt(m, name); {
	case earlier == nil && appends:
		extend(m, keys{{name, rule.gives(list(rule.givesWhole(value)))}})
	case earlier == nil:
		extend(m, keys{{name, rule.givesWhole(value)}})
	case appends && earlier.Kind == yaml.SequenceNode:
		earlier.Content = append(earlier.Content, rule.givesWhole(value))
	default:
		return false
	}
	return true
}

// property copies a value, or returns nil if any of it is a function of CloudFormation or a variable of the shell.
func property(f field) *yaml.Node {
	if function, _ := f.value.Function(); function != "" {
		return nil
	}
	var parts []*yaml.Node
	switch {
	case f.is(template.Map):
		for _, entry := range f.entries() {
			parts = append(parts, literal(entry.key()), property(entry))
		}
		return when(!slices.Contains(parts, nil), &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: parts})
	case f.is(template.List):
		for _, item := range f.items() {
			parts = append(parts, property(item))
		}
		if slices.Contains(parts, nil) {
			return nil
		}
		return list(parts...)
	}
	return f.text()
}
