package record

import (
	"github.com/holdfast/holdfast/internal/model/image"

	"cmp"
	"maps"
	"slices"
	"strings"
)

// Settings say what a deploy did to a service's variables and secrets as it brought an image.
type Settings struct {
	Added   Names `json:"added,omitempty"`
	Changed Names `json:"changed,omitempty"`
	Removed Names `json:"removed,omitempty"`
	// Before has a digest of the earlier value of each variable in Changed, end to end, by which to tell that it is back.
	//manual:publish
	Before string `json:"before,omitempty"`
}

// SettingsBetween compares the variables before a deploy and after it, in each process that it has then and now.
func SettingsBetween(before, after Variables) Settings {
	var added, removed []string
	changed := map[string]string{}
	for process := range before {
		for _, own := range slices.AppendSeq(slices.Collect(maps.Keys(before[process])), maps.Keys(after[process])) {
			name := strings.TrimPrefix(process+"/"+own, "/")
			was, is := before.digest(name), after.digest(name)
			followsMain := process != "" && was == before.digest(own) && is == after.digest(own)
			switch {
			case was == is, followsMain, after[process] == nil:
			case was == "":
				added = append(added, name)
			case is == "":
				removed = append(removed, name)
			default:
				changed[name] = was
			}
		}
	}
	s := Settings{Added: namesOf(added), Removed: namesOf(removed)}
	s.Changed, s.Before = pack(changed)
	return s
}

// TakeAway reports whether an earlier image may miss something. One that is added is nothing to it.
func (s Settings) TakeAway() bool { return s.Changed != "" || s.Removed != "" }

// pack returns some variables' names, and their digests in the same order.
func pack(digests map[string]string) (names Names, joined string) {
	names = namesOf(slices.Collect(maps.Keys(digests)))
	for _, name := range names.List() {
		joined += cmp.Or(digests[name], unknownDigest)
	}
	return names, joined
}

const unknownDigest = "------"

// needsOf returns what an image needs of each of some variables: a digest, or "" if any value will do.
func needsOf(present, changed Names, digests string) map[string]string {
	needs := map[string]string{}
	for _, name := range present.List() {
		needs[name] = ""
	}
	for _, name := range changed.List() {
		needs[name] = unknownDigest // if the record was cut
		if len(digests) >= digestSize {
			needs[name], digests = digests[:digestSize], digests[digestSize:]
		}
	}
	return needs
}

// A Mismatch is how a service's variables differ from those that an image came with. The zero value is none.
type Mismatch struct {
	// Lacks and Changed name variables. A list that was too long ends in a name with "…".
	//manual:publish
	Lacks   Names  `json:"lacks,omitempty"`
	Changed Names  `json:"changed,omitempty"`
	Before  string `json:"before,omitempty"` // as in Settings
	// Release is the first that took any of them away. Commit and Back are its deploy's. A promotion has none of the three.
	//manual:publish
	Release int64  `json:"release,omitempty"`
	Commit  string `json:"commit,omitempty"`
	Back    bool   `json:"rollback,omitempty"`
}

// Exists tells a mismatch from none.
func (m Mismatch) Exists() bool { return m.Lacks != "" || m.Changed != "" }

// IsCertain reports whether it names a variable, and does not just rest on a list that was cut.
func (m Mismatch) IsCertain() bool {
	return slices.ContainsFunc(append(m.Lacks.List(), m.Changed.List()...), func(name string) bool { return !Names(name).isCut() })
}

// MismatchOf compares a service's variables with those that a request's image needs. If the image has run
// here, it needs what deploys have taken away since. The history is oldest first.
func MismatchOf(r Release, history []Release, now Variables) Mismatch {
	var m Mismatch
	needs, touched := needsOf(r.Needs, "", ""), map[string]bool{}
	for _, deploy := range since(r.Image, history) {
		s := deploy.Settings
		for name, digest := range needsOf(s.Removed, s.Changed, s.Before) {
			if touched[name] { // the first deploy to touch a variable shows what the image had
				continue
			}
			needs[name], touched[name] = digest, true
			if m.Release == 0 && now.differs(name, digest) {
				m.Release, m.Commit, m.Back = deploy.Version, deploy.Commit, deploy.Back
			}
		}
		for _, name := range s.Added.List() {
			touched[name] = !Names(name).isCut()
		}
	}
	return m.of(needs, now)
}

// of returns the mismatch with the variables whose needs are not met, or the zero value if there are none.
func (m Mismatch) of(needs map[string]string, now Variables) Mismatch {
	var lacks []string
	changed := map[string]string{}
	for name, digest := range needs {
		switch {
		case !now.differs(name, digest):
		case digest == "":
			lacks = append(lacks, name)
		default:
			changed[name] = digest
		}
	}
	m.Lacks = namesOf(lacks)
	m.Changed, m.Before = pack(changed)
	if !m.Exists() {
		return Mismatch{}
	}
	return m
}

// since returns the releases that have succeeded since an image last did so with its own settings, or none if it never has.
func since(image string, history []Release) []Release {
	brought := broughtIn(history)
	for i, r := range slices.Backward(brought) {
		if r.Image == image && r.Mismatch.Release == 0 {
			return brought[i+1:]
		}
	}
	return nil
}

func broughtIn(history []Release) []Release {
	return slices.DeleteFunc(slices.Clone(history), func(r Release) bool { return !r.Brought() })
}

// Left returns what is left of a mismatch, now that deploys may have brought variables back.
func (m Mismatch) Left(now Variables) Mismatch {
	return m.of(needsOf(m.Lacks, m.Changed, m.Before), now)
}

// String names the variables.
func (m Mismatch) String() string {
	var parts []string
	if m.Lacks != "" {
		parts = append(parts, "lacks "+m.Lacks.String())
	}
	if m.Changed != "" {
		parts = append(parts, "has changed "+m.Changed.String())
	}
	return "the service " + strings.Join(parts, ", and ")
}

// Needs returns the variables that were added with an image in the environment from which it is promoted, or
// with an image before it. It goes back as far as the image that the other environment runs.
// Only the images' digests count, since the repositories may differ.
func Needs(source []Release, promoted, running string) (needs Names) {
	brought := broughtIn(source)
	is := func(pinned string) func(Release) bool {
		return func(r Release) bool { return image.Digests(r.Image) == image.Digests(pinned) }
	}
	last := slices.IndexFunc(brought, is(promoted))
	for i, r := range brought {
		if is(promoted)(r) && r.Settings != (Settings{}) { // a deploy may name an image that has run before
			last = i
		}
	}
	for i := slices.IndexFunc(brought, is(running)) + 1; i <= last; i++ {
		s := brought[i].Settings
		needs = needs.without(s.Removed).With(s.Added)
	}
	return needs
}
