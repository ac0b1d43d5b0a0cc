package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/test/sandbox"
)

func TestHistoryKeepsAHundredVersionsAndRestartsAfterADelete(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	for i := range 105 {
		w.put("/p", fmt.Sprint(i+1))
	}
	history := must(w.ssm.GetParameterHistory(ctx, &ssm.GetParameterHistoryInput{Name: new("/p"), MaxResults: new(int32(50))}))
	want(t, "oldest", history.Parameters[0].Version, 6)
	want(t, "another page", history.NextToken != nil, true)
	want(t, "by version", w.get("/p:50"), "50")

	must(w.ssm.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: new("/p")}))
	w.put("/p", "again")
	want(t, "first version", w.get("/p:1"), "again")
}

func TestBadValuesAreRefused(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	for _, value := range []string{"", "{{ssm:x}}", strings.Repeat("x", 4097)} {
		wantError(t, w.write("/p", value), "ValidationException")
	}
	w.put("/p", "a")
	wantError(t, errorOf(w.ssm.PutParameter(ctx, &ssm.PutParameterInput{Name: new("/p"), Value: new("b")})), "ParameterAlreadyExists")
}

func TestAllowedPatternBindsLaterWrites(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	must(w.ssm.PutParameter(ctx, &ssm.PutParameterInput{Name: new("/p"), Value: new("1"), Type: "String", AllowedPattern: new(`\d+`)}))
	want(t, "accepted", w.write("/p", "none") == nil, false)
}

func TestFourthWriteInASecondIsThrottled(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.Throttle(true)
	for range 3 {
		w.put("/p", "a")
	}
	wantError(t, w.write("/p", "a"), "ThrottlingException")
	w.Advance(time.Second)
	w.put("/p", "a")
}

func TestStackMayResolveAStaleValue(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	w.StaleParameters(func(string) bool { return true })
	w.put("/image", "app:v2")
	want(t, "stale read", w.get("/image"), "app:v1")
	wantError(t, w.startUpdate("web"), "No updates")
	w.Advance(3 * time.Second)
	want(t, "later read", w.get("/image"), "app:v2")
}

func TestAccountsAndRegionsAreApart(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.put("/p", "a")
	for _, caller := range []sandbox.Caller{{Region: "eu-west-1"}, {Account: "222222222222"}} {
		out := must(ssm.NewFromConfig(w.Config(caller)).GetParameters(ctx, &ssm.GetParametersInput{Names: []string{"/p", "/cdk-bootstrap/hnb659fds/version"}}))
		want(t, "missing", fmt.Sprint(out.InvalidParameters), "[/p]")
	}
}

func TestListingMayLagOtherReads(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.put("/a/old", "1")
	w.Advance(time.Minute)
	w.StaleListings(func(string) bool { return true })
	w.put("/a/old", "2")
	w.put("/a/old", "3")
	w.put("/a/new", "1")
	listed := func() (all string) {
		for _, p := range must(w.ssm.DescribeParameters(ctx, &ssm.DescribeParametersInput{MaxResults: new(int32(2))})).Parameters {
			all += fmt.Sprint(*p.Name, ":", p.Version, " ")
		}
		return all
	}
	want(t, "value", w.get("/a/old"), "3")
	want(t, "listing", listed(), "/a/old:1 ")
	w.Advance(10 * time.Second)
	want(t, "later listing", listed(), "/a/new:1 /a/old:3 ")
}
