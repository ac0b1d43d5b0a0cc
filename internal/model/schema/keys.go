package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// FunctionKeys returns the keys that would make CloudFormation read a mapping of a user's own names as a
// call of a function. A template has no way to escape them.
func FunctionKeys[V any](entries map[string]V) (faults []Fault) {
	const function = "CloudFormation would read this as a function, and has no way to escape it; "
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		switch {
		case strings.HasPrefix(key, "Fn::"): // Fn::Transform works even beside other keys
			faults = append(faults, Fault{[]string{key}, function + "choose a name that does not start with Fn::"})
		case len(entries) == 1 && (key == "Ref" || key == "Condition"):
			faults = append(faults, Fault{[]string{key}, function + "choose another name, or add a second entry beside it"})
		}
	}
	return faults
}

// checkKeys looks at a mapping whose keys the user has chosen.
func (w walk) checkKeys(entries map[string]any) {
	for _, fault := range FunctionKeys(entries) {
		w.at(fault.Path[0]).faultf("%s", fault.Message)
	}
	for _, key := range []string{"__proto__", "constructor", "prototype"} {
		if entries[key] != nil {
			w.at(key).faultf("the CDK drops a key of this name from an override; choose another name")
		}
	}
}

// free looks at a value that may have any shape.
func (w walk) free(value any) {
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			w.at(strconv.Itoa(i)).free(item)
		}
	case map[string]any:
		w.checkKeys(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			w.at(key).free(value[key])
		}
	}
}
