package copilot

import (
	"slices"

	"github.com/holdfast/holdfast/internal/movein/draft"
)

// shareServices rewrites a config in which each environment has whole services, so that it says once what they
// have in common.
func shareServices(root *draft.Entry) {
	root.RemoveEmpty()
	environments := root.Child("environments")
	var all []*draft.Entry
	for _, environment := range environments.Children {
		all = append(all, environment.Child("services"))
	}
	root.Remove(environments) // which stay last
	root.Add(takeCommon(all), environments)
}

// takeCommon moves what all the mappings hold alike to a new one. A value on one line moves whole or not at all.
func takeCommon(all []*draft.Entry) *draft.Entry {
	common := draft.Mapping(all[0].Key)
	for _, first := range slices.Clone(all[0].Children) {
		values, same, merge := make([]*draft.Entry, len(all)), true, true
		for i, mapping := range all {
			value := mapping.Child(first.Key)
			values[i] = value
			same = same && value != nil && value.IsWrittenLike(first)
			merge = merge && value != nil && value.IsMapping() && !value.IsInline()
		}
		switch {
		case same:
			for i, mapping := range all {
				mapping.Remove(values[i])
			}
			common.Add(first)
		case merge:
			common.Add(takeCommon(values))
		}
	}
	return common
}
