package cli

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// killWhen ends the command and its cdk at a moment, with no last word to AWS.
func (w *world) killWhen(now func() bool) {
	w.meanwhile = func() {
		if now() {
			w.meanwhile = nil
			w.network = func(*http.Request, sender) (*http.Response, error) {
				return nil, &smithyhttp.RequestSendError{Err: context.Canceled}
			}
			w.interrupt()
		}
	}
}

// wantNoMix wants that no task of web's processes has run v1 with the new variable, or another image with the old one.
func (d deployment) wantNoMix() {
	d.t.Helper()
	seen := 0
	for _, event := range d.TakeEvents() {
		var task struct{ TaskDefinitionArn, Group string }
		if json.Unmarshal(event.Detail, &task) != nil || !strings.HasPrefix(task.Group, "service:") {
			continue
		}
		seen++
		if revision := d.revision(task.TaskDefinitionArn); (revision[0] == d.v1) != (revision[1] == "OLD_NAME") {
			d.t.Fatalf("a task ran %q", revision)
		}
	}
	rig.Equal(d.t, seen > 0, true)
}

func TestImageAndSettingsArriveInOneRevisionOrGoBackTogether(t *testing.T) {
	for tag, want := range map[string]struct {
		exit  int
		runs  int // of cdk
		words string
	}{
		"v2-good":           {0, 1, "release 2 succeeded"},
		"v2-failon-migrate": {1, 0, says.TaskFailed(says.PreRelease)},
		"v2-failon-mail":    {1, 1, says.Exited(1)},
		"v2-failon-smoke":   {1, 2, says.TemplatePutBack("shop-dev-service-web")},
	} {
		t.Run(tag, func(t *testing.T) {
			d := newDeployment(t)
			image, variable := d.push(tag), "NEW_NAME"
			rig.Contains(t, d.deploy(want.exit, "--yes --image web="+tag).Output(), want.words, "Image: changes to "+tag)
			rig.Equal(t, len(d.cdk.Runs), want.runs)
			if want.exit != 0 {
				image, variable = d.v1, "OLD_NAME"
			}
			d.Advance(10 * time.Minute)
			d.wantRevision(image, variable)
			d.wantNoMix()
			rig.Equal(t, d.Get(web.Parameter(record.AdmittedImage)), image)
			rig.Equal(t, d.Status(web).Attention, "")
			d.WantNothingUnmodelled()
		})
	}
}

func TestImageUpdatesAStackWhoseTemplateIsUnchanged(t *testing.T) {
	d := newDeployment(t)
	d.deploy(0, "--yes")
	rig.Lacks(t, d.deploy(0, "--yes --image web=v2").Stdout, "untouched")
	d.wantRevision(d.v2, "NEW_NAME")
}

func TestRollbackWarnsThatItLeavesTheSettingsThatCameWithAnImage(t *testing.T) {
	d := newDeployment(t)
	d.deploy(0, "--yes --image web=v2")
	d.holdfast(0, "release web --env dev --image v3")
	rig.Lacks(t, d.holdfast(0, "rollback web --env dev").Stderr, "Warning")
	rig.Contains(t, d.holdfast(0, "rollback web --env dev").Stderr, "Warning: release 2 came with new settings", "web="+d.v1)
}

func TestImageIsRefusedBeforeAnythingIsDeployed(t *testing.T) {
	d := newDeployment(t)
	rig.Contains(t, d.deploy(2, "--yes --image wbe=v2").Stderr, "not a service of dev", "api, web")
	rig.Contains(t, d.deploy(2, "--yes --image v2").Stderr, "--image api=v42")
	rig.Contains(t, d.deploy(1, "--yes --image web=absent").Stderr, "rejected", "does not exist")
	d.holdfast(0, "freeze --env dev --reason incident")
	rig.Contains(t, d.deploy(1, "--yes --image web=v2").Stderr, "rejected", "incident")
	d.Destroy(api.StackName())
	rig.Contains(t, d.deploy(2, "--yes --image api=v2").Stderr, "api has no stack yet", "then release")
	rig.Equal(t, len(d.cdk.Runs), 0)
}

