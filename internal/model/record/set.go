package record

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A Set is a release of several services, which goes out in all of them or in none. Each has a request that names it.
type Set struct {
	ID       string `json:"id,omitempty"`
	Services Names  `json:"services,omitempty"`
	// Key is a digest of both, by which the members find each other. The controller works it out. A status
	// that is short of room keeps only this, and the request still has the rest.
	//manual:publish
	Key string `json:"key,omitempty"`
}

const (
	// SetWindow is how far apart the requests of a set of up to 20 services may be written.
	SetWindow = 2 * time.Minute
	// longestSet bounds the members' names as a JSON list, so that a release's record has room for them.
	longestSet = 2400
	// mostMembers leaves a verdict room for their releases' ids.
	mostMembers = 150
)

var setID = regexp.MustCompile(`^[\w.-]{1,64}$`)

// NewSet returns the set of some services, for their requests, or says why they cannot be one.
func NewSet(id string, services []string) (Set, error) {
	services = slices.Compact(slices.Sorted(slices.Values(services)))
	if !setID.MatchString(id) {
		return Set{}, fmt.Errorf("%q cannot be a set's id; use 1 to 64 letters, digits, dots, hyphens and underscores", Clip(id, 80))
	}
	if len(services) == 0 {
		return Set{}, fmt.Errorf("the set %s lists no services; list them all in each of their requests", id)
	}
	size := 0
	for _, name := range services {
		if err := CheckName(Clip(name, 80)); err != nil {
			return Set{}, fmt.Errorf("in the set %s, %w", id, err)
		}
		size += len(`"",`) + len(name)
	}
	if size > longestSet || len(services) > mostMembers {
		return Set{}, fmt.Errorf("a set has room for %d services and %d bytes of their names, and these %d take %d; "+
			"release them in smaller sets", mostMembers, longestSet, len(services), size)
	}
	return Set{ID: id, Services: Names(strings.Join(services, "\n"))}, nil
}

// Exists tells a set from none.
func (s Set) Exists() bool { return s != Set{} }

// Members returns the names of its services, in order.
func (s Set) Members() []string { return s.Services.List() }

// Window returns how far apart its requests may be written. A large set gets longer, since SSM takes three writes a
// second, and the controller needs some of them. A set that is known only by its key may be of any size.
func (s Set) Window() time.Duration {
	return SetWindow + time.Duration(max(cmp.Or(len(s.Members()), mostMembers)-20, 0))*3*time.Second
}

// keyed returns a request's set in order and with its key, or says what is wrong with it.
func (s Set) keyed() (Set, error) {
	if !s.Exists() {
		return s, nil
	}
	s, err := NewSet(s.ID, s.Members())
	if err == nil {
		s.Key = fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.ID+"\n"+string(s.Services))))
	}
	return s, err
}
