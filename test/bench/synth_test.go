//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func synth(b *testing.B, s *rig.Served, services, environments int) func() *exec.Cmd {
	config, out := configFile(b, services, environments), b.TempDir()
	return func() *exec.Cmd {
		return cdk(s, "synth", "--quiet", "-c", "env=dev", "-c", "config="+config, "--output", out)
	}
}

const typeScriptApp = `import * as cdk from 'aws-cdk-lib';
import { aws_ec2 as ec2, aws_ecs as ecs, aws_ecs_patterns as patterns } from 'aws-cdk-lib';

const app = new cdk.App();
const shared = new cdk.Stack(app, 'shared');
const cluster = new ecs.Cluster(shared, 'Cluster', { vpc: new ec2.Vpc(shared, 'Vpc') });
for (let i = 0; i < Number(app.node.getContext('services')); i++) {
  new patterns.ApplicationLoadBalancedFargateService(new cdk.Stack(app, 'service' + i), 'Service', {
    cluster, minHealthyPercent: 100, circuitBreaker: { rollback: true }, taskImageOptions: { image: ecs.ContainerImage.fromRegistry('nginx:1.27') },
  });
}
`

// typeScript returns the folder of what `cdk init` writes, on the same version of the CDK.
func typeScript(b *testing.B, s *rig.Served) string {
	dir := filepath.Join(rig.Root(), ".tools", "baseline")
	if _, err := os.Stat(filepath.Join(dir, "node_modules", "aws-cdk-lib")); err != nil {
		rig.Check(b, os.RemoveAll(dir))
		rig.Check(b, os.MkdirAll(dir, 0o755))
		version := rig.Run(b, s.Command("go", "list", "-m", "-f", "{{.Version}}", "github.com/aws/aws-cdk-go/awscdk/v2")).Stdout
		for _, cmd := range []*exec.Cmd{
			cdk(s, "init", "app", "--language", "typescript", "--generate-only"),
			s.Command("npm", "install", "--no-audit", "--no-fund", "--save-exact", "aws-cdk-lib@"+strings.Trim(version, "v\n")),
		} {
			cmd.Dir = dir
			timed(b, 0, func() *exec.Cmd { return cmd })()
		}
	}
	rig.Check(b, os.WriteFile(filepath.Join(dir, "bin", "baseline.ts"), []byte(typeScriptApp), 0o644))
	return dir
}

func BenchmarkSynthesisAgainstTypeScript(b *testing.B) {
	s := rig.Serve(b)
	dir := typeScript(b, s)
	for _, services := range []int{1, 20} {
		b.Run(fmt.Sprint("services=", services), func(b *testing.B) {
			compare(b, timed(b, 0, synth(b, s, services, 1)), timed(b, 0, func() *exec.Cmd {
				cmd := cdk(s, "synth", "--quiet", "-c", fmt.Sprint("services=", services))
				cmd.Dir = dir
				return cmd
			}))
		})
	}
}

func BenchmarkHundredServicesAgainstTen(b *testing.B) {
	s := rig.Serve(b)
	compare(b, timed(b, 0, synth(b, s, 100, 1)), timed(b, 0, synth(b, s, 10, 1)))
}

func BenchmarkMemoryOfHundredServices(b *testing.B) {
	hundred := synth(b, rig.Serve(b), 100, 1)
	timed(b, 0, hundred)() // or the compiler's memory would count
	var peaks []float64
	for range *rounds {
		peaks = append(peaks, peakMemory(b, hundred()))
	}
	report(b, "peak-MiB", peaks...)
}

func BenchmarkOneEnvironmentOfTenAgainstOneAlone(b *testing.B) {
	s := rig.Serve(b)
	compare(b, timed(b, 0, synth(b, s, 3, 10)), timed(b, 0, synth(b, s, 3, 1)))
}

func BenchmarkInvalidConfigAgainstSynthesis(b *testing.B) {
	s, app := rig.Serve(b), rig.Build(b, ".")
	run := func(config string) func() *exec.Cmd {
		return func() *exec.Cmd {
			cmd := s.Command(app)
			cmd.Env = append(cmd.Env, "CDK_OUTDIR="+b.TempDir(), fmt.Sprintf(`CDK_CONTEXT_JSON={"config": %q}`, config))
			return cmd
		}
	}
	compare(b, timed(b, 1, run(rig.WriteFile(b, "bad.yaml", "app: shop\nservies: {}\n"))), timed(b, 0, run(configFile(b, 1, 1))))
}

// peakMemory samples the resident memory of a command and all that it starts, added up.
func peakMemory(b *testing.B, cmd *exec.Cmd) float64 {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	rig.Check(b, cmd.Start())
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for peak := 0; ; {
		select {
		case err := <-done:
			rig.Check(b, err)
			return float64(peak) / 1024
		case <-time.After(200 * time.Millisecond):
		}
		total := 0
		for line := range strings.Lines(rig.Run(b, exec.Command("ps", "-A", "-o", "pgid=,rss=")).Stdout) {
			if fields := strings.Fields(line); fields[0] == strconv.Itoa(cmd.Process.Pid) {
				total += rig.Must(strconv.Atoi(fields[1]))(b)
			}
		}
		peak = max(peak, total)
	}
}
