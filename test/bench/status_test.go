package bench

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	inprocess "github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// This counts AWS calls. The baseline is a hundred times the calls for one service.
func BenchmarkStatusOfHundredServicesAgainstEachAlone(b *testing.B) {
	const services = 100
	config := rig.Edit(b, string(rig.Must(os.ReadFile(configFile(b, services, 1)))(b)),
		"dev: {", "dev: {infrastructure: {operator: {principal: 'arn:aws:iam::"+sandbox.Account+":root'}}, ")
	b.Setenv("JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION", "20")
	b.Cleanup(jsii.Close)
	s, assembly := sim.New(b, sim.Options{}), inprocess.Config(b, config)
	b.Cleanup(func() { _ = os.RemoveAll(assembly.Dir) })
	s.DeployAssembly(assembly)
	for i := range services {
		name := fmt.Sprint("s", i)
		s.Push("shop/"+name, "v1")
		s.Request(record.Environment{App: "shop", Name: "dev"}.Service(name), "v1")
	}
	s.Advance(15 * time.Minute)

	for _, caller := range []struct{ name, arn string }{{"administrator", ""}, {"operator", s.Output("shop-dev-release", "OperatorRole")}} {
		b.Run(caller.name, func(b *testing.B) {
			calls := func(line string, shown int) float64 {
				var output strings.Builder
				before := len(s.Calls())
				exit := cli.Run(b.Context(), cli.Process{
					Stdout: &output, Stderr: &output, Now: s.Now, Getenv: func(string) string { return "" },
					LoadAWS: func(context.Context, string, string) (aws.Config, error) {
						return s.Config(sandbox.Caller{ARN: caller.arn}), nil
					},
				}, strings.Fields(line+" --app shop --env dev --json"))
				rig.Equal(b, [2]int{exit, strings.Count(output.String(), `"state": "succeeded"`)}, [2]int{0, shown})
				return float64(len(slices.DeleteFunc(s.Calls()[before:], func(c sandbox.Call) bool { return c.Implied })))
			}
			ours, baseline := calls("status", services), services*calls("status s0", 1)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "calls")
			b.ReportMetric(baseline, "baseline-calls")
			b.ReportMetric(ours/baseline, "ratio")
		})
	}
}
