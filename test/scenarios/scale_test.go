package scenarios

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// fleet is a config with n services, each with a repository of its own and a name as long as names get.
func fleet(n int) (config string, services []record.Service) {
	var names []string
	for i := range n {
		name := fmt.Sprintf("service-with-a-very-long-name%03d", i)
		names, services = append(names, name), append(services, dev.Service(name))
		config += fmt.Sprintf("  %s: {image: {ecr: shop/%[1]s}, port: 80, routes: [{path: /%[2]d/*, priority: %[2]d}]}\n", name, i+1)
	}
	const trust = "github: {repository: acme/shop, branch: main}"
	return fmt.Sprintf("app: shop\nregistry: {region: us-east-1}\nenvironments:\n  dev:\n    region: us-east-1\n"+
		"    pipelines: {all: {%s}, listed: {%[1]s, services: [%s]}}\nservices:\n%s", trust, strings.Join(names, ", "), config), services
}

// controllerCalls counts the controller's API calls while something happens.
func controllerCalls(s *sim.Sim, during func()) int {
	before, n := len(s.Calls()), 0
	during()
	for _, call := range s.Calls()[before:] {
		if !call.Implied && strings.Contains(call.Caller, "Controller") {
			n++
		}
	}
	return n
}

func TestHundredServices(t *testing.T) {
	config, services := fleet(100)
	s := sim.New(t, sim.Options{})
	s.Throttle(true)
	s.DeployConfig(config)

	t.Run("stay within CloudFormation's and IAM's limits", func(t *testing.T) {
		for name, stack := range synth.Config(t, config).Stacks {
			if len(stack.Body) > 1_000_000 || len(stack.Get("Resources").All()) > 500 || len(stack.Get("Outputs").All()) > 200 || len(stack.Get("Parameters").All()) > 200 {
				t.Errorf("%s is too large", name)
			}
		}
		inline, attached := map[string]int{}, map[string]int{} // by role
		for _, r := range s.Resources("shop-dev-release") {
			size, role := len(rig.Must(json.Marshal(r.Properties["PolicyDocument"]))(t)), fmt.Sprint(r.Properties["Roles"])
			switch r.Type {
			case "AWS::IAM::Policy":
				inline[role] += size
			case "AWS::IAM::ManagedPolicy":
				if attached[role]++; size > 6144 {
					t.Errorf("%s has %d characters", r.LogicalID, size)
				}
			}
			if inline[role] > 10240 || attached[role] > 10 {
				t.Errorf("%s has %d characters inline and %d policies attached", role, inline[role], attached[role])
			}
		}
		rig.Equal(t, len(inline), 4)
	})

	t.Run("all finish when released at once", func(t *testing.T) {
		pipeline := rig.NewAccount(t, s.Sandbox, sandbox.Caller{})
		pipeline.SSM = ssm.NewFromConfig(s.Patient(sandbox.Caller{ARN: s.Output("shop-dev-release", "PipelineRoleListed")}))
		images := map[record.Service]string{}
		for _, service := range services {
			images[service] = s.Push("shop/"+service.Name, "v1")
			pipeline.Request(service, "v1")
		}
		s.Advance(15 * time.Minute)
		s.Throttle(false)
		for _, service := range services {
			history := rig.Must(s.Store.History(ctx, service))(t)
			if len(history) != 1 || history[0].State != record.Succeeded {
				t.Fatalf("%s has the history %+v", service.Name, history)
			}
			s.WantRunning(service.StackName(), images[service], 1)
		}
		rig.Equal(t, len(s.Errors), 0)
		s.WantNothingUnmodelled()
	})

	t.Run("cost status at most 150 calls", func(t *testing.T) {
		var stdout, stderr strings.Builder
		before := len(s.Calls())
		exit := cli.Run(ctx, cli.Process{
			Stdout: &stdout, Stderr: &stderr, Now: s.Now, Getenv: func(string) string { return "" },
			LoadAWS: func(context.Context, string, string) (aws.Config, error) { return s.Config(sandbox.Caller{}), nil },
		}, strings.Fields("status --app shop --env dev"))
		rig.Equal(t, fmt.Sprint(exit, stderr.String()), "0")
		rig.Equal(t, strings.Count(stdout.String(), " 1 succeeded "), len(services))
		calls := len(s.Calls()) - before
		t.Log(calls, "calls")
		if calls > 150 {
			t.Errorf("got %d", calls)
		}
	})

	t.Run("cost an idle minute at most 40 calls", func(t *testing.T) {
		for _, service := range services {
			if name := service.Parameter("proven"); len(rig.Must(s.Store.Get(ctx, name))(t)) == 0 {
				s.Put(name, "{}")
			}
		}
		for range 8 { // the sweep does not read the same in every minute
			calls := controllerCalls(s, func() { s.Advance(time.Minute) })
			t.Log(calls, "calls")
			if calls == 0 || calls > 40 {
				t.Errorf("got %d", calls)
			}
		}
	})

	t.Run("cost one release no more calls than one service does", func(t *testing.T) {
		oneRelease := func(s *sim.Sim) int {
			s.LoseEvents(func(e sandbox.Event) bool { return e.Source == "aws.events" }) // the sweep is counted apart
			s.Advance(time.Minute)
			s.Push("shop/"+services[0].Name, "v2")
			return controllerCalls(s, func() { rig.Equal(t, s.Release(services[0], "v2").State, record.Succeeded); s.Advance(time.Minute) })
		}
		config, _ := fleet(1)
		alone := sim.Deployed(t, config)
		alone.Release(services[0], alone.Push("shop/"+services[0].Name, "v1"))
		calls := oneRelease(s)
		t.Log(calls, "calls")
		rig.Equal(t, calls, oneRelease(alone))
	})
}
