package draft

import (
	"cmp"
	"fmt"

	"github.com/holdfast/holdfast/internal/review/template"
)

// Place returns the field's file, and its line if it has one. An answer from AWS has no lines.
func (f Field) Place() string {
	if f.line() == 0 {
		return f.Source.File
	}
	return fmt.Sprintf("%s:%d", f.Source.File, f.line())
}

func (f Field) line() int {
	if f.Value == nil {
		return 0
	}
	return f.Value.Line
}

// writtenPath returns the path at which the user finds the field.
func (f Field) writtenPath() string { return cmp.Or(f.Source.WrittenAt[f.Value], f.Path) }

// PathByName returns the field's path. An item that is known by its name has that in place of its number.
func (f Field) PathByName() string {
	if named := f.Source.format.NamedItems; named != nil && f.Is(template.Map) {
		list, name := named.FindStringSubmatch(f.Path), f.Get("name").Peek()
		if list != nil && name != "" {
			return list[1] + "[" + name + "]"
		}
	}
	return f.writtenPath()
}

// Fail records that the input's own tool would refuse the field, unless the report has a fault already.
func (f Field) Fail(format string, args ...any) {
	if f.Source.Fault == nil {
		subject := cmp.Or(f.writtenPath(), "the file")
		f.Source.Fault = fmt.Errorf("%s: %s: %w", f.Place(), subject, fmt.Errorf(format, args...))
	}
}

// Note tells the user what became of the field.
func (f Field) Note(kind Kind, format string, args ...any) {
	note := Note{Place: f.Place(), Kind: kind, Subject: f.writtenPath(), Text: fmt.Sprintf(format, args...)}
	if kind == Dropped {
		note.Subject = f.PathByName()
	}
	f.Source.notes = append(f.Source.notes, noteAtLine{note, f.line(), f.Source, f.subject()})
}

// Drop marks a field that is not carried, and names it if it is given.
func (f Field) Drop(format string, args ...any) {
	f.MarkRead()
	if f.Given() {
		f.Note(Dropped, format, args...)
	}
}

// DropUnread names what nothing has read, each at the highest level that is wholly unread and has advice.
// The advice for a single value must not be "".
func (f Field) DropUnread(advice func(Field) string) {
	if f.IsRead() {
		return
	}
	if text := advice(f); text != "" && !f.IsPartlyRead() {
		f.Drop("%s", text)
		return
	}
	for _, child := range f.Children() {
		child.DropUnread(advice)
	}
}
