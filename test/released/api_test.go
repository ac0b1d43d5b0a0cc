package released

import (
	"compress/gzip"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/holdfast/holdfast/test/harness/rig"
)

// The export data is written and read by golang.org/x/tools, so its format does not depend on the Go toolchain.
func TestGoAPIStaysCompatible(t *testing.T) {
	mode := packages.NeedName | packages.NeedTypes
	public := rig.Must(packages.Load(&packages.Config{Mode: mode, Dir: rig.Root()},
		"./config", "./constructs", "./stacks", "./workload"))(t)
	if packages.PrintErrors(public) > 0 {
		t.FailNow()
	}
	eachRelease(t, func(t *testing.T, r pins) {
		for _, today := range public {
			stored := r.file(t, "api/"+today.Name+".export.gz", func() string { return exportData(t, today.Types) })
			in := rig.Must(gzip.NewReader(strings.NewReader(stored)))(t)
			old := rig.Must(gcexportdata.Read(in, token.NewFileSet(), map[string]*types.Package{}, today.PkgPath))(t)
			for _, change := range apidiff.Changes(old, today.Types).Changes {
				if !change.Compatible {
					t.Errorf("%s: %s", today.Name, change.Message)
				}
			}
		}
	})
}

func exportData(t *testing.T, pkg *types.Package) string {
	var packed strings.Builder
	out := rig.Must(gzip.NewWriterLevel(&packed, gzip.BestCompression))(t)
	rig.Check(t, gcexportdata.Write(out, token.NewFileSet(), pkg)) // an empty set leaves out files' paths
	rig.Check(t, out.Close())
	return packed.String()
}
