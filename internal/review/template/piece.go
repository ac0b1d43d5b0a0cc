package template

import (
	"regexp"
	"slices"
	"strings"
)

// An origin is where a piece of a value comes from.
type origin int

const (
	fromText           origin = iota // the template's own words, or a mapping's
	fromStack                        // a pseudo parameter or a resource
	fromPlainParameter               // whoever deploys
	fromSSM                          // an SSM-typed parameter
	fromOwnedParameter               // the Value of an AWS::SSM::Parameter resource
	fromDynamic                      // a {{resolve:…}}
	fromUnknown                      // an import, a macro, or more branches than are followed
	fromList                         // the gap between two items
)

// A piece is a run of a value with one origin.
type piece struct {
	origin origin
	text   string // a default, or ${name}, stands in for what is known only at deploy time
	name   string // of the parameter, resource or function
	// noColon is set on what Fn::Split has cut off before a colon, which so has lost its tag.
	noColon bool
}

// isOutside reports whether the piece is given from outside the template, and so may hold any text.
func (p piece) isOutside() bool { return p.origin > fromStack && p.origin < fromList }

// hasDefault reports whether the piece's text is a plain parameter's default.
func (p piece) hasDefault() bool { return p.origin == fromPlainParameter && p.text != "${"+p.name+"}" }

// A reading is one way in which a value can turn out.
type reading []piece

func (r reading) String() string {
	var text strings.Builder
	for _, p := range r {
		text.WriteString(p.text)
	}
	return text.String()
}

// cost is the number of steps that building a reading counts as, so that long ones run out sooner.
func (r reading) cost() int {
	size := 0
	for _, p := range r {
		size += 16 + len(p.text)
	}
	return 1 + size/256
}

func (r reading) first(o origin) (piece, bool) {
	if i := slices.IndexFunc(r, func(p piece) bool { return p.origin == o }); i >= 0 {
		return r[i], true
	}
	return piece{}, false
}

var (
	dynamicReference = regexp.MustCompile(`\{\{resolve:.*?\}\}`)
	ssmReference     = regexp.MustCompile(`^\{\{resolve:ssm(?:-secure)?:(.*?)(?::\d+)?\}\}$`)
)

// tidy joins the runs of text, and makes one piece of each dynamic reference, whatever its name is built from.
// The colons and slashes inside one are no part of the value.
func (r reading) tidy() (tidied reading) {
	const hole = "\x00" // stands for a piece that is not text
	var outline strings.Builder
	var others reading
	for _, p := range r {
		if p.origin == fromText {
			outline.WriteString(strings.ReplaceAll(p.text, hole, ""))
		} else {
			outline.WriteString(hole)
			others = append(others, p)
		}
	}
	fill := func(text string) (filled reading) {
		for i, run := range strings.Split(text, hole) {
			if i > 0 {
				filled, others = append(filled, others[0]), others[1:]
			}
			if run != "" {
				filled = append(filled, piece{text: run})
			}
		}
		return filled
	}
	text, done := outline.String(), 0
	for _, span := range dynamicReference.FindAllStringIndex(text, -1) {
		tidied = append(tidied, fill(text[done:span[0]])...)
		reference := piece{origin: fromDynamic, text: fill(text[span[0]:span[1]]).String()}
		if m := ssmReference.FindStringSubmatch(reference.text); m != nil {
			reference.name = m[1]
		}
		tidied, done = append(tidied, reference), span[1]
	}
	return append(tidied, fill(text[done:])...)
}

// split puts a gap in place of each delimiter that the template writes.
func (r reading) split(delimiter string, gap piece) (parts reading) {
	for _, p := range r.tidy() {
		if p.origin != fromText || delimiter == "" {
			p.noColon = p.noColon || delimiter == ":" && gap.origin == fromList
			parts = append(parts, p)
			continue
		}
		for i, run := range strings.Split(p.text, delimiter) {
			if i > 0 {
				parts = append(parts, gap)
			}
			parts = append(parts, piece{text: run})
		}
	}
	return parts
}

// items returns what the item at an index can be, or any item for an index below 0.
// One beyond the gaps that the template writes starts inside a piece from outside.
func (r reading) items(index int) []reading {
	all := []reading{nil}
	for _, p := range r {
		if p.origin == fromList {
			all = append(all, nil)
		} else {
			p.noColon = p.noColon && index == 0 // a later item may be the tag
			all[len(all)-1] = append(all[len(all)-1], p)
		}
	}
	switch {
	case index >= 0 && index < len(all):
		return all[index : index+1]
	case index >= 0 && slices.ContainsFunc(r, piece.isOutside):
		return slices.DeleteFunc(all, func(item reading) bool { return !slices.ContainsFunc(item, piece.isOutside) })
	}
	return all
}
