package draft

import (
	"cmp"
	"fmt"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A note is written when its field is read, and the field may leave the config later. The report then takes the note
// back, so that it describes the config that was written.

// With returns the field for a note that holds only while another field is carried.
func (f Field) With(other Field) Field {
	f.with = other.subject()
	return f
}

// subject returns the value whose fate a note on the field shares.
func (f Field) subject() *template.Value { return cmp.Or(f.with, f.Value) }

// DropWhole is Drop for a container. Whatever needs it goes too, and nothing more is said of its parts.
func (f Field) DropWhole(format string, args ...any) {
	f.Drop(format, args...)
	f.Source.refused[f.Value], f.Source.lost[f.Value] = true, true
}

// Bypass is what the report says of routes whose sidecar is not carried. The app's port is nil if it has none.
func Bypass(sidecar string, port *Entry) string {
	reached := "have no port to reach"
	if port != nil {
		reached = "reach the app's port " + port.Value() + " directly"
	}
	return fmt.Sprintf("without %s, routes would %s", sidecar, reached)
}

// Unrouted says why the routes of a sidecar that is not carried are left out too.
func Unrouted(sidecar string, port *Entry) string {
	return Bypass(sidecar, port) + ", so they are left out; add that sidecar with its port, as the target, and then the routes"
}

// lose records that the entry has left the config. If it is a container, nothing is to be said of its parts.
func (e *Entry) lose() {
	isContainer := e.Parent.Key == "sidecars"
	for _, f := range append([]Field{e.Origin}, e.heirs...) {
		if f.Source != nil && f.Value != nil {
			f.Source.lost[f.Value] = f.Source.lost[f.Value] || isContainer
		}
	}
	for _, part := range e.Children {
		part.lose()
	}
}

// recordWritten marks the fields that the config has an entry from, and reports whether this entry is written.
func (e *Entry) recordWritten() bool {
	written := e.keptEmpty || !e.IsMapping() && !e.IsList()
	for _, child := range e.Children {
		written = child.recordWritten() || written
	}
	for _, f := range append([]Field{e.Origin}, e.heirs...) {
		if written && f.Source != nil {
			f.Source.written[f.Value] = true
		}
	}
	return written
}

// isOutdated reports whether a note speaks of something that has left the config, other than to say so.
func (n noteAtLine) isOutdated() bool {
	if n.source == nil {
		return false
	}
	for lost, whole := range n.source.lost {
		if (n.Kind != Dropped || whole && n.about != lost) && n.source.goesWith(n.about, lost) {
			return true
		}
	}
	return false
}

// goesWith reports whether a value lies within a lost one, and not within any part of it that is written after all.
func (s *Source) goesWith(value, lost *template.Value) bool {
	if s.written[lost] {
		return false
	}
	for _, part := range lost.Children {
		if s.goesWith(value, part) {
			return true
		}
	}
	return value == lost
}
