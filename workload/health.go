package workload

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

// A HealthCheck is the load balancer's HTTP probe. The defaults notice a broken
// task in half a minute, and a recovered one in twenty seconds.
type HealthCheck struct {
	// Path is the path to request. By default /.
	Path string
	// Codes are the healthy status codes, such as 200,204 or 200-399. By default 200.
	Codes string
	// Interval is the time between probes. By default 10s.
	Interval time.Duration
	// Timeout is how long a probe may take. By default half the interval.
	Timeout time.Duration
	// HealthyAfter is the number of passes that bring a task back into service. By default 2.
	HealthyAfter int
	// UnhealthyAfter is the number of failures that take a task out. By default 3.
	UnhealthyAfter int
	// GracePeriod is how long a new task may fail its checks, the probe's included. By default 60s.
	GracePeriod time.Duration
}

func (h HealthCheck) withDefaults() HealthCheck {
	h.Path, h.Codes = cmp.Or(h.Path, "/"), cmp.Or(h.Codes, "200")
	h.Interval = cmp.Or(h.Interval, 10*time.Second)
	h.Timeout = cmp.Or(h.Timeout, min(h.Interval/2, 2*time.Minute).Truncate(time.Second))
	h.HealthyAfter, h.UnhealthyAfter = cmp.Or(h.HealthyAfter, 2), cmp.Or(h.UnhealthyAfter, 3)
	h.GracePeriod = cmp.Or(h.GracePeriod, time.Minute)
	return h
}

func (s Settings) checkRouting(r report, given HealthCheck, balanced bool) {
	routed := len(s.Routes) > 0
	if s.Port == 0 && routed {
		r.at("Routes").addf("routes need a port to send requests to; add the port on which the container listens")
	}
	for i, route := range s.Routes {
		r.item("Routes", i).add(route.check())
	}
	switch {
	case !routed && given != HealthCheck{GracePeriod: given.GracePeriod}:
		r.at("HealthCheck").addf("the load balancer runs this check, and the service has no routes; add a route, or use a probe")
	case !routed && !balanced && s.Probe == nil && given.GracePeriod != 0:
		r.at("HealthCheck", "GracePeriod").addf("nothing checks this service's health, so there is nothing to wait for; add a route or a probe, or remove it")
	default:
		s.HealthCheck.check(r.at("HealthCheck"))
	}
	oneOf(r.at("Discovery"), s.Discovery)
	if s.Discovery == CloudMap && s.Port == 0 {
		r.at("Discovery").addf("there is no port for callers to find; add one, or remove this: a caller needs no discovery of its own to use DNS")
	}
	if s.Discovery == ServiceConnect && s.NetworkMode == Host {
		r.at("Discovery").addf("Service Connect does not work in host mode; use awsvpc or bridge")
	}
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
