package machine

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

var update = flag.Bool("update", false, "draw the diagram in docs/architecture.md again")

// A ruleCase is a situation, as changes to a healthy service at rest, and what its rule must make of it.
type ruleCase struct {
	rule  string
	given []change
	want  effect
}

// An effect is what a rule has done. That of a rule which waits is the zero value.
type effect struct {
	To     Phase // where it moved a request
	Action Action
	Quick  bool
	Admit  string // what it wrote to admitted-image
	Good   string // the good image, if that changed
	Says   string // part of the status, as stored
}

// cases holds the table of each chapter, which is in the test file beside it.
var cases = slices.Concat(stackCases, admittedCases, migrationCases, queueCases, rolloutCases, restoreCases, restCases,
	holdCases, deployCases, cancelCases, checkCases, finishCases, progressCases, scaleCases, trialCases)

func TestEachRuleAppliesInItsSituationAndDoesItsOneThing(t *testing.T) {
	for _, c := range cases {
		t.Run(c.rule, func(t *testing.T) {
			before := given(c.given...)
			rules := Rules
			if c.rule != "progress-made" { // it goes with whatever else the rollout waits for
				rules = Rules.Without("progress-made")
			}
			rule, acts := rules.choose(&before)
			if !acts {
				rule = waitingRule(&before, c.rule)
			}
			if rule.Name != c.rule {
				t.Fatalf("the rule that applies is %q", rule.Name)
			}
			after := &turn{World: before}
			if acts {
				rule.then(after)
			}
			got := effectOf(before, after)
			if stored := after.Status.Encode(); strings.Contains(stored, c.want.Says) {
				got.Says = c.want.Says
			} else {
				got.Says = stored
			}
			if diff := gocmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if got.To != "" && !slices.Contains(rule.To, got.To) || got.To == "" && len(rule.To) > 0 {
				t.Errorf("it moved a request to %q, and declares %q", got.To, rule.To)
			}
		})
	}
}

func waitingRule(w *World, name string) Rule {
	for _, chapter := range Rules {
		if rule, _ := chapter.choose(w); rule.Name == name {
			return rule
		}
	}
	return Rule{}
}

func effectOf(before World, after *turn) effect {
	was, is := before.Status, after.Status
	e := effect{Action: after.step.Action, Quick: after.step.Quick}
	switch {
	case is.Next.Exists() && !is.Next.Is(was.Next.ID):
		e.To = Queued
	case is.Ended.Exists() && !was.Ended.Exists():
		e.To = Phase(is.Ended.State)
	case PhaseOf(is.Active) != PhaseOf(was.Active):
		e.To = PhaseOf(is.Active)
	}
	if after.step.Admit {
		e.Admit = is.Admitted()
	}
	if is.Good != was.Good {
		e.Good = is.Good
	}
	return e
}

func TestEveryRuleHasACase(t *testing.T) {
	for _, chapter := range Rules {
		for _, rule := range chapter.Rules {
			if !slices.ContainsFunc(cases, func(c ruleCase) bool { return c.rule == rule.Name }) {
				t.Errorf("%s has none", rule.Name)
			}
		}
	}
}

func TestStepNamesTheRulesThatChoseIt(t *testing.T) {
	step := Decide(given(requested(""), verdict(2, Verdict{Image: "new"})))
	if diff := gocmp.Diff([]string{"request-admissible", "needs-no-migration", "stack-free"}, step.Rules); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSecondEndingWaitsUntilTheFirstIsAnnounced(t *testing.T) {
	step := Decide(given(rolledOut, unannounced))
	if step.Status.Ended.Version != 1 || step.Status.Good != "good" {
		t.Errorf("got %s", step.Status.Encode())
	}
}

// The diagram has an arrow for each way in which a rule can move a request from one phase to another.
func TestDiagramIsDrawnFromTheRules(t *testing.T) {
	diagram := "```mermaid\nstateDiagram-v2\n    [*] --> pending\n"
	node := func(p Phase) string { return strings.ReplaceAll(string(p), "-", "_") }
	for _, from := range requestPhases {
		var targets []Phase
		rules := map[Phase][]string{}
		for _, chapter := range Rules {
			for _, rule := range chapter.Rules {
				for _, to := range rule.To {
					if chapter.In == from {
						targets, rules[to] = append(targets, to), append(rules[to], rule.Name)
					}
				}
			}
		}
		slices.Sort(targets)
		for _, to := range slices.Compact(targets) {
			label := rules[to][0]
			if more := len(rules[to]) - 1; more > 0 {
				label += fmt.Sprintf(", and %d more", more)
			}
			diagram += fmt.Sprintf("    %s --> %s: %s\n", node(from), node(to), label)
		}
	}
	diagram += "```"

	const page = "../../../docs/architecture.md"
	text, err := os.ReadFile(page)
	drawn := regexp.MustCompile("(?s)```mermaid.*?```").ReplaceAllLiteral(text, []byte(diagram))
	if *update {
		err, text = cmp.Or(err, os.WriteFile(page, drawn, 0o644)), drawn
	}
	if err != nil || !strings.Contains(string(text), diagram) {
		t.Errorf("the diagram is out of date (%v); run make generate", err)
	}
}

var requestPhases = []Phase{Pending, Queued, Migrating, Ready, AwaitingDeploy, RollingOut, Checking, Finishing, Restoring}

// The situations are built from these.

type change func(*World)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return now.Add(-d) }

