package existing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/workload"
)

// defaultRule stands for the priority of a listener's default action, which is behind the last that a rule can have.
const defaultRule = 50_001

// A Move is an old rule, and the routes that take its place. They start behind it. At the
// cutover they go in Front of it, or else it goes Back behind them, or else it is deleted.
type Move struct {
	Listener *Listener
	Rule     string
	Old      int
	// Group is the target group that the rule forwards to, which under blue/green may be either of the service's two.
	Group  string
	Routes []workload.Route
	// Guard is the priority of a rule to add before the first deploy, if the old one is the default action.
	// No route can be behind that, so the guard holds its requests until the cutover deletes it.
	Guard int
	// Front has a free priority for each route, or is nil if there are too few before another rule for their requests.
	Front []int
	// Back is a free priority behind the routes, or 0.
	Back int
	// Ahead lists the other rules that would take some of the routes' requests where they start, once the old rule has gone.
	Ahead []int
}

// Behind reports whether the routes get no request for as long as the old rule or its guard is there.
func (m *Move) Behind() bool { return m.Routes[0].Priority > cmp.Or(m.Guard, m.Old) }

// slots holds what each priority in use matches.
type slots map[int][]workload.Route

// claim takes the first free priority from one on, in a direction. It returns 0 if there is none.
func (s slots) claim(from, step int, routes ...workload.Route) int {
	for p := from; p > 0 && p < defaultRule; p += step {
		if s[p] == nil {
			s[p] = routes
			return p
		}
	}
	return 0
}

// meeting returns the priorities strictly between two whose rules may match a request of the routes.
func (s slots) meeting(low, high int, routes []workload.Route) (found []int) {
	for _, p := range slices.Sorted(maps.Keys(s)) {
		if low < p && p < high && slices.ContainsFunc(s[p], func(a workload.Route) bool {
			return slices.ContainsFunc(routes, func(b workload.Route) bool {
				return mayMeet(strings.ToLower(a.Host), strings.ToLower(b.Host)) && mayMeet(a.Path, b.Path)
			})
		}) {
			found = append(found, p)
		}
	}
	return found
}

// mayMeet is false only if no text matches both patterns, going by their fixed starts and ends.
func mayMeet(a, b string) bool {
	const wild = "*?"
	if a == "" || b == "" {
		return true
	} else if !strings.ContainsAny(a, wild) {
		a, b = b, a
	}
	if !strings.ContainsAny(b, wild) {
		return workload.Route{Path: a}.Covers(workload.Route{Path: b})
	}
	startA, startB := a[:strings.IndexAny(a, wild)], b[:strings.IndexAny(b, wild)]
	endA, endB := a[strings.LastIndexAny(a, wild)+1:], b[strings.LastIndexAny(b, wild)+1:]
	return (strings.HasPrefix(startA, startB) || strings.HasPrefix(startB, startA)) && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// number gives the moves on one listener their priorities. The routes keep their old rules' order.
func number(l *Listener, moves []*Move) {
	used := slots{}
	for _, rule := range l.Rules {
		used[priorityOf(rule)], _ = routesOf(rule)
	}
	others := maps.Clone(used)
	moves = slices.SortedFunc(slices.Values(moves), func(a, b *Move) int { return a.Old - b.Old })
	for _, m := range moves {
		delete(others, m.Old)
	}
	for _, m := range moves {
		for i, route := range m.Routes {
			if m.Routes[i].Priority = used.claim(m.Old+1, 1, route); m.Routes[i].Priority == 0 {
				m.Routes[i].Priority = used.claim(defaultRule-1, -1, route)
			}
		}
		slices.SortFunc(m.Routes, func(a, b workload.Route) int { return a.Priority - b.Priority })
		last := m.Routes[len(m.Routes)-1].Priority
		if m.Old == defaultRule {
			m.Guard = used.claim(last, -1, m.Routes...)
		} else if m.Behind() {
			m.Ahead = others.meeting(m.Old, last, m.Routes)
		}
	}
	for _, m := range moves {
		if m.Guard == 0 && m.Behind() {
			m.Front = used.front(m)
		}
	}
	for _, m := range moves {
		if m.Guard == 0 && m.Behind() {
			m.Back = used.claim(m.Routes[len(m.Routes)-1].Priority, 1, m.Routes...)
		}
	}
}

// front claims a priority before the old rule for each route, unless one would pass a rule for its requests.
func (s slots) front(m *Move) (front []int) {
	trial := maps.Clone(s)
	for _, route := range m.Routes {
		p := trial.claim(m.Old, -1, route)
		if p == 0 || len(s.meeting(p, m.Old, []workload.Route{route})) > 0 {
			return nil
		}
		front = append(front, p)
	}
	maps.Copy(s, trial)
	return front
}
