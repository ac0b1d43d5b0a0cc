package gobuild_test

import (
	"bytes"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/internal/synth/gobuild"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func build(t *testing.T, module string) []byte {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "out")
	rig.Check(t, gobuild.Build(module, folder))
	binary := rig.Must(os.ReadFile(filepath.Join(folder, "bootstrap")))(t)
	rig.Equal(t, rig.Must(elf.NewFile(bytes.NewReader(binary)))(t).Machine, elf.EM_AARCH64)
	return binary
}

func TestSameSourcesGiveTheSameBytesInAnyFolder(t *testing.T) {
	clone := t.TempDir()
	for _, folder := range []string{"cmd", "internal"} {
		rig.Check(t, os.CopyFS(filepath.Join(clone, folder), os.DirFS(filepath.Join(rig.Root(), folder))))
	}
	for _, file := range []string{"go.mod", "go.sum"} {
		rig.Check(t, os.WriteFile(filepath.Join(clone, file), rig.Must(os.ReadFile(filepath.Join(rig.Root(), file)))(t), 0o600))
	}
	if !bytes.Equal(build(t, rig.Root()), build(t, clone)) {
		t.Error("two checkouts of the same sources give different functions")
	}
}

func TestBuildsInAModuleThatOnlyImportsTheConstructs(t *testing.T) {
	module := filepath.Dir(rig.WriteFile(t, "go.mod", "module example.com/infra\n\ngo 1.26.0\n\n"+
		"require github.com/holdfast/holdfast v0.0.0\n\nreplace github.com/holdfast/holdfast => "+rig.Root()+"\n"))
	rig.Check(t, os.WriteFile(filepath.Join(module, "app.go"), []byte("package infra\n\nimport _ \"github.com/holdfast/holdfast/constructs\"\n"), 0o600))
	rig.Refused(t, gobuild.Build(module, filepath.Join(t.TempDir(), "out")), "go mod tidy")

	tidy := exec.Command("go", "mod", "tidy")
	tidy.Dir = module
	if result := rig.Run(t, tidy); result.Exit != 0 {
		t.Fatal(result.Output())
	}
	build(t, module)
}
