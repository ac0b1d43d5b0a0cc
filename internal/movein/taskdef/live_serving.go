package taskdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/workload"
)

// maxGrace is the longest grace period that Holdfast takes, in seconds.
const maxGrace = 2 * 60 * 60

// readServing gives the service routes like its rules, or else has its tasks join the old target group.
func (s *liveService) readServing(routing existing.Routing) {
	s.withdraw("routes")
	s.unset("target")
	balancers, group := s.doc.get("loadBalancers").items(), s.doc.get("targetGroup")
	for i, b := range balancers {
		if i > 0 || b.get("targetGroupArn").empty() {
			b.drop("import carries a service's first target group only; add this one as targetGroup, or in Go")
		}
	}
	served := len(balancers) > 0 && !balancers[0].get("targetGroupArn").empty()
	if grace := s.doc.get("healthCheckGracePeriodSeconds"); grace.integer() > maxGrace {
		grace.note(Changed, "%ds, the longest that Holdfast takes", maxGrace)
		s.set(mapping("healthCheck", seconds("gracePeriod", maxGrace).of(grace)).of(grace))
	} else if grace.integer() > 0 {
		s.set(mapping("healthCheck", grace.verbatim("gracePeriod", "s")).of(grace))
	} else if served || s.keys.has("probe") {
		grace.note(Changed, "60s, as Holdfast always gives a new task time to start")
	}
	if !served {
		return
	}
	b := balancers[0]
	s.sendTo(b.get("containerName"), b.get("containerPort").text())
	if why := routing.Reasons[s.old]; why != nil {
		arn := b.get("targetGroupArn")
		arn.note(Changed, "no routes, since %s. The new tasks join this group, and take requests as soon as they are healthy", why)
		joined := cmp.Or(s.old.ServingGroup(), arn.text())
		if arn.take(); s.swapsGroups() {
			arn.note(Changed, "each deployment of the old service swaps its two target groups, and the new tasks join only %s. "+
				"Stop the old pipeline, and check that this group gets the requests before you stop the old service", joined)
		}
		s.set(quoted("targetGroup", joined).of(arn), mapping("healthCheck", s.checkTiming(group)...).of(group))
		group.take()
		return
	}
	routes := list("routes")
	for _, move := range routing.Moves[s.old] {
		for _, r := range move.Routes {
			routes.add(mapping("", only(r.Host != "", quoted("host", r.Host)), only(r.Path != "", quoted("path", r.Path)), number("priority", r.Priority)).of(b).whole())
		}
	}
	b.get("advancedConfiguration").skip("alternateTargetGroupArn", "productionListenerRule", "roleArn")
	b.get("targetGroupArn").take()
	b.get("targetGroupArn").note(Changed, "the routes get a target group of their own; update the alarms and dashboards that name this one")
	s.set(routes, only(s.old.Group.Balancer.Internal(), quoted("loadBalancer", "internal").of(b)))
	s.readGroup(group)
}

// swapsGroups reports whether the old service's requests go to one of two target groups in turn.
func (s *liveService) swapsGroups() bool {
	return s.old.LoadBalancers[0].AdvancedConfiguration != nil || s.doc.get("deploymentController").get("type").peek() == "CODE_DEPLOY"
}

// sendTo makes a container's port the one that takes the requests.
func (s *liveService) sendTo(container field, port string) {
	name := s.task.newName(container.text())
	isWanted := func(p *entry) bool { return !p.has("udp") && p.has("port") && p.child("port").node.Value == port }
	if name != container.peek() {
		container.note(Changed, "%s, the container's new name", name)
	}
	if name != workload.MainContainer {
		s.set(quoted("target", name).of(container))
		if ports := s.keys.child("sidecars").child(name).child("ports"); ports != nil {
			if i := slices.IndexFunc(ports.children, isWanted); i > 0 {
				ports.children[0], ports.children[i] = ports.children[i], ports.children[0]
			}
		}
		return
	}
	ports := s.keys.child("ports")
	if ports == nil || !slices.ContainsFunc(ports.children, isWanted) || isWanted(s.keys) {
		return
	}
	i, first := slices.IndexFunc(ports.children, isWanted), s.keys.child("port")
	wanted, displaced := ports.children[i], mapping("", first, s.keys.child("hostPort")).of(first.from).whole()
	displaced.parent, ports.children[i] = ports, displaced
	s.unset("hostPort")
	for _, part := range wanted.children {
		s.set(bare(part.key, part.node.Value).of(wanted.from))
	}
}

