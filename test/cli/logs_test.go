package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
)

// log adds to api's logs an event that was printed some time ago.
func (w *world) log(stream string, age time.Duration, message string) {
	w.logAs(api, "ecs/"+stream, age, message)
}

func TestLogsAreChosenByAgeAndContainerAndCannotDriveTheTerminal(t *testing.T) {
	w := released(t)
	const hostile = "\x1b[31mred\x1b[0m \x1b]0;title\a\n::error::forged\n"
	w.log("app/task1", time.Hour, "old")
	w.log("app/task2", time.Minute, hostile)
	w.log("app-proxy/task2", time.Minute, "sidecar")
	out := w.holdfast(0, "logs api --env dev").Stdout
	rig.Contains(t, out, `task2 red \x1b]0;title\x07`, "task2 ::error::forged")
	rig.Lacks(t, out, "old", "sidecar")
	rig.Contains(t, w.holdfast(0, "logs api --env dev --since 1d").Stdout, "task1 old")
	rig.Equal(t, decode[struct{ Message string }](t, w.holdfast(0, "logs api --env dev --json")).Message, hostile)
	rig.Contains(t, w.holdfast(2, "logs api --env dev --container ap").Stderr, "use one of app")
	w.holdfast(2, "logs api --env dev --since yesterday")
}

func TestLogsAreFilteredByAPattern(t *testing.T) {
	w := released(t).asOperator()
	for _, message := range []string{"ERROR GET /orders", "ERROR GET /health", "panic", "fine"} {
		w.log("app/task", time.Minute, message)
	}
	for pattern, want := range map[string]int{"ERROR": 2, "?ERROR ?panic": 3, `"GET /orders"`: 1, "ERROR -health": 1} {
		rig.Equal(t, strings.Count(w.holdfast(0, "logs api --env dev --filter", pattern).Stdout, "\n"), want)
	}
	rig.Contains(t, w.holdfast(0, "logs api --env dev --filter absent").Stderr, "nothing that matches the filter")
	for _, line := range []string{"logs api --env dev", "logs api --env dev --follow"} {
		w.meanwhile = func() { t.Fatal("a refused pattern was tried again") }
		rig.Contains(t, w.holdfast(2, line, `--filter="open`).Stderr, "Invalid filter pattern", "double quotes")
	}

	start := w.Now()
	w.meanwhile = func() {
		if w.Now().Sub(start) > 20*time.Minute {
			w.log("app/task", 5*time.Minute, "rare and late")
			w.meanwhile = func() {
				if w.Now().Sub(start) > 22*time.Minute {
					w.interrupt()
				}
			}
		}
	}
	out := w.holdfast(0, "logs api --env dev --follow --filter rare").Stdout
	rig.Equal(t, [2]int{strings.Count(out, "\n"), strings.Count(out, "rare and late")}, [2]int{1, 1})
}

func TestFollowNeitherRepeatsNorDropsLateEvents(t *testing.T) {
	w := released(t)
	const writing, draining = 400, 20 // polls: long enough for old events to be forgotten
	poll := 0
	w.meanwhile = func() {
		if poll++; poll <= writing {
			w.log("app/prompt", 0, fmt.Sprintf("<%d>", poll))
			w.log("app/late", time.Duration(poll%5)*time.Minute, fmt.Sprintf("<late %d>", poll))
		} else if poll > writing+draining {
			w.interrupt()
		}
	}
	out := w.holdfast(0, "logs api --env dev --follow").Stdout
	rig.Equal(t, strings.Count(out, "\n"), 2*writing)
	for i := 1; i <= writing; i++ {
		rig.Contains(t, out, fmt.Sprintf("<%d>", i), fmt.Sprintf("<late %d>", i))
	}
}

func TestLogsOfAReleaseAreThoseOfItsPreReleaseTask(t *testing.T) {
	w := released(t, "v1")
	first, second := w.push("a-badtask"), w.push("b-badtask")
	rig.Contains(t, w.holdfast(1, "release worker --env dev --image a-badtask").Stderr, "  | starting "+first)
	w.Release(worker, "b-badtask")
	w.Advance(time.Hour)
	out := w.holdfast(0, "logs worker --env dev --release 1").Stdout
	rig.Contains(t, out, first)
	rig.Lacks(t, out, second)
	rig.Contains(t, w.holdfast(1, "logs api --env dev --release 1").Stderr, "no pre-release task")
}

func TestServicesThatShareALogGroupShowOnlyTheirOwnLines(t *testing.T) {
	s := sim.New(t, sim.Options{})
	s.Deploy("logs", `{"Resources": {"Logs": {"Type": "AWS::Logs::LogGroup", "Properties": {"LogGroupName": "/shared"}}}}`)
	w := worldIn(t, s, shop+"defaults: {logs: {group: /shared}}\n")
	bad := w.push("a-badtask")
	rig.Contains(t, w.holdfast(1, "release worker --env dev --image a-badtask").Stderr, "  | starting "+bad)
	rig.Contains(t, w.holdfast(0, "logs worker --env dev").Stdout, bad)
	rig.Equal(t, w.holdfast(0, "logs api --env dev").Stdout, "")
}

func TestTaskThatNeverStartedHasNoOutput(t *testing.T) {
	w := released(t)
	w.log("app/migration", 0, "migrated")
	for version, task := range []string{"", "migration"} {
		rig.Check(t, w.Store.Append(ctx, api, record.Release{
			ID: record.NewID(int64(version+1), w.Now().Add(-time.Minute)), State: record.Failed, PreReleaseTask: task, FailedTask: "unstarted",
		}))
	}
	rig.Contains(t, w.holdfast(0, "logs api --env dev --release 1").Stderr, "has logged nothing")
	rig.Contains(t, w.holdfast(0, "logs api --env dev --release 2").Stdout, "migrated")

	w.once(func() {
		w.log("app/unstarted", 0, "late start")
		w.once(func() { w.interrupt() })
	})
	rig.Contains(t, w.holdfast(0, "logs api --env dev --release 1 --follow").Stdout, "late start")

	group := &cloudwatchlogs.DeleteLogGroupInput{LogGroupName: &w.records().Spec.LogGroup}
	rig.Must(cloudwatchlogs.NewFromConfig(w.Config(w.Caller)).DeleteLogGroup(ctx, group))(t)
	rig.Contains(t, w.holdfast(2, "logs api --env dev --release 1").Stderr, "the log group ", " does not exist")
}

func TestFailureOfATaskWithNoStreamHasNoLastLines(t *testing.T) {
	w := released(t)
	w.meanwhile = func() {
		if w.Status(worker).Active.State == record.Preparing {
			w.meanwhile = nil
			rig.Must(w.ECR.BatchDeleteImage(ctx, &ecr.BatchDeleteImageInput{
				RepositoryName: new("shop/api"), ImageIds: []ecrtypes.ImageIdentifier{{ImageDigest: new(digest(w.v1))}},
			}))(t)
		}
	}
	result := w.holdfast(1, "release worker --env dev --image v1 --json")
	rig.Contains(t, result.Stdout, "preReleaseTask", "CannotPull")
	rig.Lacks(t, result.Stderr, says.LastLines)
}

func TestLogGroupThatDoesNotExistIsNamed(t *testing.T) {
	w := newWorld(t, rig.Edit(t, shop, "count: 2", "logs: {group: /old/api}"))
	for _, line := range []string{"logs api --env dev", "logs api --env dev --follow"} {
		rig.Contains(t, w.holdfast(2, line).Stderr, "the log group /old/api does not exist", "aws logs create-log-group --log-group-name /old/api")
	}
}
