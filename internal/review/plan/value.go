package plan

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A value is a [template.Value] whose functions have been evaluated. Here too nil is an absent value, so lookups chain.
type value struct {
	kind     template.Kind
	text     text     // of a scalar
	children []*value // of a list or a map
	key      string   // under which a map holds it
}

func scalar(t text) *value { return &value{text: t} }

// under returns a copy of the value for a map to hold.
func (v *value) under(key string) *value { return &value{v.kind, v.text, v.children, key} }

func (v *value) Get(keys ...string) *value {
	if len(keys) == 0 {
		return v
	}
	if i := slices.IndexFunc(v.All(), func(c *value) bool { return c.key == keys[0] }); i >= 0 && v.kind == template.Map {
		return v.children[i].Get(keys[1:]...)
	}
	return nil
}

func (v *value) At(i int) *value {
	if i < 0 || i >= len(v.All()) || v.kind != template.List {
		return nil
	}
	return v.children[i]
}

func (v *value) All() []*value {
	if v == nil {
		return nil
	}
	return v.children
}

func (v *value) Text() text {
	if v == nil {
		return nil
	}
	return v.text
}

func (v *value) String() string { return v.Text().String() }

// items returns the items of a list, or a lone value as a list of one.
func (v *value) items() []*value {
	if v == nil || v.kind == template.List {
		return v.All()
	}
	return []*value{v}
}

// walk returns the value and everything in it.
func (v *value) walk() []*value {
	if v == nil {
		return nil
	}
	all := []*value{v}
	for _, c := range v.children {
		all = append(all, c.walk()...)
	}
	return all
}

// line writes any value as one text, with its keys in order: {Key: [a, b]}.
func (v *value) line() text {
	switch {
	case v == nil || v.kind == template.Scalar:
		return v.Text()
	case v.kind == template.List:
		return concat(literal("["), join(v.lines(), literal(", ")), literal("]"))
	}
	var entries []text
	for _, c := range slices.SortedStableFunc(slices.Values(v.children), func(a, b *value) int { return strings.Compare(a.key, b.key) }) {
		entries = append(entries, concat(literal(c.key+": "), c.line()))
	}
	return concat(literal("{"), join(entries, literal(", ")), literal("}"))
}

// lines returns the line of each item.
func (v *value) lines() (all []text) {
	for _, item := range v.items() {
		all = append(all, item.line())
	}
	return all
}

// keys returns the keys of two maps, in order and each once.
func keys(a, b *value) (all []string) {
	for _, entry := range slices.Concat(a.All(), b.All()) {
		all = append(all, entry.key)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
