package draft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A Kind says what became of the subject of a Note.
type Kind string

// The kinds.
const (
	Dropped Kind = "not carried"
	Changed Kind = "changed"
	Chosen  Kind = "default"
	Unread  Kind = "not read" // the credentials may not read it, or it is an add-on that cannot be parsed
	Detail  Kind = ""         // a further line of the note before it, with only a text
)

// A Note is one difference between an input and the config.
type Note struct {
	Place   string // file:line, the file alone, or "" for the config as a whole
	Kind    Kind
	Subject string // a field of the input; for a default, a key of the config
	Text    string
}

func (n Note) String() string {
	if n.Kind == Detail {
		return "  " + n.Text
	}
	return strings.TrimPrefix(fmt.Sprintf("%s: %s: %s: %s", n.Place, n.Kind, n.Subject, n.Text), ": ")
}

// A Report gathers what there is to say about one input, or about several. The zero value is an empty report.
type Report struct {
	// Fault is about the first value that the input's own tool would refuse. Reading goes on after it.
	Fault error
	notes []noteAtLine
}

type noteAtLine struct {
	Note
	line int
	// source and about are nil for a note that holds whatever leaves the config.
	source *Source
	about  *template.Value
}

// Add adds a note that is about no one line.
func (r *Report) Add(n Note) { r.notes = append(r.notes, noteAtLine{Note: n}) }

// Withdraw takes back the notes that match.
func (r *Report) Withdraw(matches func(Note) bool) {
	r.notes = slices.DeleteFunc(r.notes, func(n noteAtLine) bool { return matches(n.Note) })
}

// WithdrawDefault takes back the note on a key's default.
func (r *Report) WithdrawDefault(key string) {
	r.Withdraw(func(n Note) bool { return n.Kind == Chosen && strings.EqualFold(n.Subject, key) })
}

// Notes returns the notes that still hold, in the order of their lines.
func (r *Report) Notes() []Note {
	r.notes = slices.DeleteFunc(r.notes, noteAtLine.isOutdated)
	slices.SortStableFunc(r.notes, func(a, b noteAtLine) int { return a.line - b.line })
	notes := make([]Note, len(r.notes))
	for i, n := range r.notes {
		notes[i] = n.Note
	}
	return notes
}
