package released

import (
	"context"
	"fmt"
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
)

const shop = `
app: shop
registry: {region: us-east-1}
services:
  api:
    image: {ecr: shop/api}
    port: 8080
    routes: [{path: /*}]
    count: 2
    env: {NOTE: before}
    preRelease: {command: [app, migrate], timeout: 5m}
environments:
  dev: {region: us-east-1}
`

// The names are spelled out, since they are released too.
const (
	apiStack = "shop-dev-service-api"
	apiPath  = "/holdfast/shop/dev/api/"
)

var api = record.Environment{App: "shop", Name: "dev"}.Service("api")

// A world is a sandbox with someone at a shell.
type world struct {
	*sim.Sim
	t *testing.T
	// person is the SDK configuration of the commands.
	person aws.Config
	// images holds the pushed images by tag.
	images map[string]string
	cdk    *sim.CDK
	// stdin is what is piped to the commands.
	stdin string
	// killed, if set, says when a command ends with no last word to AWS.
	killed func() bool
}

func newWorld(t *testing.T, options sim.Options, assembly synth.Assembly) *world {
	t.Helper()
	w := &world{Sim: sim.New(t, options), t: t, images: map[string]string{}}
	w.person = w.Patient(w.Caller)
	w.cdk = &sim.CDK{Account: w.Account}
	w.DeployAssembly(assembly)
	for _, tag := range []string{"v1", "v2", "v3", "crash", "badtask", "hangtask", "failon-smoke", "failon-report"} {
		w.images[tag] = w.PushManifest("shop/api", tag, manifest(tag))
	}
	return w
}

// manifest gives the digests that are on the tapes.
func manifest(tag string) string {
	const mediaType = "application/vnd.oci.image.manifest.v1+json"
	return fmt.Sprintf(`{"schemaVersion":2,"mediaType":%q,"annotations":{"tag":%q}}`, mediaType, tag)
}

// holdfast runs a command line.
func (w *world) holdfast(line string) rig.Result {
	alive, kill := context.WithCancel(w.t.Context())
	defer kill()
	cfg := w.person
	cfg.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
		if alive.Err() != nil {
			return nil, &smithyhttp.RequestSendError{Err: alive.Err()}
		}
		return w.person.HTTPClient.Do(request)
	})
	sleep := func(ctx context.Context, d time.Duration) error {
		w.Advance(d)
		w.cdk.Step()
		if w.killed != nil && w.killed() {
			kill()
		}
		return ctx.Err()
	}
	return runUntil(alive, line, cli.Process{
		Stdin: strings.NewReader(w.stdin), Now: w.Now, Sleep: sleep, StartCDK: w.cdk.Start,
		LoadAWS: func(context.Context, string, string) (aws.Config, error) { return cfg, nil },
	})
}

func run(t *testing.T, line string, p cli.Process) rig.Result { return runUntil(t.Context(), line, p) }

func runUntil(ctx context.Context, line string, p cli.Process) rig.Result {
	var stdout, stderr strings.Builder
	p.Stdout, p.Stderr, p.Version = &stdout, &stderr, "v1.0.0"
	p.Getenv = func(name string) string { return map[string]string{"HOLDFAST_APP": "shop"}[name] }
	exit := cli.Run(ctx, p, strings.Fields(line))
	return rig.Result{Stdout: stdout.String(), Stderr: stderr.String(), Exit: exit}
}

// do runs command lines that must succeed.
func (w *world) do(lines ...string) {
	w.t.Helper()
	for _, line := range lines {
		if result := w.holdfast(line); result.Exit != 0 {
			w.t.Fatalf("holdfast %s: %s", line, result.Output())
		}
	}
}
