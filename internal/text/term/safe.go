// Package term writes for people at a terminal and for CI logs. Much of what the
// CLI shows was written by others (a container's output, a pipeline's request),
// so everything that passes through here loses its power to move the cursor, set
// the title or pose as a line of our own.
package term

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

func dangerous(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Safe returns text as one line that a terminal only displays. Control characters
// are shown as escapes, since to drop them would hide that they were there.
func Safe(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t':
			out.WriteString("    ")
		case r == '\n':
			out.WriteString(`\n`)
		case size == 1 && (r == utf8.RuneError || dangerous(r)):
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case dangerous(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// Line writes one formatted line, made safe.
func Line(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Safe(fmt.Sprintf(format, args...)))
}

// JSON writes a value, on one line if indent is empty. It also escapes the controls
// that JSON allows as they are, which changes nothing for a decoder.
func JSON[V any](w io.Writer, value V, indent string) error {
	var encoded, out strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r > '~' && dangerous(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
