//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// BenchmarkDeployOfTwentyServices counts the change sets of holdfast deploy, and of a plain cdk deploy of the same change.
func BenchmarkDeployOfTwentyServices(b *testing.B) {
	const services = 20
	s, config, assembly := rig.Serve(b), configFile(b, services, 1), b.TempDir()
	original, project := rig.ReadFile(b, config), filepath.Dir(config)
	synthesize := func(note string) {
		rig.Check(b, os.WriteFile(config, []byte(strings.Replace(original, "NOTE: a", "NOTE: "+note, 1)), 0o600))
		s.CDK("synth", "--quiet", "-c", "config="+config, "--output", assembly)
	}
	plain := func() *exec.Cmd {
		return cdk(s, "deploy", "registry", "dev/*", "--app", assembly, "--require-approval", "never", "--concurrency", "4")
	}
	ours := func() *exec.Cmd {
		cmd := s.Command(rig.Build(b, "./cmd/holdfast"), "deploy", "--env", "dev", "--assembly", assembly, "--yes")
		cmd.Dir = project
		return cmd
	}
	// The project's cdk command adds a byte to a file whenever it starts.
	starts, shim := rig.WriteFile(b, "starts", ""), filepath.Join(project, "node_modules", ".bin", "cdk")
	rig.Check(b, os.MkdirAll(filepath.Dir(shim), 0o755))
	rig.Check(b, os.WriteFile(shim, fmt.Appendf(nil, "#!/bin/sh\necho >>%q\nexec %q \"$@\" --no-notices\n", starts, rig.CDKProgram(b)), 0o755))

	synthesize("a")
	timed(b, 0, plain)()
	for i := range services {
		name := fmt.Sprint("s", i)
		rig.Equal(b, s.Release(record.Environment{App: "shop", Name: "dev"}.Service(name), s.Push("shop/"+name, "v1")).State, record.Succeeded)
	}

	measure := func(b *testing.B, prefix string, command func() *exec.Cmd) {
		before, changeSets := len(s.Calls()), 0.0
		b.ReportMetric(timed(b, 0, command)().Seconds(), prefix+"s")
		for _, call := range s.Calls()[before:] {
			if call.Action == "cloudformation:CreateChangeSet" {
				changeSets++
			}
		}
		b.ReportMetric(changeSets, prefix+"change-sets")
	}
	for changed, notes := range [][2]string{{"a", "a"}, {"b", "c"}} {
		b.Run(fmt.Sprint("changed=", changed), func(b *testing.B) {
			rig.Check(b, os.Truncate(starts, 0))
			synthesize(notes[0])
			measure(b, "", ours)
			b.ReportMetric(float64(rig.Must(os.Stat(starts))(b).Size()), "cdk-starts")
			synthesize(notes[1])
			measure(b, "baseline-", plain)
			b.ReportMetric(0, "ns/op")
		})
	}
}
