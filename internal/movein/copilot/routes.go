package copilot

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

// A target is where a rule sends its requests.
type target struct {
	sidecar string // or "" for the main container
	port    int
}

// serve converts the port, and the load balancer's rules.
func (s *service) serve() {
	http, own := s.at("http"), s.at("image", "port")
	port := own.number(0)
	var routes []*yaml.Node
	var to target
	served := s.kind == webService || s.kind == backendService
	if served && http.enabled() {
		to = s.target(http, port)
		routes = s.allRoutes(http, to, port)
	}
	if len(routes) == 0 {
		s.set(keys{{"port", own.integer(0)}})
		if served && http.is(template.Map) {
			http.leave("no route is carried, so the service is not behind a load balancer; add routes and a healthCheck")
		}
		return
	}
	if to.sidecar == "" && to.port != port {
		s.set(keys{{"port", http.at("target_port").integer(0)}, {"ports", when(port != 0, own.gives(list(inline(keys{{"port", integer(port)}}))))}})
	} else {
		s.set(keys{{"port", own.integer(0)}, {"target", when(to.sidecar != "", targetContainer(http).gives(literal(to.sidecar)))}})
	}
	internal := s.kind == backendService
	s.env.internal, s.env.public = s.env.internal || internal, s.env.public || !internal
	protocol, sticky := strings.ToLower(http.at("version").word()), http.at("stickiness")
	s.set(keys{
		{"routes", http.gives(&yaml.Node{Kind: yaml.SequenceNode, Content: routes})},
		{"loadBalancer", when(internal, http.gives(literal("internal")))},
		{"protocol", when(protocol != "" && protocol != "http1", http.at("version").gives(text(protocol)))},
		{"stickiness", when(sticky.flag(false), sticky.gives(word("24h")))},
		{"healthCheck", healthCheck(http.at("healthcheck"))},
		{"deployment", mapping(keys{{"drain", http.at("deregistration_delay").time(time.Minute)}})},
	})
	if to.port == 443 { // which Copilot takes to mean TLS
		extend(s.overrides("targetGroup"), keys{{"Protocol", http.gives(literal("HTTPS"))}, {"HealthCheckProtocol", http.gives(literal("HTTPS"))}})
	}
}

func targetContainer(rule field) field {
	if old := rule.at("targetContainer"); old.given() && !rule.at("target_container").given() {
		return old
	}
	return rule.at("target_container")
}

// target finds a rule's container and port, either of which may stand for both.
func (s *service) target(rule field, mainPort int) target {
	name, port := targetContainer(rule).word(), rule.at("target_port").number(0)
	for _, c := range s.at("sidecars").entries() {
		if own, _ := sidecarPort(c); name == c.key() || name == "" && port != 0 && port == own {
			if port != 0 && port != own {
				rule.at("target_port").leave("a sidecar takes requests on its first TCP port; put this one first under its ports")
			}
			return target{c.key(), own}
		}
	}
	if name != "" && name != s.name {
		targetContainer(rule).fail("the manifest has no container %q; name the service or one of its sidecars", name)
	}
	return target{port: cmp.Or(port, mainPort)}
}

func (s *service) allRoutes(http field, to target, mainPort int) []*yaml.Node {
	routes := s.routes(http)
	for _, rule := range http.at("additional_rules").items() {
		if s.target(rule, mainPort) != to {
			rule.leave("all of a service's routes lead to one port; add a process with this rule's port and route")
			continue
		}
		routes = append(routes, s.routes(rule)...)
		for _, key := range []string{"healthcheck", "version", "stickiness", "deregistration_delay"} {
			rule.at(key).leave("a service's routes share one target group, which has the first rule's settings")
		}
	}
	return routes
}

// routes converts one rule. A rule that cannot be kept as narrow as it was is left out.
func (s *service) routes(rule field) (routes []*yaml.Node) {
	if redirect := rule.at("redirect_to_https"); !redirect.flag(true) {
		redirect.leave("a load balancer with a certificate always redirects HTTP to HTTPS")
	}
	prefix := strings.Trim(rule.at("path").word(), "/")
	hosts, known := s.hosts(rule.at("alias"))
	if sources := rule.at("allowed_source_ips"); len(sources.items()) > 0 {
		sources.leave("a route cannot be limited by address, so this rule's routes are left out; " +
			"set allowFrom on the environment's load balancer, and then add them")
		known = false
	}
	if _, ok := rule.at("path").pattern(); !ok || !known {
		rule.leave("this rule gives no route; add it under routes")
		return nil
	}
	paths := []string{"/*"}
	if prefix != "" {
		paths = []string{"/" + prefix, "/" + prefix + "/*"}
	}
	for _, host := range hosts {
		for _, path := range paths {
			routes = append(routes, rule.at("path").gives(inline(keys{{"host", when(host != "", text(host))}, {"path", text(path)}})))
		}
	}
	return routes
}

// hosts returns a rule's hosts, with "" for any, and whether it could read them all.
func (s *service) hosts(alias field) (hosts []string, known bool) {
	for _, item := range alias.items() {
		if item.is(template.Map) {
			item = item.at("name")
		}
		hosts = append(hosts, item.word())
	}
	switch {
	case len(hosts) > 0:
		alias.note(taskdef.Changed, "the routes match these hosts; point their DNS records at the new load balancer when you move")
		return hosts, !slices.Contains(hosts, "")
	case s.kind == backendService:
		alias.note(taskdef.Chosen, "the route matches Copilot's internal name for the service; give that name a DNS record for the new load balancer")
		return []string{s.name + ".${env}." + s.appPattern + ".internal"}, true
	}
	return []string{""}, true
}

// healthCheck spells out the load balancer's defaults, which Copilot leaves in force and Holdfast does not.
func healthCheck(f field) *yaml.Node {
	path := f
	if !f.is(template.Scalar) {
		path = f.at("path")
	}
	return f.gives(mapping(keys{
		{"path", path.gives(text("/" + strings.TrimPrefix(path.word(), "/")))},
		{"port", f.at("port").integer(0)},
		{"codes", f.at("success_codes").text()},
		{"interval", f.at("interval").time(30 * time.Second)},
		{"timeout", f.at("timeout").time(5 * time.Second)},
		{"healthyAfter", f.at("healthy_threshold").integer(5)},
		{"unhealthyAfter", f.at("unhealthy_threshold").integer(2)},
		{"gracePeriod", f.at("grace_period").time(0)},
	}))
}
