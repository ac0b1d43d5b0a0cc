package copilot

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/taskdef"
)

// shareServices rewrites a config in which each environment has whole services, so that it says once what they have in common.
func shareServices(config []byte) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(config, &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	var all []*yaml.Node
	for i, environments := 1, valueAt(root, "environments").Content; i < len(environments); i += 2 {
		all = append(all, valueAt(environments[i], "services"))
	}
	beforeEnvironments := len(root.Content) - 2
	root.Content = slices.Insert(root.Content, beforeEnvironments, literal("services"), takeCommon(all))
	text, _, err := taskdef.Write(root, nil)
	return text, err
}

// takeCommon moves what all the mappings hold alike to a new one. A value on one line moves whole or not at all.
func takeCommon(all []*yaml.Node) *yaml.Node {
	common := mapping(nil)
	for entry := range slices.Chunk(slices.Clone(all[0].Content), 2) {
		name, first := entry[0].Value, entry[1]
		values, same, merge := make([]*yaml.Node, len(all)), true, true
		for i, m := range all {
			values[i] = valueAt(m, name)
			same = same && values[i] != nil && equal(first, values[i])
			merge = merge && values[i] != nil && values[i].Kind == yaml.MappingNode && values[i].Style != yaml.FlowStyle
		}
		switch {
		case same:
			extend(common, keys{{name, first}})
			for i, m := range all {
				at := slices.Index(m.Content, values[i])
				m.Content = slices.Delete(m.Content, at-1, at+1)
			}
		case merge:
			extend(common, keys{{name, takeCommon(values)}})
		}
	}
	return common
}

func equal(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, equal)
}
