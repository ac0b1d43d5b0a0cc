package copilot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/importer"
)

// A report gathers what all readings have to say.
type report struct {
	// appPattern is what Copilot's variable for the app becomes.
	appPattern string
	origins    map[*yaml.Node]importer.Origin
	notes      map[importer.Note]bool       // a set, since most notes come up in every environment
	vaults     map[[2]string]importer.Vault // by environment and service
	fault      error                        // the first value that Copilot itself would refuse
}

func (r *report) add(kind importer.Kind, at importer.Origin, text string) {
	r.notes[importer.Note{Place: at.Place, Kind: kind, Subject: at.Subject, Text: text}] = true
}

func (r *report) chose(key, format string, args ...any) {
	r.add(importer.Chosen, importer.Origin{Subject: key}, fmt.Sprintf(format, args...))
}

// sorted returns the notes by file and line.
func (r *report) sorted() []importer.Note {
	file := func(n importer.Note) string { return strings.TrimSuffix(strings.TrimRight(n.Place, "0123456789"), ":") }
	return slices.SortedFunc(maps.Keys(r.notes), func(a, b importer.Note) int {
		return cmp.Or(cmp.Compare(file(a), file(b)), len(a.Place)-len(b.Place), cmp.Compare(a.String(), b.String()))
	})
}
