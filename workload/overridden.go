package workload

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// Some overrides set what a field sets. They are checked by putting their values in those fields, so that
// every check holds for them too, also one that looks at several fields together.

// Overridden returns the settings that take effect: with their defaults, and with the value of each override
// that stands for a field in that field. What only a deploy can tell is left as the field has it.
func (s Settings) Overridden() Settings {
	s = s.WithDefaults()
	return s.substituted(s.substitutes(newReport()))
}

// A substitute is an override that stands for a key.
type substitute struct {
	path  []string
	key   string
	apply func(*Settings)
}

// substituted leaves the caller's maps and slices as they are. So must each substitute, but for Sidecars.
func (s Settings) substituted(all []substitute) Settings {
	if len(all) > 0 {
		s.Sidecars = maps.Clone(s.Sidecars)
	}
	for _, each := range all {
		each.apply(&s)
	}
	return s
}

// added leaves out the problems of a key that is reported already, and those that quote a token, which no key's check can judge.
func added(found, known []Problem) []Problem {
	reported := map[string]bool{}
	for _, p := range known {
		reported[fmt.Sprint(p.Path)], reported[p.Message] = true, true
	}
	return slices.DeleteFunc(found, func(p Problem) bool { return reported[fmt.Sprint(p.Path)] || reported[p.Message] || isToken(p.Message) })
}

// blame moves each problem to an override without which it would not be there.
func blame(found []Problem, all []substitute, problemsWith func([]substitute) []Problem) (moved []Problem) {
	for i := 0; len(found) > 0; i++ {
		remaining := map[string]bool{}
		if i < len(all)-1 { // the last takes what several cause, each by itself
			for _, p := range problemsWith(slices.Concat(all[:i], all[i+1:])) {
				remaining[p.Error()] = true
			}
		}
		found = slices.DeleteFunc(found, func(p Problem) bool {
			if !remaining[p.Error()] {
				moved = append(moved, Problem{all[i].path, p.Message + " (this override stands for " + all[i].key + ")"})
			}
			return !remaining[p.Error()]
		})
	}
	return moved
}

// An override is a place in the overrides of one resource, with the value there or nil.
type override struct {
	report
	value any
	found *[]substitute
}

// overrideOf returns the properties that have their shape. [Properties.check] reports the others.
func overrideOf(r report, p Properties, shape schema.Shape, found *[]substitute) override {
	o := override{report: r, found: found}
	if len(p) > 0 {
		o.value, _ = shape.Conform(p)
	}
	return o
}

func (o override) get(name string) override {
	entries, _ := o.value.(map[string]any)
	return override{o.at(name), entries[name], o.found}
}

func (o override) items() (items []override) {
	values, _ := o.value.([]any)
	for i, value := range values {
		if value != nil {
			items = append(items, override{o.at(strconv.Itoa(i)), value, o.found})
		}
	}
	return items
}

func (o override) isSet() bool { return o.value != nil }

// isDeferred reports whether the value is a token, which the CDK writes as text or as a huge number.
func (o override) isDeferred() bool {
	number, _ := o.value.(float64)
	return isToken(o.text()) || math.Abs(number) > 1e287
}

func (o override) isKnown() bool { return o.isSet() && !o.isDeferred() }

func (o override) text() string {
	text, _ := o.value.(string)
	return text
}

func (o override) texts() (texts []string) {
	for _, item := range o.items() {
		texts = append(texts, item.text())
	}
	return texts
}

// textsOver returns a copy of a map, with the value's entries in it.
func (o override) textsOver(base map[string]string) map[string]string {
	all := cloned(base)
	entries, _ := o.value.(map[string]any)
	for name, value := range entries {
		all[name], _ = value.(string)
	}
	return all
}

// whole returns a number that is known, given as one or as text.
func (o override) whole() (int, bool) {
	number, ok := o.value.(float64)
	if !o.isKnown() {
		return 0, false
	}
	if !ok {
		parsed, err := strconv.ParseFloat(strings.TrimSpace(o.text()), 64)
		number, ok = parsed, err == nil
	}
	if !ok || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		o.addf("%v is not a whole number of a usable size; write digits alone, with no unit or separator", o.value)
		return 0, false
	}
	return int(number), true
}

// positive is for a field in which zero would mean that it is not set.
func (o override) positive() (int, bool) {
	number, ok := o.whole()
	if ok && number == 0 {
		o.addf("0 is out of range; use a number above zero, or remove this")
	}
	return number, ok && number != 0
}

// choice returns what a field calls a value that CloudFormation spells in another way.
func choice[E any](o override, names map[string]E) (E, bool) {
	value, ok := names[o.text()]
	if !ok && o.isKnown() {
		all := sortedKeys(names)
		o.addf("%q is not a choice; use %s or %s", o.text(), strings.Join(all[:len(all)-1], ", "), all[len(all)-1])
	}
	return value, ok
}

// standsFor records what the override does to a key, if it has a usable value.
func (o override) standsFor(key string, usable bool, apply func(*Settings)) {
	if usable {
		*o.found = append(*o.found, substitute{o.path, key, apply})
	}
}

func cloned[V any](m map[string]V) map[string]V {
	all := make(map[string]V, len(m))
	maps.Copy(all, m)
	return all
}
