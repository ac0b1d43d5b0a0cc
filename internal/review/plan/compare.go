package plan

import (
	"slices"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/internal/review/template"
)

// A likeness says whether two values differ. The larger outweighs the smaller.
type likeness int

const (
	same likeness = iota
	mayDiffer
	differs
)

func compare(a, b *value) (result likeness) {
	switch {
	case a == nil && b == nil:
	case a == nil || b == nil || a.kind != b.kind:
		if either := slices.Concat(a.Text(), b.Text()); len(either) > 0 && either[0].kind == opaque {
			return mayDiffer
		}
		return differs
	case a.kind == template.Scalar:
		return compareText(a.text, b.text)
	case a.kind == template.Map:
		for _, key := range keys(a, b) {
			result = max(result, compare(a.Get(key), b.Get(key)))
		}
	case len(a.children) != len(b.children):
		return differs
	default:
		for i := range a.children {
			result = max(result, compare(a.At(i), b.At(i)))
		}
	}
	return result
}

func compareText(before, after text) likeness {
	switch change := max(before.change(), after.change()); {
	case change == differs, before.equal(after):
		return change
	case sameSymbols(before, after):
		if before.String() == asGetTemplateGives(after.String()) {
			return mayDiffer
		}
	case before.symbolic() != after.symbolic(), before.has(opaque), after.has(opaque):
		return mayDiffer
	}
	return differs
}

// sameSymbols reports whether two texts do the same with the same unknowns, whatever words they put around them.
func sameSymbols(a, b text) bool {
	symbols := func(t text) text {
		return slices.DeleteFunc(slices.Clone(t), func(p piece) bool { return p.kind != reference && p.kind != opaque })
	}
	return slices.EqualFunc(symbols(a), symbols(b), func(p, q piece) bool {
		return p.equal(q) || p.kind == opaque && q.kind == opaque && p.about[0].words == q.about[0].words && sameSymbols(p.about, q.about)
	})
}

// asGetTemplateGives returns words as CloudFormation hands them back, with ? for all but ASCII.
func asGetTemplateGives(words string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, words)
}

// compareAt compares what is at a schema's path, in which * is every item of a list.
func compareAt(a, b *value, path string) (result likeness) {
	if path == "" || a.Text().symbolic() || b.Text().symbolic() {
		return compare(a, b)
	}
	step, rest, _ := strings.Cut(path, "/")
	if a.At(0) == nil && b.At(0) == nil {
		return compareAt(a.Get(step), b.Get(step), rest)
	}
	if step != "*" { // some schemas leave it out
		rest = path
	}
	for i := range max(len(a.All()), len(b.All())) {
		result = max(result, compareAt(a.At(i), b.At(i), rest))
	}
	return result
}
