package record

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// A Place is where an environment is, or has been. The registry stack records each in the
// name of a parameter, so that the right to list names is enough to read them.
type Place struct{ Environment, Account, Region string }

// UnnamedAccount is the Account of an environment whose config leaves it open.
const UnnamedAccount = "unnamed"

// RegistryPath returns the prefix of those parameters, with no final slash. No environment may be named registry.
func RegistryPath(app string) string { return Root + app + "/registry" }

// Parameter returns the name of a record of the place. The mark tells it from earlier records of the same place.
func (p Place) Parameter(app, mark string) string {
	return strings.Join([]string{RegistryPath(app), p.Environment, p.Account, p.Region, mark}, "/")
}

// ParsePlace returns the place that a parameter records.
func ParsePlace(app, name string) (Place, bool) {
	rest, ok := strings.CutPrefix(name, RegistryPath(app)+"/")
	parts := strings.SplitN(rest, "/", 4)
	if !ok || len(parts) != 4 {
		return Place{}, false
	}
	return Place{parts[0], parts[1], parts[2]}, true
}

// placesTag starts the keys of the tags in which the registry's repositories repeat the records. Another
// account cannot read the parameters, but a repository's policy can show it the tags.
const placesTag = "holdfast:environments-"

// PlaceTags returns the tags that list some places.
func PlaceTags(places []Place) map[string]string {
	const perTag = 28 // a value takes 256 characters
	tags := map[string]string{}
	for some := range slices.Chunk(places, perTag) {
		var digests []string
		for _, p := range some {
			digests = append(digests, p.digest())
		}
		tags[fmt.Sprint(placesTag, len(tags)+1)] = strings.Join(digests, " ")
	}
	return tags
}

// ListedIn reports whether a repository's tags list the place, with its account or with an unnamed one.
func (p Place) ListedIn(tags map[string]string) bool {
	wanted := []string{p.digest(), Place{p.Environment, UnnamedAccount, p.Region}.digest()}
	for key, value := range tags {
		for digest := range strings.FieldsSeq(value) {
			if strings.HasPrefix(key, placesTag) && slices.Contains(wanted, digest) {
				return true
			}
		}
	}
	return false
}

func (p Place) digest() string {
	sum := sha256.Sum256([]byte(p.Environment + "/" + p.Account + "/" + p.Region))
	return fmt.Sprintf("%x", sum[:4])
}
