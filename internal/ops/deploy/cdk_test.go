package deploy

import (
	"context"
	"io"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// running returns a deploy whose cdk is a function, on the clock of a synctest bubble.
func running(cdk func(args []string)) Deploy {
	start := func(_ context.Context, c Command) <-chan error {
		done := make(chan error, 1)
		go func() {
			cdk(c.Args)
			done <- nil
		}()
		return done
	}
	sleep := func(ctx context.Context, d time.Duration) error {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
		return ctx.Err()
	}
	return Deploy{CDK: CDK{Start: start}, Progress: term.NewProgress(io.Discard, 0, time.Now), Now: time.Now, Sleep: sleep}
}

func TestDeployGoesOnAsSoonAsCDKHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const takes = 4100 * time.Millisecond
		d, began := running(func([]string) { time.Sleep(takes) }), time.Now()
		rig.Check(t, d.runCDK(t.Context(), []string{"deploy"}, neverStop))
		rig.Equal(t, time.Since(began), takes)
	})
}

// The deploy cannot read a stack in another region, so it has only what cdk reports.
func TestOutputsFileOfTheSettingsHasWhatEachRunReported(t *testing.T) {
	t.Chdir(t.TempDir())
	rig.Check(t, os.WriteFile("cdk.json", []byte(`{"outputsFile": "new/out.json"}`), 0o600))
	reports := []string{`{"edge": {"Url": "a"}}`, `{"dns": {"Name": "b"}}`}
	s := Session{Base: running(func(args []string) {
		rig.Check(t, os.WriteFile(args[slices.Index(args, "--outputs-file")+1], []byte(reports[0]), 0o600))
		reports = reports[1:]
	})}
	s.Base.CDK.Outputs, s.Base.CDK.DeployFlags = Workspace{t.TempDir()}.DivertOutputs(Flags{})
	for range len(reports) {
		rig.Check(t, s.Base.deployStacks(t.Context(), nil, neverStop))
	}
	rig.Check(t, s.writeOutputs(t.Context(), Work{}))
	rig.Equal(t, rig.Decode[outputs](t, rig.ReadFile(t, "new/out.json")), outputs{"edge": {"Url": "a"}, "dns": {"Name": "b"}})
}
