package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// sixLines is valid, though it has a no-break space after a colon.
const sixLines = "app: shop\nnote: \"prix:\u00a012\"\nservices:\n  api:\n    port: 80\n    count: 2\n"

// eachSaving tests what Read makes of a text in each way that an editor may save it.
func eachSaving(t *testing.T, text string, test func(t *testing.T, read []byte)) {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for name, c := range map[string]struct {
		text     string
		encoding encoding.Encoding
	}{
		"UTF-8":             {text, encoding.Nop},
		"CRLF":              {windows, encoding.Nop},
		"UTF-8 with a mark": {windows, unicode.UTF8BOM},
		"UTF-16LE":          {windows, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		"UTF-16BE":          {text, unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	} {
		t.Run(name, func(t *testing.T) {
			saved, err := c.encoding.NewEncoder().Bytes([]byte(c.text))
			if err != nil {
				t.Fatal(err)
			}
			path := filepath.Join(t.TempDir(), "file.yaml")
			if err := os.WriteFile(path, saved, 0o600); err != nil {
				t.Fatal(err)
			}
			read, err := Read(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, read)
		})
	}
}

func TestOrdinaryFileReads(t *testing.T) {
	eachSaving(t, sixLines, func(t *testing.T, read []byte) {
		root, faults := ParseYAML(read)
		if faults != nil {
			t.Fatal(faults)
		}
		if key, note := root.Content[0], root.Content[3]; key.Value != "app" || note.Value != "prix:\u00a012" || note.Line != 2 {
			t.Errorf("got the key %q, and the note %q on line %d", key.Value, note.Value, note.Line)
		}
	})
}

func TestFaultIsOnItsOwnLine(t *testing.T) {
	for name, seventh := range map[string]string{
		"a tab":                 "\tcpu: 256",
		"a tab after spaces":    "  \tcpu: 256",
		"too little indent":     "   cpu: 256",
		"too much indent":       "      cpu: 256",
		"a stray list item":     "    - cpu",
		"a missing colon":       "    cpu 256",
		"a reserved character":  "    cpu: @256",
		"an unclosed quote":     "    cpu: 'x",
		"an unclosed list":      "    cpu: [1",
		"an unknown anchor":     "    cpu: *size",
		"a control character":   "    cpu: \x01",
		"a fence from Markdown": "```",
	} {
		t.Run(name, func(t *testing.T) {
			eachSaving(t, sixLines+seventh+"\n    memory: 512\nmore: {}\n", func(t *testing.T, read []byte) {
				_, faults := ParseYAML(read)
				if len(faults) != 1 || faults[0].Line != 7 {
					t.Errorf("got %v; want a fault on line 7", faults)
				}
			})
		})
	}
}

func TestTextInAnotherEncodingIsRefusedWithTheFix(t *testing.T) {
	for text, line := range map[string]int{sixLines + "by: Andr\xe9\nmore: {}\n": 7, "a\x00:\x00 \x001\x00": 1} {
		_, faults := ParseYAML([]byte(text))
		if len(faults) != 1 || faults[0].Line != line || !strings.Contains(faults[0].Message, "save the file as UTF-8") {
			t.Errorf("%q: got %v; want a fault on line %d", text, faults, line)
		}
	}
}
