package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// named returns a config with one service, for an app and an environment.
func named(app, env, service string) string {
	return fmt.Sprintf("app: %s\nregistry: {region: us-east-1}\nservices: {%s: {image: {ecr: shop/api}}}\nenvironments: {%s: {region: us-east-1}}\n", app, service, env)
}

func administrator(t *testing.T, s *sim.Sim) shell {
	return shell{t, func() aws.Config { return s.Patient(sandbox.Caller{}) }}
}

func dangersOf(r result) string {
	var all []string
	for _, f := range r.Dangers {
		all = append(all, string(f.Kind)+" "+f.Stack)
	}
	return strings.Join(all, ", ")
}

func TestStackOfAnotherAppWithTheSameNameIsADanger(t *testing.T) {
	theirs := synth.Config(t, named("a-b", "c", "api"))
	const shared = "stack-name-clash a-b-c-cluster, stack-name-clash a-b-c-network"
	const withRelease = shared + ", stack-name-clash a-b-c-release"
	for name, c := range map[string]struct {
		deployed       []string
		withoutPaths   bool
		service, wants string
	}{
		"the same service":       {theirs.Order, false, "api", withRelease + ", stack-name-clash a-b-c-service-api"},
		"another service":        {theirs.Order, false, "web", withRelease},
		"only shared stacks yet": {[]string{"a-b-c-network", "a-b-c-cluster"}, false, "api", shared},
		"no path metadata":       {theirs.Order, true, "web", withRelease},
	} {
		t.Run(name, func(t *testing.T) {
			s := sim.New(t, sim.Options{})
			for _, stack := range c.deployed {
				body := theirs.Stacks[stack].Body
				if c.withoutPaths {
					body = strings.ReplaceAll(body, `"aws:cdk:path"`, `"note"`)
				}
				s.Deploy(stack, body)
			}
			p := administrator(t, s).plan(1, "--env", "b-c", "--assembly", synth.Config(t, named("a", "b-c", c.service)).Dir)
			rig.Equal(t, dangersOf(p), c.wants)
			rig.Contains(t, p.text, "app a-b, environment c")
			rig.Lacks(t, p.text, "delete-stack")
			administrator(t, s).plan(0, "--env", "c", "--assembly", theirs.Dir)
		})
	}
}

func TestStacksOfAnAppWhoseNameStartsLikeAServicesAreNotAbandoned(t *testing.T) {
	s := sim.Deployed(t, named("a-b-c-service", "x", "api"))
	rig.Equal(t, dangersOf(administrator(t, s).plan(0, "--env", "c", "--assembly", synth.Config(t, named("a-b", "c", "api")).Dir)), "")
}

func TestStatusNeverAdvisesDeletingAnotherAppsStack(t *testing.T) {
	s := sim.Deployed(t, named("a-b", "c", "api"))
	s.Request(record.Environment{App: "a", Name: "b-c"}.Service("api"), "v1")
	out := administrator(t, s).holdfast(1, "status", "api", "--app", "a", "--env", "b-c").Stdout
	rig.Contains(t, out, "delete-parameters")
	rig.Lacks(t, out, "delete-stack", "CREATE_COMPLETE")
	rig.Contains(t, out, "app a-b, environment c")
}
