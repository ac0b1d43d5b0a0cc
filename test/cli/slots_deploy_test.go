package cli

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// renaming returns the deploy role's deployment of a new name for web's variable.
func (w slots) renaming(edits ...string) deployment {
	config := strings.NewReplacer(append(edits, "OLD_NAME", "NEW_NAME")...).Replace(slotted)
	w.caller = sandbox.Caller{ARN: w.Output("shop-dev-release", "DeployRole")}
	return deployment{w.world, synth.Config(w.t, config).Copy(w.t)}
}

// renamed lists those of web and its copies whose stacks have the new name.
func (w slots) renamed() (names []string) {
	for _, name := range []string{"web", "web-p1", "web-p2", "web-p3"} {
		definition := w.TaskDefinition(w.Output(dev.Service(name).StackName(), record.OutputTaskDefinition))
		for _, variable := range definition.ContainerDefinitions[0].Environment {
			if *variable.Name == "NEW_NAME" {
				names = append(names, name)
			}
		}
	}
	return names
}

func (w slots) held() (names []string) {
	for _, pause := range rig.Must(w.Store.Pauses(ctx, dev))(w.t) {
		if pause.Lease > 0 {
			names = append(names, pause.Services...)
		}
	}
	return names
}

func (w slots) breakService(stack string, ops ...sandbox.Operation) {
	w.FailResource(func(in, _, kind string, op sandbox.Operation) error {
		if in == stack && kind == "AWS::ECS::Service" && slices.Contains(ops, op) {
			return errors.New("the service is broken")
		}
		return nil
	})
}

var allOfWeb = []string{"web", "web-p1", "web-p2", "web-p3"}

func TestDeployTakesTheCopiesLastUnderAHoldOfTheirOwn(t *testing.T) {
	w := newSlots(t)
	d, held := w.renaming(), map[string][]string{}
	w.cdk.Executed = func(stack assembly.Stack) { held[stack.Name] = w.held() }
	outputs := rig.WriteFile(t, "outputs.json", "")
	out := d.deploy(0, "--yes -- --ci -O "+outputs+" --verbose")
	rig.Contains(t, rig.ReadFile(t, outputs), `"`+web.StackName()+`"`)
	rig.Lacks(t, rig.ReadFile(t, outputs), webP1.StackName())
	rig.Contains(t, strings.Join(w.cdk.Runs[1], " "), "--ci --verbose")
	rig.Equal(t, held[web.StackName()], []string{"web"})
	rig.Equal(t, held[webP2.StackName()], allOfWeb[1:])
	rig.Equal(t, w.renamed(), allOfWeb)
	w.WantRunning(webP1.StackName(), w.pr1, 1)
	rig.Contains(t, out.Stdout, "Deployed shop-dev-service-web, 3 copies.")
	rig.Contains(t, out.Stderr, "deploying 3 copies")
	rig.Lacks(t, out.Stderr, "web-p")
	rig.Equal(t, decode[struct{ Deployed []string }](t, d.deploy(0, "--json")).Deployed, []string{})
}

func TestDeployImageLeavesTheCopiesOutOfItsSet(t *testing.T) {
	w := newSlots(t)
	rig.Equal(t, w.Release(api, "v1").State, record.Succeeded)
	d := w.renaming()
	rig.Contains(t, w.refused(2, "deploy --env dev --yes --image web-p1=c1 --assembly "+d.folder), "a copy of web", "holdfast preview up")
	rig.Contains(t, d.deploy(2, "--yes --image wev=v2").Stderr, "use one of api, web\n")
	rig.Equal(t, len(w.cdk.Runs), 0)

	out := d.deploy(0, "--yes --image web=v2 --image api=v2")
	rig.Contains(t, out.Stdout, "web: release 2 succeeded")
	rig.Lacks(t, strings.Join(w.cdk.Runs[0], " "), "-p1", "-p2")
	rig.Equal(t, w.renamed(), allOfWeb)
	w.WantRunning(web.StackName(), w.v2, 1)
	w.WantRunning(webP1.StackName(), w.pr1, 1)
}

func TestCopyThatFailsItsUpdateStopsNoOtherStack(t *testing.T) {
	w := newSlots(t)
	w.breakService(webP1.StackName(), sandbox.Update)
	out := w.renaming().deploy(1, "--yes -- --concurrency 1")
	rig.Contains(t, out.Stderr, "own stacks are up to date", "not deployed: shop-dev-service-web-p1", "holdfast preview down")
	rig.Equal(t, w.renamed(), []string{"web", "web-p2", "web-p3"})
	rig.Equal(t, w.held(), nil)
}