func TestDeployWithAnImageThatIsKilledAtAnyStepMixesNothing(t *testing.T) {
	active := func(d deployment) record.Rollout { return d.Status(web).Active }
	updating := func(d deployment) bool { return d.Stack(web.StackName()).StackStatus == "UPDATE_IN_PROGRESS" }
	const back, forward, person = "back", "forward", "a person"
	for step, c := range map[string]struct {
		now  func(deployment) bool
		ends map[string]string // by the image's behaviour
	}{
		"holding":      {func(d deployment) bool { return len(d.Status(web).Pauses) > 0 }, map[string]string{"good": back}},
		"migrating":    {func(d deployment) bool { return active(d).PreReleaseTask != "" }, map[string]string{"good": back}},
		"admitted":     {func(d deployment) bool { return active(d).Stage == record.AwaitingDeploy }, map[string]string{"good": back}},
		"starting cdk": {func(d deployment) bool { return len(d.cdk.Runs) > 0 }, map[string]string{"good": back}},
		"updating":     {updating, map[string]string{"good": forward, "crash": back, "failon-smoke": person}},
		"checking":     {func(d deployment) bool { return active(d).Stage == record.Checking }, map[string]string{"good": forward, "failon-smoke": person}},
		"giving up":    {func(d deployment) bool { return active(d).State == record.Restoring }, map[string]string{"crash": back, "failon-smoke": person}},
		"putting back": {func(d deployment) bool { return len(d.cdk.Runs) > 1 && updating(d) }, map[string]string{"failon-smoke": back}},
	} {
		for behaviour, end := range c.ends {
			t.Run(step+", "+behaviour, func(t *testing.T) {
				d := newDeployment(t)
				image := d.push("v2-" + behaviour)
				d.killWhen(func() bool { return c.now(d) })
				rig.Contains(t, d.deploy(1, "--yes --image web="+image).Stderr, "interrupted")
				d.Advance(20 * time.Minute)

				if end == person {
					saved := record.SavedFolder(web.StackName())
					rig.Contains(t, d.Status(web).Attention, "npx cdk deploy --app cdk.out/"+saved)
					d.wantRevision(image, "NEW_NAME")
					d.Deploy(web.StackName(), rig.Must(assembly.Read(filepath.Join(d.folder, saved)))(t)[0].Body)
					d.Advance(2 * time.Minute)
				}
				variable := "NEW_NAME"
				if end != forward {
					image, variable = d.v1, "OLD_NAME"
				}
				d.wantRevision(image, variable)
				d.wantNoMix()
				status := d.Status(web)
				rig.Equal(t, d.Get(web.Parameter(record.AdmittedImage)), image)
				rig.Equal(t, [3]bool{status.Busy(), status.Attention != "", len(status.Pauses) > 0}, [3]bool{})
			})
		}
	}
}

func TestEarlierTemplateGoesBackUnderTheRoleThatWasAskedFor(t *testing.T) {
	d := newDeployment(t)
	d.deploy(1, "--yes --image web="+d.push("v2-failon-smoke")+" -- --outputs-file out.json -r arn:narrow --no-rollback")
	back := strings.Join(d.cdk.Runs[1], " ")
	rig.Contains(t, back, "--role-arn arn:narrow")
	rig.Lacks(t, back, "out.json", "--no-rollback")
}

func TestDeployDoesNotTakeAnEarlierUpdateForItsOwn(t *testing.T) {
	plain := synth.Config(t, rig.Edit(t, deployable, "env: {OLD_NAME: x}", "env: {OLD_NAME: y}")).Stacks[web.StackName()].Body
	plainDeploy := func(d deployment) { rig.Must(d.StartDeploy(web.StackName(), plain))(d.t) }
	for name, c := range map[string]struct {
		tag                     string
		migrating, onceAdmitted func(deployment)
		words                   string
	}{
		"a rollback takes the image's place": {tag: "v2-good", words: "will not go out", migrating: func(d deployment) {
			d.Request(web, record.Request{Image: d.v3, Intent: record.Rollback}.Encode())
		}},
		"the migration fails after a plain deploy": {tag: "v2-failon-migrate", words: "will not go out", migrating: plainDeploy},
		"a cancel follows a plain deploy": {tag: "v2-good", words: "will not go out", migrating: plainDeploy, onceAdmitted: func(d deployment) {
			d.Request(web, record.Request{Intent: record.Cancel, Cancels: d.Status(web).Active.Version}.Encode())
		}},
		"cdk fails to start after a plain deploy": {tag: "v2-good", words: "no stack matches", migrating: plainDeploy, onceAdmitted: func(d deployment) {
			d.cdk.Started = func(folder string) { rig.Check(d.t, os.Remove(filepath.Join(folder, "manifest.json"))) }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDeployment(t)
			d.Release(web, "v3")
			d.Release(web, "v1")
			start := d.Now()
			d.meanwhile = func() {
				switch active := d.Status(web).Active; {
				case c.migrating != nil && active.PreReleaseTask != "":
					c.migrating(d)
					c.migrating = nil
				case c.onceAdmitted != nil && active.Stage == record.AwaitingDeploy:
					c.onceAdmitted(d)
					c.onceAdmitted = nil
				case d.Now().Sub(start) > 20*time.Minute:
					t.Fatal("the deploy still holds the releases")
				}
			}
			rig.Contains(t, d.deploy(1, "--yes --image web="+d.push(c.tag)).Stderr, c.words, says.PauseLifted)
			d.Advance(10 * time.Minute)
			status := d.Status(web)
			d.wantRevision(status.Good, "OLD_NAME")
			rig.Equal(t, status.Busy(), false)
		})
	}
}
