package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestDeployOfSeveralImagesIsASet(t *testing.T) {
	d := newDeployment(t)
	d.Release(api, "v1")
	out := d.deploy(1, "--yes --image api=v2 --image web="+d.push("v2-failon-smoke"))
	rig.Contains(t, out.Stderr, "api: release 2 failed: "+says.SetFailedIn("web")+says.TaskFailed(says.PostRelease))
	rig.Lacks(t, out.Stdout, "Deployed")
	d.Advance(time.Minute)
	d.wantAtRest(d.v1, "OLD_NAME")
	d.WantRunning(api.StackName(), d.v1, 1)

	out = d.deploy(1, "--yes --image api=missing --image web=v2")
	rig.Contains(t, out.Stderr, "web: release 3 failed: "+says.SetFailedIn("api"), "does not exist")

	d.deploy(0, "--yes --image api=v2 --image web=v2")
	d.Advance(time.Minute)
	d.wantAtRest(d.v2, "NEW_NAME")
	d.WantRunning(api.StackName(), d.v2, 1)
}

func TestSameDeployBringsUpAStackThatWasCancelledAsTheLastGatesOpened(t *testing.T) {
	const line = "--yes --image api=v2 --image web=v2"
	d := newDeployment(t)
	d.Release(api, "v1")
	d.killWhen(func() bool { return d.active().Stage == record.Checking })
	d.deploy(1, line)
	d.network = nil
	for d.active().Exists() && d.active().Stage != record.Completing {
		d.Advance(100 * time.Millisecond)
	}
	rig.Must(d.CFN.CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: new(api.StackName())}))(t)
	d.Advance(30 * time.Minute)
	rig.Equal(t, []record.State{d.Status(api).State, d.Status(web).State}, []record.State{record.Failed, record.Succeeded})

	d.deploy(0, line)
	d.Advance(time.Minute)
	d.wantAtRest(d.v2, "NEW_NAME")
	d.WantRunning(api.StackName(), d.v2, 1)
}

func TestDeployUpdatesNineStacksAtOnceThoughTheyNeedEachOther(t *testing.T) {
	config := "app: shop\nregistry: {region: us-east-1}\nenvironments: {dev: {region: us-east-1}}\nservices:\n" +
		"  s0: {image: {ecr: shop/api}, port: 80, allowFrom: [s1, s8], preRelease: {command: [migrate]}}\n"
	images := ""
	for i := range 9 {
		if images += fmt.Sprintf(" --image s%d=v2", i); i > 0 {
			config += fmt.Sprintf("  s%d: {image: {ecr: shop/api}}\n", i)
		}
	}
	w := newWorld(t, config)
	line := "deploy --env dev --yes --assembly " + synth.Config(t, config).Dir + images
	rig.Contains(t, w.holdfast(2, line+" -- --concurrency 4").Stderr, "--concurrency 4", "all 9 images")
	w.holdfast(0, line)
	for i := range 9 {
		w.WantRunning(dev.Service(fmt.Sprint("s", i)).StackName(), w.v2, 1)
	}
}

func TestDeployLetsGoOfItsHoldForASetThatStartsUnderIt(t *testing.T) {
	d := newDeployment(t)
	d.Release(api, "v1")
	request := record.Request{Image: "v2", Set: rig.Must(record.NewSet("c2", []string{"api", "web"}))(t)}.Encode()
	// The hold is written once web has started, and before api has.
	d.network = func(r *http.Request, send sender) (*http.Response, error) {
		if !strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".PutParameter") {
			return send(r)
		}
		d.network = nil
		d.Request(api, request)
		d.Advance(8 * time.Second)
		d.Request(web, request)
		for !d.Status(web).Active.Exists() {
			d.Advance(10 * time.Millisecond)
		}
		rig.Equal(t, d.Status(api).Active.Exists(), false)
		return send(r)
	}
	out := d.with("OLD_NAME: x", "OLD_NAME: y").deploy(0, "--yes --timeout 30m")
	rig.Contains(t, out.Stderr, "part of a set")
	rig.Equal(t, d.Status(api).Good+d.Status(web).Good, d.v2+d.v2)
}
