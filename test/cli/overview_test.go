package cli

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

var spaces = regexp.MustCompile(`  +`)

// cells returns a table with a bar between its columns.
func cells(result rig.Result) string { return spaces.ReplaceAllString(result.Stdout, "|") }

func TestStatusShowsAnImageByItsTagAgeAndReleaser(t *testing.T) {
	w := released(t, "v1", "v2")
	w.Advance(3 * time.Hour)
	rig.Lacks(t, w.callsOf(func() { w.holdfast(0, "status --env dev") }), "GetParameterHistory", "ecr:")
	w.push("crash")
	w.Release(api, "crash")
	w.asOperator()
	table := cells(w.holdfast(0, "status --env dev"))
	rig.Contains(t, table, "api|3 failed|crash|v2|v2|v2|3h|admin|2/2")
	rig.Contains(t, w.holdfast(0, "status api --env dev").Stdout, w.v2+" (v2, released 3h ago by user/admin)")

	w.Request(api, record.Request{Image: w.v1, Intent: record.Rollback}.Encode())
	w.Await(api, 4)
	w.Skip(72 * time.Hour)
	rig.Contains(t, cells(w.holdfast(0, "status --env dev")), "api|4 succeeded|v1|v1|v1|v1|3d|admin|2/2")
	type origin struct {
		Tag     string
		Release int
	}
	rig.Equal(t, decode[[]struct{ Images map[string]origin }](t, w.holdfast(0, "status api --env dev --json"))[0].Images, map[string]origin{w.v1: {"v1", 4}})

	w.Release(api, digest(w.v3))
	w.ShipThroughECS(api.StackName(), w.v2)
	w.Advance(time.Minute)
	rig.Contains(t, cells(w.holdfast(1, "status --env dev")), "api|5 succeeded|v3|v3|v3|v2|3d|")
	w.WantNothingUnmodelled()
}

func TestStatusWithoutTheRightsForNamesStillAnswers(t *testing.T) {
	w := released(t)
	w.Release(api, digest(w.v1))
	w.Release(api, "absent")
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		if call := r.Header.Get("X-Amz-Target"); strings.HasSuffix(call, ".GetParameterHistory") || strings.HasSuffix(call, ".DescribeImages") {
			return deny()
		}
		return send(r)
	}
	rig.Contains(t, cells(w.holdfast(0, "status --env dev")), "|"+digest(w.v1)[:19]+"|", "since these credentials lack ssm:GetParameterHistory")
}

func TestStatusWithNoEnvironmentShowsThemAll(t *testing.T) {
	e := newEstate(t)
	e.Release(api, "v1")
	e.prod.Release(prodAPI, digest(e.v1))
	e.Skip(50 * time.Hour)
	e.Release(api, "v2")
	e.Advance(time.Hour)
	rig.Equal(t, cells(e.holdfast(0, "status")), "SERVICE|DEV|PROD\napi|v2 1/1 (1h, admin)|v1 1/1 (2d, admin)\nnightly|no release|no release\n"+
		"(controller)|(devel)|(devel)\n")
	rig.Lacks(t, e.holdfast(0, "status nightly").Stdout, "api")
	e.WantNothingUnmodelled()
	rig.Contains(t, e.holdfast(2, "status apo").Stderr, "Services here: api, nightly")
	rig.Contains(t, e.holdfast(2, "status api/mail").Stderr, "Pass --env")
	rig.Contains(t, e.holdfast(2, "status --env=").Stderr, says.UnusableName(""))
	rig.Equal(t, e.holdfast(0, "__complete status api", "").Stdout, "nightly\n:4\n")

	e.prod.ShipThroughECS(prodAPI.StackName(), e.v3)
	e.Advance(time.Minute)
	e.Request(api, "v3")
	e.Reaches(api, record.RollingOut)
	drift := e.holdfast(1, "status")
	rig.Contains(t, cells(drift), "-> v3 rolling-out|v3 1/1\n", "prod|api|drift|", "--env prod", "--region eu-west-1 --profile prod")
	rig.Contains(t, drift.Stderr, "drift in api in prod:")

	t.Chdir(t.TempDir())
	rig.Contains(t, e.holdfast(2, "status").Stderr, "no holdfast.yaml here", "pass --env")
}

func TestEnvironmentThatCannotBeReadHidesNoOther(t *testing.T) {
	type column struct {
		Environment, Region, Unknown string
		Services                     []status
	}
	e := newEstate(t)
	e.Release(api, "v1")
	e.prod.Release(prodAPI, "v1")
	powerless := *e.prod.TaskDefinition(*e.prod.Service(prodAPI.StackName()).TaskDefinition).TaskRoleArn
	for want, prod := range map[string]sandbox.Caller{
		"puts prod in " + prodAccount:    {},
		says.Denied("ssm:GetParameters"): {ARN: powerless},
	} {
		e.profiles["prod"] = prod
		rig.Contains(t, cells(e.holdfast(0, "status")), "api|v1 1/1 (", ")|unknown\n", "prod|(all)|unknown|", want)
	}
	delete(e.profiles, "prod")
	got := decode[[]column](t, e.holdfast(0, "status --json"))
	rig.Equal(t, [3]string{got[0].Environment, got[0].Services[0].Running, got[1].Region}, [3]string{"dev", e.v1, "eu-west-1"})
	rig.Contains(t, got[1].Unknown, "the AWS profile prod")
	delete(e.profiles, "dev")
	rig.Equal(t, strings.Count(e.holdfast(2, "status").Stdout, "unknown"), 2)
}
