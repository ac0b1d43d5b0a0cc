package machine

import (
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/says"
)

// inSet puts each of the service's requests in a set with web, which stands as given.
func inSet(web Standing, changes ...func(*Set)) change {
	return func(w *World) {
		requests := []*record.Release{&w.Status.Next, &w.Status.Active.Release, &w.Status.Ended}
		if len(w.Unchecked) > 0 && w.Unchecked[0].Intent == "" {
			requests = append(requests, &w.Unchecked[0])
		}
		w.Sets = map[int64]Set{}
		for _, r := range requests {
			if !r.Exists() || r.Intent == record.Rollback {
				continue
			}
			r.Set, r.RequestedAt = record.Set{Key: "key"}, ago(time.Minute)
			set := Set{Window: record.SetWindow, Members: []Member{{Service: "api", Standing: free}, {Service: "web", Standing: web}}}
			set.Members[0].ID, set.Members[1].ID, set.Members[1].Reason = r.ID, record.NewID(7, r.RequestedAt), "its reason"
			for _, change := range changes {
				change(&set)
			}
			w.Sets[r.Version] = set
		}
	}
}

func failedInWeb(s *Set) {
	s.Verdict = record.Verdict{State: record.Failed, Service: "web", Reason: "it broke", Written: ago(time.Second)}
}

func succeeded(s *Set) {
	s.Verdict = record.Verdict{State: record.Succeeded, Services: "api\nweb", Releases: []int64{5, 7}}
}

func webFollows(s *Set) { s.Members[1].After, s.Members[1].State = []string{"api"}, record.Restoring }
func isFree(w *World)   { w.Status.NextIsFree = true }

func decides(verdict string) effect { return effect{Action: WriteVerdict, Verdict: verdict} }

var (
	hasPassed    = all(rolledOut, stage(record.Passed))
	passedAtGate = all(atLastGate, stage(record.Passed))
	followsWeb   = func(w *World) { w.Spec.ReleaseAfter = []string{"web"} }
	blamesWeb    = says.SetFailedIn("web") + "it broke"
)

