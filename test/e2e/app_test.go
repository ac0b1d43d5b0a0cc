package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// runApp runs the built app as the cdk command would, and returns what it wrote.
func runApp(t *testing.T, context map[string]string, env ...string) (rig.Result, []string) {
	t.Helper()
	out := t.TempDir()
	cmd := exec.Command(rig.Build(t, "."))
	cmd.Dir = rig.Root()
	cmd.Env = append(append(os.Environ(), "CDK_OUTDIR="+out, "CDK_CONTEXT_JSON="+string(rig.Must(json.Marshal(context))(t))), env...)
	result := rig.Run(t, cmd)
	written := rig.Must(filepath.Glob(filepath.Join(out, "*")))(t)
	for i, path := range written {
		written[i] = filepath.Base(path)
	}
	return result, written
}

func TestBadConfigIsReportedWithoutNodeAndWritesNothing(t *testing.T) {
	t.Parallel()
	file := rig.WriteFile(t, "bad.yaml", strings.NewReplacer("port:", "prot:", "memory: 1024", "memory: 999").Replace(rig.Example(t)))
	result, written := runApp(t, map[string]string{"config": file}, "PATH=")
	rig.Equal(t, result.Exit, 1)
	rig.Contains(t, result.Stderr, file+":10:5: services.api.prot: "+says.UnknownKey("port"), file+":12:13: services.api.memory: "+says.FargateMemory(999, 512, says.Steps(1024, 4096, 1024)))
	rig.Lacks(t, result.Stderr, "Node", "goroutine")
	rig.Equal(t, len(written), 0)
}

func TestMissingNodeGetsOnePlainMessage(t *testing.T) {
	t.Parallel()
	result, _ := runApp(t, nil, "PATH=")
	rig.Equal(t, result, rig.Result{Exit: 1, Stderr: "the CDK needs Node.js, and node is not on PATH; install Node.js 20 or later\n"})
}

func TestContextSelectsOneEnvironmentAndTheRegistry(t *testing.T) {
	t.Parallel()
	result, written := runApp(t, map[string]string{"env": "prod", "@aws-cdk/core:defaultCrossStackReferences": "strong"})
	rig.Equal(t, result, rig.Result{})
	rig.Contains(t, strings.Join(written, " "), "assembly-prod", "registry.template.json")
	rig.Lacks(t, strings.Join(written, " "), "assembly-dev")

	result, _ = runApp(t, map[string]string{"env": "stage"})
	rig.Equal(t, result, rig.Result{Exit: 1, Stderr: "-c env: there is no environment \"stage\"; use one of dev, prod\n"})
}

func TestUsersOwnNodeOptionsAreKept(t *testing.T) {
	t.Parallel()
	mark := filepath.Join(t.TempDir(), "mark")
	hook := rig.WriteFile(t, "hook.cjs", `require('fs').writeFileSync(process.env.MARK, process.env.NODE_OPTIONS); process.exit()`)
	runApp(t, nil, "MARK="+mark, "NODE_OPTIONS=--require "+hook)
	rig.Contains(t, string(rig.Must(os.ReadFile(mark))(t)), "--require "+hook, "--import")
}

// This fails if a new CDK has a validator that constructs/node.js does not know, or one that outgrows the reserve.
func TestValidatorGetsItsMemoryInOneStep(t *testing.T) {
	t.Parallel()
	mark := filepath.Join(t.TempDir(), "mark")
	hook := rig.WriteFile(t, "hook.cjs", `WebAssembly.Instance = class extends WebAssembly.Instance {
		constructor(...args) {
			super(...args);
			const size = () => this.exports.memory.buffer.byteLength, first = size();
			process.on('exit', () => require('fs').writeFileSync(process.env.MARK, (size() - first >> 20) + ' MiB'));
		}
	}`)
	result, _ := runApp(t, map[string]string{"env": "dev"}, "CDK_VALIDATION=true", "MARK="+mark, "NODE_OPTIONS=--require "+hook)
	rig.Equal(t, result.Exit, 0)
	rig.Equal(t, rig.ReadFile(t, mark), "256 MiB")
}
