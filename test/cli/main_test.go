// Package cli runs the holdfast command in the test's own process, against the real
// controller in a sandbox on a fake clock.
package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/holdfast/holdfast/internal/cli"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

func TestMain(m *testing.M) { synth.MainUnvalidated(m) }

const shop = `
app: shop
registry: {region: us-east-1}
services:
  api:
    image: {ecr: shop/api}
    port: 8080
    routes: [{path: /*}]
    count: 2
  worker:
    image: {ecr: shop/api}
    preRelease: {command: [app, migrate]}
environments:
  dev:
    region: us-east-1
` + operator

var (
	ctx         = context.Background()
	dev         = record.Environment{App: "shop", Name: "dev"}
	api, worker = dev.Service("api"), dev.Service("worker")
)

// A world is a deployed config with the images v1 to v3 pushed, and someone at a shell.
type world struct {
	*sim.Sim
	t          *testing.T
	v1, v2, v3 string

	caller    sandbox.Caller
	profiles  map[string]sandbox.Caller
	variables map[string]string
	// meanwhile runs each time that the command sleeps, and interrupt is its Ctrl-C.
	meanwhile func()
	interrupt func()
	// paused keeps the clock still while the command sleeps.
	paused bool
	// stalled makes each call hang until it is given up.
	stalled bool
	// network, if set, carries each call to the sandbox.
	network func(r *http.Request, send sender) (*http.Response, error)
	// stdout, if set, takes the place of the one that is recorded.
	stdout io.Writer
	// answer, if set, is what someone at a terminal types.
	answer string
	// piped is stdin if nobody is at a terminal.
	piped string
	cdk   *sim.CDK
}

func newWorld(t *testing.T, config string) *world {
	t.Helper()
	return worldIn(t, sim.New(t, sim.Options{}), config)
}

func worldIn(t *testing.T, s *sim.Sim, config string) *world {
	t.Helper()
	s.DeployConfig(config)
	w := &world{Sim: s, t: t, variables: map[string]string{"HOLDFAST_APP": "shop"}, cdk: &sim.CDK{Account: s.Account}}
	t.Cleanup(func() { rig.Equal(t, fmt.Sprint(w.Unsupported()), "[]") })
	w.v1, w.v2, w.v3 = w.push("v1"), w.push("v2"), w.push("v3")
	return w
}

// released returns the shop after the tags have been released to api in turn.
func released(t *testing.T, tags ...string) *world {
	t.Helper()
	w := newWorld(t, shop)
	for _, tag := range tags {
		rig.Equal(t, w.Release(api, tag).State, record.Succeeded)
	}
	return w
}

func (w *world) push(tag string) string { return w.Push("shop/api", tag) }

// holdfast runs a command line, and wants its exit code.
func (w *world) holdfast(exit int, line string, more ...string) rig.Result {
	w.t.Helper()
	var stdout, stderr strings.Builder
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.interrupt = cancel
	got := cli.Run(ctx, cli.Process{
		Stdin: strings.NewReader(w.answer + w.piped), Stdout: cmp.Or[io.Writer](w.stdout, &stdout), Stderr: &stderr, Now: w.Now, Sleep: w.sleep, LoadAWS: w.loadAWS,
		Getenv: func(name string) string { return w.variables[name] }, Version: "v1.2.3", Interactive: w.answer != "", StartCDK: w.cdk.Start,
		ReadHidden: func(context.Context) (string, error) { return w.answer, nil },
	}, append(strings.Fields(line), more...))
	result := rig.Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: got}
	w.t.Logf("$ holdfast %s\n%s%s", line, result.Stderr, result.Stdout)
	rig.Equal(w.t, got, exit)
	rig.Lacks(w.t, result.Output(), "\x1b", "\r")
	w.meanwhile = nil
	return result
}

func (w *world) sleep(ctx context.Context, d time.Duration) error {
	if !w.paused {
		w.Advance(d)
	}
	w.cdk.Step()
	if w.meanwhile != nil {
		w.meanwhile()
	}
	return ctx.Err()
}

// once runs do at the command's next sleep.
func (w *world) once(do func()) {
	w.meanwhile = func() {
		w.meanwhile = nil
		do()
	}
}

func (w *world) loadAWS(_ context.Context, profile, region string) (aws.Config, error) {
	caller, ok := w.profiles[profile]
	if profile == "" {
		caller = w.caller
	} else if !ok {
		return aws.Config{}, fmt.Errorf("no profile %s", profile)
	}
	if region != "" {
		caller.Region = region
	}
	cfg := w.Patient(caller)
	next := cfg.HTTPClient
	cfg.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		if w.stalled {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}
		if w.network != nil {
			return w.network(r, next.Do)
		}
		return next.Do(r)
	})
	return cfg, nil
}

// callsOf returns the actions that the administrator calls during do.
func (w *world) callsOf(do func()) string {
	before := len(w.Calls())
	do()
	var actions []string
	for _, call := range w.Calls()[before:] {
		if strings.HasSuffix(call.Caller, ":user/admin") {
			actions = append(actions, call.Action)
		}
	}
	return strings.Join(actions, " ")
}

func decode[V any](t *testing.T, result rig.Result) V {
	t.Helper()
	return rig.Decode[V](t, result.Stdout)
}

func digest(image string) string { return image[strings.Index(image, "sha256:"):] }
