package taskdef

import (
	"cmp"

	"go.yaml.in/yaml/v3"
)

// An Origin is the part of an input from which a value of the config came.
type Origin struct{ Place, Subject string }

// Write returns a config that another package has drawn up, less what Holdfast refuses in it, and a note for each
// refusal. Only a node with an origin can be taken out; a refusal of any other takes out the nearest such node above it.
// Empty mappings are left out, unless they have the flow style.
func Write(root *yaml.Node, origins map[*yaml.Node]Origin) ([]byte, []Note, error) {
	var sources []*source
	var adopt func(key string, n *yaml.Node) *entry
	adopt = func(key string, n *yaml.Node) *entry {
		origin, known := origins[n]
		e := &entry{key: key, node: *n, vital: !known && n != root, meaningful: n.Kind == yaml.MappingNode && n.Style == yaml.FlowStyle}
		if e.node.Content = nil; n.Tag == "!!str" && n.Line == 0 { // text that was parsed keeps its quoting
			e.node = textNode(n.Value)
		}
		if known {
			e.from = field{source: &source{file: origin.Place}, path: cmp.Or(origin.Subject, key)}
			sources = append(sources, e.from.source)
		}
		for i, child := range n.Content {
			if n.Kind == yaml.SequenceNode {
				e.add(adopt("", child))
			} else if i%2 == 1 {
				e.add(adopt(n.Content[i-1].Value, child))
			}
		}
		return e
	}
	text, err := accepted(adopt("", root))
	var notes []Note
	for _, s := range sources {
		notes = append(notes, s.sortedNotes()...)
	}
	return text, notes, err
}
