package copilot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// A target is where a rule sends its requests.
type target struct {
	sidecar string // or "" for the main container
	port    int
	// portField gives a sidecar's port.
	portField draft.Field
}

// serve converts the port, and the load balancer's rules.
func (s *service) serve() {
	http, own := s.Get("http"), s.Get("image", "port")
	port := own.Number(0)
	var routes []*draft.Entry
	var to target
	served := s.kind == webService || s.kind == backendService
	if served && isEnabled(http) {
		to = s.target(http, port)
		routes = s.allRoutes(http, to, port)
	}
	if len(routes) == 0 {
		s.keys.Add(copyNumber("port", own, 0))
		if served && http.Is(template.Map) {
			http.Drop("no route is carried, so the service is not behind a load balancer; add routes and a healthCheck")
		}
		return
	}
	s.to = to
	if to.sidecar == "" && to.port != port {
		s.keys.Add(copyNumber("port", http.Get("target_port"), 0))
		if port != 0 {
			s.keys.Add(draft.InlineList("ports", draft.InlineMapping("", draft.Number("port", port))).From(own))
		}
	} else {
		s.keys.Add(copyNumber("port", own, 0))
		front := draft.Text("target", s.containerName(to.sidecar)).From(targetContainer(http))
		s.keys.Add(s.needingTarget("", draft.If(to.sidecar != "", front))...)
	}
	internal := s.kind == backendService
	s.env.internal, s.env.public = s.env.internal || internal, s.env.public || !internal
	protocol, sticky := strings.ToLower(http.Get("version").Word()), http.Get("stickiness")
	s.keys.Add(s.needingTarget(draft.Unrouted(to.sidecar, s.keys.Child("port")), draft.List("routes", routes...).From(http))...)
	s.keys.Add(s.needingTarget("",
		draft.If(internal, draft.Text("loadBalancer", "internal").From(http)),
		draft.If(protocol != "" && protocol != "http1", fromPattern("protocol", protocol).From(http.Get("version"))),
		draft.If(sticky.Flag(false), draft.Bare("stickiness", "24h").From(sticky)),
		healthCheck(http.Get("healthcheck"), protocol == "grpc"),
	)...)
	drain := copyTime("drain", http.Get("deregistration_delay"), time.Minute)
	s.keys.Section("deployment").Add(s.needingTarget("", drain)...)
	// Copilot takes the port 443 to mean TLS.
	if to.port == 443 {
		s.overrides("targetGroup").Add(s.needingTarget("", draft.Text("Protocol", "HTTPS").From(http))...)
	}
	if cmp.Or(http.Get("healthcheck", "port").Number(0), to.port) == 443 {
		s.overrides("targetGroup").Add(s.needingTarget("", draft.Text("HealthCheckProtocol", "HTTPS").From(http))...)
	}
}

// needingTarget has entries dropped with the sidecar that takes the requests, which routes would otherwise bypass.
func (s *service) needingTarget(why string, entries ...*draft.Entry) []*draft.Entry {
	for _, e := range entries {
		if s.to.sidecar != "" {
			e.Needing(s.Get("sidecars", s.to.sidecar), why).Needing(s.to.portField, why)
		}
	}
	return entries
}

func targetContainer(rule draft.Field) draft.Field {
	if old := rule.Get("targetContainer"); old.Given() && !rule.Get("target_container").Given() {
		return old
	}
	return rule.Get("target_container")
}

// target finds a rule's container and port, either of which may stand for both.
func (s *service) target(rule draft.Field, mainPort int) target {
	name, port := targetContainer(rule).Word(), rule.Get("target_port").Number(0)
	for _, c := range s.Get("sidecars").Entries() {
		if own, _ := sidecarPort(c); name == c.Key() || name == "" && port != 0 && port == own {
			if port != 0 && port != own {
				return target{c.Key(), port, rule.Get("target_port")}
			}
			return target{c.Key(), own, c.Get("port")}
		}
	}
	if name != "" && name != s.name {
		targetContainer(rule).Fail("the manifest has no container %q; name the service or one of its sidecars", name)
	}
	return target{port: cmp.Or(port, mainPort)}
}

