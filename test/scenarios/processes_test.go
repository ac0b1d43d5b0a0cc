package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// applications has services of several processes: one that rolls, one that shifts traffic, and the largest.
var applications = `
app: shop
registry: {region: us-east-1}
environments:
  dev: {region: us-east-1}
x-all: &all {image: {ecr: shop/api}, env: {NOTE: one}}
services:
  site:
    <<: *all
    port: 80
    routes: [{path: /site/*}]
    scaling: {min: 1, max: 4, cpuPercent: 60}
    preRelease: {command: [bin/migrate]}
    postRelease: {command: [bin/smoke], timeout: 3m}
    processes: {mail: {command: [bin/jobs, mail], scaling: {min: 1, max: 4, cpuPercent: 60}}}
  canary:
    <<: *all
    port: 80
    routes: [{path: /*}]
    deployment: {strategy: canary, stepTime: 10m, bakeTime: 10m, rollbackAlarms: [errors]}
    processes: {mail: {command: [bin/jobs, mail]}}
  many: {<<: *all, processes: {` + tenProcesses() + `}}
`

func tenProcesses() string {
	var processes []string
	for i := range record.MaxProcesses {
		processes = append(processes, fmt.Sprintf("p%d: {command: [work, queue%[1]d]}", i))
	}
	return strings.Join(processes, ", ")
}

var site, canary, many = dev.Service("site"), dev.Service("canary"), dev.Service("many")

// application returns the applications with v1 running in one of them.
func application(t *testing.T, service record.Service) *world {
	t.Helper()
	w := newWorld(t, applications, sim.Options{})
	w.ends(service, w.Request(service, "v1"), record.Succeeded)
	return w
}

// changedApplication returns a service's template with another variable, and with one more process for the site.
func changedApplication(t *testing.T, service record.Service) string {
	t.Helper()
	config := rig.Edit(t, applications, "NOTE: one", "NOTE: two")
	config = rig.Edit(t, config, "processes: {mail:", "processes: {worker: {command: [work]}, mail:")
	return synth.Config(t, config).Stacks[service.StackName()].Body
}

// allRun wants the image admitted, and so many processes set to run it.
func (w *world) allRun(service record.Service, image string, processes int) {
	w.t.Helper()
	rig.Equal(w.t, append([]string{}, w.Images(service.StackName())...), slices.Repeat([]string{image}, processes))
	rig.Equal(w.t, w.Get(service.Parameter(record.AdmittedImage)), image)
}

func TestOneWriteMovesTenProcessesInOneStackUpdate(t *testing.T) {
	w := application(t, many)
	before := w.count("cloudformation:UpdateStack")
	w.ends(many, w.Request(many, "v2"), record.Succeeded)
	w.allRun(many, w.v2, 11)
	rig.Equal(t, w.count("cloudformation:UpdateStack")-before, 1)
}

func TestImageThatFailsInOneProcessMovesNone(t *testing.T) {
	w := application(t, many)
	w.push("v2-failon-queue7")
	r := w.ends(many, w.Request(many, "v2-failon-queue7"), record.Failed, says.Exited(1))
	rig.Equal(t, r.FailedProcess, "p7")
	w.allRun(many, w.v1, 11)
}

func TestFailedMigrationMovesNoProcess(t *testing.T) {
	w := application(t, site)
	w.push("v2-failon-migrate")
	w.ends(site, w.Request(site, "v2-failon-migrate"), record.Failed, says.TaskFailed(says.PreRelease))
	w.allRun(site, w.v1, 2)
}

func TestFailedCanaryNeverReachesTheWorkers(t *testing.T) {
	w := application(t, canary)
	request := w.Request(canary, "v2")
	w.Until(func() bool { return w.share(w.v2) == 10 }, func() string { return "the canary" })
	w.SetAlarm("errors", true)
	w.Until(func() bool {
		rig.Equal(t, w.Images(canary.StackName())[1], w.v1)
		return !w.Status(canary).Busy()
	}, func() string { return "the release to end" })
	w.ends(canary, request, record.Failed, "alarm")
	w.allRun(canary, w.v1, 2)
}

// This is also the step at which two services are folded into one.
func TestDeployKeepsTheImageAndCountOfEveryProcessAndStartsANewOneOnIt(t *testing.T) {
	w := application(t, site)
	w.ends(site, w.Request(site, "v2"), record.Succeeded)
	w.ScaleAll(site.StackName(), 3)

	w.Deploy(site.StackName(), changedApplication(t, site))
	w.allRun(site, w.v2, 3)
	w.ends(site, w.Request(site, "v3"), record.Succeeded)
	w.allRun(site, w.v3, 3)
	var counts []int32
	for _, service := range w.Services(site.StackName()) {
		counts = append(counts, service.DesiredCount)
	}
	rig.Equal(t, counts, []int32{3, 3, 1})
}

func TestProgressCostsABoundedNumberOfWrites(t *testing.T) {
	w := application(t, many)
	start, before := w.Now(), w.Status(many).Revision
	w.push("v2-crash")
	w.ends(many, w.Request(many, "v2-crash"), record.Failed)
	const ofTheReleaseItself = 12
	if writes, most := w.Status(many).Revision-before, ofTheReleaseItself+int64(w.Now().Sub(start).Seconds()/10); writes > most {
		t.Errorf("the status was written %d times; want at most %d", writes, most)
	}
}

func TestManyCrashesCostTheControllerTheReadsOfOne(t *testing.T) {
	w := application(t, many)
	w.Advance(time.Minute)
	w.LoseEvents(isSweep)
	crash := sandbox.Event{Source: "aws.ecs", Detail: []byte(`{"group": "service:any", "containers": [{"image": "any"}]}`)}
	reads := func(crashes int) int {
		before := w.count("ssm:GetParameters")
		for range crashes {
			w.Redeliver(crash)
		}
		w.Advance(time.Minute)
		return w.count("ssm:GetParameters") - before
	}
	rig.Equal(t, [2]int{reads(1), reads(50)}, [2]int{2, 2})
}