func TestStuckCopyStopsNoOtherStack(t *testing.T) {
	w := newSlots(t)
	w.breakService(webP1.StackName(), sandbox.Update, sandbox.Rollback)
	w.Push("shop/api-preview", "c2")
	rig.Equal(t, w.Release(webP1, "c2").State, record.Failed)
	rig.Equal(t, w.Settle(webP1.StackName()), "UPDATE_ROLLBACK_FAILED")

	d := w.renaming()
	rig.Contains(t, d.deploy(1, "--yes").Stderr, "shop-dev-service-web-p1 is in UPDATE_ROLLBACK_FAILED")
	rig.Equal(t, w.renamed(), []string{"web", "web-p2", "web-p3"})
	rig.Contains(t, d.deploy(1, cure).Stderr, "the rollback did not succeed")
	w.FailResource(nil)
	d.deploy(0, cure)
	rig.Equal(t, w.renamed(), allOfWeb)
}

func TestOwnServicesDoNotWaitForAPreviewsRelease(t *testing.T) {
	w := newSlots(t)
	w.Push("shop/api-preview", "crash")
	w.Request(webP1, "crash")
	w.Reaches(webP1, record.RollingOut)
	wasBusy := false
	w.cdk.Executed = func(stack assembly.Stack) {
		wasBusy = wasBusy || stack.Name == web.StackName() && w.Status(webP1).Active.Exists()
	}
	w.renaming().deploy(0, "--yes")
	rig.Equal(t, wasBusy, true)
	rig.Equal(t, w.renamed(), allOfWeb)
}

func TestDeployWithNothingForABusyCopyLeavesItAlone(t *testing.T) {
	w := newSlots(t)
	d := w.renaming("OLD_NAME", "OLD_NAME")
	w.Push("shop/api-preview", "c2")
	for _, line := range []string{"release web-p1 --image c2", "preview down pr-1"} {
		w.asAdmin(0, line+" --env dev --no-wait")
		w.Until(func() bool { return strings.HasSuffix(string(w.Stack(webP1.StackName()).StackStatus), "IN_PROGRESS") },
			func() string { return "an update" })
		began := w.Now()
		rig.Lacks(t, d.deploy(0, "--yes").Output(), "p1")
		rig.Equal(t, len(w.cdk.Runs), 0)
		rig.Equal(t, w.Now(), began)
		w.Advance(20 * time.Minute)
	}
}

func TestDeployGoesOnWhileAPreviewCloses(t *testing.T) {
	w := newSlots(t)
	d := w.renaming()
	w.asAdmin(0, "preview down pr-1 --env dev --no-wait")
	w.Advance(10 * time.Second)
	d.deploy(0, "--yes --timeout 30m")
	rig.Equal(t, w.renamed(), allOfWeb)
	w.Advance(10 * time.Minute)
	rig.Contains(t, w.asAdmin(0, "status --env dev").Stdout, "3 of 3")
}

func TestDeployAddsSlotsAndStopsAtRemovingOneThatIsTaken(t *testing.T) {
	w := newSlots(t)
	rig.Contains(t, w.renaming("slots: 3", "slots: 5").deploy(0, "--yes").Stdout, "4 new, 3 changed")
	none := w.renaming("    previews: {slots: 3, services: {web: {}, api: {}}}\n", "")
	rig.Contains(t, none.deploy(1, "--yes").Stderr, "holdfast preview down pr-1 --env dev", "--allow preview-closed")
}

func TestManyCopiesAreDeployedUnderHoldsThatFit(t *testing.T) {
	w := newSlots(t)
	w.DeployConfig(rig.Edit(t, slotted, "slots: 3", "slots: 32"))
	d, most := w.renaming("slots: 3", "slots: 32", "    count: 1\n  web:", "    count: 1\n    env: {A: b}\n  web:"), 0
	w.cdk.Executed = func(assembly.Stack) { most = max(most, len(w.held())) }
	rig.Contains(t, d.deploy(0, "--yes -- --concurrency 30").Stdout, "shop-dev-service-web, 64 copies.")
	rig.Equal(t, most, 60)
}

func TestCopyThatSomeoneElseHasDeployedMeanwhileIsNotOverwritten(t *testing.T) {
	w := newSlots(t)
	theirs := synth.Config(t, rig.Edit(t, slotted, "OLD_NAME", "THEIRS")).Stacks[webP2.StackName()]
	w.cdk.Executed = func(assembly.Stack) { w.Deploy(webP2.StackName(), theirs.Body) }
	rig.Contains(t, w.renaming().deploy(1, "--yes").Stderr, "someone else has deployed shop-dev-service-web-p2")
	rig.Equal(t, w.renamed(), []string{"web"})
}
