package draft

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An Entry is a value of the config, which remembers the field that it came from.
// A nil entry is one with nothing to say, and is left out wherever it is added.
type Entry struct {
	Key      string
	Children []*Entry
	Parent   *Entry
	// Origin is where the entry is reported if Holdfast refuses it. An entry without one cannot be dropped.
	Origin Field
	// NewSecret marks the name of a secret that the import has made.
	NewSecret bool

	node yaml.Node // without its content
	// vital marks an entry without which its parent would mean something else.
	vital bool
	// keptEmpty marks a mapping that says something even when it is empty.
	keptEmpty bool
	// needs are what the entry would be wrong without.
	needs []need
	// heirs are the fields of processes that inherit the entry, and so lose it if it is refused.
	heirs []Field
}

// A need is a field that must be carried, and what to say if it is not.
type need struct {
	Field
	why string
}

// From sets the entry's origin.
func (e *Entry) From(f Field) *Entry {
	if e != nil {
		e.Origin = f
	}
	return e
}

// WhollyFrom is From for an entry whose parts are not to be reported on their own.
func (e *Entry) WhollyFrom(f Field) *Entry {
	for _, part := range e.All() {
		part.WhollyFrom(Field{})
	}
	return e.From(f)
}

// HasOrigin reports whether the entry came from a field.
func (e *Entry) HasOrigin() bool { return e.Origin.Source != nil }

// Vital has the entry take its parent with it, if Holdfast refuses it.
func (e *Entry) Vital() *Entry {
	if e != nil {
		e.vital = true
	}
	return e
}

// VitalWithoutOrigin makes everything in an entry vital that has no origin. A refusal of such a value then
// drops the nearest entry above it that has one.
func (e *Entry) VitalWithoutOrigin() *Entry {
	for _, child := range e.Children {
		child.vital = child.vital || !child.HasOrigin()
		child.VitalWithoutOrigin()
	}
	return e
}

// Whole makes everything in an entry vital, and writes it on one line.
func (e *Entry) Whole() *Entry {
	e.node.Style |= yaml.FlowStyle
	for _, child := range e.Children {
		child.Vital().Whole()
	}
	return e
}

// Needing has the entry dropped unless a field is carried too. The reason is "" if another note covers the entry.
func (e *Entry) Needing(f Field, why string) *Entry {
	if e != nil {
		e.needs = append(e.needs, need{f, why})
	}
	return e
}

// InheritedAs records that a process inherits the entry in place of its own, which says the same.
func (e *Entry) InheritedAs(own *Entry) {
	if own == nil {
		return
	}
	e.heirs = append(e.heirs, own.Origin)
	for _, child := range e.Children {
		child.InheritedAs(own.Child(child.Key))
	}
}

// KeptEmpty has a mapping written even if it is empty.
func (e *Entry) KeptEmpty() *Entry {
	e.keptEmpty = true
	return e
}

// Commented puts a comment at the end of the entry's line.
func (e *Entry) Commented(comment string) *Entry {
	e.node.LineComment = comment
	return e
}

// Unless returns nil for a value that is Holdfast's default.
func (e *Entry) Unless(usual string) *Entry { return If(e != nil && e.Value() != usual, e) }

// Value returns the text of a single value.
func (e *Entry) Value() string { return e.node.Value }

// IsMapping reports whether the entry has keys and values.
func (e *Entry) IsMapping() bool { return e.node.Kind == yaml.MappingNode }

// IsList reports whether the entry has items.
func (e *Entry) IsList() bool { return e.node.Kind == yaml.SequenceNode }

// IsInline reports whether the entry is written on one line.
func (e *Entry) IsInline() bool {
	return e.node.Kind == yaml.ScalarNode || e.node.Style&yaml.FlowStyle != 0
}

// All returns the children of an entry that may be nil.
func (e *Entry) All() []*Entry {
	if e == nil {
		return nil
	}
	return e.Children
}

// Child follows the keys of mappings. It returns nil if one is missing.
func (e *Entry) Child(keys ...string) *Entry {
	for _, key := range keys {
		i := slices.IndexFunc(e.All(), func(child *Entry) bool { return child.Key == key })
		if i < 0 {
			return nil
		}
		e = e.Children[i]
	}
	return e
}

// Has reports whether a mapping has a key.
func (e *Entry) Has(key string) bool { return e.Child(key) != nil }

// Section returns the entry under a key. If there is none, it adds a mapping there.
func (e *Entry) Section(key string) *Entry {
	if !e.Has(key) {
		e.Add(Mapping(key))
	}
	return e.Child(key)
}

// Add adds the children that are not nil.
func (e *Entry) Add(children ...*Entry) *Entry {
	for _, child := range children {
		if child != nil {
			child.Parent = e
			e.Children = append(e.Children, child)
		}
	}
	return e
}

// Put adds a child in place of any earlier one with its key, which is reported as dropped.
func (e *Entry) Put(child *Entry) {
	if child == nil {
		return
	}
	if earlier := e.Child(child.Key); earlier != nil {
		earlier.Origin.Drop("%s is set again further on, and the later one is kept", child.Key)
		e.Remove(earlier)
	}
	e.Add(child)
}

// Merge adds a child. Where its key is taken, two mappings merge, and any other value replaces the earlier one.
func (e *Entry) Merge(child *Entry) {
	switch earlier := e.Child(child.Key); {
	case earlier == nil:
		e.Add(child)
	case earlier.IsMapping() && child.IsMapping():
		for _, part := range child.Children {
			earlier.Merge(part)
		}
	default:
		child.Parent = e
		e.Children[slices.Index(e.Children, earlier)] = child
	}
}

// Remove takes a child out, if the entry has it, and reports nothing.
func (e *Entry) Remove(child *Entry) {
	e.Children = slices.DeleteFunc(e.Children, func(c *Entry) bool { return c == child })
}

// RemoveEmpty takes out, at every depth, what would not be written.
func (e *Entry) RemoveEmpty() {
	for _, child := range e.Children {
		child.RemoveEmpty()
	}
	if e.IsMapping() {
		e.Children = slices.DeleteFunc(e.Children, func(child *Entry) bool {
			return child.node.Kind != yaml.ScalarNode && len(child.Children) == 0 && !child.keptEmpty
		})
	}
}

// toYAML returns the entry as YAML, or nil if it is empty. It files each entry under the key by which config reports it.
func (e *Entry) toYAML(key string, index map[string]*Entry) *yaml.Node {
	n := e.node
	for _, child := range e.Children {
		if e.IsList() {
			n.Content = append(n.Content, child.toYAML(fmt.Sprintf("%s[%d]", key, len(n.Content)), index))
			continue
		}
		value := child.toYAML(strings.TrimPrefix(key+"."+child.Key, "."), index)
		if value != nil {
			n.Content = append(n.Content, new(textNode(child.Key)), value)
		}
	}
	isItem := e.Parent != nil && e.Parent.IsList()
	if n.Kind != yaml.ScalarNode && len(n.Content) == 0 && !e.keptEmpty && !isItem {
		return nil
	}
	index[key] = e
	return &n
}
