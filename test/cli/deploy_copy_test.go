package cli

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// synthesize writes a config's assembly to a folder as the CDK does: over the files that are there, in place.
// It writes only the files whose names hold the given text, and no assets.
func synthesize(t *testing.T, config, folder, named string) {
	t.Helper()
	from := synth.Config(t, config).Dir
	rig.Check(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(name, "asset.") || !strings.Contains(name, named) {
			return err
		}
		writeBelow(t, folder, name, rig.ReadFile(t, from, name))
		return nil
	}))
}

func writeBelow(t *testing.T, folder, name, text string) {
	t.Helper()
	path := filepath.Join(folder, name)
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	rig.Check(t, os.WriteFile(path, []byte(text), 0o600))
}

// editable gives the deployment an assembly whose files no other test shares.
func (d deployment) editable() deployment {
	d.folder = d.t.TempDir()
	synthesize(d.t, rig.Edit(d.t, deployable, "OLD_NAME", "NEW_NAME"), d.folder, "")
	return d
}

// fileOfWeb returns the name, within an assembly, of the file of web's stack that has an ending.
func fileOfWeb(t *testing.T, folder, ending string) string {
	return rig.Must(fs.Glob(os.DirFS(folder), "assembly-dev/*serviceweb*"+ending))(t)[0]
}

// A reactor is a stdout that runs a function when some text is printed.
type reactor struct {
	text string
	do   func()
}

func (r *reactor) Write(text []byte) (int, error) {
	if r.do != nil && strings.Contains(string(text), r.text) {
		r.do()
		r.do = nil
	}
	return len(text), nil
}

// afterPlan runs do once the first plan is on the screen.
func (w *world) afterPlan(do func()) { w.stdout = &reactor{text: "danger", do: do} }

func TestDeployIgnoresASynthesisInItsFolder(t *testing.T) {
	planned, other := rig.Edit(t, deployable, "OLD_NAME", "NEW_NAME"), rig.Edit(t, deployable, "OLD_NAME", "OTHER_NAME")
	for _, flags := range []string{"", "--assembly cdk.out"} {
		t.Run(flags, func(t *testing.T) {
			d := newDeployment(t)
			t.Chdir(t.TempDir())
			synthesize(t, planned, "cdk.out", "")
			d.cdk.Synthesize = func(folder string) {
				synthesize(t, planned, folder, "")
				synthesize(t, other, "cdk.out", "")
			}
			d.afterPlan(func() { synthesize(t, other, "cdk.out", "") })
			d.answer = "y\n"
			d.holdfast(0, "deploy --env dev "+flags)
			d.wantRevision(d.v1, "NEW_NAME")
		})
	}
}

func TestDeployPublishesTheAssetsThatItFoundAtItsStart(t *testing.T) {
	d, elsewhere := newDeployment(t).editable(), t.TempDir()
	writeBelow(t, d.folder, "asset.inside/bootstrap", "planned")
	writeBelow(t, d.folder, "asset.unused/bootstrap", "of an earlier synthesis")
	rig.Check(t, os.Chmod(filepath.Join(d.folder, "asset.inside/bootstrap"), 0o777))
	rig.Check(t, os.Symlink(filepath.Join(elsewhere, "file.txt"), filepath.Join(d.folder, "asset.inside/link")))
	writeBelow(t, elsewhere, "file.txt", "planned")
	writeBelow(t, elsewhere, "image/Dockerfile", "planned")
	rig.Check(t, os.Symlink("/only/in/the/image", filepath.Join(elsewhere, "image/python")))
	list := fileOfWeb(t, d.folder, ".assets.json")
	image := rig.Must(filepath.Rel(filepath.Join(d.folder, "assembly-dev"), filepath.Join(elsewhere, "image")))(t)
	text := rig.Edit(t, rig.ReadFile(t, d.folder, list), `"files": {`, fmt.Sprintf(
		`"files": {"in": {"source": {"path": "../asset.inside"}}, "out": {"source": {"path": %q}},`, filepath.Join(elsewhere, "file.txt")))
	writeBelow(t, d.folder, list, rig.Edit(t, text, `"dockerImages": {`, fmt.Sprintf(`"dockerImages": {"image": {"source": {"directory": %q}}`, image)))

	d.afterPlan(func() {
		writeBelow(t, d.folder, "asset.inside/bootstrap", "other")
		writeBelow(t, elsewhere, "file.txt", "other")
		writeBelow(t, elsewhere, "image/Dockerfile", "other")
	})
	d.cdk.Started = func(folder string) {
		type assets map[string]struct {
			Source struct{ Path, Directory string }
		}
		got := rig.Decode[struct{ Files, DockerImages assets }](t, rig.ReadFile(t, folder, list))
		stage := filepath.Join(folder, "assembly-dev")
		inside, image := filepath.Join(stage, got.Files["in"].Source.Path), filepath.Join(stage, got.DockerImages["image"].Source.Directory)
		for _, path := range []string{inside + "/bootstrap", inside + "/link", filepath.Join(stage, got.Files["out"].Source.Path), image + "/Dockerfile"} {
			rig.Equal(t, rig.ReadFile(t, path), "planned")
		}
		rig.Equal(t, rig.Must(os.Stat(inside+"/bootstrap"))(t).Mode(), 0o777)
		rig.Equal(t, rig.Must(os.Readlink(image+"/python"))(t), "/only/in/the/image")
		rig.Equal(t, rig.Must(filepath.Glob(folder+"/asset.unused"))(t), nil)
	}
	d.deploy(0, "--yes")
	rig.Equal(t, len(d.cdk.Runs), 1)
}

