package copilot

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// An environment is one of the app's, with its workloads as Copilot reads them there.
type environment struct {
	*conversion
	// name is Copilot's, and newName the config's.
	name, newName, region string
	services              []*service
	// What the services need of it.
	public, internal, discovery bool
}

func (c *conversion) environment(name, region string) *draft.Entry {
	e := &environment{conversion: c, name: name, newName: c.environmentNames.Of(name)}
	pattern := c.envPattern(name)
	settings := cmp.Or(c.settings[name], &manifest{})
	own := c.openIn(pattern, settings, settings.document)
	documents := []draft.Field{own}
	for _, m := range c.workloads {
		s := &service{Field: c.openIn(pattern, m, m.in(name)), manifest: m, env: e}
		s.keys = draft.Mapping(c.serviceNames.Of(m.name))
		e.services, documents = append(e.services, s), append(documents, s.Field)
	}
	e.region = region
	if region == "" {
		e.region = e.guessRegion(documents)
	}
	services := draft.Mapping("services")
	for _, s := range e.services {
		services.Add(s.convert())
	}
	e.connect()
	keys := draft.Mapping(e.newName,
		draft.Text("region", e.region),
		e.network(own.Get("network", "vpc")),
		draft.Mapping("cluster",
			draft.Flag("containerInsights", own.Get("observability", "container_insights").Flag(false))),
		draft.If(e.discovery, fromPattern("namespace", e.fill(e.namespace()))),
		e.keepOldName(),
	)
	keys.Add(e.loadBalancers(own)...)
	for _, f := range documents {
		f.Skip("name", "type")
		f.DropUnread(adviceForUnread)
	}
	return keys.Add(services)
}

// keepOldName returns the defaults by which the tasks of a renamed environment still get Copilot's name for it.
func (e *environment) keepOldName() *draft.Entry {
	if e.newName == e.name {
		return nil
	}
	e.changed("environment "+e.name, "%s; values keep the old one, so write that for ${env} in an add-on's export",
		draft.Renamed("environment", e.name, e.newName))
	return draft.Mapping("defaults", draft.Mapping("env",
		draft.Text(envVariable, e.name), fromPattern(namespaceVariable, e.namespace())))
}

var regionIn = regexp.MustCompile(`(?:^arn:[\w-]+:\w+:|\.dkr\.ecr\.)([a-z]{2}(?:-[a-z]+)+-\d)\b`)

// guessRegion looks for a region in ARNs and images, since Copilot keeps an environment's in AWS and not in its files.
func (e *environment) guessRegion(documents []draft.Field) string {
	key := "environments." + e.newName + ".region"
	for _, f := range documents {
		for v := range f.Value.Walk() {
			// CloudFront's certificate is in us-east-1 wherever the environment is.
			if found := regionIn.FindStringSubmatch(v.Text); found != nil && v != f.Value.Get("cdn", "certificate") {
				e.chose(key, "%s, from %s in %s; set it with --region", found[1], f.Source.WrittenAt[v], f.Source.File)
				return found[1]
			}
		}
	}
	e.chose(key, "us-east-1; set it with --region, to what `copilot env show` says")
	return "us-east-1"
}

func (e *environment) network(vpc draft.Field) *draft.Entry {
	vpc.Get("id").Drop("name this VPC under network.existing, which also needs its range and each subnet's zone")
	public, logs := e.tasksArePublic(), vpc.Get("flow_logs")
	if isEnabled(logs) && !logs.Get("retention").Given() {
		logs.Note(draft.Changed, "they are kept for 90 days, and not for 14")
	}
	hadNAT := func(s *service) bool {
		placement := s.Get("network", "vpc", "placement")
		return placement.Is(template.Scalar) && placement.Word() == "private"
	}
	return draft.Mapping("network",
		copyText("cidr", vpc.Get("cidr")),
		draft.If(public, draft.Text("tasks", "public")),
		draft.If(slices.ContainsFunc(e.services, hadNAT), draft.Text("nat", "perZone")), // as Copilot has one in each zone
		draft.Flag("flowLogs", isEnabled(logs)),
	)
}

// tasksArePublic settles for the environment what Copilot settles for each workload, by default as public.
func (e *environment) tasksArePublic() bool {
	var public []draft.Field
	for _, s := range e.services {
		placement := s.Get("network", "vpc", "placement")
		if placement.Is(template.Map) {
			continue
		}
		switch where := cmp.Or(placement.Word(), "public"); where {
		case "public":
			public = append(public, placement)
		case "private":
		default:
			placement.Fail("%q is not a placement; write public or private", where)
		}
	}
	if len(public) == len(e.services) {
		return true
	}
	for _, placement := range public {
		placement.Note(draft.Changed, "private in %s, behind a NAT gateway: an environment's tasks share their "+
			"subnets, and another workload's are private", e.newName)
	}
	return false
}

