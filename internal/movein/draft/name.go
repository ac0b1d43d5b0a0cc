package draft

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

const maxPartName = 40

var (
	notInName     = regexp.MustCompile(`[^a-z0-9]+`)
	notInPartName = regexp.MustCompile(`[^\w-]+`)
)

// NearestName returns the nearest name that Holdfast allows for an app, a service, a process or a job.
func NearestName(old string) string {
	name := strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(old), "-"), "-0123456789")
	return Shorten(cmp.Or(strings.TrimRight(name, "-"), "main"), record.MaxName)
}

// NearestPartName is NearestName for a sidecar or a volume, whose names may be longer and in either case.
func NearestPartName(old string) string {
	name := notInPartName.ReplaceAllString(old, "-")
	if name != old {
		name = strings.TrimRight(name, "-")
	}
	return Shorten(cmp.Or(strings.TrimLeft(name, "-_"), "unnamed"), maxPartName)
}

// NearestSidecarName also keeps clear of the names of Holdfast's own containers.
func NearestSidecarName(old string, released bool) string {
	name := NearestPartName(old)
	if name == workload.MainContainer || name == workload.LogRouter {
		return name + "-sidecar"
	}
	if released {
		return Shorten(name, record.MaxName)
	}
	return name
}

// Shorten cuts a name that is too long. It then ends in a hash of the whole, so that it is the same whatever else
// is imported with it, and two names that start alike stay apart.
func Shorten(name string, longest int) string {
	if len(name) <= longest {
		return name
	}
	return withHash(name, name, longest)
}

func withHash(name, of string, longest int) string {
	sum := sha256.Sum256([]byte(of))
	end := fmt.Sprintf("-%x", sum[:2])
	if room := longest - len(end); len(name) > room {
		if word := strings.LastIndexAny(name[:room+1], "-_"); word > room*2/3 {
			room = word
		}
		name = name[:room]
	}
	return strings.TrimRight(name, "-_") + end
}

// Rename gives each of the old names a new one that no other has. One that can stay does. The order does not count.
func Rename(olds []string, nearest func(old string) string) []string {
	names, taken := make([]string, len(olds)), map[string]bool{}
	var rest []int
	for i, old := range olds {
		if names[i] = nearest(old); names[i] == old && !taken[old] {
			taken[old] = true
		} else {
			rest = append(rest, i)
		}
	}
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(olds[a], olds[b]) })
	for _, i := range rest {
		for n, wanted := 0, names[i]; taken[names[i]]; n++ {
			names[i] = withHash(wanted, fmt.Sprint(olds[i], n), record.MaxName)
		}
		taken[names[i]] = true
	}
	return names
}

// Names holds new names by the old ones.
type Names map[string]string

// NewNames is [Rename] for names that other fields refer to.
func NewNames(olds []string, nearest func(old string) string) Names {
	olds = slices.Compact(slices.Sorted(slices.Values(olds)))
	names := Names{}
	for i, name := range Rename(olds, nearest) {
		names[olds[i]] = name
	}
	return names
}

// Of returns the new name, or the old one if nothing has that.
func (n Names) Of(old string) string { return cmp.Or(n[old], old) }

// Renamed is what the report says of a name that Holdfast cannot take.
func Renamed(thing, old, name string) string {
	why := "Holdfast uses or refuses its name"
	if len(old) > max(len(name), record.MaxName) {
		why = "its name is too long for Holdfast"
	}
	return fmt.Sprintf("the %s is called %s, since %s", thing, name, why)
}

// NoteName says what the thing that the field names is called, if that is not its old name.
func (f Field) NoteName(thing, old, name string) {
	if name != old {
		f.Note(Changed, "%s", Renamed(thing, old, name))
	}
}
