// Package scenarios tells, one behaviour at a time, what the real controller does in
// a sandbox on a fake clock.
package scenarios

import (
	"context"
	"strings"
	"testing"
	"time"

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
    scaling: {min: 2, max: 10, cpuPercent: 60}
    env: {NOTE: one}
    deployment: {timeout: 10m}
  worker:
    image: {ecr: shop/api}
    preRelease: {command: [app, migrate], timeout: 5m}
environments:
  dev: {region: us-east-1}
`

var (
	ctx         = context.Background()
	dev         = record.Environment{App: "shop", Name: "dev"}
	api, worker = dev.Service("api"), dev.Service("worker")
)

// A world is a deployed config with the images v1 to v3 pushed.
type world struct {
	*sim.Sim
	t          *testing.T
	v1, v2, v3 string
}

func newWorld(t *testing.T, config string, options sim.Options) *world {
	t.Helper()
	w := &world{Sim: sim.New(t, options), t: t}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(w.Log())
		} else {
			w.WantNothingUnmodelled() // every call is held to the synthesized policy
		}
	})
	w.DeployConfig(config)
	w.v1, w.v2, w.v3 = w.push("v1"), w.push("v2"), w.push("v3")
	return w
}

// released returns the shop with v1 running in the service.
func released(t *testing.T, service record.Service, readings ...sandbox.Readings) *world {
	t.Helper()
	w := newWorld(t, shop, sim.Options{Readings: append(readings, sandbox.Readings{})[0]})
	w.ends(service, w.Request(service, "v1"), record.Succeeded)
	return w
}

func (w *world) push(tag string) string { return w.Push("shop/api", tag) }

// ends waits for a release, and wants its state and parts of its reason.
func (w *world) ends(service record.Service, version int64, state record.State, reason ...string) record.Release {
	w.t.Helper()
	r := w.Await(service, version)
	if r.State != state {
		w.t.Fatalf("release %d is %s (%s); want %s", version, r.State, r.Reason, state)
	}
	rig.Contains(w.t, r.Reason, reason...)
	return r
}

// holds wants the image admitted and running.
func (w *world) holds(service record.Service, image string, count int) {
	w.t.Helper()
	w.WantRunning(service.StackName(), image, count)
	rig.Equal(w.t, w.Get(service.Parameter(record.AdmittedImage)), image)
}

// template returns a service's template for the shop with one edit.
func (w *world) template(service record.Service, old, replacement string) string {
	w.t.Helper()
	return synth.Config(w.t, rig.Edit(w.t, shop, old, replacement)).Stacks[service.StackName()].Body
}

// count returns how often the controller has made a call with success.
func (w *world) count(action string) int {
	n := 0
	for _, call := range w.Calls() {
		if call.Action == action && call.Error == "" && strings.Contains(call.Caller, "Controller") {
			n++
		}
	}
	return n
}

func (w *world) minutes(n int) { w.Advance(time.Duration(n) * time.Minute) }

func rollbackTo(image string) string {
	return record.Request{Image: image, Intent: record.Rollback}.Encode()
}
