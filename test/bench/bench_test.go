// Package bench measures each figure beside its baseline in one run. It reports the times in seconds and
// their ratio, each as a median with its range. Run it with `make bench` on an idle machine.
package bench

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
)

var rounds = flag.Int("rounds", 5, "timed runs of each side")

// compare runs the two sides in pairs, after a pair that warms the caches. Each pair gives one ratio.
func compare(b *testing.B, ours, baseline func() time.Duration) {
	ours()
	baseline()
	var times, baselines, ratios []float64
	for range *rounds {
		took, other := ours().Seconds(), baseline().Seconds()
		times, baselines, ratios = append(times, took), append(baselines, other), append(ratios, took/other)
	}
	report(b, "s", times...)
	report(b, "baseline-s", baselines...)
	report(b, "ratio", ratios...)
}

// report gives the median of some runs' figures, and their range.
func report(b *testing.B, unit string, figures ...float64) {
	slices.Sort(figures)
	last := len(figures) - 1
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((figures[last/2]+figures[(last+1)/2])/2, unit)
	if last > 0 {
		b.ReportMetric(figures[0], unit+"-least")
		b.ReportMetric(figures[last], unit+"-most")
	}
}

// timed returns a side that runs a command, which must end with the exit code.
func timed(b *testing.B, exit int, command func() *exec.Cmd) func() time.Duration {
	return func() time.Duration {
		cmd, start := command(), time.Now()
		if result := rig.Run(b, cmd); result.Exit != exit {
			b.Fatalf("%s exited with %d:\n%s", cmd, result.Exit, result.Output())
		}
		return time.Since(start)
	}
}

func cdk(s *rig.Served, args ...string) *exec.Cmd {
	return s.Command(filepath.Join(rig.Root(), "node_modules", ".bin", "cdk"), append(args, "--no-notices")...)
}

// configFile writes a config with web services, in dev and in further environments.
func configFile(b *testing.B, services, environments int) string {
	var text strings.Builder
	text.WriteString("app: shop\nregistry: {region: us-east-1}\nservices:\n")
	for i := range services {
		fmt.Fprintf(&text, "  s%d: {image: {ecr: shop/s%[1]d}, port: 80, routes: [{path: /%[1]d/*, priority: %d}], env: {NOTE: a}}\n", i, i+1)
	}
	text.WriteString("environments:\n  dev: {region: us-east-1}\n")
	for i := 1; i < environments; i++ {
		fmt.Fprintf(&text, "  env%d: {region: us-east-1}\n", i)
	}
	return rig.WriteFile(b, "holdfast.yaml", text.String())
}
