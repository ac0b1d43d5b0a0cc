package draft

import (
	"regexp"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A Format holds what one kind of input spells in its own way.
type Format struct {
	// AnyCase finds a key however it is capitalized.
	AnyCase bool
	// EmptyIsAbsent reads "", [] and {} as if the key were not there.
	EmptyIsAbsent bool
	// Lenient is for a format with shorthands. A single value then stands for a list of one, it is no fault to look
	// for a key in what is not a mapping, and spaces around a switch or a number do not count.
	Lenient bool
	// NamedItems matches the path of an item that is known by its key "name", and captures the path of its list.
	// It may be nil.
	NamedItems *regexp.Regexp

	// Expand returns the text of a single value, or else names the field and returns false.
	// If it is nil, text is taken as it is written.
	Expand func(Field) (text string, ok bool)
	// ParseFlag and ParseNumber read text that is not empty.
	ParseFlag   func(text string) (bool, error)
	ParseNumber func(text string) (int, error)

	// WrongShape is the fault for a value of the wrong shape. It takes the right one, as in "a list".
	WrongShape string
	// WantNumber ends the fault `"x" is not `, for text that ParseNumber refuses.
	WantNumber string
}

// A Source is one reading of an input: what has been made of its values so far.
type Source struct {
	*Report
	// File names the input in notes.
	File string
	// WrittenAt holds the path at which each value was written, if the document is merged from parts of the file.
	WrittenAt map[*template.Value]string

	format *Format
	read   map[*template.Value]bool
	// hidden values are read as if they were absent.
	hidden map[*template.Value]bool
	// refused values were put in the config, and taken out again.
	refused map[*template.Value]bool
	// lost holds the origins of all that has left the config, with true for a whole container.
	lost map[*template.Value]bool
	// written values are the origins of what the config has in the end.
	written map[*template.Value]bool
	// withheld holds the secrets that have been taken out of the input, and that the config is to read from a store.
	withheld map[*template.Value]string
}

// Open returns the whole of an input, none of which has been read yet. Its notes and its fault go to the report.
func (r *Report) Open(file string, document *template.Value, format *Format) Field {
	source := &Source{
		Report: r, File: file, format: format,
		read:     map[*template.Value]bool{},
		hidden:   map[*template.Value]bool{},
		refused:  map[*template.Value]bool{},
		lost:     map[*template.Value]bool{},
		written:  map[*template.Value]bool{},
		withheld: map[*template.Value]string{},
	}
	return Field{Source: source, Value: document}
}

// About returns an absent field, for a note on something that has no one place in the input.
func (s *Source) About(subject string) Field { return Field{Source: s, Path: subject} }

// Chose notes the default that a key of the config gets, since the input does not say.
func (s *Source) Chose(key, format string, args ...any) { s.About(key).Note(Chosen, format, args...) }
