package copilot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/taskdef"
)

// A report gathers what all readings have to say.
type report struct {
	// appPattern is what Copilot's variable for the app becomes.
	appPattern string
	origins    map[*yaml.Node]taskdef.Origin
	notes      map[taskdef.Note]bool       // a set, since most notes come up in every environment
	vaults     map[[2]string]taskdef.Vault // by environment and service
	fault      error                       // the first value that Copilot itself would refuse
}

func (r *report) add(kind taskdef.Kind, at taskdef.Origin, text string) {
	r.notes[taskdef.Note{Place: at.Place, Kind: kind, Subject: at.Subject, Text: text}] = true
}

func (r *report) chose(key, format string, args ...any) {
	r.add(taskdef.Chosen, taskdef.Origin{Subject: key}, fmt.Sprintf(format, args...))
}

// sorted returns the notes by file and line.
func (r *report) sorted() []taskdef.Note {
	file := func(n taskdef.Note) string { return strings.TrimSuffix(strings.TrimRight(n.Place, "0123456789"), ":") }
	return slices.SortedFunc(maps.Keys(r.notes), func(a, b taskdef.Note) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), len(a.Place)-len(b.Place), cmp.Compare(a.String(), b.String()))
	})
}
