package draft

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// IsEmpty reports whether the entry says nothing.
func (e *Entry) IsEmpty() bool { return e.Fingerprint() == "" }

// SaysSameAs reports whether two entries have the same values, in whatever order of keys and whatever style.
func (e *Entry) SaysSameAs(other *Entry) bool { return e.Fingerprint() == other.Fingerprint() }

// Fingerprint returns a text that two entries share if they say the same, and "" for one that says nothing.
func (e *Entry) Fingerprint() string {
	if e == nil {
		return ""
	}
	if e.node.Kind == yaml.ScalarNode {
		return fmt.Sprintf("%q", e.Value())
	}
	var parts []string
	for _, child := range e.Children {
		if text := child.Fingerprint(); text != "" {
			parts = append(parts, fmt.Sprintf("%q:%s", child.Key, text))
		}
	}
	if e.IsMapping() {
		slices.Sort(parts)
	}
	if len(parts) == 0 && !e.keptEmpty {
		return ""
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// IsWrittenLike is stricter than SaysSameAs: the tags and the order of keys count too.
func (e *Entry) IsWrittenLike(other *Entry) bool {
	sameNode := e.node.Kind == other.node.Kind && e.node.Tag == other.node.Tag && e.Value() == other.Value()
	return sameNode && e.Key == other.Key && slices.EqualFunc(e.Children, other.Children, (*Entry).IsWrittenLike)
}
