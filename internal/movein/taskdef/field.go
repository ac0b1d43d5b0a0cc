package taskdef

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A source is one file, and what has been made of it so far.
type source struct {
	file  string
	taken map[*template.Value]bool
	// hidden values are read as if they were absent. Refused ones were taken out of the config again.
	hidden, refused []*template.Value
	// withheld holds the secrets that have been taken out of the input, and that the config is to read from a store.
	withheld map[*template.Value]string
	notes    []lineNote
	fault    error // the first value that ECS itself would refuse
}

// open returns the whole of an input, none of which has been read yet.
func open(name string, document *template.Value) field {
	s := &source{file: name, taken: map[*template.Value]bool{}, withheld: map[*template.Value]string{}}
	return field{source: s, value: document}
}

type lineNote struct {
	line int
	Note
}

// A field is a value of a task definition, which may be absent. Reading it marks it
// as dealt with; peek does not.
type field struct {
	source *source
	value  *template.Value
	path   string
}

// get ignores case, since PowerShell and CloudFormation capitalize the same keys.
func (f field) get(key string) field {
	child := field{source: f.source, path: strings.TrimPrefix(f.path+"."+key, ".")}
	if !f.is(template.Map, "keys and values") {
		return child
	}
	for _, c := range f.value.Children {
		if (c.Key == key || child.value == nil && strings.EqualFold(c.Key, key)) && !slices.Contains(f.source.hidden, c) {
			child.value = c
		}
	}
	return child
}

// hides reports whether the field has a key whose value is hidden.
func (f field) hides(key string) bool { return slices.Contains(f.source.hidden, f.value.Get(key)) }

func (f field) children() []field {
	var all []field
	for i, c := range f.value.All() {
		path := fmt.Sprintf("%s[%d]", f.path, i)
		if f.value.Kind == template.Map {
			path = strings.TrimPrefix(f.path+"."+c.Key, ".")
		}
		if !slices.Contains(f.source.hidden, c) {
			all = append(all, field{f.source, c, path})
		}
	}
	return all
}

func (f field) items() []field {
	if !f.is(template.List, "a list") {
		return nil
	}
	return f.children()
}

func (f field) is(kind template.Kind, shape string) bool {
	if !f.empty() && f.value.Kind != kind {
		f.fail("ECS wants %s here; correct the file", shape)
	}
	return f.value != nil && f.value.Kind == kind
}

func (f field) empty() bool { return f.value.String() == "" && len(f.value.All()) == 0 }

func (f field) peek() string { return f.value.String() }

func (f field) take() { f.source.taken[f.value] = true }

// skip marks fields that say where or how things are, and set nothing.
func (f field) skip(keys ...string) {
	for _, key := range keys {
		f.get(key).take()
	}
}

func (f field) text() string {
	f.is(template.Scalar, "a single value")
	f.take()
	return f.peek()
}

func (f field) flag(fallback bool) bool {
	text := strings.ToLower(f.text())
	if text != "" && text != "true" && text != "false" {
		f.fail("%q is not a boolean; write true or false", f.peek())
	}
	return text == "true" || text == "" && fallback
}

func (f field) number() int { return f.amount("") }

var quantity = regexp.MustCompile(`^(\d*\.?\d+) *([a-z]*)$`)

// amount reads a whole number, which may also be given in a unit worth 1024, as in 0.5 vCPU.
func (f field) amount(unit string) int {
	text := strings.ToLower(strings.TrimSpace(f.text()))
	if text == "" {
		return 0
	}
	if m := quantity.FindStringSubmatch(text); m != nil && (m[2] == "" || m[2] == unit) {
		n, _ := strconv.ParseFloat(m[1], 64) // too large a number is infinite, and refused below
		if m[2] != "" {
			n *= 1024
		}
		if n == math.Trunc(n) && n < math.MaxInt32/16 && (m[2] != "" || !strings.HasSuffix(text, ".000")) {
			return int(n)
		}
	}
	f.fail("%q is not a whole number; write digits alone, with no separator", f.peek())
	return 0
}

// integer reads a whole number from AWS, which may be far larger than any in a task definition.
func (f field) integer() int {
	n, _ := strconv.Atoi(f.text()) // an absent one is 0
	return n
}

func (f field) place() string {
	if f.value == nil || f.value.Line == 0 { // an answer from AWS has no lines
		return f.source.file
	}
	return fmt.Sprintf("%s:%d", f.source.file, f.value.Line)
}

func (f field) fail(format string, args ...any) {
	if f.source.fault == nil {
		f.source.fault = fmt.Errorf("%s: %s: %s", f.place(), cmp.Or(f.path, "the file"), fmt.Sprintf(format, args...))
	}
}

func (f field) note(kind Kind, format string, args ...any) {
	line := 0
	if f.value != nil {
		line = f.value.Line
	}
	subject := f.path
	if kind == Dropped {
		subject = f.byName()
	}
	f.source.notes = append(f.source.notes, lineNote{line, Note{f.place(), kind, subject, fmt.Sprintf(format, args...)}})
}

var variablePath = regexp.MustCompile(`(?i)^(.*\.(?:environment|secrets|secretOptions))\[\d+]$`)

// byName returns the field's path, with a variable's name in place of its number.
func (f field) byName() string {
	if m := variablePath.FindStringSubmatch(f.path); m != nil && f.value != nil && f.value.Kind == template.Map && f.get("name").peek() != "" {
		return m[1] + "[" + f.get("name").peek() + "]"
	}
	return f.path
}

// drop names a field that is not carried, if it holds anything.
func (f field) drop(format string, args ...any) {
	if f.take(); !f.empty() {
		f.note(Dropped, format, args...)
	}
}

func (s *source) chose(key, format string, args ...any) {
	field{source: s, path: key}.note(Chosen, format, args...)
}

// touched reports whether anything in the field has been read.
func (f field) touched() bool {
	for v := range f.value.Walk() {
		if f.source.taken[v] {
			return true
		}
	}
	return false
}

// dropRest names what nobody has read, each at the highest level that is wholly unread.
func (f field) dropRest() {
	switch {
	case f.source.taken[f.value]:
	case f.touched():
		for _, child := range f.children() {
			child.dropRest()
		}
	default:
		f.drop("holdfast.yaml has no key for it, and import knows no override; if it matters, set it in Go on the service's construct")
	}
}

func (s *source) sortedNotes() []Note {
	slices.SortStableFunc(s.notes, func(a, b lineNote) int { return a.line - b.line })
	notes := make([]Note, len(s.notes))
	for i, n := range s.notes {
		notes[i] = n.Note
	}
	return notes
}