func (e *environment) loadBalancers(own draft.Field) []*draft.Entry {
	public, private, cdn := own.Get("http", "public"), own.Get("http", "private"), own.Get("cdn")
	all := []*draft.Entry{draft.InlineMapping("loadBalancer", draft.Bare("enabled", "false"))}
	if e.public {
		edge := isEnabled(cdn)
		if only := public.Get("ingress", "cdn"); only.Flag(false) != edge {
			only.Note(draft.Changed, "with edge set, the load balancer accepts only CloudFront's requests; "+
				"without it, the load balancer has no such limit")
		}
		logs := public.Get("access_logs")
		if isEnabled(logs) {
			logs.Note(draft.Changed, "they go to a new bucket, and are deleted after 90 days")
		}
		all = []*draft.Entry{
			draft.Mapping("loadBalancer",
				certificate(public),
				draft.AllHeaders(),
				draft.Flag("accessLogs", isEnabled(logs)),
				public.Get("ingress", "source_ips").ConvertItems("allowFrom", copyText),
			),
			draft.If(edge, draft.InlineMapping("edge", copyText("certificate", cdn.Get("certificate"))).From(cdn)),
		}
		if !public.Get("certificates").Given() {
			e.chose("environments."+e.newName+".loadBalancer", "HTTP only, since no manifest names the app's domain or a "+
				"certificate; add the environment's domain for HTTPS")
		}
	} else {
		public.Drop("no imported service has a route on the public load balancer, so there is none")
		cdn.Drop("no imported service has a route on the public load balancer, so there is no CloudFront distribution")
	}
	if !e.internal {
		private.Drop("no imported service has a route on the internal load balancer, so there is none")
		return all
	}
	if wide := private.Get("ingress", "vpc"); !wide.Flag(false) {
		e.chose("environments."+e.newName+".internalLoadBalancer",
			"open to the whole VPC, where Copilot let in only its own tasks; narrow it with allowFrom")
	}
	return append(all, draft.InlineMapping("internalLoadBalancer", certificate(private), draft.AllHeaders()))
}

func certificate(balancer draft.Field) *draft.Entry {
	all := balancer.Get("certificates").Items()
	if len(all) == 0 {
		return nil
	}
	for _, other := range all[1:] {
		other.Drop("a load balancer takes one certificate; use one that covers all the hosts")
	}
	if policy := balancer.Get("ssl_policy"); !policy.Given() {
		policy.With(all[0]).Note(draft.Changed, "the listener takes TLS 1.2 and 1.3 only, where Copilot's also took 1.0 and 1.1")
	}
	return copyText("certificate", all[0])
}

// connect lets the services find and call each other, as Copilot's namespace and shared security group did.
func (e *environment) connect() {
	var members []string
	proxied := true
	for _, s := range e.services {
		proxied = isEnabled(s.Get("network", "connect")) && s.kind != scheduledJob && proxied
		if !s.Get("network", "vpc", "security_groups", "deny_default").Flag(false) {
			members = append(members, s.keys.Key)
		}
	}
	for _, s := range e.services {
		connect, listens := s.Get("network", "connect"), s.keys.Has("port")
		switch {
		case proxied:
			connect.Note(draft.Changed, "callers reach a service at SERVICE.NAMESPACE, and no longer by its name alone")
			s.keys.Add(draft.Text("discovery", "serviceConnect").From(connect))
		case isEnabled(connect):
			connect.Note(draft.Changed, "Cloud Map, since not every workload has Service Connect; "+
				"callers reach a service at SERVICE.NAMESPACE, and no longer by its name alone")
			fallthrough
		default:
			s.keys.Add(draft.If(listens, draft.Text("discovery", "cloudMap").From(s.Get("image", "port"))))
		}
		e.discovery = e.discovery || proxied || listens
		if listens && !proxied {
			e.changed("discovery", "Cloud Map has an A record for each task, and no SRV record")
		} else if !listens && s.to.sidecar != "" {
			s.Get("image", "port").Note(draft.Dropped, "the main container has none, so other services cannot find or "+
				"call this one but through its routes")
		}
		if listens && slices.Contains(members, s.keys.Key) {
			callers := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return name == s.keys.Key })
			s.keys.Add(fromPatterns("allowFrom", callers...).From(s.Get("image", "port")))
		}
	}
}
