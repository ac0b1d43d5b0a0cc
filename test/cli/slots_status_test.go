package cli

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/preview"
	standing "github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

func (w slots) statuses(exit int, names string) (shown []string, all []standing.Service) {
	w.t.Helper()
	all = decode[[]standing.Service](w.t, w.holdfast(exit, "status --env dev --json "+names))
	for _, s := range all {
		shown = append(shown, s.Service)
	}
	return shown, all
}

func TestStatusShowsThePreviewsAndLeavesOutFreeSlots(t *testing.T) {
	w := newSlots(t)
	shown, all := w.statuses(0, "")
	rig.Equal(t, shown, []string{"api", "api-p1", "web", "web-p1"})
	pr := all[3].Preview
	rig.Equal(t, all[3].Copy, record.Copy{Of: "web", Slot: 1})
	rig.Equal(t, pr, standing.Preview{Name: "pr-1", Slot: 1, State: preview.Open, ExpiresAt: pr.ExpiresAt})
	rig.Equal(t, pr.ExpiresAt.Sub(w.Now()).Round(time.Hour), 72*time.Hour)

	w.besideConfig(slotted)
	for _, line := range []string{"status --env dev", "status"} {
		out := w.holdfast(0, line).Stdout
		rig.Contains(t, out, "web-p1", "pr-1 is open", pr.ExpiresAt.Format(time.RFC3339), "2 of 3")
		rig.Lacks(t, out, "p2", "p3")
	}
	overview := decode[standing.Overview](t, w.holdfast(0, "status --json"))
	rig.Equal(t, overview[0].Slots, standing.SlotCounts{All: 3, Free: 2})
	rig.Equal(t, overview[0].Previews, []standing.Preview{pr})

	rig.Contains(t, w.holdfast(0, "status web-p2 --env dev").Stdout, "of web, in the slot p2, which no preview has")
	rig.Contains(t, w.holdfast(0, "status web-p2").Stdout, "web-p2")
	rig.Lacks(t, w.holdfast(2, "status wev").Stderr, "-p")

	w.Advance(time.Hour) // a request to a sibling puts off the expiry
	w.asAdmin(0, "release api-p1 --env dev --image c1")
	_, all = w.statuses(0, "web-p1")
	rig.Equal(t, all[0].Preview.ExpiresAt.Sub(pr.ExpiresAt) >= time.Hour, true)
}

func TestFreeSlotsCostStatusOnlyAFewReadsOfSSM(t *testing.T) {
	w := newSlots(t)
	others := func(calls []string) []string {
		return slices.DeleteFunc(slices.Clone(calls), func(action string) bool { return strings.HasPrefix(action, "ssm:") })
	}
	few := w.callsIn("status --env dev")
	w.moreSlots()
	many := w.callsIn("status --env dev")
	rig.Equal(t, others(many), others(few))
	if more := len(many) - len(few); more > 3 {
		t.Fatalf("fourteen more dormant copies cost %d calls", more)
	}
}

func TestCrashingPreviewFailsStatusOnlyWhenNamed(t *testing.T) {
	w := newSlots(t)
	w.asAdmin(0, "scale web-p1 --count 0 --env dev")
	w.Push("shop/api-preview", "crash")
	w.asAdmin(0, "release web-p1 --env dev --image crash")
	w.asAdmin(0, "scale web-p1 --count 2 --env dev")
	w.Advance(5 * time.Minute)
	rig.Contains(t, w.holdfast(0, "status --env dev").Stdout, "crashing")
	rig.Contains(t, w.holdfast(1, "status web-p1 --env dev").Stderr, says.KeepsStopping("web-p1"))
}

func TestStuckSlotFailsStatusAndSaysWhy(t *testing.T) {
	w := newSlots(t)
	w.FailResource(func(stack, _, kind string, op sandbox.Operation) error {
		if stack == webP1.StackName() && kind == "AWS::ECS::Service" && op == sandbox.Delete {
			return errors.New("it will not go")
		}
		return nil
	})
	w.asAdmin(1, "preview down pr-1 --env dev")
	out := w.holdfast(1, "status --env dev")
	rig.Contains(t, out.Stdout, "pr-1 is stuck: web-p1: ", "2 of 3")
	rig.Contains(t, out.Stderr, "a person has to act on the slot p1")
	rig.Equal(t, strings.Count(out.Stdout, w.Status(webP1).Attention), 1)
}

func TestCopyInAFreeSlotIsShownWhenItNeedsAttention(t *testing.T) {
	w := newSlots(t)
	needy := w.Status(webP2)
	needy.Attention, needy.Revision = "mend it", needy.Revision+1
	w.paused = true
	w.Put(webP2.Parameter(record.StatusRecord), needy.Encode())
	shown, _ := w.statuses(1, "")
	rig.Equal(t, shown, []string{"api", "api-p1", "web", "web-p1", "web-p2"})
}

func TestCopiesThatHaveLeftTheAppShareOneRemark(t *testing.T) {
	w := newSlots(t)
	w.DeployConfig(rig.Edit(t, slotted, "slots: 3", "slots: 1"))
	w.Advance(10 * time.Minute)
	out := w.holdfast(0, "status --env dev").Stdout
	rig.Contains(t, out, "no longer in the app: api-p2, api-p3, web-p2, web-p3", "npx cdk synth --quiet && holdfast plan --env dev", "0 of 1")
	rig.Equal(t, strings.Count(out, "web-p2"), 1)
	_, all := w.statuses(0, "")
	rig.Contains(t, strings.Join(all[len(all)-1].Remove, "\n"), "delete-stack --stack-name shop-dev-service-web-p3")
	rig.Lacks(t, w.holdfast(0, "freeze --env dev --wait --json").Stdout, "p2")

	for _, name := range []string{"web-p2", "web-p3", "api-p2", "api-p3"} {
		w.Destroy(dev.Service(name).StackName())
	}
	w.Advance(time.Minute)
	out = w.holdfast(0, "status --env dev").Stdout
	loop, _, _ := strings.Cut(out[strings.Index(out, "for copy in"):], "\n")
	ran := rig.Run(t, exec.Command("sh", "-c", `aws() { echo "$@"; }; `+loop)).Stdout
	rig.Contains(t, ran, "delete-parameters", webP2.Parameter(record.AdmittedImage), dev.Service("api-p3").Parameter(record.DesiredImage))
	rig.Lacks(t, ran, "p1")
}
