package cli

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestEachRollbackGoesFurtherBack(t *testing.T) {
	w := released(t, "v1", "v2", "v3")
	rig.Contains(t, w.holdfast(0, "rollback api --env dev").Stderr, "from v3 (release 3) to v2 (release 2)")
	w.WantRunning(api.StackName(), w.v2, 2)
	rig.Contains(t, w.holdfast(0, "rollback api --env dev").Stderr, "from v2 (release 2) to v1 (release 1)")
	w.WantRunning(api.StackName(), w.v1, 2)
	rig.Contains(t, w.holdfast(1, "rollback api --env dev").Stderr, "no earlier good image", "holdfast history api --env dev")
	w.holdfast(0, "rollback api --env dev --to 3")
	w.WantRunning(api.StackName(), w.v3, 2)
	rig.Contains(t, w.holdfast(0, "history api --env dev").Stdout, "rollback to v2 (release 2)", "rollback to v1 (release 1)")
}

func TestRollbackDuringARolloutKeepsWhatRuns(t *testing.T) {
	w := released(t, "v1", "v2")
	version := w.Request(api, "v3")
	w.Reaches(api, record.RollingOut)
	w.holdfast(0, "rollback api --env dev")
	rig.Equal(t, w.Await(api, version).State, record.Superseded)
	w.WantRunning(api.StackName(), w.v2, 2)
}

func TestRollbackUndoesAReleaseThatHasYetToStart(t *testing.T) {
	w := released(t, "v1", "v2")
	rig.Must(w.StartDeploy(api.StackName(), synth.Config(t, rig.Edit(t, shop, "count: 2", "count: 3")).Stacks[api.StackName()].Body))(t)
	version := w.Request(api, "v3")
	rig.Contains(t, w.holdfast(0, "rollback api --env dev").Stderr, "Release 3 of api has not ended", "roll back again")
	rig.Equal(t, w.Await(api, version).State, record.Superseded)
	w.WantRunning(api.StackName(), w.v2, 3)
}

func TestRollbackRightAfterAFreezeIsNotSpentOnTheReleaseThatItStops(t *testing.T) {
	w := released(t, "v1", "v2")
	rig.Must(w.StartDeploy(api.StackName(), synth.Config(t, rig.Edit(t, shop, "count: 2", "count: 3")).Stacks[api.StackName()].Body))(t)
	w.Request(api, "v3")
	w.Until(func() bool { return w.Status(api).Next.Exists() }, func() string { return "the release to wait" })
	w.holdfast(0, "freeze api --env dev")
	w.holdfast(0, "rollback api --env dev")
	w.WantRunning(api.StackName(), w.v1, 3)
}

func TestRollbackIsNotSpentOnARequestThatIsAboutToBeRejected(t *testing.T) {
	w := released(t, "v1", "v2")
	w.Request(api, "absent")
	w.holdfast(0, "rollback api --env dev")
	w.WantRunning(api.StackName(), w.v1, 2)
}

func TestRollbackUndoesARequestThatTheControllerHasNotSeen(t *testing.T) {
	w := released(t, "v1", "v2")
	w.Down = true
	w.Request(api, "v3")
	w.once(func() { w.interrupt() })
	rig.Contains(t, w.holdfast(2, "rollback api --env dev").Stderr, "nothing was written")
	rig.Contains(t, w.holdfast(0, "rollback api --env dev --no-wait").Stderr, "Release 3 of api has not ended", "keeping v2")
	w.Down = false
	rig.Equal(t, w.Await(api, 4).State, record.Succeeded)
	w.WantRunning(api.StackName(), w.v2, 2)
}

func TestRollbackReplacesAReleaseThatWouldUndoAnEarlierRollback(t *testing.T) {
	w := released(t, "v1", "v2")
	w.holdfast(0, "rollback api --env dev --no-wait")
	w.Reaches(api, record.RollingOut)
	again := w.Request(api, "v2")
	rig.Contains(t, w.holdfast(0, "rollback api --env dev").Stderr, "a release that waits behind it would undo that")
	rig.Equal(t, w.Await(api, again).State, record.Superseded)
	w.Advance(5 * time.Minute)
	w.WantRunning(api.StackName(), w.v1, 2)
}

func TestRollbackGetsPastAnImageThatIsGone(t *testing.T) {
	w := released(t, "v1", "v2", "v3")
	rig.Must(w.ECR.BatchDeleteImage(ctx, &ecr.BatchDeleteImageInput{
		RepositoryName: aws.String("shop/api"), ImageIds: []ecrtypes.ImageIdentifier{{ImageDigest: aws.String(digest(w.v2))}},
	}))(t)
	rig.Contains(t, w.holdfast(1, "rollback api --env dev").Stderr, "rejected", "holdfast history api --env dev")
	w.holdfast(0, "rollback api --env dev")
	w.WantRunning(api.StackName(), w.v1, 2)
}

func TestTwoPeopleRollingBackMakeOneRollback(t *testing.T) {
	w := released(t, "v1", "v2", "v3")
	w.holdfast(0, "rollback api --env dev --no-wait")
	w.holdfast(0, "rollback api --env dev --no-wait")
	w.Reaches(api, record.RollingOut)
	rig.Contains(t, w.holdfast(0, "rollback api --env dev").Stdout, "release 4 succeeded")
	w.WantRunning(api.StackName(), w.v2, 2)
}

func TestRollbackGoesOnlyToAReleaseThatSucceeded(t *testing.T) {
	w := released(t, "v1")
	w.Release(api, "absent")
	rig.Contains(t, w.holdfast(1, "rollback api --env dev --to 2").Stderr, "release 2 ended as rejected")
	rig.Contains(t, w.holdfast(1, "rollback api --env dev --to 9").Stderr, "no release 9")
	w.holdfast(2, "rollback api --env dev --to 0")
	rig.Equal(t, w.Get(api.Parameter(record.DesiredImage)), "absent")
}

func TestRollbackReachesBackPastAHundredRejectedRequests(t *testing.T) {
	w := released(t, "v1", "v2", "v3")
	for range 105 {
		w.Request(api, "typo")
		w.Advance(time.Second)
	}
	w.holdfast(0, "rollback api --env dev")
	w.WantRunning(api.StackName(), w.v2, 2)
	w.holdfast(0, "rollback api --env dev")
	w.WantRunning(api.StackName(), w.v1, 2)
}
