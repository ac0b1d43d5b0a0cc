package template

import (
	"fmt"
	"slices"
	"strings"
)

// Dormant returns, as text to compare, the resources and outputs that wait for a first release, and the conditions and
// mappings that they may use. It leaves out the resources' metadata, which changes with the flags of the cdk command.
func (t Template) Dormant() string {
	var released []string
	for _, task := range t.Resources(TaskDefinitionType) {
		if mark, _ := MarkOf(task); mark.Condition != "" {
			released = append(released, mark.Condition)
		}
	}
	parts := slices.Concat(t.Get("Conditions").All(), t.Get("Mappings").All())
	for _, element := range slices.Concat(t.Get("Resources").All(), t.Get("Outputs").All()) {
		if slices.ContainsFunc(released, func(c string) bool { return t.implies(element.Get("Condition").String(), c) }) {
			kept := slices.DeleteFunc(slices.Clone(element.All()), func(v *Value) bool { return v.Key == "Metadata" })
			parts = append(parts, &Value{Kind: Map, Key: element.Key, Children: kept})
		}
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Key == "CDKMetadataAvailable" { // the condition of the CDK's own report, which a flag also turns off
			continue
		}
		for v := range part.Walk() {
			fmt.Fprintf(&text, "%q %q %d\n", v.Key, v.Text, len(v.Children))
		}
	}
	return text.String()
}