// cdk takes a template from S3 by the hash in the manifest, and uploads none that is there already.
func TestTemplateThatWasEditedByHandGoesOutUnderItsOwnHash(t *testing.T) {
	d := newDeployment(t).editable()
	file := fileOfWeb(t, d.folder, ".template.json")
	edited := strings.ReplaceAll(rig.ReadFile(t, d.folder, file), "NEW_NAME", "BY_HAND")
	writeBelow(t, d.folder, file, edited)
	d.cdk.Started = func(folder string) {
		object := fmt.Sprintf("%x.json", sha256.Sum256([]byte(edited)))
		rig.Contains(t, rig.ReadFile(t, folder, "assembly-dev/manifest.json"), object)
		rig.Contains(t, rig.ReadFile(t, folder, fileOfWeb(t, folder, ".assets.json")), object)
	}
	d.deploy(0, "--yes")
	d.wantRevision(d.v1, "BY_HAND")
}

func TestPlanAndDeployRefuseAnAssemblyThatIsHalfWritten(t *testing.T) {
	world, other := newDeployment(t), rig.Edit(t, deployable, "OLD_NAME", "OTHER_NAME")
	for words, spoil := range map[string]func(folder string){
		"synth.lock":         func(folder string) { writeBelow(t, folder, "synth.lock", "1") },
		"different synthese": func(folder string) { synthesize(t, other, folder, "serviceweb") },
	} {
		d := world.editable()
		spoil(d.folder)
		rig.Contains(t, d.deploy(2, "--yes").Stderr, words, d.folder)
		rig.Contains(t, d.holdfast(2, "plan --env dev --assembly", d.folder).Stderr, words)
		rig.Contains(t, d.holdfast(2, "plan --assembly", world.folder, "--base", d.folder).Stderr, words)
	}
	rig.Equal(t, len(world.cdk.Runs), 0)
}

func TestDeployLeavesNoCopyBehind(t *testing.T) {
	d, temporary := newDeployment(t), t.TempDir()
	t.Chdir(t.TempDir())
	t.Setenv("TMPDIR", temporary)
	d.cdk.Synthesize = func(folder string) { synthesize(t, rig.Edit(t, deployable, "OLD_NAME", "NEW_NAME"), folder, "") }
	d.cdk.Started = func(folder string) { rig.Contains(t, folder, temporary) }
	d.holdfast(2, "deploy --env dev")
	d.holdfast(2, "deploy --env prod --yes")
	d.killWhen(func() bool { return len(d.cdk.Runs) > 0 })
	d.holdfast(1, "deploy --env dev --yes --image web=v2")
	rig.Equal(t, len(rig.Must(os.ReadDir(temporary))(t)), 0)
	rig.Equal(t, len(rig.Must(os.ReadDir("."))(t)), 0)
}

func TestDeployRefusesFlagsWithWhichCDKWouldLeaveThePlan(t *testing.T) {
	d := newDeployment(t)
	for _, flags := range []string{
		"--app other", "-a other", "--app=other", "-fa other", "--all", "dev/service-api", "--force dev/service-api", "--no-exclusively",
		"--profile other", "--region eu-west-1", "--hotswap", "--hotswapFallback", "--watch", "--revert-drift", "--tags a=b", "-c a=b",
		"--no-previous-parameters", "--no-execute", "--method prepare-change-set", "-m=execute-change-set", "--role-arn", "-r --all",
		"--parameters HoldfastMin=0", "--parameters=shop-dev-service-web:HoldfastMin=0",
	} {
		rig.Contains(t, d.deploy(2, "--yes -- "+flags).Stderr, "after --")
	}
	rig.Equal(t, len(d.cdk.Runs), 0)

	const harmless = "-vv --method=direct --parameters Own=x --no-notices --changeSetName own --asset-parallelism=false --concurrency 1"
	d.deploy(0, "--yes -- "+harmless)
	rig.Contains(t, strings.Join(d.cdk.Runs[0], " "), harmless)
	rig.Lacks(t, strings.Join(d.cdk.Runs[0], " "), "--concurrency 4") // cdk refuses a flag that is given twice
}
