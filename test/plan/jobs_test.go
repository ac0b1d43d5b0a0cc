package plan

import (
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestSwitchingOverlapRemovesNoJobAndIsNoDanger(t *testing.T) {
	with := func(overlap string) string {
		job := "    jobs: {report: {schedule: rate(5 minutes), command: [report], overlap: " + overlap + "}}\n"
		return edit(t, shop, "    port: 8080\n", "    port: 8080\n"+job)
	}
	for _, p := range []result{onPaper(t, 0, with("allow"), with("skip")), onPaper(t, 0, with("skip"), with("allow"))} {
		rig.Equal(t, kinds(p.Dangers)+kinds(p.Unknown)+kinds(p.Notes), "")
	}
	rig.Equal(t, kinds(onPaper(t, 0, with("skip"), shop).Notes), "job-removed")
}
