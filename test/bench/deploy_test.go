//go:build unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// Each side is the whole command, with its synthesis and its waits. Both synthesize one environment, and deploy four stacks at a time.
func BenchmarkDeployOfTwentyServices(b *testing.B) {
	const services = 20
	s, config, out := rig.Serve(b), configFile(b, services, 1), b.TempDir()
	plain := func(stacks ...string) func() *exec.Cmd {
		return func() *exec.Cmd {
			return cdk(s, slices.Concat([]string{"deploy"}, stacks, []string{
				"-c", "env=dev", "-c", "config=" + config, "--output", out, "--require-approval", "never", "--concurrency", "4",
			})...)
		}
	}
	all := plain("registry", "dev/*")
	ours := func() *exec.Cmd {
		return s.Command(rig.Build(b, "./cmd/holdfast"), "deploy", "--env", "dev", "--yes", "-c", "config="+config)
	}
	timed(b, 0, all)()
	requests := map[record.Service]int64{}
	for i := range services {
		service := record.Environment{App: "shop", Name: "dev"}.Service(fmt.Sprint("s", i))
		requests[service] = s.Request(service, s.Push("shop/"+service.Name, "v1"))
	}
	for service, version := range requests {
		rig.Equal(b, s.Await(service, version).State, record.Succeeded)
	}

	// side changes a service before each run. It is another each time, since the stack's place in cdk's order counts.
	side := func(b *testing.B, prefix string, changed int, command func(stack string) *exec.Cmd) func() time.Duration {
		run := 0
		return func() time.Duration {
			run++
			service := fmt.Sprint("s", run*7%services)
			if changed > 0 {
				text := regexp.MustCompile(`  `+service+`: .*NOTE: a`).ReplaceAllString(rig.ReadFile(b, config), "${0}a")
				rig.Check(b, os.WriteFile(config, []byte(text), 0o600))
			}
			before := len(s.Calls())
			took := timed(b, 0, func() *exec.Cmd { return command("dev/service-" + service) })()
			count := func(action string) int {
				return len(slices.DeleteFunc(s.Calls()[before:], func(c sandbox.Call) bool { return c.Action != action }))
			}
			rig.Equal(b, count("cloudformation:ExecuteChangeSet"), changed)
			b.ReportMetric(float64(count("cloudformation:CreateChangeSet")), prefix+"change-sets")
			return took
		}
	}
	against := func(name string, changed int, baseline func(stack string) *exec.Cmd) {
		b.Run(name, func(b *testing.B) {
			compare(b, side(b, "", changed, func(string) *exec.Cmd { return ours() }), side(b, "baseline-", changed, baseline))
		})
	}
	against("changed=0", 0, func(string) *exec.Cmd { return all() })
	against("changed=1", 1, func(string) *exec.Cmd { return all() })
	against("against-naming-the-stack", 1, func(stack string) *exec.Cmd { return plain("--exclusively", stack)() })
}
