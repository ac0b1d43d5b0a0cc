package scenarios

import (
	"fmt"
	"sort"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/stacks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// A growing is a service that nears a limit with each secret.
type growing struct{ name, settings, refusal string }

func (g growing) entry(name string, secrets int) string {
	var list strings.Builder
	for i := range secrets {
		fmt.Fprintf(&list, "K%d: {ssm: /shop/%s/%d}, ", i, strings.Repeat("x", 200), i)
	}
	return fmt.Sprintf("  %s: {image: {ecr: shop/api}, %s, secrets: {%s}}\n", name, strings.ReplaceAll(g.settings, "NAME", name), &list)
}

// The config's checks work from estimates. This holds them to the templates, on both sides of each limit.
func TestWhatValidatesDeploysAndWhatIsRefusedWouldNot(t *testing.T) {
	const head = "app: shop\nregistry: {region: us-east-1}\nenvironments: {dev: {region: us-east-1}}\nservices:\n"
	parse := func(services string) (*config.Config, error) {
		return config.Parse("holdfast.yaml", []byte(head+services))
	}
	limits := []growing{
		{"task", "env: {V: " + strings.Repeat("x", 57_000) + "}, preRelease: {command: [migrate]}", "Max allowed length is '65536' bytes"},
		{"role", "executionRole: 'arn:aws:iam::123456789012:role/NAME'", "Maximum policy size of 10240 bytes"},
	}
	services, refusedAt := "", map[string]int{}
	for _, g := range limits {
		noticedAt := sort.Search(100, func(n int) bool {
			cfg, err := parse(g.entry(g.name+"-fits", n))
			return err != nil || len(cfg.Warnings()) > 0
		})
		refusedAt[g.name] = sort.Search(100, func(n int) bool {
			_, err := parse(g.entry(g.name+"-over", n))
			return err != nil
		})
		if noticedAt < 10 || refusedAt[g.name] == 100 {
			t.Fatalf("%s is warned of at %d secrets and refused at %d; want both from 10 to 99", g.name, noticedAt, refusedAt[g.name])
		}
		services += g.entry(g.name+"-fits", noticedAt-1) + g.entry(g.name+"-over", 0)
	}

	// What the checks refuse is put in after them.
	cfg := rig.Must(parse(services))(t)
	configured := cfg.Environments["dev"].Services
	refusals := map[string]string{}
	for _, g := range limits {
		secrets := rig.Must(parse(growing{settings: "count: 1"}.entry("s", refusedAt[g.name])))(t)
		configured[g.name+"-over"].Secrets = secrets.Environments["dev"].Services["s"].Secrets
		refusals[dev.Service(g.name+"-over").StackName()] = g.refusal
	}

	s, assembly := sim.New(t, sim.Options{}), synth.App(t, func(app awscdk.App) { stacks.New(app, cfg) })
	for _, stack := range assembly.Order {
		rig.Must(s.StartDeploy(stack, assembly.Stacks[stack].Body))(t)
		s.Settle(stack)
	}
	s.Push("shop/api", "v1")
	for name := range configured {
		service := dev.Service(name)
		refusal := refusals[service.StackName()]
		if s.Stack(service.StackName()).StackStatus == "CREATE_COMPLETE" { // a task definition waits for the first release
			rig.Equal(t, s.Release(service, "v1").State == record.Succeeded, refusal == "")
		} else if refusal == "" {
			t.Errorf("%s did not deploy: %s", name, s.Failures(service.StackName()))
		}
		rig.Contains(t, s.Failures(service.StackName()), refusal)
	}
}
