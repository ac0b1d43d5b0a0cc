package assembly

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// settings are the files in a project's folder, besides its Go code, from which an assembly is made.
var settings = []string{"holdfast.yaml", "cdk.json", "cdk.context.json", "go.mod", "go.sum"}

// Age returns when the assembly in a folder was synthesized, and a file of the project's config or Go code that has
// changed since, or "". It cannot see a change of the context on the command line, or of other files that the code reads.
func Age(dir, project string) (synthesized time.Time, changed string) {
	manifest, err := os.Stat(filepath.Join(dir, "manifest.json"))
	if err != nil { // reading the assembly reports that
		return time.Time{}, ""
	}
	_ = fs.WalkDir(os.DirFS(project), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case entry.IsDir() && !mayHoldCode(filepath.Join(project, path)):
			return fs.SkipDir
		case slices.Contains(settings, path) || strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			if info, err := os.Stat(filepath.Join(project, path)); err == nil && info.ModTime().After(manifest.ModTime()) {
				changed = path
				return fs.SkipAll
			}
		}
		return nil
	})
	return manifest.ModTime(), changed
}

// mayHoldCode is false for the folders that Go ignores, for npm's, and for an assembly, whose assets are copies.
func mayHoldCode(dir string) bool {
	name := filepath.Base(dir)
	_, notAssembly := os.Stat(filepath.Join(dir, "tree.json"))
	return notAssembly != nil && name != "node_modules" && name != "testdata" && !strings.ContainsAny(name[:1], "._")
}
