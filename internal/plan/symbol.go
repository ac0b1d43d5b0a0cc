package plan

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/internal/template"
)

// An evaluated value is text in which symbols stand for what only a deploy can tell,
// such as a resource's ARN. These private-use characters delimit and qualify them.
const (
	opens    = "\uE000"
	closes   = "\uE001"
	fresh    = "\uE002" // the deploy gives it a new value
	doubtful = "\uE003" // the deploy may give it a new value
	opaque   = "\uE004" // it is no resource, and may equal anything
	inStack  = "\uE005" // ends the name of a resource's stack
)

var (
	symbols     = regexp.MustCompile(opens + "[^" + closes + "]*" + closes)
	stackPrefix = regexp.MustCompile(opens + "[^" + opens + closes + "]*" + inStack)
	unqualified = strings.NewReplacer(fresh, "", doubtful, "")
	spelled     = strings.NewReplacer(opens, "${", closes, "}", fresh, "", doubtful, "", opaque, "")
)

func scalar(text string) *template.Value { return &template.Value{Text: text} }

// literal keeps a template's own text from posing as a symbol.
func literal(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(opens+closes+fresh+doubtful+opaque+inStack, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// unresolved stands for a value that is not known, but is the same wherever its description is.
func unresolved(description string) *template.Value {
	return scalar(opens + opaque + description + closes)
}

// unknowable stands for a value that may differ from one deploy to the next.
func unknowable(description string) *template.Value { return unresolved(doubtful + description) }

func symbolic(text string) bool { return strings.Contains(text, opens) }

// identity is a value without what the deploy does to it, so that a resource equals its replacement.
func identity(v *template.Value) string { return unqualified.Replace(canonical(v)) }

// readable spells symbols as Fn::Sub does.
func readable(text string) string { return spelled.Replace(stackPrefix.ReplaceAllString(text, opens)) }

// canonical writes a value on one line, with its keys in order.
func canonical(v *template.Value) string {
	if v == nil || v.Kind == template.Scalar {
		return v.String()
	}
	sorted := &template.Value{Kind: v.Kind}
	for _, c := range v.Children {
		sorted.Children = append(sorted.Children, &template.Value{Key: c.Key, Text: canonical(c)})
	}
	slices.SortStableFunc(sorted.Children, func(a, b *template.Value) int { return strings.Compare(a.Key, b.Key) })
	return sorted.Compact()
}

// A likeness says whether two evaluated values differ. The larger outweighs the smaller.
type likeness int

const (
	same likeness = iota
	mayDiffer
	differs
)

func compare(a, b *template.Value) likeness {
	switch {
	case a == nil && b == nil:
		return same
	case a == nil || b == nil || a.Kind != b.Kind:
		if strings.HasPrefix(a.String(), opens+opaque) || strings.HasPrefix(b.String(), opens+opaque) {
			return mayDiffer
		}
		return differs
	case a.Kind == template.Scalar:
		return compareText(a.Text, b.Text)
	case a.Kind == template.List && len(a.Children) != len(b.Children):
		return differs
	}
	result := same
	if a.Kind == template.List {
		for i := range a.Children {
			result = max(result, compare(a.At(i), b.At(i)))
		}
		return result
	}
	for _, key := range keys(a, b) {
		result = max(result, compare(a.Get(key), b.Get(key)))
	}
	return result
}

func compareText(before, after string) likeness {
	if strings.Contains(before+after, fresh) {
		return differs
	}
	a, b := unqualified.Replace(before), unqualified.Replace(after)
	switch {
	case a == b && !strings.Contains(before+after, doubtful):
		return same
	case a == b, a == asGetTemplateGives(b):
		return mayDiffer
	case slices.Equal(symbols.FindAllString(a, -1), symbols.FindAllString(b, -1)):
		return differs
	case symbolic(a) != symbolic(b), strings.Contains(a+b, opaque):
		return mayDiffer
	}
	return differs
}

// asGetTemplateGives returns text as CloudFormation hands it back, with ? for all but ASCII.
func asGetTemplateGives(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && !unicode.Is(unicode.Co, r) {
			return '?'
		}
		return r
	}, text)
}

// compareAt compares what is at a schema's path, in which * is every item of a list.
func compareAt(a, b *template.Value, path string) likeness {
	if path == "" || symbolic(a.String()+b.String()) {
		return compare(a, b)
	}
	step, rest, _ := strings.Cut(path, "/")
	if a.At(0) == nil && b.At(0) == nil {
		return compareAt(a.Get(step), b.Get(step), rest)
	}
	if step != "*" { // some schemas leave it out
		rest = path
	}
	result := same
	for i := range max(len(a.All()), len(b.All())) {
		result = max(result, compareAt(a.At(i), b.At(i), rest))
	}
	return result
}

// keys returns the keys of some maps, in order and each once.
func keys(maps ...*template.Value) []string {
	var all []string
	for _, m := range maps {
		for _, entry := range m.All() {
			all = append(all, entry.Key)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// items returns the items of a list, or a lone value as a list of one.
func items(v *template.Value) []*template.Value {
	if v == nil || v.Kind == template.List {
		return v.All()
	}
	return []*template.Value{v}
}
