package ecsservice

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/workload"
)

// maxGrace is the longest grace period that Holdfast takes, in seconds.
const maxGrace = 2 * 60 * 60

// readServing gives the service routes like its rules, or else has its tasks join the old target group.
func (s *service) readServing(routing existing.Routing) {
	balancers, group := s.doc.Get("loadBalancers").Items(), s.doc.Get("targetGroup")
	for i, b := range balancers {
		if i > 0 || !b.Get("targetGroupArn").Given() {
			b.Drop("import carries a service's first target group only; add this one as targetGroup, or in Go")
		}
	}
	served := len(balancers) > 0 && balancers[0].Get("targetGroupArn").Given()
	if grace := s.doc.Get("healthCheckGracePeriodSeconds"); grace.Number(0) > maxGrace {
		grace.Note(draft.Changed, "%ds, the longest that Holdfast takes", maxGrace)
		s.Set(draft.Mapping("healthCheck", draft.Seconds("gracePeriod", maxGrace).From(grace)).From(grace))
	} else if grace.Number(0) > 0 || served || s.Keys.Has("probe") {
		period := grace.Period("gracePeriod", time.Duration(grace.Number(0))*time.Second)
		s.Set(draft.Mapping("healthCheck", period).From(grace))
	}
	if !served {
		return
	}
	b := balancers[0]
	s.sendTo(b)
	if why := routing.Reasons[s.old]; why != nil {
		arn := b.Get("targetGroupArn")
		arn.Note(draft.Changed,
			"no routes, since %s. The new tasks join this group, and take requests as soon as they are healthy", why)
		joined := cmp.Or(s.old.ServingGroup(), arn.Text())
		arn.MarkRead()
		if s.swapsGroups() {
			arn.Note(draft.Changed,
				"each deployment of the old service swaps its two target groups, and the new tasks join only %s. "+
					"Stop the old pipeline, and check that this group gets the requests before you stop the old service",
				joined)
		}
		s.Set(
			s.needingTarget(draft.Text("targetGroup", joined).From(arn), b),
			draft.Mapping("healthCheck", s.checkTiming(group)...).From(group))
		group.MarkRead()
		return
	}
	routes := s.needingTarget(draft.List("routes").From(b), b)
	for _, move := range routing.Moves[s.old] {
		for _, r := range move.Routes {
			routes.Add(draft.Mapping("",
				draft.If(r.Host != "", draft.Text("host", r.Host)),
				draft.If(r.Path != "", draft.Text("path", r.Path)),
				draft.NonZero("priority", r.Priority)).From(b).Whole())
		}
	}
	b.Get("advancedConfiguration").Skip("alternateTargetGroupArn", "productionListenerRule", "roleArn")
	b.Get("targetGroupArn").MarkRead()
	b.Get("targetGroupArn").Note(draft.Changed,
		"the routes get a target group of their own; update the alarms and dashboards that name this one")
	s.Set(routes, draft.If(s.old.Group.Balancer.Internal(), draft.Text("loadBalancer", "internal").From(b)))
	s.readGroup(group)
}

// swapsGroups reports whether the old service's requests go to one of two target groups in turn.
func (s *service) swapsGroups() bool {
	return s.old.LoadBalancers[0].AdvancedConfiguration != nil ||
		s.doc.Get("deploymentController", "type").Peek() == "CODE_DEPLOY"
}

// needingTarget has a way in for requests dropped with the sidecar that takes them, which it would otherwise bypass.
func (s *service) needingTarget(way *draft.Entry, balancer draft.Field) *draft.Entry {
	container, port := balancer.Get("containerName").Peek(), balancer.Get("containerPort").Peek()
	if !s.Keys.Has("target") {
		return way
	}
	return s.task.NeedingPort(way, container, port, draft.Unrouted(container+" on port "+port, s.Keys.Child("port")))
}

// sendTo makes the port that a load balancer names the one that takes the requests.
func (s *service) sendTo(balancer draft.Field) {
	container, port := balancer.Get("containerName"), balancer.Get("containerPort").Text()
	name := s.task.NewName(container.Text())
	isWanted := func(p *draft.Entry) bool { return !p.Has("udp") && p.Has("port") && p.Child("port").Value() == port }
	if name != container.Peek() {
		container.Note(draft.Changed, "%s, the container's new name", name)
	}
	if name != workload.MainContainer {
		s.Set(s.task.NeedingPort(draft.Text("target", name).From(container), container.Peek(), port, ""))
		if ports := s.Keys.Child("sidecars", name, "ports"); ports != nil {
			if i := slices.IndexFunc(ports.Children, isWanted); i > 0 {
				ports.Children[0], ports.Children[i] = ports.Children[i], ports.Children[0]
			}
		}
		return
	}
	ports := s.Keys.Child("ports")
	if ports == nil || !slices.ContainsFunc(ports.Children, isWanted) || isWanted(s.Keys) {
		return
	}
	i, first := slices.IndexFunc(ports.Children, isWanted), s.Keys.Child("port")
	wanted, displaced := ports.Children[i], draft.Mapping("", first, s.Keys.Child("hostPort")).From(first.Origin).Whole()
	displaced.Parent, ports.Children[i] = ports, displaced
	s.Unset("hostPort")
	for _, part := range wanted.Children {
		s.Set(draft.Bare(part.Key, part.Value()).From(wanted.Origin))
	}
}

