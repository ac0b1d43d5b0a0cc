package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// crowd is a config whose services each have a route, a job, a secret and three stores. Every tenth has a second process.
func crowd(services int) string {
	config := "app: shop\nregistry: {region: us-east-1}\nstores: {db: {postgres: {}}, orders: {queue: {}}, uploads: {bucket: {}}}\nservices:\n"
	for i := range services {
		config += fmt.Sprintf(`  s%02[1]d:
    image: {ecr: shop/api}
    port: 8080
    routes: [{path: /%[1]d/*, priority: %[2]d}]
    secrets: {TOKEN: {ssm: /shop/token}}
    uses: {DATABASE_URL: db, ORDERS: orders, UPLOADS: uploads}
    jobs: {report: {schedule: 'cron(0 0 1 6 ? *)', command: [report]}}
`, i, i+1)
		if i%10 == 0 {
			config += "    processes: {mail: {command: [mail]}}\n"
		}
	}
	return config + "environments:\n  dev:\n    region: us-east-1\n" + operator
}

// crowded returns a crowd that runs v1, as its operator sees it.
func crowded(t *testing.T, config string, services int) *world {
	w := newWorld(t, config).asOperator()
	w.Put("/shop/token", "secret")
	for i := range services {
		w.Request(dev.Service(fmt.Sprintf("s%02d", i)), "v1")
	}
	w.Advance(15 * time.Minute)
	return w
}

// countedStatus returns the JSON of the environment's status, and the requests that it took: in all, and by action.
func (w *world) countedStatus(exit int) (out rig.Result, total int, byAction map[string]int) {
	w.t.Helper()
	before, byAction := len(w.Calls()), map[string]int{}
	out = w.holdfast(exit, "status --env dev --json")
	for _, call := range w.Calls()[before:] {
		if !call.Implied && strings.Contains(call.Caller, "Operator") {
			total++
			byAction[call.Action]++
		}
	}
	w.t.Log(total, byAction)
	return out, total, byAction
}

// wantAsEachAlone compares a status with that of some of its services alone, for which no snapshot is used.
func (w *world) wantAsEachAlone(together rig.Result, services ...int) {
	w.t.Helper()
	rows := decode[[]json.RawMessage](w.t, together)
	for _, i := range services {
		alone := w.holdfast(0, fmt.Sprintf("status s%02d --env dev --json", i))
		rig.Equal(w.t, string(rows[i]), string(decode[[]json.RawMessage](w.t, alone)[0]))
	}
}

func TestStatusOfHundredServicesTakesFewCallsUnderTheOperatorRole(t *testing.T) {
	const services, most = 100, 150
	w := crowded(t, crowd(services), services)
	out, calls, _ := w.countedStatus(0)
	rig.Equal(t, min(calls, most), calls)
	for _, each := range []string{`"state": "succeeded"`, `"DATABASE_URL"`, `"ORDERS"`, `"UPLOADS"`} {
		rig.Equal(t, fmt.Sprint(each, strings.Count(out.Stdout, each)), fmt.Sprint(each, services))
	}
	w.wantAsEachAlone(out, 0, 1, 99)
}

func TestStatusOfManyServicesFindsStaleTasksInOneListing(t *testing.T) {
	w := crowded(t, crowd(12), 12)
	w.Deploy(dbStack, synth.Config(t, rig.Edit(t, crowd(12), "postgres: {}", "postgres: {passwordVersion: 2}")).Stacks[dbStack].Body)
	w.holdfast(0, "restart s03 --env dev")
	out, _, calls := w.countedStatus(0)
	rig.Equal(t, strings.Count(out.Stdout, `"restart"`), 11)
	rig.Equal(t, calls["ecs:ListTasks"], 2) // the running and the stopped
	w.wantAsEachAlone(out, 0, 3, 4)
}

func TestStatusTrustsNoSnapshotOfAStackThatHasChanged(t *testing.T) {
	w := crowded(t, crowd(12), 12)
	service := dev.Service("s01")
	const described = "cloudformation:DescribeStacks"
	_, _, atRest := w.countedStatus(0)
	rig.Equal(t, atRest[described], 3) // the stores

	before := w.Get(service.Parameter(record.StatusRecord))
	lessOne := strings.ReplaceAll(crowd(12), ", UPLOADS: uploads", "")
	w.Deploy(service.StackName(), synth.Config(t, lessOne).Stacks[service.StackName()].Body)
	w.Advance(time.Minute)
	out, _, calls := w.countedStatus(0)
	rig.Equal(t, strings.Count(out.Stdout, `"UPLOADS"`), 11)
	rig.Equal(t, calls[described], atRest[described]) // the controller has followed

	// With the controller down, the status would have stayed as it was.
	status := rig.Must(record.Decode[record.Status](before))(t)
	status.Revision = rig.Must(w.Store.Read(ctx, service))(t).Status.Revision
	rig.Must(w.Store.Swap(ctx, service, status))(t)
	w.paused = true
	out, _, calls = w.countedStatus(0)
	rig.Equal(t, strings.Count(out.Stdout, `"UPLOADS"`), 11)
	rig.Equal(t, calls[described], atRest[described]+1)
	w.wantAsEachAlone(out, 1)
}

func TestStatusOfManyServicesSaysTheSameWithoutTheListing(t *testing.T) {
	w := crowded(t, crowd(12), 12)
	w.besideConfig(crowd(12))
	want := w.holdfast(0, "status --env dev --json").Stdout
	w.refuseStacks("ListStacks")
	rig.Equal(t, w.holdfast(0, "status --env dev --json").Stdout, want)
}

func TestStatusOfManyServicesFindsTheUsersOfAQueueThatSomeoneHasNamed(t *testing.T) {
	w := crowded(t, strings.ReplaceAll(crowd(12), "    port:", "    env: {NAMED: orders}\n    port:"), 12)
	generated := w.storeID("orders")
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		answer, err := send(r)
		if err == nil && strings.Contains(answer.Header.Get("Content-Type"), "xml") {
			body := strings.ReplaceAll(string(rig.Must(io.ReadAll(answer.Body))(t)), generated, "orders")
			answer.Body, answer.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		}
		return answer, err
	}
	rig.Equal(t, strings.Count(w.holdfast(0, "status --env dev --json").Stdout, `"NAMED"`), 12)
}

func TestStatusDescribesStacksWithNoSnapshotAtOnceIfItMay(t *testing.T) {
	w := newWorld(t, crowd(12))
	var want rig.Result
	rig.Equal(t, strings.Count(w.callsOf(func() { want = w.holdfast(0, "status --env dev --json") }), "DescribeStacks"), 1+3)
	rig.Equal(t, w.asOperator().holdfast(0, "status --env dev --json").Stdout, want.Stdout)
}

func TestStatusOfManyServicesSeesThatARemovedOneIsProtected(t *testing.T) {
	w := crowded(t, crowd(12), 12)
	w.protect(dev.Service("s11").StackName(), true)
	w.DeployConfig(crowd(11))
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, "--no-enable-termination-protection")
}
