package draft

import (
	"regexp"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

// MaxValues bounds the values in a file. It is well above what fits in the 64 KiB that ECS allows a task definition.
const MaxValues = 10_000

// A File is an input that the user has saved.
type File struct {
	Name string
	Text []byte
}

// anchorInFault matches where YAML's parser repeats a value that starts with *, as an unquoted password may.
var anchorInFault = regexp.MustCompile(`anchor '.*'`)

// Parse reads the file as JSON or YAML. A fault repeats none of its values.
func (f File) Parse() (*template.Value, *textfile.SyntaxError) {
	document, fault := template.ParseDocument(f.Text)
	if fault != nil {
		fault.Message = anchorInFault.ReplaceAllString(fault.Message, "anchor")
	}
	return document, fault
}
