package cli

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/deploy"
	"github.com/holdfast/holdfast/internal/ops/freeze"
	"github.com/holdfast/holdfast/internal/ops/history"
	"github.com/holdfast/holdfast/internal/ops/jobs"
	"github.com/holdfast/holdfast/internal/ops/preview"
	"github.com/holdfast/holdfast/internal/ops/prune"
	"github.com/holdfast/holdfast/internal/ops/release"
	"github.com/holdfast/holdfast/internal/ops/restart"
	"github.com/holdfast/holdfast/internal/ops/scale"
	"github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/internal/ops/tasks"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// A printout is a type that a verb prints. The words follow its shape, and when tells it from the verb's others.
type printout struct {
	reflect.Type
	words, when string
}

func prints[V any](words string) printout { return printout{Type: reflect.TypeFor[V](), words: words} }

func printsWhen[V any](when string) printout {
	return printout{Type: reflect.TypeFor[V](), when: " " + when}
}

// printouts has what each verb prints with --json.
var printouts = map[string][]printout{
	"release":      {prints[[]*release.Tracker]("With `--no-wait`, `state` is `pending`.")},
	"promote":      {prints[[]*release.Tracker]("")},
	"rollback":     {prints[[]*release.Tracker]("")},
	"cancel":       {prints[[]*release.Tracker]("The release comes first, then the cancel, then the rest of the set.")},
	"preview up":   {prints[opened]("If the preview got no slot, nothing is printed.")},
	"preview down": {prints[takenDown]("")},
	"preview list": {prints[[]preview.Preview]("")},
	"freeze":       {prints[[]freeze.State]("")},
	"unfreeze":     {prints[[]freeze.State]("")},
	"status":       {printsWhen[[]status.Service]("with `--env`"), printsWhen[status.Overview]("without `--env`")},
	"history":      {printsWhen[[]record.Release]("for a service"), printsWhen[[]history.Entry]("with no service")},
	"tasks":        {prints[tasks.Report]("")},
	"logs":         {prints[logs.Event]("Each line has one.")},
	"jobs":         {prints[[]jobs.Job]("The newest run comes first.")},
	"restart":      {prints[restart.Result]("For several services it is a list of those.")},
	"scale":        {prints[scale.Result]("After `--reset`, `min` and `max` are the template's.")},
	"run":          {prints[runResult]("Nothing is printed unless ECS has taken the task.")},
	"secret list":  {prints[[]listedSecret]("")},
	"prune":        {prints[[]prune.Plan]("")},
	"validate":     {prints[config.Problems]("")},
	"plan":         {prints[plan.Plan]("")},
	"deploy":       {prints[deploy.Outcome]("The output of `cdk` goes to stderr.")},
	"check":        {prints[[]checkedFile]("")},
}

// shapeNames has the types that the page spells out once, under a name. Any other is spelled out where it is used.
var shapeNames = map[reflect.Type]string{
	reflect.TypeFor[record.Release]():   "RELEASE",
	reflect.TypeFor[record.State]():     "STATE",
	reflect.TypeFor[record.Set]():       "SET",
	reflect.TypeFor[record.Mismatch]():  "MISMATCH",
	reflect.TypeFor[record.HeldCount](): "SCALE",
	reflect.TypeFor[freeze.InForce]():   "FREEZE",
	reflect.TypeFor[status.Service]():   "SERVICE",
	reflect.TypeFor[status.Process]():   "PROCESS",
	reflect.TypeFor[status.Store]():     "STORE",
	reflect.TypeFor[status.Preview]():   "PREVIEW",
	reflect.TypeFor[restart.Outcome]():  "RESTART",
	reflect.TypeFor[jobs.Run]():         "RUN",
	reflect.TypeFor[tasks.Task]():       "TASK",
	reflect.TypeFor[prune.Image]():      "MANIFEST",
	reflect.TypeFor[plan.Plan]():        "PLAN",
	reflect.TypeFor[plan.Verdict]():     "VERDICT",
	reflect.TypeFor[plan.Kind]():        "KIND",
	reflect.TypeFor[plan.Finding]():     "PLAN_FINDING",
	reflect.TypeFor[template.Finding](): "CHECK_FINDING",
}

func TestEveryVerbWithJSONHasItsTypes(t *testing.T) {
	var verbs, listed []string
	for _, cmd := range verbsUnder(wholeCommand()) {
		if cmd.Flags().Lookup("json") != nil {
			verbs = append(verbs, nameOf(cmd))
		}
		for _, p := range printouts[nameOf(cmd)] {
			listed = append(listed, p.String())
		}
	}
	slices.Sort(verbs)
	rig.Equal(t, strings.Join(slices.Sorted(maps.Keys(printouts)), ", "), strings.Join(verbs, ", "))

	shown := sourceOf(t).shown
	rig.Equal(t, slices.Contains(shown, "tasks.Report"), true)
	for _, name := range shown {
		if !slices.Contains(listed, name) {
			t.Errorf("a verb prints %s; add that to printouts", name)
		}
	}
}