var verdictCases = []ruleCase{
	{"set-unread", []change{ready, inSet(begun), func(w *World) { w.Sets = nil }}, effect{Action: ReadSet}},
	{"set-unread", []change{queued("", "new"), inSet(missing), func(w *World) { w.Now = now.Add(70 * time.Second) }}, effect{Action: ReadSet}},
	{"set-unread", []change{rolling, inSet(begun), func(w *World) { w.Sets = nil }}, effect{Action: ReadVerdict}},
	{"set-unread", []change{hasPassed, inSet(begun, func(s *Set) { *s = Set{Brief: true} })}, effect{Action: ReadSet}},
	{"member-would-replace-too-soon", []change{updating, requested(""), verdict(2, Verdict{Image: "newer"}), inSet(missing), queued("", "other")}, effect{}},
	{"member-failed", []change{unannounced, inSet(free)}, decides("failed in api")},
	{"member-failed", []change{restoring(record.Failed), inSet(passed)}, decides("failed in api")},
	{"other-member-failed", []change{hasPassed, inSet(goingBack)}, decides("failed in web")},
	{"member-missing", []change{queued("", "new"), inSet(missing, func(s *Set) { s.Searched = true })}, decides("failed in web")},
	{"member-missing", []change{queued("", "new"), inSet(free, func(s *Set) { s.Members[1].RequestedAt = ago(time.Hour) })}, decides("failed in api")},
	{"member-missing", []change{ready, inSet(free, func(s *Set) { s.Members = nil })}, decides("failed in api")},
	{"members-wait-for-each-other", []change{queued("", "new"), inSet(free, webFollows, func(s *Set) { s.Members[0].After = []string{"web"} })},
		decides("failed in api")},
	{"members-update-never-came", []change{awaiting, paused, inSet(migrated, func(s *Set) { s.Members[1].DeploySince = ago(time.Hour) })},
		decides("failed in api")},
	{"members-stack-stuck", []change{ready, stackIs("UPDATE_FAILED"), inSet(passed)}, decides("failed in api")},
	{"passed-member-stopped", []change{hasPassed, cancelOf(5), inSet(passed), func(w *World) { w.Unchecked[0].RequestedAt = now }}, decides("failed in api")},
	{"passed-member-stopped", []change{hasPassed, rollbackNext, inSet(passed)}, decides("failed in api")},
	{"passed-member-breaks", []change{hasPassed, crashes("new"), inSet(passed)}, decides("failed in api")},
	{"passed-member-breaks", []change{passedAtGate, rollsBack, inSet(passed)}, decides("failed in api")},
	{"all-members-passed", []change{hasPassed, inSet(passed)}, decides("succeeded")},
	{"all-members-passed", []change{hasPassed, rollbackNext, inSet(done)}, decides("succeeded")}, // someone has deleted the verdict

	{"set-failed-while-queued", []change{queued("", "new"), inSet(out, failedInWeb)}, effect{To: Failed, Says: blamesWeb}},
	{"set-failed-while-queued", []change{queued("", "new"), inSet(done, succeeded)}, effect{To: Failed, Says: "an id of its own"}},
	{"set-failed-while-unchecked", []change{requested(""), noSpec, inSet(out, failedInWeb)}, effect{To: Failed, Says: blamesWeb}},
	{"member-free", []change{queued("", "good"), inSet(checked)}, effect{Says: `"nextIsFree":true`}},
	{"other-member-not-free", []change{queued("", "new"), isFree, inSet(checked)}, effect{}},
	{"needs-no-migration", []change{queued("", "good"), isFree, inSet(free)}, effect{To: Ready}},
	{"cancelled-before-migration", []change{migrating, inSet(out, failedInWeb)}, effect{To: Failed, Says: blamesWeb}},
	{"cancelled-during-migration", []change{migrating, started(hanging), inSet(out, failedInWeb, func(s *Set) { s.Verdict.Cancelled = true })},
		effect{Action: StopTask, Says: blamesWeb}},
	{"member-waits-for-others", []change{ready, inSet(begun)}, effect{}},
	{"member-waits-for-others", []change{ready, followsWeb, inSet(migrated)}, effect{}},
	{"stack-free", []change{ready, followsWeb, inSet(passed)}, effect{To: RollingOut, Admit: "new", Action: UpdateStack}},
	{"member-already-running", []change{ready, func(w *World) { w.Status.Active.Image = "good" }, inSet(migrated)}, effect{To: Passed}},
	{"member-waits-at-gate", []change{inOwnUpdate, waitingAt(record.FirstGate), inSet(begun)}, effect{}},
	{"member-rolled-out", []change{rolledOut, inSet(migrated)}, effect{To: Passed}},
	{"stopped-during-rollout", []change{rolledOut, checks, inSet(out, failedInWeb)}, givenUp(blamesWeb)},

	{"set-undecided", []change{hasPassed, inSet(migrated)}, effect{}},
	{"dependents-go-back-first", []change{hasPassed, inSet(goingBack, failedInWeb, webFollows)}, effect{}},
	{"set-failed-after-pass", []change{hasPassed, inSet(goingBack, failedInWeb)}, givenUp(blamesWeb)},
	{"set-failed-after-pass", []change{hasPassed, rollbackNext, inSet(goingBack, failedInWeb, webFollows)}, givenWay("a rollback")},
	{"set-succeeded-at-gate", []change{passedAtGate, inSet(passed, succeeded)}, effect{To: Completing, Admit: "new", Gates: "on"}},
	{"set-succeeded", []change{hasPassed, cancelOf(5), inSet(passed, succeeded), func(w *World) { w.Unchecked[0].RequestedAt = now }},
		effect{To: Succeeded, Good: "new"}},
}
