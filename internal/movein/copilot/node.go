package copilot

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// keys are the entries of a mapping of the config. A nil node has nothing to say, and is left out wherever it is added.
type keys []struct {
	name  string
	value *yaml.Node
}

func mapping(entries keys) *yaml.Node { return extend(&yaml.Node{Kind: yaml.MappingNode}, entries) }

func extend(m *yaml.Node, entries keys) *yaml.Node {
	for _, e := range entries {
		if e.value != nil {
			m.Content = append(m.Content, literal(e.name), e.value)
		}
	}
	return m
}

// inline returns a mapping that is written on one line, even if it is empty.
func inline(entries keys) *yaml.Node {
	return extend(&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}, entries)
}

// section returns the mapping under a key, and adds it if it is new.
func section(m *yaml.Node, name string) *yaml.Node {
	if valueAt(m, name) == nil {
		extend(m, keys{{name, mapping(nil)}})
	}
	return valueAt(m, name)
}

func valueAt(m *yaml.Node, name string) *yaml.Node {
	for i := 0; m != nil && i < len(m.Content); i += 2 {
		if m.Content[i].Value == name {
			return m.Content[i+1]
		}
	}
	return nil
}

func list(items ...*yaml.Node) *yaml.Node {
	items = slices.DeleteFunc(items, func(n *yaml.Node) bool { return n == nil })
	return when(len(items) > 0, &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: items})
}

func texts(patterns ...string) *yaml.Node {
	items := make([]*yaml.Node, len(patterns))
	for i, p := range patterns {
		items[i] = text(p)
	}
	return list(items...)
}

func literal(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }

func tagged(tag, s string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: s, Style: yaml.DoubleQuotedStyle}
}

func word(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }

func integer(n int) *yaml.Node { return word(strconv.Itoa(n)) }

func on(set bool) *yaml.Node { return when(set, word("true")) }

func when(wanted bool, n *yaml.Node) *yaml.Node {
	if wanted {
		return n
	}
	return nil
}
