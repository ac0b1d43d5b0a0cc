package status

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/holdfast/holdfast/internal/cloud/store"
)

// A Version is one of Holdfast: a tag, one of Go's pseudo-versions, a commit, or "(devel)".
type Version string

// Unrecorded stands for that of a controller from before the roster had one.
const Unrecorded = "unknown"

// A Skew is how a controller's version stands to another.
type Skew int

// The skews. Two versions that cannot be compared count as Alike.
const (
	Alike Skew = iota
	Older
	Newer
	Different
)

// commitIn matches the end of a pseudo-version, or of what `git describe` prints for a commit with no tag.
var commitIn = regexp.MustCompile(`^(?:.*\d{14}-|.*-\d+-g)?([0-9a-f]{7,40})$`)

// Against compares a controller's version with the command's. Uncommitted edits do not count.
func (v Version) Against(command string) Skew {
	committed := strings.NewReplacer("+dirty", "", "-dirty", "").Replace
	a, b := committed(string(v)), committed(command)
	commitA, commitB := commitIn.FindStringSubmatch(a), commitIn.FindStringSubmatch(b)
	bothCommits := commitA != nil && commitB != nil
	switch {
	case v == Unrecorded:
		return Older
	case bothCommits && (strings.HasPrefix(commitA[1], commitB[1]) || strings.HasPrefix(commitB[1], commitA[1])):
		return Alike
	case isOrdered(a) && isOrdered(b):
		return map[int]Skew{-1: Older, 0: Alike, +1: Newer}[semver.Compare(a, b)]
	case bothCommits:
		return Different
	}
	return Alike
}

// described matches what `git describe` prints after a tag, which semver would put before that tag.
var described = regexp.MustCompile(`-\d+-g[0-9a-f]+$`)

func isOrdered(version string) bool {
	return semver.IsValid(version) && !described.MatchString(version)
}

// addController gives the report and each service the controller's version, unless the environment has no roster.
func (v Reader) addController(ctx context.Context, report *Report, services []store.Records) (err error) {
	var first store.Records
	if len(services) > 0 {
		first = services[0]
	} else if first.Roster, err = v.Store.Roster(ctx, v.Environment); err != nil {
		return err
	}
	if first.Roster.Format != 0 {
		report.Controller = cmp.Or(Version(first.Roster.Version), Unrecorded)
	}
	for i := range report.Services {
		report.Services[i].Controller = report.Controller
	}
	return nil
}
