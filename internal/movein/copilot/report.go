package copilot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
)

// chose notes a default that concerns the config as a whole.
func (c *conversion) chose(key, format string, args ...any) {
	c.report.Add(draft.Note{Kind: draft.Chosen, Subject: key, Text: fmt.Sprintf(format, args...)})
}

// changed notes a difference that has no one place in a manifest.
func (c *conversion) changed(subject, format string, args ...any) {
	c.report.Add(draft.Note{Kind: draft.Changed, Subject: subject, Text: fmt.Sprintf(format, args...)})
}

// explain adds a note with further lines below it.
func (c *conversion) explain(note draft.Note, details ...string) {
	c.report.Add(note)
	c.details[note] = details
}

// notes returns the notes by file and line. Most come up in every environment, and are given once.
func (c *conversion) notes() []draft.Note {
	file := func(n draft.Note) string { return strings.TrimSuffix(strings.TrimRight(n.Place, "0123456789"), ":") }
	notes := c.report.Notes()
	slices.SortFunc(notes, func(a, b draft.Note) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), len(a.Place)-len(b.Place), cmp.Compare(a.String(), b.String()))
	})
	var all []draft.Note
	for _, note := range slices.Compact(notes) {
		all = append(all, note)
		for _, text := range c.details[note] {
			all = append(all, draft.Note{Kind: draft.Detail, Text: text})
		}
	}
	return all
}
