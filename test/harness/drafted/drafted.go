// Package drafted checks what an importer has drafted.
package drafted

import (
	"fmt"
	"strings"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// Services returns the services of a drafted config, as Holdfast reads them.
func Services(t rig.T, r *draft.Result) map[string]*config.Service {
	t.Helper()
	c, err := config.Parse(config.DefaultFile, r.YAML)
	if err != nil {
		t.Fatalf("%v\n%s", err, r.YAML)
	}
	return c.Environments[r.Environment].Services
}

// WantNoPassword looks for "hunter", which all passwords in the importers' tests have.
func WantNoPassword(t rig.T, printed ...any) {
	t.Helper()
	rig.Lacks(t, strings.ToLower(fmt.Sprintf("%s", printed)), "hunter")
}