// checkTiming returns the parts of a health check that matter even if the group is not the service's own.
func (s *service) checkTiming(group draft.Field) []*draft.Entry {
	return []*draft.Entry{
		group.Get("healthCheckPort").CopyBare("port", "").Unless("traffic-port"),
		group.Get("healthCheckIntervalSeconds").CopyBare("interval", "s"),
		group.Get("unhealthyThresholdCount").CopyBare("unhealthyAfter", ""),
	}
}

func (s *service) readGroup(g draft.Field) {
	g.Skip("targetGroupArn", "targetGroupName", "loadBalancerArns", "vpcId", "port", "targetType", "healthCheckEnabled")
	protocols := map[string]string{"HTTP1": "", "HTTP2": "http2", "GRPC": "grpc"}
	s.Set(g.Get("protocolVersion").CopyChoice("protocol", protocols))
	check := draft.Mapping("healthCheck",
		g.Get("healthCheckPath").Copy("path"),
		g.Get("matcher", "httpCode").Copy("codes"),
		g.Get("matcher", "grpcCode").Copy("codes"))
	check.Add(s.checkTiming(g)...)
	check.Add(g.Get("healthCheckTimeoutSeconds").CopyBare("timeout", "s"))
	check.Add(g.Get("healthyThresholdCount").CopyBare("healthyAfter", ""))
	s.Set(check.From(g))
	s.override("targetGroup", g.Get("protocol").Copy("Protocol").Unless("HTTP"))
	s.override("targetGroup", g.Get("healthCheckProtocol").Copy("HealthCheckProtocol").Unless("HTTP"))
	s.override("targetGroup", g.Get("ipAddressType").Copy("IpAddressType").Unless("ipv4"))

	attributes, others := g.Get("attributes"), draft.List("TargetGroupAttributes")
	sticky, kind := attributes.Get("stickiness.enabled").Flag(false), attributes.Get("stickiness.type").Peek()
	for _, a := range attributes.Children() {
		switch key, value := a.Key(), a.Text(); {
		case key == "deregistration_delay.timeout_seconds" && value != "0":
			s.Set(draft.Mapping("deployment", a.CopyBare("drain", "s")))
		case sticky && kind == "lb_cookie" && key == "stickiness.lb_cookie.duration_seconds":
			s.Set(a.CopyBare("stickiness", "s"))
		case strings.HasPrefix(key, "stickiness.") && (!sticky || kind == "lb_cookie"), value == usualAttributes[key]:
		default:
			others.Add(draft.Mapping("", draft.Text("Key", key), draft.Text("Value", value)).From(a).Whole())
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

// readDiscovery keeps a service where its callers, and those that it calls, are found today, if two
// services can share that place.
func (s *service) readDiscovery(commands term.Commands) {
	registries := draft.List("ServiceRegistries")
	for _, r := range s.doc.Get("serviceRegistries").Items() {
		container := r.Get("containerName")
		registries.Add(draft.Mapping("", r.Get("registryArn").Copy("RegistryArn"), r.Get("port").CopyBare("Port", ""),
			draft.If(container.Given(), draft.Text("ContainerName", s.task.NewName(container.Text()))),
			r.Get("containerPort").CopyBare("ContainerPort", "")).From(r).Whole())
		r.Note(draft.Changed, "the new tasks join this Cloud Map service, "+
			"so callers keep its name and reach them from the first release; keep it when the old service goes")
	}
	s.override("service", registries)

	connect := s.doc.Get("connect")
	switch namespace := connect.Get("namespace"); {
	case !connect.Get("enabled").Flag(false):
		connect.MarkRead()
	case !connect.Get("services").Given():
		s.override("service",
			draft.Mapping("ServiceConnectConfiguration",
				draft.Flag("Enabled", true),
				namespace.Copy("Namespace")).From(connect).Whole())
	default:
		s.Set(draft.Text("discovery", "serviceConnect").From(connect))
		var names []string
		for _, served := range connect.Get("services").Items() {
			names = append(names, cmp.Or(served.Get("discoveryName").Peek(), served.Get("portName").Peek()))
		}
		connect.Skip("services")
		connect.Note(draft.Changed, "the new service is in the environment's own namespace, "+
			"as SERVICE.NAMESPACE and with default timeouts and no TLS. "+
			"Callers of %s, and whatever it calls, must move with it: %s", strings.Join(slices.Compact(names), ", "),
			commands.AWS("ecs", "list-services-by-namespace", "--namespace", namespace.Text()))
	}
}
