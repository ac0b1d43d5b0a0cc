package workload

import (
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"unicode/utf8"
)

// maxPriority is the highest number that a listener accepts. Lower numbers win.
const maxPriority = 50_000

// maxPattern is the length of the longest host or path.
const maxPattern = 128

// firstDerived leaves the numbers below it to people.
const firstDerived = 1000

// A Route selects the requests that go to a service: by host, by path, or both.
type Route struct {
	// Host is a name such as api.example.com or *.example.com. By default, any host.
	Host string
	// Path is a pattern such as /api/*. By default, any path.
	Path string
	// Priority is the listener rule's priority; a lower number matches first. By default specific routes go before general ones.
	Priority int
}

// bandWidths is indexed by hostRank, then pathRank. The shapes that people use
// most get the most room, which makes two routes less likely to hash alike.
var bandWidths = [3][6]int{
	{1500, 500, 1000, 2500, 4000, 12000},
	{300, 200, 300, 500, 700, 1000},
	{3000, 1000, 2500, 6000, 11990, 10},
}

// Order returns the priority of the route's listener rule.
//
// Each service is deployed on its own, so a priority may depend on nothing but its
// route: otherwise adding one service would renumber the others. It is a band,
// chosen by how specific the route is, plus a hash.
func (r Route) Order() int {
	if r.Priority != 0 {
		return r.Priority
	}
	host, path := r.hostRank(), r.pathRank()
	start := firstDerived
	for band := range host*len(bandWidths[0]) + path {
		start += bandWidths[band/len(bandWidths[0])][band%len(bandWidths[0])]
	}
	return start + int(r.hash()%uint32(bandWidths[host][path]))
}

// ID names the route by what it matches, so that reordering a list replaces no rule.
func (r Route) ID() string { return fmt.Sprintf("%08X", r.hash()) }

func (r Route) String() string { return r.Host + r.Path }

func (r Route) hash() uint32 {
	h := fnv.New32a()
	_, _ = h.Write([]byte(r.host() + " " + r.path()))
	return h.Sum32()
}

func (r Route) host() string {
	if r.Host == "" {
		return "*"
	}
	return strings.ToLower(r.Host)
}

func (r Route) path() string {
	if r.Path == "" || r.Path == "*" {
		return "/*"
	}
	return r.Path
}

// hostRank is 0 for an exact host, 1 for a wildcard and 2 for any.
func (r Route) hostRank() int {
	switch {
	case r.Host == "":
		return 2
	case strings.ContainsAny(r.Host, "*?"):
		return 1
	}
	return 0
}

// pathRank is 0 for an exact path, 1 to 4 for patterns with four or more down to
// one fixed segment, and 5 for any path.
func (r Route) pathRank() int {
	if !strings.ContainsAny(r.path(), "*?") {
		return 0
	}
	fixed := 0
	for segment := range strings.SplitSeq(r.path(), "/") {
		if strings.Trim(segment, "*?") != "" {
			fixed++
		}
	}
	return 5 - min(fixed, 4)
}

// Covers reports whether r matches every request that other matches.
func (r Route) Covers(other Route) bool {
	return patternCovers(r.host(), other.host()) && patternCovers(r.path(), other.path())
}

// Overlaps reports whether the routes share requests because, for the host and for the path, one's
// pattern covers the other's. Patterns that only cross, as /api/* and *.css do, are not found.
func (r Route) Overlaps(other Route) bool {
	nested := func(a, b string) bool { return patternCovers(a, b) || patternCovers(b, a) }
	return nested(r.host(), other.host()) && nested(r.path(), other.path())
}

// patternCovers matches one pattern against another's text: * takes any run of characters in a line, and ? any one
// but *. It runs for every pair of routes, which is too often to compile a regular expression.
func patternCovers(general, specific string) bool {
	var afterStar, untaken string // what follows the latest *, and what that * has left of specific
	for starred := false; general != "" || specific != ""; {
		_, size := utf8.DecodeRuneInString(specific)
		switch both := general != "" && specific != ""; {
		case strings.HasPrefix(general, "*"):
			general = general[1:]
			starred, afterStar, untaken = true, general, specific
		case both && general[0] == '?' && specific[0] != '*':
			general, specific = general[1:], specific[size:]
		case both && strings.HasPrefix(general, specific[:size]):
			general, specific = general[size:], specific[size:]
		case starred && untaken != "" && untaken[0] != '\n':
			_, size = utf8.DecodeRuneInString(untaken)
			untaken = untaken[size:]
			general, specific = afterStar, untaken
		default:
			return false
		}
	}
	return true
}

var (
	hostPattern = regexp.MustCompile(`^[A-Za-z0-9*?.-]+\.[A-Za-z]+$`)
	pathPattern = regexp.MustCompile(`^[/*][A-Za-z0-9_.$/~"'@:+&*?-]*$`)
)

// check says why a load balancer would refuse the route.
func (r Route) check() error {
	wildcards := strings.Count(r.String(), "*") + strings.Count(r.String(), "?")
	switch {
	case r.Host == "" && r.Path == "":
		return errors.New("a route needs a path, a host or both; use the path /* to take every request")
	case r.Host != "" && !hostPattern.MatchString(r.Host):
		return fmt.Errorf("%q is not a host name; use one like api.example.com or *.example.com, with no scheme, port or path", r.Host)
	case r.Path != "" && !pathPattern.MatchString(r.Path):
		return fmt.Errorf(`%q is not a path pattern; start with / and use letters, digits, the wildcards * and ?, and _-.$/~"'@:+&`, r.Path)
	case len(r.Host) > maxPattern || len(r.Path) > maxPattern:
		return errors.New("a host or path may have 128 characters; shorten it with a wildcard")
	case wildcards > 5:
		return fmt.Errorf("%s has %d wildcards; use at most 5", r, wildcards)
	case r.Priority < 0 || r.Priority > maxPriority:
		return fmt.Errorf("priority %d is out of range; use 1 to %d", r.Priority, maxPriority)
	}
	return nil
}
