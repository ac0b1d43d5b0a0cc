//go:build outside

package outside

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"github.com/holdfast/holdfast/internal/movein/scaffold"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// A newcomer has no checkout, only a place from which Go can fetch the module.
type newcomer struct {
	t   *testing.T
	env []string
}

func (n newcomer) run(dir, program string, args ...string) string {
	n.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, n.env
	result := rig.Run(n.t, cmd)
	if result.Exit != 0 {
		n.t.Fatalf("%s exited with %d:\n%s", cmd, result.Exit, result.Output())
	}
	return strings.TrimSpace(result.Stdout)
}

// sources copies the checkout as it is, less what git ignores and the links, which Go leaves out of a module.
func (n newcomer) sources() string {
	dir := n.t.TempDir()
	for name := range strings.SplitSeq(n.run(rig.Root(), "git", "ls-files", "--cached", "--others", "--exclude-standard"), "\n") {
		if info, err := os.Lstat(filepath.Join(rig.Root(), name)); err == nil && info.Mode().IsRegular() {
			text := rig.Must(os.ReadFile(filepath.Join(rig.Root(), name)))(n.t)
			rig.Check(n.t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
			rig.Check(n.t, os.WriteFile(filepath.Join(dir, name), text, 0o644))
		}
	}
	return dir
}

func (n newcomer) fromArchive(version string) []string {
	proxy, sources := n.t.TempDir(), n.sources()
	versions := filepath.Join(proxy, scaffold.Module, "@v")
	var archive bytes.Buffer
	rig.Check(n.t, zip.CreateFromDir(&archive, module.Version{Path: scaffold.Module, Version: version}, sources))
	rig.Check(n.t, os.MkdirAll(versions, 0o755))
	for name, text := range map[string][]byte{
		"list": []byte(version), version + ".info": fmt.Appendf(nil, `{"Version": %q}`, version),
		version + ".mod": rig.Must(os.ReadFile(filepath.Join(sources, "go.mod")))(n.t), version + ".zip": archive.Bytes(),
	} {
		rig.Check(n.t, os.WriteFile(filepath.Join(versions, name), text, 0o644))
	}
	return []string{"GOPROXY=file://" + proxy + "," + n.run(".", "go", "env", "GOPROXY")}
}

func (n newcomer) fromGit(version string) []string {
	repository := n.sources()
	for _, args := range []string{"init --quiet", "add --all", "-c user.name=test -c user.email=test@example.com commit --quiet --message=sources", "tag " + version} {
		n.run(repository, "git", strings.Fields(args)...)
	}
	return []string{"GONOPROXY=" + scaffold.Module, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + scaffold.Module}
}

func TestInstallInitAndSynthesizeWithNoCheckout(t *testing.T) {
	for name, source := range map[string]func(newcomer, string) []string{"archive": newcomer.fromArchive, "git": newcomer.fromGit} {
		t.Run("from "+name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			// The sandbox is there only so that cdk, if it looks for an account, looks on loopback.
			n := newcomer{t, append(rig.Serve(t).Env, "GOBIN="+home, "GONOSUMDB="+scaffold.Module, "GIT_ALLOW_PROTOCOL=file")}
			version := fmt.Sprintf("v0.0.1-%s.%d", name, time.Now().UnixNano()) // Go caches a version for good
			n.env = append(n.env, source(n, version)...)

			n.run(home, "go", "install", scaffold.Module+"/cmd/holdfast@"+version)
			holdfast, dir := filepath.Join(home, "holdfast"), filepath.Join(home, "store")
			rig.Contains(t, n.run(home, holdfast, "--version"), version)
			n.run(home, holdfast, "init", "store")
			n.run(dir, holdfast, "validate")
			n.run(dir, "npm", "install", "--no-audit", "--no-fund")
			n.run(dir, "npx", "cdk", "synth", "--quiet", "--strict", "--no-notices")
			rig.Contains(t, n.run(dir, "npx", "cdk", "list", "--app", "cdk.out", "--no-notices"), "dev/service-web (store-dev-service-web)", "dev/release")
		})
	}
}

func TestDistHasAStaticBinaryAndItsChecksumForEachPlatform(t *testing.T) {
	n, dist := newcomer{t, os.Environ()}, t.TempDir()
	n.run(rig.Root(), "make", "dist", "DIST="+dist, "VERSION=v1.2.3", "PLATFORMS=linux-arm64 windows-amd64")
	sums := rig.ReadFile(t, dist, "SHA256SUMS")
	for name, target := range map[string]string{"holdfast-linux-arm64": "GOOS=linux", "holdfast-windows-amd64.exe": "GOOS=windows"} {
		rig.Contains(t, sums, fmt.Sprintf("%x  %s\n", sha256.Sum256(rig.Must(os.ReadFile(filepath.Join(dist, name)))(t)), name))
		rig.Contains(t, n.run(dist, "go", "version", "-m", name), target, "CGO_ENABLED=0")
	}
}
