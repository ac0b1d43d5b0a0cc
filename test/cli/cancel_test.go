package cli

import (
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

func TestPipelineCancelsAHungMigrationDuringAFreeze(t *testing.T) {
	d := newDeployment(t)
	hung := d.Request(web, d.push("hangtask"))
	d.Until(func() bool { return d.Status(web).Active.PreReleaseTask != "" }, func() string { return "the task" })
	d.holdfast(0, "freeze --env dev --reason incident")

	d.asPipeline(d.Account, "dev")
	rig.Contains(t, d.holdfast(0, "cancel web --env dev").Stdout, "release 2 failed",
		says.CancelledBy(3), says.MigrationInterrupted)
	rig.Equal(t, d.Await(web, hung).CancelledBy, 3)
	d.wantRevision(d.v1, "OLD_NAME")
	d.WantNothingUnmodelled()
	rig.Contains(t, d.asOperator().holdfast(0, "status --env dev").Stdout, "2 cancelled", "holdfast history says how far it got")
}

func TestCancelEndsARolloutAndSupersedesNothing(t *testing.T) {
	d := newDeployment(t)
	d.Request(web, "v2")
	d.Reaches(web, record.RollingOut)
	later := d.Request(web, "v3")
	d.asPipeline(d.Account, "dev")
	rig.Contains(t, d.holdfast(0, "cancel web --env dev").Stdout, "release 2 failed")
	rig.Equal(t, d.Await(web, later).State, record.Succeeded)
	d.wantRevision(d.v3, "OLD_NAME")

	d.holdfast(0, "rollback web --env dev") // a cancel's record is no release to go back to
	d.wantRevision(d.v1, "OLD_NAME")
}

func TestCancelCannotHitAnotherRelease(t *testing.T) {
	d := newDeployment(t)
	rig.Contains(t, d.holdfast(1, "cancel web --env dev").Stderr, "no release of web is under way", "holdfast rollback web")
	rig.Contains(t, d.holdfast(1, "cancel web --env dev --release 9").Stderr, "web has no release 9")
	request := d.Request(web, "v2")
	d.Reaches(web, record.RollingOut)
	rig.Contains(t, d.holdfast(1, "cancel web --env dev --release 1").Stderr, "release 1 of web was not cancelled")
	rig.Equal(t, d.Await(web, request).State, record.Succeeded)
}