// shapes writes types as the shapes of their JSON.
type shapes struct {
	t *testing.T
	source
	notes []string // the published comments of the shape that is being written
}

func (s *shapes) ofVerb(cmd *cobra.Command) string {
	var entries []string
	for _, p := range printouts[nameOf(cmd)] {
		label := "**" + link("JSON", "Shared shapes") + p.when + ":**"
		entries = append(entries, s.entry(label, "`"+s.of(p.Type)+"`", p.words))
	}
	return strings.Join(entries, "\n\n")
}

func (s *shapes) shared() string {
	entries := []string{
		"A field marked `?` is left out when it is empty. `...NAME` stands for all the fields of that shape, " +
			"and `*` for any key.\n",
	}
	byName := func(a, b reflect.Type) int { return cmp.Compare(shapeNames[a], shapeNames[b]) }
	for _, t := range slices.SortedFunc(maps.Keys(shapeNames), byName) {
		shape := "`" + s.spelledOut(t) + "`"
		if t.Kind() == reflect.String {
			shape = "one of " + code(s.values[fullName(t)])
		}
		entries = append(entries, s.entry("- **"+shapeNames[t]+":**", shape, ""))
	}
	return strings.Join(entries, "\n")
}

// entry joins a shape to the comments that were met in writing it.
func (s *shapes) entry(label, shape, words string) string {
	text := strings.Join(append([]string{label, shape + ".", words}, s.notes...), " ")
	s.notes = nil
	return strings.Join(strings.Fields(text), " ")
}

func (s *shapes) of(t reflect.Type) string {
	if name, ok := shapeNames[t]; ok {
		return name
	}
	return s.spelledOut(t)
}

// spelledOut returns "" for a plain value.
func (s *shapes) spelledOut(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return ""
	case t == reflect.TypeFor[record.Names]():
		return "[text]"
	case t.Kind() == reflect.Interface || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		s.t.Errorf("%s does not show its JSON by its fields; give it a case in spelledOut", t)
	case t.Kind() == reflect.Slice:
		return "[" + s.element(t.Elem()) + "]"
	case t.Kind() == reflect.Map:
		return "{*: " + s.element(t.Elem()) + "}"
	case t.Kind() == reflect.Struct:
		return "{" + strings.Join(s.fields(t), ", ") + "}"
	}
	return strings.Join(s.values[fullName(t)], "|")
}

func (s *shapes) element(t reflect.Type) string {
	if t.Kind() == reflect.String {
		return cmp.Or(s.of(t), "text")
	}
	return cmp.Or(s.of(t), "number")
}

func (s *shapes) fields(t reflect.Type) (fields []string) {
	for field := range t.Fields() {
		key, isOptional := keyOf(field)
		if key == "-" {
			continue
		}
		if note := noteOf(t, s.comments[fullName(t)+"."+field.Name]); note != "" && !slices.Contains(s.notes, note) {
			s.notes = append(s.notes, note)
		}
		shape := s.of(field.Type)
		switch {
		case key == "" && strings.HasPrefix(shape, "{"):
			fields = append(fields, shape[1:len(shape)-1])
		case key == "":
			fields = append(fields, "..."+shape)
		case isOptional:
			fields = append(fields, strings.TrimSuffix(key+"?: "+shape, ": "))
		default:
			fields = append(fields, strings.TrimSuffix(key+": "+shape, ": "))
		}
	}
	return fields
}

// keyOf returns "" for an embedded field, and "-" for one that is never printed.
func keyOf(field reflect.StructField) (key string, isOptional bool) {
	key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	switch {
	case field.Anonymous:
		return key, false
	case !field.IsExported():
		return "-", false
	}
	return cmp.Or(key, field.Name), strings.Contains(options, "omit")
}

var capitalized = regexp.MustCompile(`\b[A-Z]\w*`)

// noteOf gives the fields that a comment names by their keys.
func noteOf(owner reflect.Type, comment string) string {
	return capitalized.ReplaceAllStringFunc(comment, func(word string) string {
		field, found := owner.FieldByName(word)
		if !found {
			return word
		}
		if key, _ := keyOf(field); key != "" {
			return "`" + key + "`"
		}
		return shapeNames[field.Type]
	})
}
