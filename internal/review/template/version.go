package template

import (
	"slices"
	"strings"
)

// lastPart returns an image from the last slash, colon or @ that the template itself writes.
func (r reading) lastPart() reading {
	for i, p := range slices.Backward(r) {
		if at := strings.LastIndexAny(p.text, "/:@"); p.origin == fromText && at >= 0 {
			return slices.Concat(reading{{text: p.text[at:]}}, r[i+1:])
		}
	}
	return r
}

// version returns the pieces of an image that pick which one runs: its digest, or else its tag.
func (r reading) version() reading {
	last := r.lastPart()
	if len(last) > 0 && last[0].origin == fromText && strings.ContainsAny(last[0].text, ":@") {
		return last
	}
	// The tag, if there is one, starts inside a piece from outside.
	last = slices.DeleteFunc(slices.Clone(last), func(p piece) bool { return p.noColon })
	for len(last) > 1 && last[0].isRepositoryBefore(last[1:]) {
		last = last[1:]
	}
	return last
}

// isRepositoryBefore reports whether the piece leaves the tag to what follows it. Its default can show that.
// Without one, it is taken to do so if another piece from outside follows at once, as in ${Repository}${ColonAndTag}.
func (p piece) isRepositoryBefore(rest reading) bool {
	switch {
	case !slices.ContainsFunc(rest, piece.isOutside):
		return false
	case p.hasDefault():
		name := p.text[strings.LastIndex(p.text, "/")+1:]
		return !strings.ContainsAny(strings.TrimRight(name, ":@"), ":@")
	}
	return !p.isOutside() || rest[0].isOutside()
}
