package plan

import (
	"slices"
	"strings"
)

// A text is a string, as far as it is known before a deploy. "orders-${Key}" has two pieces: words, and a reference.
type text []piece

type piece struct {
	kind   pieceKind
	words  string
	target target // of a reference
	about  text   // what an opaque piece stands for, such as "parameter Size"
	// change says whether the deploy gives the piece a new value, as it does the ARN of a resource that it replaces.
	change likeness
}

type pieceKind int

const (
	plain     pieceKind = iota // the template's own words
	someImage                  // a released image, where only templates are compared. It equals no plain text
	allBut                     // starts an IAM NotAction or NotResource, whose wildcards work the other way round
	reference                  // a resource, or one of its attributes
	opaque                     // whatever else only a deploy can tell. It may equal anything
)

type target struct{ stack, id, attribute string }

func literal(words string) text { return concat(text{{words: words}}) }

// unresolved stands for a text that is not known, but is the same wherever its description is.
func unresolved(what string, more ...text) text {
	return text{{kind: opaque, about: concat(literal(what), concat(more...))}}
}

// unknowable stands for a text that may differ from one deploy to the next.
func unknowable(what string, more ...text) text {
	return text{{kind: opaque, about: concat(literal(what), concat(more...)), change: mayDiffer}}
}

// concat merges plain pieces that meet, so that a text has one form however the template put it together.
func concat(texts ...text) (all text) {
	for _, p := range slices.Concat(texts...) {
		if last := len(all) - 1; p.kind == plain && last >= 0 && all[last].kind == plain {
			all[last].words += p.words
		} else if p.kind != plain || p.words != "" {
			all = append(all, p)
		}
	}
	return all
}

func join(texts []text, separator text) text {
	var all []text
	for _, t := range texts {
		all = append(all, separator, t)
	}
	return concat(all[min(1, len(all)):]...) // nothing goes before the first
}

// String spells what is not known as Fn::Sub does. That is for people: compare texts with equal.
func (t text) String() string {
	var all strings.Builder
	for _, p := range t {
		switch p.kind {
		case reference:
			all.WriteString("${" + strings.TrimSuffix(p.target.id+"."+p.target.attribute, ".") + "}")
		case opaque:
			all.WriteString("${" + p.about.String() + "}")
		default:
			all.WriteString(p.words)
		}
	}
	return all.String()
}

// equal leaves out what the deploy does to the pieces, so a resource equals its replacement.
func (t text) equal(other text) bool { return slices.EqualFunc(t, other, piece.equal) }

func (p piece) equal(q piece) bool {
	return p.kind == q.kind && p.words == q.words && p.target == q.target && p.about.equal(q.about)
}

func (t text) is(words string) bool { return t.equal(literal(words)) }

func (t text) has(kind pieceKind) bool {
	return slices.ContainsFunc(t, func(p piece) bool { return p.kind == kind })
}

// symbolic reports whether only a deploy can tell some of the text.
func (t text) symbolic() bool { return t.has(reference) || t.has(opaque) }

// known returns the text, or "" if it is symbolic.
func (t text) known() string {
	if t.symbolic() {
		return ""
	}
	return t.String()
}

// change says whether the deploy gives any piece a new value.
func (t text) change() (most likeness) {
	for _, p := range t {
		most = max(most, p.change, p.about.change())
	}
	return most
}

// refersTo reports whether the text names a resource of a stack.
func (t text) refersTo(s *stack, id string) bool {
	return slices.ContainsFunc(t, func(p piece) bool {
		return p.kind == reference && p.target.stack == s.name && p.target.id == id || p.about.refersTo(s, id)
	})
}
