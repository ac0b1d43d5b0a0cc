package taskdef

import (
	"regexp"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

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
