package plan

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

var (
	retentionName = regexp.MustCompile(`Retention|Expir|ToRetain`)
	selectors     = regexp.MustCompile(`\[[^]]*]`)
)

// reviewRetention reports the changed properties that have no safeguard, and whose names say that they limit what is kept.
func (s *stack) reviewRetention(c *change, parent setting) {
	for _, key := range keys(parent.was, parent.will) {
		names := append(slices.Clip(parent.names), key)
		was, will := parent.was.Get(key), parent.will.Get(key)
		isUnit := was != nil && was == unitIn(parent.was) && will == unitIn(parent.will) // reported with its number
		if isUnit || strings.HasSuffix(key, "Tags") || c.isGuarded(names) {
			continue
		}
		for _, p := range pairItems(setting{names, was, will}) {
			isScalar := func(v *value) bool { return v != nil && v.kind == template.Scalar }
			s.reviewRetention(c, p)
			if !isScalar(p.was) && !isScalar(p.will) || !slices.ContainsFunc(names, retentionName.MatchString) {
				continue
			}
			name, before, after := strings.Join(names, "."), withUnit(p.was, parent.was), withUnit(p.will, parent.will)
			switch {
			case length(after) < length(before) && !unlike(before, after):
				s.report(&s.Dangers, period.kind, c.id, "%s of %s changes from %s to %s. %s", name, c.label(), before, after, period.loss)
			case compare(p.was, p.will) != same || before != after && number(p.was) != nil:
				s.report(&s.Unknown, period.kind, c.id, cannotTell, name, c.label())
			}
		}
	}
}

// isGuarded reports whether a safeguard or an expiry rule judges a property.
func (c *change) isGuarded(names []string) bool {
	if names[0] == "LifecycleConfiguration" && expiriesOf[c.typeName] != nil {
		return true
	}
	at := strings.Join(names, "/")
	return slices.ContainsFunc(c.safeguards(), func(g safeguard) bool {
		guarded := selectors.ReplaceAllString(g.path, "")
		if g.scale.spell != nil {
			return guarded == path.Dir(at) && slices.Contains(periodKeys, path.Base(at))
		}
		return guarded == at && g.scale.rank != nil
	})
}

// pairItems pairs the items of two lists that differ, in their order. It returns any other setting as it is.
func pairItems(s setting) (pairs []setting) {
	if s.was.At(0) == nil && s.will.At(0) == nil {
		return []setting{s}
	}
	without := func(list, other *value) *value {
		return &value{kind: template.List, children: slices.DeleteFunc(slices.Clone(list.items()), func(item *value) bool {
			return slices.ContainsFunc(other.items(), func(o *value) bool { return compare(item, o) == same })
		})}
	}
	was, will := without(s.was, s.will), without(s.will, s.was)
	for i := range max(len(was.children), len(will.children)) {
		if len(was.children) == len(will.children) {
			pairs = append(pairs, setting{s.names, was.At(i), will.At(i)})
		} else { // which became which is not known
			pairs = append(pairs, setting{s.names, was.At(i), nil}, setting{s.names, nil, will.At(i)})
		}
	}
	return pairs
}
