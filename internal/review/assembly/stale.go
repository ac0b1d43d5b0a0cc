package assembly

import (
	"encoding/json"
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
	isNewer := func(path string) bool {
		if !filepath.IsAbs(path) {
			path = filepath.Join(project, path)
		}
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(manifest.ModTime())
	}
	if config := namedConfig(project); config != "" && isNewer(config) {
		return manifest.ModTime(), config
	}
	_ = fs.WalkDir(os.DirFS(project), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case entry.IsDir() && (!mayHoldCode(filepath.Join(project, path)) || isOtherModule(project, path)):
			return fs.SkipDir
		case slices.Contains(settings, path) || strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			if isNewer(path) {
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

// namedConfig returns the file that the context in cdk.json names in place of holdfast.yaml, or "".
func namedConfig(project string) string {
	var settings struct{ Context struct{ Config string } }
	text, _ := os.ReadFile(filepath.Join(project, "cdk.json"))
	_ = json.Unmarshal(text, &settings) // cdk reports a file that it cannot read
	return settings.Context.Config
}

// isOtherModule reports whether a folder is a Go module that the project does not name, such as a service's in a monorepo.
func isOtherModule(project, folder string) bool {
	if _, err := os.Stat(filepath.Join(project, folder, "go.mod")); err != nil {
		return false
	}
	return !slices.ContainsFunc([]string{"go.mod", "go.work", "cdk.json"}, func(file string) bool {
		text, _ := os.ReadFile(filepath.Join(project, file)) // one that is not there names none
		return strings.Contains(string(text), folder)
	})
}
