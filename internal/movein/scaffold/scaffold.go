// Package scaffold writes a small infrastructure repository that imports Holdfast.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"
)

// Module is Holdfast's module path.
const Module = "github.com/holdfast/holdfast"

// Each file's name has .txt added, so that no tool takes it for part of this module.
// The checkout's own app.go, cdk.json and schema are links to these, since go:embed
// neither follows a link nor reaches above its folder.
//
//go:embed all:files
var files embed.FS

// Write creates the repository's files in dir, and returns their names. It overwrites nothing.
// If version is not one that Go can fetch, `go mod tidy` will pick the latest.
func Write(dir, app, version string) ([]string, error) {
	require := ""
	if semver.IsValid(version) && semver.Build(version) == "" {
		require = "\nrequire " + Module + " " + version + "\n"
	}
	fill := strings.NewReplacer("{{app}}", app, "{{require}}\n", require)

	entries, err := files.ReadDir("files")
	if err != nil {
		return nil, err
	}
	var names, taken []string
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), ".txt")
		names = append(names, name)
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			taken = append(taken, name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if len(taken) > 0 {
		return nil, fmt.Errorf("%s already has %s; nothing was written. Move those away, or choose another folder", dir, strings.Join(taken, ", "))
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for _, name := range names {
		text, err := files.ReadFile("files/" + name + ".txt")
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(fill.Replace(string(text))), 0o644)
		}
		if err != nil {
			return nil, err
		}
	}
	return names, nil
}