// checkTiming returns the parts of a health check that matter even if the group is not the service's own.
func (s *liveService) checkTiming(group field) []*entry {
	return []*entry{
		group.get("healthCheckPort").verbatim("port", "").unless("traffic-port"),
		group.get("healthCheckIntervalSeconds").verbatim("interval", "s"), group.get("unhealthyThresholdCount").verbatim("unhealthyAfter", ""),
	}
}

func (s *liveService) readGroup(g field) {
	g.skip("targetGroupArn", "targetGroupName", "loadBalancerArns", "vpcId", "port", "targetType", "healthCheckEnabled")
	matcher := g.get("matcher")
	s.set(g.get("protocolVersion").choice("protocol", map[string]string{"HTTP1": "", "HTTP2": "http2", "GRPC": "grpc"}),
		mapping("healthCheck", copied("path", g.get("healthCheckPath")), copied("codes", matcher.get("httpCode")), copied("codes", matcher.get("grpcCode"))).
			of(g).add(s.checkTiming(g)...).
			add(g.get("healthCheckTimeoutSeconds").verbatim("timeout", "s"), g.get("healthyThresholdCount").verbatim("healthyAfter", "")))
	s.override("targetGroup", copied("Protocol", g.get("protocol")).unless("HTTP"))
	s.override("targetGroup", copied("HealthCheckProtocol", g.get("healthCheckProtocol")).unless("HTTP"))
	s.override("targetGroup", copied("IpAddressType", g.get("ipAddressType")).unless("ipv4"))

	attributes, others := g.get("attributes"), list("TargetGroupAttributes")
	sticky, kind := attributes.get("stickiness.enabled").flag(false), attributes.get("stickiness.type").peek()
	for _, a := range attributes.children() {
		switch key, value := a.value.Key, a.text(); {
		case key == "deregistration_delay.timeout_seconds" && value != "0":
			s.set(mapping("deployment", a.verbatim("drain", "s")))
		case sticky && kind == "lb_cookie" && key == "stickiness.lb_cookie.duration_seconds":
			s.set(a.verbatim("stickiness", "s"))
		case strings.HasPrefix(key, "stickiness.") && (!sticky || kind == "lb_cookie"), value == usualAttributes[key]:
		default:
			others.add(mapping("", quoted("Key", key), quoted("Value", value)).of(a).whole())
		}
	}
	s.override("targetGroup", others)
}

// usualAttributes holds the values that a new target group has anyway.
var usualAttributes = map[string]string{
	"load_balancing.algorithm.anomaly_mitigation": "off",
	"load_balancing.algorithm.type":               "round_robin",
	"load_balancing.cross_zone.enabled":           "use_load_balancer_configuration",
	"slow_start.duration_seconds":                 "0",

	"target_group_health.dns_failover.minimum_healthy_targets.count":                 "1",
	"target_group_health.dns_failover.minimum_healthy_targets.percentage":            "off",
	"target_group_health.unhealthy_state_routing.minimum_healthy_targets.count":      "1",
	"target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage": "off",
}

// readDiscovery keeps a service where its callers, and those that it calls, are found today, if two services can share that place.
func (s *liveService) readDiscovery(commands term.Commands) {
	registries := list("ServiceRegistries")
	for _, r := range s.doc.get("serviceRegistries").items() {
		container := r.get("containerName")
		registries.add(mapping("", copied("RegistryArn", r.get("registryArn")), r.get("port").verbatim("Port", ""),
			only(!container.empty(), quoted("ContainerName", s.task.newName(container.text()))), r.get("containerPort").verbatim("ContainerPort", "")).of(r).whole())
		r.note(Changed, "the new tasks join this Cloud Map service, so callers keep its name and reach them from the first release; keep it when the old service goes")
	}
	s.override("service", registries)

	connect := s.doc.get("connect")
	switch namespace := connect.get("namespace"); {
	case !connect.get("enabled").flag(false):
		connect.take()
	case connect.get("services").empty():
		s.override("service", mapping("ServiceConnectConfiguration", flag("Enabled", true), copied("Namespace", namespace)).of(connect).whole())
	default:
		s.set(quoted("discovery", "serviceConnect").of(connect))
		var names []string
		for _, served := range connect.get("services").items() {
			names = append(names, cmp.Or(served.get("discoveryName").peek(), served.get("portName").peek()))
		}
		connect.skip("services")
		connect.note(Changed, "the new service is in the environment's own namespace, as SERVICE.NAMESPACE and with default timeouts and no TLS. "+
			"Callers of %s, and whatever it calls, must move with it: %s", strings.Join(slices.Compact(names), ", "),
			commands.AWS("ecs", "list-services-by-namespace", "--namespace", namespace.text()))
	}
}
