package health

import (
	"cmp"
	"time"
)

// JudgeAll judges a service's processes as one, each against its own goal. The image is healthy if every process
// that wants tasks is, at least one wants some, and none is asleep that has to run it.
func JudgeAll(now time.Time, processes []Service, goalOf func(process string) Goal) Verdict {
	var all Verdict
	awake := false
	for _, s := range processes {
		goal := goalOf(s.Process)
		v := Judge(now, s, goal)
		if v.Shortfall != "" && s.Process != "" {
			v.Shortfall += " in the process " + s.Process
		}
		all.Shortfall = cmp.Or(all.Shortfall, v.Shortfall)
		all.Crashing, all.Hopeless = all.Crashing || v.Crashing, all.Hopeless || v.Hopeless
		all.Silenced, awake = all.Silenced || v.Silenced, awake || !v.Asleep
		if v.Asleep && !all.Asleep && mustRun(s.Process, goal) {
			all.Asleep, all.Sleeper = true, s.Process
		}
		if v.Crash.Created.After(all.Crash.Created) {
			all.Crash = v.Crash
			all.Crash.Process = s.Process
		}
	}
	all.Asleep = all.Asleep || !awake
	return all
}

// mustRun reports whether a proof needs a task of a process. A worker that its template lets sleep may
// do so for weeks, and is excused. The main process is excused only if it is never meant to run.
func mustRun(process string, goal Goal) bool {
	return goal.Needed || goal.MinCount > 0 || process == "" && goal.MaxCount > 0
}
