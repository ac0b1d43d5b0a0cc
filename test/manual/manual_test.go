// Package manual checks what can go stale in the project's pages: their links, and their example configs.
package manual

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/rig"
)

var (
	code     = regexp.MustCompile("(?s)```.*?```")
	link     = regexp.MustCompile(`\]\(([^):]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.+)$`)
	dropped  = regexp.MustCompile(`[^\w -]`)
	mention  = regexp.MustCompile(`\bdocs/[a-z-]+\.md(#[\w-]+)?`)
	wholeApp = regexp.MustCompile("(?s)```yaml[^\n]*\n((?:#[^\n]*\n)*app: .*?)```")
)

// filesEndingIn returns the project's own files with one of some extensions, by their paths from its root.
func filesEndingIn(t *testing.T, extensions ...string) (files []string) {
	t.Chdir(rig.Root())
	rig.Check(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch name := entry.Name(); {
		case entry.IsDir() && path != "." && (name[0] == '.' || slices.Contains([]string{"node_modules", "cdk.out", "testdata"}, name)):
			return fs.SkipDir
		case entry.Type().IsRegular() && slices.Contains(extensions, filepath.Ext(name)):
			files = append(files, path)
		}
		return err
	}))
	return files
}

// wantTarget wants a file to exist, and to have the heading that an anchor names.
func wantTarget(t *testing.T, from, file, anchor string) {
	t.Helper()
	if _, err := os.Stat(file); err != nil {
		t.Errorf("%s leads to %s, which does not exist", from, file)
		return
	}
	isNamed := func(m []string) bool {
		return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == anchor
	}
	if anchor != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(prose(t, file), -1), isNamed) {
		t.Errorf("%s leads to %s, which has no heading #%s", from, file, anchor)
	}
}

func prose(t *testing.T, page string) string { return code.ReplaceAllString(rig.ReadFile(t, page), "") }

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range filesEndingIn(t, ".md") {
		for _, m := range link.FindAllStringSubmatch(prose(t, page), -1) {
			file, anchor, _ := strings.Cut(m[1], "#")
			if file == "" {
				file = filepath.Base(page)
			}
			wantTarget(t, page, filepath.Join(filepath.Dir(page), file), anchor)
		}
	}
}

func TestEveryPageThatCodeNamesExists(t *testing.T) {
	for _, source := range filesEndingIn(t, ".go", ".yaml", ".yml", ".sh", ".json") {
		for _, m := range mention.FindAllString(rig.ReadFile(t, source), -1) {
			file, anchor, _ := strings.Cut(m, "#")
			wantTarget(t, source, file, anchor)
		}
	}
}

func TestEveryWholeConfigInAPageLoadsWithoutAWarning(t *testing.T) {
	var pages []string
	for _, page := range filesEndingIn(t, ".md") {
		for _, m := range wholeApp.FindAllStringSubmatch(rig.ReadFile(t, page), -1) {
			pages = append(pages, page)
			if cfg, err := config.Parse(page, []byte(m[1])); err != nil {
				t.Error(err)
			} else if len(cfg.Warnings()) > 0 {
				t.Error(cfg.Warnings())
			}
		}
	}
	rig.Contains(t, strings.Join(pages, " "), "README.md", "tutorial.md")
}
