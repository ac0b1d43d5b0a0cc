package released

import (
	"strings"
	"time"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// shopWith returns the shop's config with more keys in its service.
func shopWith(keys ...string) string {
	return strings.Replace(shop, "environments:", "    "+strings.Join(keys, "\n    ")+"\nenvironments:", 1)
}

var (
	withProcesses = app{"processes", shopWith(
		"postRelease: {command: [app, smoke]}",
		"processes: {mail: {command: [app, mail], scaling: {min: 1, max: 4, cpuPercent: 60}}}",
	)}
	withCanary = app{"canary", shopWith("deployment: {strategy: canary, stepTime: 1m, bakeTime: 1m}")}
)

var processStories = []story{
	{
		name: "failed-smoke-test", app: withProcesses, meets: []string{"checking", "restoring"},
		act:     func(w *world) { w.do(releaseV1, request+"failon-smoke") },
		history: []string{"1 succeeded v1", "2 failed failon-smoke"}, runs: "v1", migrations: 2,
		then: func(w *world) { rig.Equal(w.t, w.Images(apiStack), []string{w.images["v1"], w.images["v1"]}) },
	},
	{
		name: "cancelled-migration",
		act: func(w *world) {
			w.do(releaseV1, request+"hangtask")
			w.Advance(time.Minute)
			w.do("cancel api --env dev --no-wait --note stuck")
		},
		history: []string{"1 succeeded v1", "3 succeeded", "2 failed hangtask"}, runs: "v1", migrations: 2,
	},
	{
		name: "quick-rollback", app: withCanary, meets: []string{"finishing"},
		act: func(w *world) {
			w.do(releaseV1, "release api --env dev --image v2", "rollback api --env dev --no-wait")
		},
		history: []string{"1 succeeded v1", "2 succeeded v2", "3 succeeded v1"}, runs: "v1", migrations: 2,
		then: func(w *world) { rig.Equal(w.t, w.given("HoldfastQuick"), "false") },
	},
}

var countStories = []story{
	{
		name: "held-counts", app: withProcesses, meets: []string{"count-untold"},
		act: func(w *world) {
			w.do(releaseV1, "scale api --env dev --count 3 --reason sale", "scale api/mail --env dev --min 5 --max 8")
		},
		then: func(w *world) {
			rig.Equal(w.t, w.given("HoldfastMin"), "3")
			w.do("release api --env dev --image v2")
			rig.Equal(w.t, w.scalingBounds(), record.Bounds{Min: 5, Max: 8})
			rig.Contains(w.t, w.holdfast("status api --env dev").Stdout, "sale")
		},
		history: []string{"1 succeeded v1", "2 succeeded v2"}, runs: "v2", migrations: 2, tasks: 3,
	},
	{
		name: "held-counts-that-end", app: withProcesses, meets: []string{"count-untold"},
		act: func(w *world) {
			w.do(releaseV1, "scale api --env dev --count 3", "scale api/mail --env dev --min 5 --for 5m")
			w.Advance(2 * time.Minute)
			w.do("scale api --env dev --reset")
		},
		then: func(w *world) {
			rig.Equal(w.t, w.given("HoldfastMin"), "-1")
			rig.Equal(w.t, w.scalingBounds(), record.Bounds{Min: 1, Max: 4})
		},
		history: []string{"1 succeeded v1"}, runs: "v1", migrations: 1,
	},
	{
		name: "unproven-image-wakes", meets: []string{"goodProof"},
		act: func(w *world) {
			w.do(releaseV1, "scale api --env dev --count 0")
			w.Advance(2 * time.Minute)
			w.do("release api --env dev --image v2", "scale api --env dev --reset")
		},
		then:    func(w *world) { rig.Contains(w.t, w.Get(apiPath+"proven"), w.images["v1"], w.images["v2"]) },
		history: []string{"1 succeeded v1", "2 succeeded v2"}, runs: "v2", migrations: 2,
	},
}

// given returns the value of a parameter of the service's stack.
func (w *world) given(name string) string {
	for _, p := range w.Stack(apiStack).Parameters {
		if *p.ParameterKey == name {
			return *p.ParameterValue
		}
	}
	return ""
}

// scalingBounds returns those of the only process that scales.
func (w *world) scalingBounds() record.Bounds {
	in := &scaling.DescribeScalableTargetsInput{ServiceNamespace: "ecs"}
	target := rig.Must(scaling.NewFromConfig(w.person).DescribeScalableTargets(w.t.Context(), in))(w.t).ScalableTargets[0]
	return record.Bounds{Min: int(*target.MinCapacity), Max: int(*target.MaxCapacity)}
}