// given returns a service at rest on the image "good", with the changes made.
func given(changes ...change) World {
	w := World{
		Now: now, Environment: "dev", Name: "api", Listed: true, Verdicts: map[int64]Verdict{},
		Spec:     &record.Spec{Deadline: 600, Health: record.Health{MinCount: 1, Steady: 120}},
		Status:   record.Status{Good: "good", StackID: "id", MovedAt: ago(time.Hour)},
		Admitted: Admitted{"good", ago(time.Hour)},
		Stack:    cfn.Stack{Name: "stack", ID: "id", Status: "UPDATE_COMPLETE", Image: "good"},
	}
	runs("good")(&w)
	for _, change := range changes {
		change(&w)
	}
	return w
}

func all(changes ...change) change {
	return func(w *World) {
		for _, change := range changes {
			change(w)
		}
	}
}

func runs(image string) change {
	return func(w *World) {
		w.Service = health.Service{Image: image, Desired: 1, Running: 1, Completed: ago(time.Second), Up: []time.Time{ago(time.Minute)}}
	}
}

func asleep(w *World) { w.Service.Desired, w.Service.Running, w.Service.Up = 0, 0, nil }

func crashes(image string) change {
	return func(w *World) {
		crash := health.Task{ID: "t1", Image: image, Created: ago(20 * time.Second), Lived: 5 * time.Second, Failure: "exit 1"}
		w.Service = health.Service{Image: image, Desired: 1, Crashes: slices.Repeat([]health.Task{crash}, 6)}
	}
}

func stackIs(status string) change   { return func(w *World) { w.Stack.Status = status } }
func stackHolds(image string) change { return func(w *World) { w.Stack.Image = image } }

// updated gives the stack an update that started some time ago.
func updated(token, status string, started time.Duration) change {
	return func(w *World) {
		w.Stack.Status, w.Stack.Updates = status, []cfn.Update{{Token: token, Status: status, Started: ago(started), Changed: ago(time.Second)}}
	}
}

func request(version int64, state record.State, intent record.Intent, image string) record.Release {
	return record.Release{ID: record.NewID(version, ago(time.Hour)), State: state, Intent: intent, Image: image}
}

// requested adds an unchecked request, from version 2 on.
func requested(intent record.Intent) change {
	return func(w *World) {
		w.Unchecked = append(w.Unchecked, request(int64(2+len(w.Unchecked)), record.Pending, intent, ""))
	}
}

func verdict(version int64, v Verdict) change { return func(w *World) { w.Verdicts[version] = v } }

func queued(intent record.Intent, image string) change {
	return func(w *World) { w.Status.Next = request(9, record.Waiting, intent, image) }
}

// committed makes a release of the image "new" the active one, since a minute ago and with the token "own".
func committed(state record.State) change {
	return func(w *World) {
		w.Status.Active = record.Rollout{Release: request(5, state, "", "new"), Attempt: record.Attempt{Token: "own", Since: ago(time.Minute)}}
		w.Admitted.Image = w.Status.Admitted()
	}
}

func since(d time.Duration) change { return func(w *World) { w.active().Since = ago(d) } }

func noSpec(w *World)      { w.Spec = nil }
func refused(w *World)     { w.refusal = "not allowed" }
func unannounced(w *World) { w.Status.Ended = request(1, record.Rejected, "", "") }

var (
	rolling   = committed(record.RollingOut)
	rolledOut = all(rolling, updated("own", "UPDATE_COMPLETE", time.Minute), stackHolds("new"), runs("new"))
)
