package template

import (
	"iter"
	"slices"
	"strings"
)

// A Kind is the shape of a Value.
type Kind int

// The shapes. CloudFormation does not tell 1 from "1", so neither does a Value.
const (
	Scalar Kind = iota
	List
	Map
)

// A Value is any part of a template. Its methods accept nil, which stands for an
// absent value, so that lookups chain.
type Value struct {
	Kind     Kind
	Text     string   // of a scalar
	Children []*Value // of a list or a map, in the order written
	Key      string   // under which a map holds it
	Line     int
}

// Get follows map keys.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		if v == nil || v.Kind != Map {
			return nil
		}
		i := slices.IndexFunc(v.Children, func(c *Value) bool { return c.Key == key })
		if i < 0 {
			return nil
		}
		v = v.Children[i]
	}
	return v
}

// All returns the items of a list or the entries of a map.
func (v *Value) All() []*Value {
	if v == nil {
		return nil
	}
	return v.Children
}

// At returns an item of a list.
func (v *Value) At(i int) *Value {
	if v == nil || v.Kind != List || i < 0 || i >= len(v.Children) {
		return nil
	}
	return v.Children[i]
}

// String returns the text of a scalar, and "" for anything else.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	return v.Text
}

// Strings returns the texts of a list, or of a scalar that stands for a list of one.
func (v *Value) Strings() []string {
	if v != nil && v.Kind == Scalar {
		return []string{v.Text}
	}
	var texts []string
	for _, item := range v.All() {
		texts = append(texts, item.Text)
	}
	return texts
}

// Function returns the name and argument of an intrinsic function, or "" if v is none.
func (v *Value) Function() (string, *Value) {
	if v == nil || v.Kind != Map || len(v.Children) != 1 {
		return "", nil
	}
	if only := v.Children[0]; only.Key == "Ref" || strings.HasPrefix(only.Key, "Fn::") {
		return only.Key, only
	}
	return "", nil
}

// Walk yields v and everything in it.
func (v *Value) Walk() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { v.walk(yield) }
}

func (v *Value) walk(yield func(*Value) bool) bool {
	if v == nil {
		return true
	}
	return yield(v) && !slices.ContainsFunc(v.Children, func(c *Value) bool { return !c.walk(yield) })
}

// Equal reports whether two values are written alike, wherever they stand.
func (v *Value) Equal(other *Value) bool {
	if v == nil || other == nil {
		return v == other
	}
	same := func(a, b *Value) bool { return a.Key == b.Key && a.Equal(b) }
	return v.Kind == other.Kind && v.Text == other.Text && slices.EqualFunc(v.Children, other.Children, same)
}

// Compact writes a value on one line, for messages and comparisons: {Key: [a, b]}.
func (v *Value) Compact() string {
	if v == nil || v.Kind == Scalar {
		return v.String()
	}
	parts := make([]string, len(v.Children))
	for i, c := range v.Children {
		if parts[i] = c.Compact(); v.Kind == Map {
			parts[i] = c.Key + ": " + parts[i]
		}
	}
	if v.Kind == Map {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
