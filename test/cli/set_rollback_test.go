package cli

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestRollbackOfAllUndoesOneReleaseAtATime(t *testing.T) {
	m := newTeam(t, "c1", "c2")
	m.build("c3")
	m.Advance(2 * record.SetWindow)
	m.holdfast(0, "release front --env dev --image c3")
	m.caller.ARN = ""
	rig.Equal(t, strings.Count(m.callsOf(func() { m.holdfast(0, "rollback --all --env dev") }), "GetParameterHistory"), 1)
	m.wantTags("dev", "c2", "c2", "c2")

	m.asPipeline(m.Account, "dev")
	back := m.holdfast(0, "rollback --all --env dev --json")
	rig.Contains(t, back.Stderr, "Undoing the newest release, c2 of ", "in api, front, web")
	rig.Equal(t, decode[[]record.Release](t, back)[0].Set, record.Set{})
	m.wantTags("dev", "c1", "c1", "c1")
	refusal := m.holdfast(1, "rollback --all --env dev").Stderr
	rig.Contains(t, refusal, "no earlier good image")
	rig.Lacks(t, refusal, "holdfast rollback ") // none of the others can go back either
	rig.Contains(t, m.holdfast(2, "rollback api web --env dev --to 1").Stderr, "--to needs one service")
	m.WantNothingUnmodelled()
}

func TestRollbackOfASetUnderWayKeepsWhatRuns(t *testing.T) {
	m := newTeam(t, "c1", "c2")
	m.build("c3")
	m.holdfast(0, releaseThree+"c3 --no-wait")
	m.Reaches(api, record.RollingOut)
	m.holdfast(0, "rollback --all --env dev --no-wait")
	m.holdfast(0, "rollback --all --env dev") // by a second person
	m.wantTags("dev", "c2", "c2", "c2")
}

func TestHalfWrittenRollbackIsFinishedByRunningItAgain(t *testing.T) {
	m := newTeam(t, "c1", "c2", "c3")
	m.denyWritesTo(front)
	rig.Contains(t, m.holdfast(2, "rollback api front web --env dev").Stderr, "To finish in front, web, run this command again")
	m.Await(api, 4)
	m.network = nil
	m.holdfast(0, "rollback api front web --env dev")
	m.wantTags("dev", "c2", "c2", "c2")
}

func TestRollbackOfOneMemberNamesTheRest(t *testing.T) {
	m := newTeam(t, "c1", "c2")
	rig.Contains(t, m.holdfast(0, "rollback web --env dev").Stderr, "in a set with api, front", "holdfast rollback web api front --env dev")
	rig.Contains(t, m.holdfast(0, "rollback api --env dev").Stderr, "in a set with front,", "holdfast rollback api front --env dev")
	rig.Lacks(t, m.holdfast(0, "rollback api front --env dev").Stderr, "Warning")
	m.wantTags("dev", "c1", "c1", "c1")
}

func TestRollbackWritesNothingIfOneCannotGoBack(t *testing.T) {
	m := newTeam(t)
	m.holdfast(0, "release api --env dev --image v1")
	m.build("c1")
	m.holdfast(0, releaseThree+"c1")
	rig.Contains(t, m.holdfast(1, "rollback --all --env dev").Stderr, "cannot roll front back", "Nothing was written")
	rig.Equal(t, rig.Must(m.Store.Read(ctx, api))(t).Desired.Version, 2)
}

func TestRollbackOfAllReturnsToWhatEachHadThoughAnEarlierOneLeftIt(t *testing.T) {
	m := newTeam(t, "c1", "c2", "c3")
	m.Release(api, "c2")
	m.holdfast(0, "rollback --all --env dev")
	m.holdfast(0, "rollback --all --env dev")
	m.wantTags("dev", "c2", "c2", "c2")
}

func TestRollbackOfAllDoesNotSkipAnImageThatIsGone(t *testing.T) {
	m := newTeam(t, "c1", "c2", "c3")
	gone := []ecrtypes.ImageIdentifier{{ImageDigest: new(digest(m.images["front c2"]))}}
	rig.Must(m.ECR.BatchDeleteImage(ctx, &ecr.BatchDeleteImageInput{RepositoryName: new("shop/front"), ImageIds: gone}))(t)
	rig.Lacks(t, m.holdfast(1, "rollback --all --env dev").Stderr, "run this command again")
	rig.Contains(t, m.holdfast(1, "rollback --all --env dev").Stderr, "cannot roll front back", "release 2", "was rejected", "--to")
	m.wantTags("dev", "c2", "c3", "c2")
}

func TestRollbackOfAllDoesNotSkipAnUnprovenImage(t *testing.T) {
	m := newTeam(t, "c1")
	m.asOperator().holdfast(0, "scale front --env dev --count 0")
	for _, tag := range []string{"c2", "c3"} {
		m.build(tag)
		m.holdfast(0, releaseThree+tag)
	}
	rig.Contains(t, m.holdfast(1, "rollback --all --env dev").Stderr, "release 2", "unproven", "Nothing was written", "holdfast rollback api web --env dev")
	m.holdfast(0, "rollback api web --env dev")
	rig.Equal(t, m.Status(web).Good, m.images["web c2"])
}

func TestRollbackNamesEverySetThatItEnds(t *testing.T) {
	for _, c := range []struct{ names, inSet, behind string }{{"--all", "c3", "c1"}, {"api", "c2", ""}} {
		m := newTeam(t, "c1", "c2")
		m.requestSet(c.inSet, "c3", "c3")
		m.Reaches(front, record.RollingOut)
		if c.behind != "" {
			m.Request(api, c.behind)
		}
		rig.Contains(t, m.holdfast(0, "rollback --env dev "+c.names).Stderr, "release 3 of api is in a set with front, web, where it ends too")
		rig.Equal(t, m.Await(web, 3).State, record.Failed)
	}
}
