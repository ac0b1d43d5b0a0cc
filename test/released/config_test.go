package released

import (
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestConfigKeysStay(t *testing.T) {
	schema := parseJSON(t, rig.ReadFile(t, filepath.Join(rig.Root(), "holdfast.schema.json")))
	eachRelease(t, func(t *testing.T, r pins) {
		r.wantKept(t, "config-keys.txt", configKeys(schema.Get("definitions"), schema, "$"))
	})
}

// configKeys returns the path of each key under a part of the schema, and each value that a key lists as allowed.
// It does not enter a definition that it is within, since a service holds services as its processes.
func configKeys(definitions, node *template.Value, at string, within ...*template.Value) (keys []string) {
	if node == nil || node.Kind != template.Map || slices.Contains(within, node) {
		return nil
	}
	descend := func(child *template.Value, at string) {
		keys = append(keys, configKeys(definitions, child, at, append(within, node)...)...)
	}
	if ref := node.Get("$ref"); ref != nil {
		descend(definitions.Get(path.Base(ref.String())), at)
	}
	for _, combinator := range []string{"allOf", "anyOf", "oneOf"} {
		for _, part := range node.Get(combinator).All() {
			descend(part, at)
		}
	}
	for _, property := range node.Get("properties").All() {
		keys = append(keys, at+"."+property.Key)
		descend(property, at+"."+property.Key)
	}
	for _, pattern := range node.Get("patternProperties").All() {
		keys = append(keys, at+"./"+pattern.Key+"/")
	}
	for _, value := range node.Get("enum").All() {
		keys = append(keys, at+" takes "+`"`+value.String()+`"`)
	}
	descend(node.Get("additionalProperties"), at+".*")
	descend(node.Get("items"), at+"[]")
	return keys
}

func parseJSON(t *testing.T, text string) *template.Value {
	t.Helper()
	value, fault := template.ParseJSON([]byte(text))
	if fault != nil {
		t.Fatalf("%v in:\n%s", fault, text)
	}
	return value
}
