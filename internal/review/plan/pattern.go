package plan

import (
	"slices"
	"strings"
)

// matches reports whether an IAM pattern takes in all that another text does, which may be a pattern too.
func matches(pattern, other text) bool {
	if pattern.has(allBut) || other.has(allBut) || !strings.Contains(pattern.String(), "*") {
		return pattern.is("*") || pattern.equal(other)
	}
	want, have := pattern.letters(), other.letters()
	var afterStar, untaken text // after a mismatch, the last * takes one more letter
	for len(have) > 0 {
		switch {
		case len(want) > 0 && want[0].words == "*":
			want, afterStar, untaken = want[1:], want[1:], have
		case len(want) > 0 && want[0].equal(have[0]):
			want, have = want[1:], have[1:]
		case len(untaken) == 0:
			return false
		default:
			want, have, untaken = afterStar, untaken[1:], untaken[1:]
		}
	}
	return !slices.ContainsFunc(want, func(letter piece) bool { return letter.words != "*" })
}

// letters gives each character a piece of its own. What is not known counts as one letter.
func (t text) letters() (all text) {
	for _, p := range t {
		if p.words == "" {
			all = append(all, p)
		}
		all = slices.Grow(all, len(p.words))
		for _, r := range p.words {
			all = append(all, piece{kind: p.kind, words: string(r)})
		}
	}
	return all
}
