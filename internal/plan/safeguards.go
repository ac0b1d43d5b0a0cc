package plan

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/template"
)

// A safeguard is a property, some of whose values keep data safer than others.
type safeguard struct {
	types string // a pattern
	// path leads to the property. List[Key] is each item of a list, known by its Key, and List[Key=a] is one item.
	path string
	// usual is AWS's default.
	usual string
	scale scale
}

const (
	forever = "forever"
	// unstated is a default that depends on other settings, or that AWS's reference leaves out. It is taken at its worst.
	unstated = "AWS's default"
)

// A scale says how safe a value is, and how to report a step down.
type scale struct {
	// rank returns NaN for a value that it does not know. Without one, the property only has to be there.
	rank       func(word string) float64
	kind, loss string
}

var (
	period        = scale{length, "retention-shortened", "Data that is kept today may be lost"}
	periodOrZero  = scale{zeroIsForever, period.kind, period.loss}
	present       = scale{nil, period.kind, "Those backups or copies will not be made"}
	copyOfData    = scale{nil, "stateful-deleted", "Its copy of the data is deleted"}
	protection    = scale{strength, "protection-removed", "That takes away a guard against deletion or loss"}
	deletion      = scale{weakness, protection.kind, "More will be lost when the resource is deleted"}
	cleanUp       = scale{weakness, "expiry-added", "What has expired will be deleted"}
	finalSnapshot = scale{nil, protection.kind, "No snapshot will be taken when the resource is deleted"}
)

func length(word string) float64 {
	if word == forever || word == "-1" {
		return math.Inf(1)
	}
	n, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return math.NaN()
	}
	return n
}

func zeroIsForever(word string) float64 {
	if word == "0" {
		return math.Inf(1)
	}
	return length(word)
}

func strength(word string) float64 {
	switch strings.ToLower(word) {
	case no, "disabled", "inactive", "suspended", "none", "bypass":
		return 0
	case "prevent-force-deletion", "governance", "account_default":
		return 1
	case yes, "enabled", "active", "prevent-all-deletion", "compliance", "apply":
		return 2
	}
	return math.NaN()
}

func weakness(word string) float64 { return -strength(word) }

// reviewSafeguards reports the resources that would keep their data for less long, or guard it less.
func (s *stack) reviewSafeguards() {
	for _, c := range s.all() {
		if !c.stays() || c.action == kept {
			continue
		}
		var seen []string
		for _, g := range safeguards {
			if applies, _ := path.Match(g.types, c.typeName); !applies || slices.Contains(seen, g.path) {
				continue
			}
			seen = append(seen, g.path)
			if g.path == efsBackups && c.before.Get("AvailabilityZoneName") != nil {
				g.usual = "ENABLED" // for a file system in one zone
			}
			for _, p := range follow(setting{was: c.before, will: c.after}, strings.Split(g.path, "/")) {
				s.reviewSafeguard(c, g, p)
			}
		}
	}
}

func (s *stack) reviewSafeguard(c *change, g safeguard, p setting) {
	name := strings.Join(p.names, ".")
	if g.scale.rank == nil {
		if p.was != nil && p.will == nil {
			s.report(&s.Dangers, g.scale.kind, c.id, "%s loses %s. %s", c.label(), name, g.scale.loss)
		}
		return
	}
	isMap := func(v *value) bool { return v != nil && v.kind == template.Map } // then the property has a safeguard of its own
	if compare(p.was, p.will) == same || isMap(p.was) || isMap(p.will) {
		return
	}
	was, will := cmp.Or(p.was.String(), g.usual), cmp.Or(p.will.String(), g.usual)
	before, after := g.scale.rank(was), g.scale.rank(will)
	if was == unstated {
		before = g.scale.safest()
	} else if will == unstated {
		after = 0
	}
	spell := func(given *value, word string) string {
		if given == nil && word != unstated {
			return word + " (AWS's default)"
		}
		return word
	}
	switch {
	case after < before:
		s.report(&s.Dangers, g.scale.kind, c.id, "%s of %s changes from %s to %s. %s", name, c.label(), spell(p.was, was), spell(p.will, will), g.scale.loss)
	case math.IsNaN(before) || math.IsNaN(after):
		s.report(&s.Unknown, g.scale.kind, c.id, "%s of %s may change, and the plan cannot tell whether its data is then less safe", name, c.label())
	}
}

// safest returns the highest rank.
func (s scale) safest() float64 {
	if on := s.rank(yes); !math.IsNaN(on) {
		return on
	}
	return s.rank(forever)
}

// A setting is what both versions of a resource have in one place.
type setting struct {
	names     []string
	was, will *value
}

// follow returns the settings at a safeguard's path. It stops at a value that cannot be resolved.
func follow(from setting, steps []string) (all []setting) {
	if len(steps) == 0 {
		return []setting{from}
	}
	get := func(v *value, pick func(*value) *value) *value {
		if v.Text().symbolic() {
			return v
		}
		return pick(v)
	}
	descend := func(s setting, name string, pick func(*value) *value) setting {
		return setting{append(slices.Clip(s.names), name), get(s.was, pick), get(s.will, pick)}
	}
	name, selector, isList := strings.Cut(strings.TrimSuffix(steps[0], "]"), "[")
	here := descend(from, name, func(v *value) *value { return v.Get(name) })
	if !isList {
		return follow(here, steps[1:])
	}
	key, only, isOne := strings.Cut(selector, "=")
	item := func(id string) setting {
		return descend(here, id, func(list *value) *value {
			return list.At(slices.IndexFunc(list.All(), func(item *value) bool { return item.Get(key).String() == id }))
		})
	}
	if isOne {
		return follow(item(only), steps[1:])
	}
	for _, old := range here.was.All() {
		// An item that goes is reported once, and not for each of its settings.
		if found := item(old.Get(key).String()); found.will != nil || len(steps) == 1 {
			all = append(all, follow(found, steps[1:])...)
		}
	}
	return all
}
