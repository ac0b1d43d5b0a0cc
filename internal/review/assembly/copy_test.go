package assembly_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
)

var staged = "asset." + strings.Repeat("a", 64) + ".tar"

const database = `{"Resources": {"0": {"Type": "AWS::RDS::DBInstance", "Properties": {"DeletionProtection": true, "Iops": 12345678901234567890}},
	"Table": {"Type": "AWS::DynamoDB::Table", "Properties": {"DeletionProtectionEnabled": false}}}}`

// write makes an assembly of one stack, with an asset in the folder code and an image in a tarball.
func write(t *testing.T) string {
	dir := t.TempDir()
	rig.Check(t, os.Mkdir(filepath.Join(dir, "code"), 0o700))
	for name, text := range map[string]string{
		"manifest.json": `{"version": "1", "artifacts": {"assets": {"type": "cdk:asset-manifest", "properties": {"file": "assets.json"}},
			"data": {"type": "aws:cloudformation:stack", "dependencies": ["assets"], "properties": {"templateFile": "data.json"}}}}`,
		"assets.json": `{"files": {"a": {"source": {"path": "code"}}},
			"dockerImages": {"b": {"source": {"executable": ["sh", "-c", "docker load -i ` + staged + ` | tail"]}}}}`,
		"data.json": database, "code/a": "first", "code/b": "first", staged: "image",
	} {
		rig.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// A meddler is a context that runs a function whenever it is checked, which a copy does before each file.
type meddler struct {
	context.Context
	do func()
}

func (m meddler) Err() error {
	m.do()
	return nil
}

func TestCopyFailsIfAFileChangesMeanwhile(t *testing.T) {
	for _, name := range []string{"manifest.json", "data.json", "assets.json", "code/a"} {
		from, to := write(t), t.TempDir()
		text := rig.ReadFile(t, from, name)
		ctx := meddler{t.Context(), func() {
			if _, err := os.Stat(filepath.Join(to, "code/a")); err == nil {
				rig.Check(t, os.WriteFile(filepath.Join(from, name), []byte(text+"\n"), 0o600))
			}
		}}
		rig.Refused(t, assembly.Copy(ctx, from, to), name, "changed while")
	}
}

func TestCopyTakesAnAssetThatOnlyACommandNames(t *testing.T) {
	to := t.TempDir()
	rig.Check(t, assembly.Copy(t.Context(), write(t), to))
	rig.Equal(t, rig.ReadFile(t, to, staged), "image")
}

func TestCopyRefusesAnAssetThatHoldsItself(t *testing.T) {
	from := write(t)
	rig.Refused(t, assembly.Copy(t.Context(), from, filepath.Join(from, "code", "copy")), "holds itself")
	from = write(t)
	rig.Check(t, os.Symlink(".", filepath.Join(from, "code", "loop")))
	rig.Refused(t, assembly.Copy(t.Context(), from, t.TempDir()), "holds itself")
}

func TestUnprotectTurnsOffOnlyTheProtectionOfADatabaseUntilItIsRestored(t *testing.T) {
	dir := write(t)
	stacks := rig.Must(assembly.Read(dir))(t)
	rig.Equal(t, stacks[0].RefusesDeletion(), true)
	restore := rig.Must(assembly.Unprotect(stacks))(t)
	bare := rig.Must(assembly.Read(dir))(t)[0]
	rig.Equal(t, bare.RefusesDeletion(), false)
	rig.Equal(t, bare.Get("Resources", "0", "Properties").Compact(), "{DeletionProtection: false, Iops: 12345678901234567890}")
	rig.Equal(t, bare.Get("Resources", "Table").Equal(stacks[0].Get("Resources", "Table")), true)
	rig.Check(t, restore())
	rig.Equal(t, rig.ReadFile(t, dir, "data.json"), database)
}
