package bench

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func BenchmarkRelease(b *testing.B) {
	s, config, out := rig.Serve(b), configFile(b, 1, 1), b.TempDir()
	service := record.Environment{App: "shop", Name: "dev"}.Service("s0")
	deploy := func(stacks ...string) {
		s.CDK(append([]string{"deploy", "--exclusively", "--require-approval", "never", "-c", "config=" + config, "--output", out}, stacks...)...)
	}
	deploy("registry", "dev/*")
	changes := 0
	release := func() {
		changes++
		rig.Equal(b, s.Release(service, s.Push("shop/s0", fmt.Sprint("v", changes))).State, record.Succeeded)
	}
	release()

	// until returns the time from the start of an action to the first call of a kind that it leads to.
	until := func(action string, do func()) func() time.Duration {
		return func() time.Duration {
			before, start := len(s.Calls()), time.Now()
			do()
			for _, call := range s.Calls()[before:] {
				if call.Action == action {
					return call.Time.Sub(start)
				}
			}
			b.Fatalf("no call of %s", action)
			return 0
		}
	}
	b.Run("write-to-update-against-cdk-deploy", func(b *testing.B) {
		text := rig.ReadFile(b, config)
		compare(b, until("cloudformation:UpdateStack", release), until("cloudformation:ExecuteChangeSet", func() {
			changes++
			rig.Check(b, os.WriteFile(config, []byte(rig.Edit(b, text, "NOTE: a", fmt.Sprint("NOTE: a", changes))), 0o600))
			deploy("dev/service-s0")
		}))
	})
	b.Run("no-wait-against-aws-cli", func(b *testing.B) {
		holdfast := rig.Build(b, "./cmd/holdfast")
		compare(b,
			timed(b, 0, func() *exec.Cmd {
				return s.Command(holdfast, "release", "s0", "--app", "shop", "--env", "dev", "--image", "absent", "--no-wait")
			}),
			timed(b, 0, func() *exec.Cmd {
				return s.Command("aws", "ssm", "put-parameter", "--overwrite", "--type", "String", "--name", service.Parameter(record.DesiredImage), "--value", "absent")
			}))
	})
}
