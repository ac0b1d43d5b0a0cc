package copilot

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

// An environment is one of the app's, with its workloads as Copilot reads them there.
type environment struct {
	*conversion
	name, region string
	services     []*service
	// What the services need of it.
	public, internal, discovery bool
}

func (c *conversion) environment(name, region string) *yaml.Node {
	e := &environment{conversion: c, name: name}
	own := c.read(&manifest{}, nil)
	if m := c.settings[name]; m != nil {
		own = c.read(m, m.document)
	}
	documents := []field{own}
	for _, m := range c.workloads {
		s := &service{field: c.read(m, m.in(name)), env: e, out: mapping(nil)}
		e.services, documents = append(e.services, s), append(documents, s.field)
	}
	e.region = region
	if region == "" {
		e.region = e.guessRegion(documents)
	}
	services := mapping(nil)
	for _, s := range e.services {
		extend(services, keys{{s.name, s.convert()}})
	}
	e.connect()
	out := mapping(keys{
		{"region", literal(e.region)},
		{"network", e.network(own.at("network", "vpc"))},
		{"cluster", mapping(keys{{"containerInsights", on(own.at("observability", "container_insights").flag(false))}})},
		{"namespace", when(e.discovery, text(strings.NewReplacer("${env}", name, "${app}", c.app).Replace(c.namespace())))},
	})
	extend(out, e.loadBalancers(own))
	for _, f := range documents {
		f.at("name").mark()
		f.at("type").mark()
		f.sweep()
	}
	return extend(out, keys{{"services", services}})
}

var regionIn = regexp.MustCompile(`(?:^arn:[\w-]+:\w+:|\.dkr\.ecr\.)([a-z]{2}(?:-[a-z]+)+-\d)\b`)

// guessRegion looks for a region in ARNs and images, since Copilot keeps an environment's in AWS and not in its files.
func (e *environment) guessRegion(documents []field) string {
	key := "environments." + e.name + ".region"
	for _, f := range documents {
		for v := range f.value.Walk() {
			// CloudFront's certificate is in us-east-1 wherever the environment is.
			if found := regionIn.FindStringSubmatch(v.Text); found != nil && v != f.value.Get("cdn", "certificate") {
				e.chose(key, "%s, from %s in %s; set it with --region", found[1], f.paths[v], f.file)
				return found[1]
			}
		}
	}
	e.chose(key, "us-east-1; set it with --region, to what `copilot env show` says")
	return "us-east-1"
}

func (e *environment) network(vpc field) *yaml.Node {
	vpc.at("id").leave("name this VPC under network.existing, which also needs its range and each subnet's zone")
	return mapping(keys{
		{"cidr", vpc.at("cidr").text()},
		{"tasks", when(e.tasksArePublic(), literal("public"))},
		{"flowLogs", on(vpc.at("flow_logs").enabled())},
	})
}

// tasksArePublic settles for the environment what Copilot settles for each workload, by default as public.
func (e *environment) tasksArePublic() bool {
	var public []field
	for _, s := range e.services {
		placement := s.at("network", "vpc", "placement")
		if placement.is(template.Map) {
			continue
		}
		switch where := cmp.Or(placement.word(), "public"); where {
		case "public":
			public = append(public, placement)
		case "private":
		default:
			placement.fail("%q is not a placement; write public or private", where)
		}
	}
	if len(public) == len(e.services) {
		return true
	}
	for _, placement := range public {
		placement.note(taskdef.Changed, "private in %s, behind a NAT gateway: an environment's tasks share their subnets, and another workload's are private", e.name)
	}
	return false
}

func (e *environment) loadBalancers(own field) keys {
	public, private, cdn := own.at("http", "public"), own.at("http", "private"), own.at("cdn")
	all := keys{{"loadBalancer", inline(keys{{"enabled", word("false")}})}}
	if e.public {
		edge := cdn.enabled()
		if only := public.at("ingress", "cdn"); only.flag(false) != edge {
			only.note(taskdef.Changed, "with edge set, the load balancer accepts only CloudFront's requests; without it, the load balancer has no such limit")
		}
		all = keys{
			{"loadBalancer", mapping(keys{
				{"certificate", certificate(public)},
				{"accessLogs", on(public.at("access_logs").enabled())},
				{"allowFrom", public.at("ingress", "source_ips").all(field.text)},
			})},
			{"edge", when(edge, cdn.gives(inline(keys{{"certificate", cdn.at("certificate").text()}})))},
		}
		if !public.at("certificates").given() {
			e.chose("environments."+e.name+".loadBalancer", "HTTP only, since no manifest names the app's domain or a certificate; add the environment's domain for HTTPS")
		}
	} else {
		public.leave("no imported service has a route on the public load balancer, so there is none")
		cdn.leave("no imported service has a route on the public load balancer, so there is no CloudFront distribution")
	}
	if !e.internal {
		private.leave("no imported service has a route on the internal load balancer, so there is none")
		return all
	}
	if wide := private.at("ingress", "vpc"); !wide.flag(false) {
		e.chose("environments."+e.name+".internalLoadBalancer", "open to the whole VPC, where Copilot let in only its own tasks; narrow it with allowFrom")
	}
	return append(all, keys{{"internalLoadBalancer", inline(keys{{"certificate", certificate(private)}})}}...)
}

func certificate(balancer field) *yaml.Node {
	all := balancer.at("certificates").items()
	if len(all) == 0 {
		return nil
	}
	for _, other := range all[1:] {
		other.leave("a load balancer takes one certificate; use one that covers all the hosts")
	}
	return all[0].text()
}

// connect lets the services find and call each other, as Copilot's namespace and shared security group did.
func (e *environment) connect() {
	var members []string
	proxied := true
	for _, s := range e.services {
		proxied = s.at("network", "connect").enabled() && s.kind != scheduledJob && proxied
		if !s.at("network", "vpc", "security_groups", "deny_default").flag(false) {
			members = append(members, s.name)
		}
	}
	for _, s := range e.services {
		connect, listens := s.at("network", "connect"), valueAt(s.out, "port") != nil
		switch {
		case proxied:
			connect.note(taskdef.Changed, "callers reach a service at SERVICE.NAMESPACE, and no longer by its name alone")
			extend(s.out, keys{{"discovery", connect.gives(literal("serviceConnect"))}})
		case connect.enabled():
			connect.note(taskdef.Changed, "Cloud Map, since not every workload has Service Connect; callers reach a service at SERVICE.NAMESPACE, and no longer by its name alone")
			fallthrough
		default:
			extend(s.out, keys{{"discovery", when(listens, s.at("image", "port").gives(literal("cloudMap")))}})
		}
		e.discovery = e.discovery || proxied || listens
		if listens && slices.Contains(members, s.name) {
			callers := slices.DeleteFunc(slices.Clone(members), func(name string) bool { return name == s.name })
			extend(s.out, keys{{"allowFrom", s.at("image", "port").gives(texts(callers...))}})
		}
	}
}
