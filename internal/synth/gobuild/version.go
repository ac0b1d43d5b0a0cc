package gobuild

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// untagged is what Go, and so `holdfast --version`, calls a build with no version.
const untagged = "(devel)"

// Version returns the version of Holdfast that [Controller] builds. If the build fails, Controller says why.
func Version() string {
	built, _ := buildOnce()
	return built.version
}

// VersionOf returns the version of Holdfast from which [Build] has filled a folder: the one
// that go.mod requires, or the commit of the clone that replaces it.
func VersionOf(module, folder string) (string, error) {
	info, err := buildinfo.ReadFile(filepath.Join(folder, program))
	if err != nil {
		return "", fmt.Errorf("cannot read the controller's version: %w", err)
	}
	source := cmp.Or(info.Main.Replace, &info.Main)
	if source.Version != "" && source.Version != untagged {
		return source.Version, nil
	}
	if info.Main.Replace == nil {
		return untagged, nil
	}
	clone := source.Path
	if !filepath.IsAbs(clone) {
		clone = filepath.Join(module, clone)
	}
	return cmp.Or(commitOf(clone, module), untagged), nil
}

// commitOf returns "" unless the clone is a repository of its own. The commits of one that also
// holds the app say nothing of Holdfast, and each would show in the release stack's diff.
func commitOf(clone, module string) string {
	top, err := os.Stat(clone)
	if _, noRepository := os.Stat(filepath.Join(clone, ".git")); err != nil || noRepository != nil {
		return ""
	}
	app, _ := filepath.EvalSymlinks(module)
	for below := ""; app != below; app, below = filepath.Dir(app), app {
		if parent, err := os.Stat(app); err == nil && os.SameFile(parent, top) {
			return ""
		}
	}
	// No tag counts, since two clones of one commit may have fetched different ones.
	describe := exec.Command("git", "describe", "--always", "--exclude=*", "--abbrev=12", "--dirty=+dirty")
	describe.Dir = clone
	// In a hook, git's variables point at the app's repository.
	describe.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "GIT_") })
	commit, _ := describe.Output()
	return strings.TrimSpace(string(commit))
}
