package workload

import "fmt"

// A Claim is a route that a service puts on a listener.
type Claim struct {
	Service string
	Route
}

// A Clash is a claim that cannot take effect as written.
type Clash struct {
	Claim   int // its index
	Message string
}

// Clashes finds, among the claims on one listener, those that share a priority or
// that another service's more general route would hide.
func Clashes(claims []Claim) []Clash {
	var clashes []Clash
	orders, taken := make([]int, len(claims)), map[int]bool{}
	// A pattern that is too long is refused with its route, and would be slow to compare.
	fits := func(c Claim) bool { return max(len(c.Host), len(c.Path)) <= maxPattern }
	for i, c := range claims {
		orders[i] = c.Order()
		taken[orders[i]] = true
	}
	for i, c := range claims {
		for j, other := range claims {
			message := ""
			derived := c.Priority == 0 && other.Priority == 0
			covered := (derived || c.Service == other.Service) && fits(c) && fits(other) && other.Covers(c.Route) // or else priorities settle it
			same := covered && c.Covers(other.Route)
			switch {
			case j < i && same && c.Service == other.Service:
				message = fmt.Sprintf("%s lists the route %s twice; remove one", c.Service, c.Route)
			case j < i && same && derived:
				message = fmt.Sprintf("%s and %s both claim %s; change one route, or add \"priority: %d\" to the one that should win",
					other.Service, c.Service, c.Route, freeBelow(orders[i], taken))
			case j < i && orders[i] == orders[j]:
				message = fmt.Sprintf("%s of %s and %s of %s both have priority %d; set \"priority: %d\" on the newer route",
					other.Route, other.Service, c.Route, c.Service, orders[i], freeBelow(orders[i], taken))
			case derived && !same && c.Service != other.Service && covered && orders[j] < orders[i]:
				message = fmt.Sprintf("%s of %s would take every request for %s of %s; add \"priority: %d\" to this route",
					other.Route, other.Service, c.Route, c.Service, freeBelow(orders[j], taken))
			default:
				continue
			}
			clashes = append(clashes, Clash{i, message})
			break
		}
	}
	return clashes
}

// freeBelow returns the nearest unused priority that wins over the given one, or
// else the nearest that does not.
func freeBelow(priority int, taken map[int]bool) int {
	for p := priority - 1; p > 0; p-- {
		if !taken[p] {
			return p
		}
	}
	for taken[priority] {
		priority++
	}
	return priority
}
