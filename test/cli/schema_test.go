package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

const (
	schemaFile = "holdfast.schema.json"
	oldSchema  = `{"title": "holdfast.yaml"}`
)

// atShell is someone in an empty folder.
func atShell(t *testing.T) *world {
	w := released(t)
	t.Chdir(t.TempDir())
	return w
}

func put(t *testing.T, path, text string) {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	rig.Check(t, os.WriteFile(path, []byte(text), 0o600))
}

func TestSchemaRefreshesTheFileBesideTheConfig(t *testing.T) {
	current, w := rig.ReadFile(t, rig.Root(), schemaFile), atShell(t)
	rig.Equal(t, w.holdfast(0, "schema --print").Stdout, current)
	rig.Contains(t, w.holdfast(2, "schema").Stderr, "there is no holdfast.yaml", "--print")
	rig.Equal(t, len(rig.Must(os.ReadDir("."))(t)), 0)

	put(t, "infra/shop.yaml", "not: [valid")
	rig.Contains(t, w.holdfast(0, "schema infra/shop.yaml").Stderr, "Wrote infra/"+schemaFile, "$schema="+schemaFile)
	rig.Equal(t, rig.ReadFile(t, "infra", schemaFile), current)
	rig.Equal(t, len(rig.Must(os.ReadDir("."))(t)), 1)

	put(t, "holdfast.yaml", "# yaml-language-server: $schema="+schemaFile+"\n"+shop)
	put(t, schemaFile, oldSchema)
	rig.Contains(t, w.holdfast(0, "validate").Stderr, "run: holdfast schema\n")
	rig.Equal(t, w.holdfast(0, "schema").Output(), "Wrote "+schemaFile+", for Holdfast v1.2.3.\n")
	rig.Equal(t, rig.ReadFile(t, schemaFile), current)
	rig.Equal(t, rig.Must(os.Stat(schemaFile))(t).Mode().Perm(), 0o600)

	put(t, schemaFile, strings.ReplaceAll(current, "\n", "\r\n"))
	rig.Contains(t, w.holdfast(0, "schema").Stderr, "up to date")
	rig.Equal(t, w.holdfast(0, "validate").Stderr, "")
}

func TestSchemaReplacesNothingButItsOwnFile(t *testing.T) {
	w := atShell(t)
	put(t, "holdfast.yaml", shop)
	put(t, schemaFile, "mine")
	rig.Contains(t, w.holdfast(2, "schema").Stderr, "not a schema that Holdfast wrote")
	rig.Contains(t, w.holdfast(2, "schema", schemaFile).Stderr, "name the config")
	rig.Equal(t, rig.ReadFile(t, schemaFile), "mine")
	rig.Equal(t, w.holdfast(0, "validate").Stderr, "")

	put(t, "shared.json", oldSchema)
	for _, target := range []string{"shared.json", "absent.json"} {
		rig.Check(t, os.Remove(schemaFile))
		rig.Check(t, os.Symlink(target, schemaFile))
		rig.Contains(t, w.holdfast(2, "schema").Stderr, "is a link", "--print")
		rig.Equal(t, rig.Must(os.Readlink(schemaFile))(t), target)
	}
	rig.Equal(t, rig.ReadFile(t, "shared.json"), oldSchema)
	rig.Equal(t, len(rig.Must(os.ReadDir("."))(t)), 3)
}
