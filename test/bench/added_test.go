package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
)

// These are on the sandbox's fake clock, so each run gives the same figures.

func reportExact(b *testing.B, ours, baseline time.Duration) {
	report(b, "s", ours.Seconds())
	report(b, "baseline-s", baseline.Seconds())
	report(b, "ratio", ours.Seconds()/baseline.Seconds())
}

const team = `
app: shop
registry: {region: us-east-1}
environments: {dev: {region: us-east-1}}
services:
  api: {image: {ecr: shop/api}, port: 80, routes: [{path: /api/*, priority: 1}]}
  web: {image: {ecr: shop/api}, port: 80, routes: [{path: /*, priority: 2}], preRelease: {command: [migrate]}, postRelease: {command: [smoke]}}
  front: {image: {ecr: shop/api}, port: 80, routes: [{path: /app/*, priority: 3}]}
  worker: {image: {ecr: shop/api}}
`

type fakeTeam struct {
	*sim.Sim
	b      *testing.B
	pushed int
}

func newFakeTeam(b *testing.B) *fakeTeam {
	t := &fakeTeam{Sim: sim.Deployed(b, team), b: b}
	t.release("api", "web", "front", "worker")
	return t
}

func (t *fakeTeam) service(name string) record.Service {
	return record.Environment{App: "shop", Name: "dev"}.Service(name)
}

func (t *fakeTeam) push() string {
	t.pushed++
	return t.Push("shop/api", fmt.Sprint("v", t.pushed))
}

// release returns the time from the first request until the last has succeeded.
func (t *fakeTeam) release(names ...string) (took time.Duration) {
	request, start := record.Request{Image: t.push()}, t.Now()
	if len(names) > 1 {
		request.Set = rig.Must(record.NewSet(fmt.Sprint("c", t.pushed), names))(t.b)
	}
	versions := map[string]int64{}
	for _, name := range names {
		versions[name] = t.Request(t.service(name), request.Encode())
	}
	for name, version := range versions {
		r := t.Await(t.service(name), version)
		rig.Equal(t.b, r.State, record.Succeeded)
		took = max(took, r.EndedAt.Sub(start))
	}
	return took
}

// atWorst returns the longest time, over starts throughout the minute.
func (t *fakeTeam) atWorst(run func() time.Duration) (longest time.Duration) {
	for second := 0; second < 60; second += 7 {
		t.Advance(t.Now().Truncate(time.Minute).Add(time.Duration(120+second) * time.Second).Sub(t.Now()))
		longest = max(longest, run())
	}
	return longest
}

// byHand updates the worker's stack with no controller, and waits until its task has stayed up as long as a release asks.
func (t *fakeTeam) byHand() time.Duration {
	worker, image, start := t.service("worker"), t.push(), t.Now()
	t.Put(worker.Parameter(record.AdmittedImage), image)
	t.UpdateWithPreviousTemplate(worker.StackName())
	running := t.Service(worker.StackName())
	listed := rig.Must(t.ECS.ListTasks(t.b.Context(), &ecs.ListTasksInput{Cluster: running.ClusterArn, ServiceName: running.ServiceName}))(t.b)
	task := rig.Must(t.ECS.DescribeTasks(t.b.Context(), &ecs.DescribeTasksInput{Cluster: running.ClusterArn, Tasks: listed.TaskArns}))(t.b).Tasks[0]
	settle := rig.Must(t.Store.Read(t.b.Context(), worker))(t.b).Spec.Settle.Duration()
	return max(t.Now().Sub(start), task.StartedAt.Add(settle).Sub(start))
}

func BenchmarkWaiting(b *testing.B) {
	b.Run("release-against-update-by-hand", func(b *testing.B) {
		t := newFakeTeam(b)
		ours := t.atWorst(func() time.Duration { return t.release("worker") })
		t.Down = true
		reportExact(b, ours, t.byHand())
	})
	// No member rolls out before every migration has passed. That costs most if the slowest rollout is another member's.
	for name, set := range map[string][]string{
		"set-of-three-against-slowest-alone":           {"api", "web", "front"},
		"set-with-a-slow-worker-against-slowest-alone": {"api", "web", "worker"},
	} {
		b.Run(name, func(b *testing.B) {
			t := newFakeTeam(b)
			var slowest time.Duration
			for _, name := range set {
				slowest = max(slowest, t.atWorst(func() time.Duration { return t.release(name) }))
			}
			reportExact(b, t.atWorst(func() time.Duration { return t.release(set...) }), slowest)
		})
	}
}
