package workload

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxTasks is ECS's quota of tasks in a service.
const maxTasks = 5000

var retentionDays = []int{1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653}

// Check returns every problem in the settings.
func (s Settings) Check() []Problem {
	var problems []Problem
	r := report{problems: &problems}
	given, s := s, s.WithDefaults()

	checkFargateSize(r, s.CPU, s.Memory)
	oneOf(r.at("Architecture"), s.Architecture)
	checkVariables(r.at("Env"), s.Env)
	s.checkRouting(r, given)
	s.checkCount(r)
	s.Deployment.check(r.at("Deployment"), s.MinCount())
	if p := s.PreRelease; p != nil {
		if len(p.Command) == 0 {
			r.at("PreRelease").addf(`the task needs a command, such as ["./app", "migrate"]`)
		}
		r.at("PreRelease", "Timeout").lasts(p.Timeout, time.Second, 12*time.Hour)
	}
	if i, offered := slices.BinarySearch(retentionDays, s.Logs.RetentionDays); !offered {
		i = min(max(i, 1), len(retentionDays)-1)
		r.at("Logs", "RetentionDays").addf("CloudWatch Logs does not offer %d days; the nearest are %d and %d",
			s.Logs.RetentionDays, retentionDays[i-1], retentionDays[i])
	}
	return problems
}

func checkVariables(r report, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "= \t\n") {
			r.at(name).addf("%q cannot name a variable; use no spaces and no =", name)
		}
	}
}

func (s Settings) checkRouting(r report, given Settings) {
	if s.Port != 0 {
		r.at("Port").between(s.Port, 1, 65535)
	}
	if len(s.Routes) == 0 {
		if given.HealthCheck != (HealthCheck{}) {
			r.at("HealthCheck").addf("the load balancer runs this check, and the service has no routes; add a route, or remove the check")
		}
		return
	}
	if s.Port == 0 {
		r.at("Routes").addf("routes need a port to send requests to; add the port on which the container listens")
	}
	for i, route := range s.Routes {
		r.item("Routes", i).add(route.check())
	}
	s.HealthCheck.check(r.at("HealthCheck"))
}

var statusCodes = regexp.MustCompile(`^([2-4]\d\d)(?:-([2-4]\d\d)|(?:,[2-4]\d\d)*)$`)

func (h HealthCheck) check(r report) {
	if !strings.HasPrefix(h.Path, "/") || len(h.Path) > 1024 || strings.ContainsAny(h.Path, " \t\n") {
		r.at("Path").addf("%q is not a path; start with /, and use no spaces and at most 1024 characters", h.Path)
	}
	if m := statusCodes.FindStringSubmatch(h.Codes); m == nil || m[2] != "" && m[2] < m[1] {
		r.at("Codes").addf("%q is not a set of status codes; use codes from 200 to 499, as in 200,204 or 200-399", h.Codes)
	}
	r.at("Interval").lasts(h.Interval, 5*time.Second, 5*time.Minute)
	if h.Interval >= 5*time.Second {
		r.at("Timeout").lasts(h.Timeout, 2*time.Second, min(h.Interval-time.Second, 2*time.Minute))
	}
	r.at("HealthyAfter").between(h.HealthyAfter, 2, 10)
	r.at("UnhealthyAfter").between(h.UnhealthyAfter, 2, 10)
	r.at("GracePeriod").lasts(h.GracePeriod, time.Second, 2*time.Hour)
}

func (s Settings) checkCount(r report) {
	if s.Scaling == nil {
		r.at("Count").between(*s.Count, 0, maxTasks)
		return
	}
	if s.Count != nil {
		r.at("Count").addf("a count would undo the scaling at every deploy; keep count or scaling, not both")
	}
	scaling, at := s.Scaling, r.at("Scaling")
	at.at("Min").between(*scaling.Min, 0, maxTasks)
	if scaling.Max == 0 {
		at.addf("scaling needs an upper bound; add max")
	} else {
		at.at("Max").between(scaling.Max, max(*scaling.Min, 1), maxTasks)
	}
	at.at("CPUPercent").between(scaling.CPUPercent, 0, 100)
	at.at("MemoryPercent").between(scaling.MemoryPercent, 0, 100)
	at.at("RequestsPerMinute").between(scaling.RequestsPerMinute, 0, 1e9)
	if scaling.RequestsPerMinute != 0 && len(s.Routes) == 0 {
		at.at("RequestsPerMinute").addf("the load balancer counts these requests, and the service has no routes; add a route, or scale on CPU")
	}
}

func (d Deployment) check(r report, tasks int) {
	r.at("MinPercent").between(*d.MinPercent, 0, 100)
	r.at("MaxPercent").between(d.MaxPercent, 100, 1000)
	// ECS rounds the lower bound up and the upper bound down.
	if tasks > 0 && (tasks**d.MinPercent+99)/100 >= tasks && tasks*d.MaxPercent/100 <= tasks {
		r.addf("with %s and %d to %d percent, ECS may neither stop an old task nor start a new one; lower minPercent or raise maxPercent",
			plural(tasks, "task"), *d.MinPercent, d.MaxPercent)
	}
	r.at("Drain").lasts(d.Drain, time.Second, time.Hour)
	r.at("Timeout").lasts(d.Timeout, time.Second, 24*time.Hour)
	if d.Settle >= d.Timeout {
		r.at("Settle").addf("no release could settle for %s within a timeout of %s; shorten it, or raise the timeout", short(d.Settle), short(d.Timeout))
	} else {
		r.at("Settle").lasts(d.Settle, time.Second, time.Hour)
	}
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
