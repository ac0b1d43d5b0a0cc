//go:build unix

package templates

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

// Lambda runs a function as another user than its files' owner, and the CDK zips a folder with the modes that it has.
func TestFunctionsCanRunWhateverTheUmask(t *testing.T) {
	out := t.TempDir()
	app := exec.Command("sh", "-c", `umask 027 && exec "$0"`, rig.Build(t, "."))
	app.Dir = rig.Root()
	goCache := rig.Must(exec.Command("go", "env", "GOCACHE").Output())(t)
	app.Env = append(os.Environ(), "CDK_OUTDIR="+out, `CDK_CONTEXT_JSON={"env": "dev"}`,
		"XDG_CACHE_HOME="+t.TempDir(), fmt.Sprintf("GOCACHE=%s", goCache[:len(goCache)-1]))
	if result := rig.Run(t, app); result.Exit != 0 {
		t.Fatal(result.Output())
	}
	var programs []string
	for _, asset := range rig.Must(filepath.Glob(filepath.Join(out, "asset.*")))(t) {
		files := os.DirFS(asset)
		if filepath.Ext(asset) == ".zip" {
			archive := rig.Must(zip.OpenReader(asset))(t)
			t.Cleanup(func() { _ = archive.Close() })
			files = archive
		}
		rig.Check(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			mode := rig.Must(entry.Info())(t).Mode()
			if name == "bootstrap" {
				programs = append(programs, mode.String())
			} else if mode&0o004 == 0 {
				t.Errorf("Lambda could not read %s of %s, whose mode is %s", name, asset, mode)
			}
			return nil
		}))
	}
	rig.Equal(t, programs, []string{"-rwxr-xr-x"})
}
