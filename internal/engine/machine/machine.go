// Package machine decides the controller's next step for one service.
//
// It is a state machine. A request moves through phases ([Phase]), and each [Rule] names one
// situation and says what to do about it. [Rules] lists them all, in chapters, the
// most urgent first; each chapter has a file. To add a step to a release, add a phase,
// a chapter of rules for it, and a case for each rule in the tests.
//
// [Decide] is a pure function of a [World], which is all that one pass has read. It
// makes no call and keeps no state, so a pass that dies at any point is simply run again.
package machine

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A Rule is a named situation, and what to do in it.
type Rule struct {
	Name string
	// To lists the phases to which the rule may move a request.
	To   []Phase
	when func(*World) bool
	// then is nil if the thing to do is to wait, which passes over the rest of the chapter.
	then func(*turn)
}

// A Chapter is the rules for one phase. The first whose situation holds is the one that applies.
type Chapter struct {
	In    Phase
	Rules []Rule
}

// A Machine is chapters, the most urgent first.
type Machine []Chapter

// Rules is the controller's whole behaviour.
var Rules = Machine{
	{Always, pauseRules},
	{Always, stackRules},
	{Bound, admittedRules},
	{Bound, settingsRules},
	{Bound, scaleRules},
	{Bound, cancelRules},
	{Migrating, migrationRules},
	{Ready, readyRules},
	{AwaitingDeploy, awaitDeployRules},
	{RollingOut, rolloutRules},
	{RollingOut, progressRules},
	{Checking, postReleaseRules},
	{Finishing, finishRules},
	{Restoring, restoreRules},
	{Repairing, repairRules},
	{Queued, lapsedRules},
	{Pending, checkRules},
	{Bound, lapsedTrialRules},
	{Queued, commitRules},
	{OnTrial, trialRules},
	{AtRest, restRules},
	{AtRest, repairRules},
}

// Decide returns the next step.
func Decide(w World) Step { return Rules.Decide(w) }

// Decide applies rules until one makes a call, or none applies. Those that only change
// the status are taken together, to save writes.
func (m Machine) Decide(w World) Step {
	const mostRules = 50 // so that no mistake in them can spin
	t := &turn{World: w}
	t.Status.Good = cmp.Or(t.Status.Good, record.NoImage)
	if t.FreezeChanged.After(t.Status.FreezeSeen) {
		t.Status.FreezeSeen = t.FreezeChanged
	}
	t.noteCrashes()
	for !t.step.Admit && t.step.Action == Wait && len(t.step.Rules) < mostRules {
		rule, ok := m.choose(&t.World)
		if !ok {
			break
		}
		t.step.Rules = append(t.step.Rules, rule.Name)
		rule.then(t)
	}
	if t.step.Action == Inspect {
		t.step.Status = w.Status
		return t.step
	}
	t.describe()
	t.step.Status = t.Status
	return t.step
}

// choose returns the most urgent rule that has something to do.
func (m Machine) choose(w *World) (Rule, bool) {
	for _, chapter := range m {
		rule, ok := chapter.choose(w)
		// The status holds one ending until it has been announced, so a second has to wait.
		blocked := w.Status.Ended.Exists() && slices.ContainsFunc(rule.To, Phase.Final)
		if ok && rule.then != nil && !blocked {
			return rule, true
		}
	}
	return Rule{}, false
}

func (c Chapter) choose(w *World) (Rule, bool) {
	if w.in(c.In) {
		for _, rule := range c.Rules {
			if rule.when(w) {
				return rule, true
			}
		}
	}
	return Rule{}, false
}

// Without returns the machine less some rules, for tests of what each is needed for.
func (m Machine) Without(names ...string) (less Machine) {
	for _, c := range m {
		rules := slices.DeleteFunc(slices.Clone(c.Rules), func(r Rule) bool { return slices.Contains(names, r.Name) })
		less = append(less, Chapter{c.In, rules})
	}
	return less
}

func to(phases ...Phase) []Phase { return phases }

// otherwise is the situation of a chapter's last rule.
func otherwise(*World) bool { return true }
