package released

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/test/harness/rig"
)

// Stories start at 00:20, so both jobs run once, a little after the first release.
// The service has no migration, which an image whose tasks hang would never pass.
var withJobs = app{"jobs", strings.Replace(shopWith(
	`jobs: {report: {schedule: "cron(26 0 * * ? *)", command: [app, report]}}`,
	`processes: {mail: {command: [app, mail], jobs: {`+
		`digest: {schedule: "cron(27 1 * * ? *)", timeZone: Europe/Paris, command: [app, digest], timeout: 2m}}}}`,
), "    preRelease: {command: [app, migrate], timeout: 5m}\n", "", 1)}

var jobStories = []story{
	{
		name: "failed-job", app: withJobs, meets: []string{"job-running", "job-untold"},
		act: func(w *world) {
			w.do("release api --env dev --image failon-report")
			w.asPerson().Put(apiPath+"jobs-1", w.Get(apiPath+"jobs-1")) // the stack wrote it, and the tape is to have it too
		},
		then:    func(w *world) { w.wantRuns("report failed", "digest succeeded") },
		history: []string{"1 succeeded failon-report"}, runs: "failon-report",
	},
	{
		name: "job-past-its-timeout", app: withJobs, meets: []string{"job-running", "job-untold"},
		act:     func(w *world) { w.do("release api --env dev --image hangtask") },
		then:    func(w *world) { w.wantRuns("report running", "digest timed-out") },
		history: []string{"1 succeeded hangtask"}, runs: "hangtask",
	},
}

// wantRuns wants the job and the result of every run that holdfast jobs shows.
func (w *world) wantRuns(want ...string) {
	w.t.Helper()
	var got []string
	for _, job := range parseJSON(w.t, w.holdfast("jobs api --env dev --json").Stdout).All() {
		for _, run := range job.Get("runs").All() {
			got = append(got, job.Get("job").String()+" "+run.Get("result").String())
			rig.Equal(w.t, run.Get("untold") == nil, true)
		}
	}
	rig.Equal(w.t, got, want)

	// Runs that ECS still shows would also be found with no record. So the records must be the released ones, kept up.
	for i, name := range []string{"job/report/runs", "job/mail/digest/runs"} {
		stored := parseJSON(w.t, cmp.Or(w.Get(apiPath+name), "{}"))
		rig.Equal(w.t, stored.Get("runs").At(0).Get("result").String(), strings.Fields(want[i])[1])
	}
}
