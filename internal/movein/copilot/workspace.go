package copilot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

func hasManifestName(path string) bool {
	name := filepath.Base(path)
	return name == "manifest.yml" || name == "manifest.yaml" ||
		name == "pipeline.yml" && filepath.Base(filepath.Dir(path)) == "copilot"
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Expand returns the paths with each folder replaced by the manifests under it, or under its copilot
// folder if it has one.
func Expand(paths []string) (files []string, err error) {
	for _, path := range paths {
		found := []string{path}
		if isFolder(path) {
			if found, err = manifestsUnder(path); err != nil {
				return nil, err
			}
		}
		files = append(files, found...)
	}
	return files, nil
}

func manifestsUnder(folder string) (files []string, err error) {
	if workspace := filepath.Join(folder, "copilot"); isFolder(workspace) {
		folder = workspace
	}
	err = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(folder, name)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", folder, err)
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case !entry.IsDir() && hasManifestName(path):
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: no manifest.yml is under this folder; "+
			"give a Copilot workspace, or name the files of task definitions", folder)
	}
	return files, err
}

// workspaceApp returns the app that the .workspace file above the workloads names, or "" if there is none.
func workspaceApp(workloads []*manifest) (app string, err error) {
	for _, m := range workloads {
		path := filepath.Join(filepath.Dir(m.file), "..", ".workspace")
		if _, err := os.Stat(path); err != nil {
			continue
		}
		content, err := textfile.Read(path)
		if err != nil {
			return "", err
		}
		document, fault := template.ParseDocument(content)
		if fault != nil {
			return "", fmt.Errorf("%s:%w", path, fault)
		}
		named := document.Get("application").String()
		if app != "" && named != app {
			return "", fmt.Errorf("%s: this workspace is of the app %q, and an earlier one of %q; "+
				"import one app at a time", path, named, app)
		}
		app = named
	}
	return app, nil
}

// companions says what to do with the files in the folders that Copilot reads beside a manifest.
var companions = map[string]string{
	"addons": "an add-on is part of Copilot's stack, and is deleted with it; " +
		"retain its resources or move them to a stack of your own, " +
		"then bring its outputs in under env, secrets, permissions and securityGroups",
	"overrides": "it patches Copilot's template; make the same change under overrides",
}

func (c *conversion) listCompanions(m *manifest) error {
	beside := filepath.Dir(m.file)
	if m.kind == environmentType { // all environments share theirs
		beside = filepath.Join(beside, "..")
	}
	for name, what := range companions {
		entries, err := os.ReadDir(filepath.Join(beside, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && isFolder(filepath.Join(beside, name)) {
			return err
		}
		var files []string
		for _, entry := range entries {
			if entry.Name()[0] != '.' {
				files = append(files, entry.Name())
			}
		}
		if len(files) > 0 {
			c.report.Add(draft.Note{
				Place: filepath.Join(beside, name), Kind: draft.Dropped, Subject: strings.Join(files, ", "), Text: what,
			})
		}
	}
	return nil
}
