package gobuild_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/synth/gobuild"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// zipped leaves a program in a folder, as a build would, and returns its zip's path.
func zipped(t *testing.T, folder, program string, mode fs.FileMode) string {
	t.Helper()
	rig.Check(t, os.WriteFile(filepath.Join(folder, "bootstrap"), []byte(program), mode))
	path := rig.Must(gobuild.Zip(folder))(t)
	text := rig.ReadFile(t, path)
	files := rig.Must(zip.NewReader(strings.NewReader(text), int64(len(text))))(t)
	rig.Equal(t, len(files.File), 1)
	rig.Equal(t, files.File[0].Mode(), 0o755)
	rig.Equal(t, string(rig.Must(fs.ReadFile(files, "bootstrap"))(t)), program)
	return path
}

func TestZipIsTheSameWhateverTheProgramsMode(t *testing.T) {
	rig.Equal(t, rig.ReadFile(t, zipped(t, t.TempDir(), "one", 0o600)), rig.ReadFile(t, zipped(t, t.TempDir(), "one", 0o755)))
}

func TestZipIsMadeAgainOnlyIfItIsOutOfDateOrDamaged(t *testing.T) {
	folder := t.TempDir()
	path := zipped(t, folder, "one", 0o750)
	first := rig.Must(os.Stat(path))(t)
	rig.Equal(t, os.SameFile(first, rig.Must(os.Stat(zipped(t, folder, "one", 0o750)))(t)), true)

	zipped(t, folder, "two", 0o750)
	rig.Check(t, os.Truncate(path, 40))
	zipped(t, folder, "two", 0o750)
	rig.Equal(t, len(rig.Must(os.ReadDir(folder))(t)), 2)
}