func (s *service) allRoutes(http draft.Field, to target, mainPort int) []*draft.Entry {
	routes := s.routes(http)
	for _, rule := range http.Get("additional_rules").Items() {
		if own := s.target(rule, mainPort); own.sidecar != to.sidecar || own.port != to.port {
			rule.Drop("all of a service's routes lead to one port; add a process with this rule's port and route")
			continue
		}
		routes = append(routes, s.routes(rule)...)
		for _, key := range []string{"healthcheck", "version", "stickiness", "deregistration_delay"} {
			rule.Get(key).Drop("a service's routes share one target group, which has the first rule's settings")
		}
	}
	return routes
}

// routes converts one rule. A rule that cannot be kept as narrow as it was is left out.
func (s *service) routes(rule draft.Field) (routes []*draft.Entry) {
	if redirect := rule.Get("redirect_to_https"); !redirect.Flag(true) {
		redirect.Drop("a load balancer with a certificate always redirects HTTP to HTTPS")
	}
	prefix := strings.Trim(rule.Get("path").Word(), "/")
	hosts, known := s.hosts(rule.Get("alias"))
	if sources := rule.Get("allowed_source_ips"); len(sources.Items()) > 0 {
		sources.Drop("a route cannot be limited by address, so this rule's routes are left out; " +
			"set allowFrom on the environment's load balancer, and then add them")
		known = false
	}
	_, hasPath := rule.Get("path").Read()
	if !hasPath || !known {
		rule.Drop("this rule gives no route; add it under routes")
		return nil
	}
	s.noteHosts(rule)
	paths := []string{"/*"}
	if prefix != "" {
		paths = []string{"/" + prefix, "/" + prefix + "/*"}
	}
	for _, host := range hosts {
		for _, path := range paths {
			route := draft.InlineMapping("", draft.If(host != "", fromPattern("host", host)), fromPattern("path", path))
			routes = append(routes, route.From(rule.Get("path")))
		}
	}
	return routes
}

// hosts returns a rule's hosts, with "" for any, and whether it could read them all.
func (s *service) hosts(alias draft.Field) (hosts []string, known bool) {
	for _, item := range alias.Items() {
		if item.Is(template.Map) {
			item = item.Get("name")
		}
		hosts = append(hosts, item.Word())
	}
	switch {
	case len(hosts) > 0:
		return hosts, !slices.Contains(hosts, "")
	case s.kind == backendService:
		return []string{s.name + "." + s.env.domain(s.env.envPattern(s.env.name)) + ".internal"}, true
	}
	return []string{""}, true
}

func (s *service) noteHosts(rule draft.Field) {
	if alias := rule.Get("alias").With(rule.Get("path")); len(alias.Items()) > 0 {
		alias.Note(draft.Changed,
			"the routes match these hosts; point their DNS records at the new load balancer when you move")
	} else if s.kind == backendService {
		alias.Note(draft.Chosen, "the route matches Copilot's internal name for the service; "+
			"give that name a DNS record for the new load balancer")
	}
}

// healthCheck spells out the load balancer's defaults, which Copilot leaves in force and Holdfast does not.
func healthCheck(f draft.Field, grpc bool) *draft.Entry {
	path := f
	if !f.Is(template.Scalar) {
		path = f.Get("path")
	}
	return draft.Mapping("healthCheck",
		fromPattern("path", "/"+strings.TrimPrefix(path.Word(), "/")).From(path),
		copyNumber("port", f.Get("port"), 0),
		cmp.Or(copyText("codes", f.Get("success_codes")), draft.If(grpc, draft.Text("codes", "12").From(f))),
		copyTime("interval", f.Get("interval"), 30*time.Second),
		copyTime("timeout", f.Get("timeout"), 5*time.Second),
		copyNumber("healthyAfter", f.Get("healthy_threshold"), 5),
		copyNumber("unhealthyAfter", f.Get("unhealthy_threshold"), 2),
		copyTime("gracePeriod", f.Get("grace_period"), 0),
	).From(f)
}
