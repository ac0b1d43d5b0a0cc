package draft

import (
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A Field is a value of an input, which may be absent. Lookups chain through absent fields, and mark nothing.
// Reading a field's text, number or switch marks it as read.
type Field struct {
	Source *Source
	Value  *template.Value
	Path   string
	// with is set if the field's notes share another value's fate. For an absent field, that is what would hold it.
	with *template.Value
}

// Given reports whether the input has the field.
func (f Field) Given() bool {
	if f.Value == nil {
		return false
	}
	return !f.Source.format.EmptyIsAbsent || f.Value.Text != "" || len(f.Value.Children) > 0
}

// Is reports whether the field is there, with a shape.
func (f Field) Is(kind template.Kind) bool { return f.Value != nil && f.Value.Kind == kind }

// Wants is Is for a field that can have no other shape: one that has another is a fault.
func (f Field) Wants(kind template.Kind, shape string) bool {
	if f.Given() && !f.Is(kind) {
		f.Fail(f.Source.format.WrongShape, shape)
	}
	return f.Is(kind)
}

// Key returns the key under which a mapping holds the field.
func (f Field) Key() string { return f.Value.Key }

// Get follows the keys of mappings.
func (f Field) Get(keys ...string) Field {
	for _, key := range keys {
		inner := Field{Source: f.Source, Value: f.find(key), Path: f.pathTo(key)}
		if inner.Value == nil {
			inner = inner.With(f)
		}
		f = inner
	}
	return f
}

func (f Field) pathTo(key string) string { return strings.TrimPrefix(f.Path+"."+key, ".") }

// find returns the value under a key, or nil. An exact match wins over one in another case.
func (f Field) find(key string) (found *template.Value) {
	if f.Value == nil {
		return nil
	}
	format := f.Source.format
	if format.Lenient && !f.Is(template.Map) || !f.Wants(template.Map, "keys and values") {
		return nil
	}
	for _, child := range f.Value.Children {
		matches := child.Key == key || format.AnyCase && found == nil && strings.EqualFold(child.Key, key)
		if matches && !f.Source.hidden[child] {
			found = child
		}
	}
	return found
}

// Children returns what a mapping or a list holds.
func (f Field) Children() []Field {
	var all []Field
	for i, child := range f.Value.All() {
		path := fmt.Sprintf("%s[%d]", f.Path, i)
		if f.Is(template.Map) {
			path = f.pathTo(child.Key)
		}
		if !f.Source.hidden[child] {
			all = append(all, Field{Source: f.Source, Value: child, Path: path})
		}
	}
	return all
}

// Entries is Children for a field that must be a mapping.
func (f Field) Entries() []Field {
	if !f.Wants(template.Map, "keys and values") {
		return nil
	}
	return f.Children()
}

// Items is Children for a field that must be a list.
func (f Field) Items() []Field {
	if f.Given() && !f.Is(template.List) && f.Source.format.Lenient {
		return []Field{f}
	}
	if !f.Wants(template.List, "a list") {
		return nil
	}
	return f.Children()
}

// Peek returns the text as it is written, and marks nothing.
func (f Field) Peek() string { return f.Value.String() }

// Read returns the field's text. It is not ok if the field is absent, or if its format cannot carry the text.
func (f Field) Read() (text string, ok bool) {
	f.MarkRead()
	if !f.Wants(template.Scalar, "a single value") {
		return "", false
	}
	if expand := f.Source.format.Expand; expand != nil {
		return expand(f)
	}
	return f.Peek(), true
}

// Text returns what Read does, or "".
func (f Field) Text() string {
	text, _ := f.Read()
	return text
}

// Word is Text without the spaces around it.
func (f Field) Word() string { return strings.TrimSpace(f.Text()) }

// Flag reads a switch, or returns the fallback if there is none.
func (f Field) Flag(fallback bool) bool {
	return Parse(f, fallback, f.Source.format.ParseFlag, "a boolean; write true or false")
}

// Number reads a whole number, or returns the fallback if there is none.
func (f Field) Number(fallback int) int {
	return Parse(f, fallback, f.Source.format.ParseNumber, f.Source.format.WantNumber)
}

// Parse reads a value that is not text, or returns the fallback if there is none.
// Text that parse refuses is a fault, which says that it "is not" what is wanted.
func Parse[T any](f Field, fallback T, parse func(string) (T, error), want string) T {
	text := f.Text()
	if f.Source.format.Lenient {
		text = strings.TrimSpace(text)
	}
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		f.Fail("%q is not %s", f.Peek(), want)
	}
	return value
}

// MarkRead marks the field as dealt with, with all that it holds.
func (f Field) MarkRead() { f.Source.read[f.Value] = true }

// Skip marks the keys of a mapping that say where or how things are, and set nothing.
func (f Field) Skip(keys ...string) {
	for _, key := range keys {
		f.Get(key).MarkRead()
	}
}

// IsRead reports whether the field itself is marked.
func (f Field) IsRead() bool { return f.Source.read[f.Value] }

// IsPartlyRead reports whether the field, or anything in it, is marked.
func (f Field) IsPartlyRead() bool {
	for value := range f.Value.Walk() {
		if f.Source.read[value] {
			return true
		}
	}
	return false
}

// Hide has every later lookup pass over the field.
func (f Field) Hide() { f.Source.hidden[f.Value] = true }

// Hides reports whether the field has a key whose value is hidden.
func (f Field) Hides(key string) bool { return f.Source.hidden[f.Value.Get(key)] }

// Withhold takes the field's text out of the input, so that no entry and no note can repeat it.
func (f Field) Withhold() { f.Source.withheld[f.Value], f.Value.Text = f.Value.Text, "" }

// Withheld returns the text that Withhold took out, or "".
func (f Field) Withheld() string { return f.Source.withheld[f.Value] }

// IsWithheld reports whether Withhold took out any text.
func (f Field) IsWithheld() bool { return f.Withheld() != "" }
