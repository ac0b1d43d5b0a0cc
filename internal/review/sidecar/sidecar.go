// Package sidecar tells a task's main container from the ones that serve it.
//
// ECS has no such notion, yet only the main container's image belongs to a release
// pipeline. Checking a template and importing a task definition both have to guess,
// by the same signs.
package sidecar

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Container is what the guess goes by.
type Container struct {
	Name, Image string
	Parameters  []string // the names of those that give its image
	Variables   []string // the names of its environment variables
	Optional    bool     // the task outlives it
	LogRouter   bool
	Intercepts  bool     // the task's proxy configuration names it
	Balanced    bool     // a load balancer sends it requests
	Listens     bool     // it maps a port
	CPU, Memory int      // its own, or 0
	VolumesFrom []string // the containers whose files it mounts
	Needs       []string // the containers that it waits for or links to

	// Only [Candidates] reads these.
	Supplied       bool // its image's version comes from outside the file
	ImageIsDefault bool // Image is no more than a parameter's default
}

var (
	stockHelper = regexp.MustCompile(`(^|/)(aws-for-fluent-bit|fluent-bit|fluentd|aws-xray-daemon|aws-otel-collector|` +
		`opentelemetry-collector(-contrib)?|cloudwatch-agent|datadog(hq)?/agent|datadoghq\.com/agent|nri-ecs|` +
		`redis|valkey|memcached|pgbouncer|cloudflared|tailscale)([:@][^/]*)?$|` +
		`(^|library/)(postgres|mysql|mariadb|mongo|rabbitmq)([:@][^/]*)?$`)
	stockProxy = regexp.MustCompile(`^((docker\.io|public\.ecr\.aws)/)?((docker/)?library/|nginx/|nginxinc/|envoyproxy/)?` +
		`(nginx|nginx-unprivileged|envoy|haproxy|traefik|caddy|httpd)([:@][^/]*)?$`)
	meshProxy = regexp.MustCompile(`(^|/)(aws-appmesh-envoy|consul-dataplane)([:@][^/]*)?$`)

	proxyWord  = regexp.MustCompile(`\b(\w*proxy|nginx|openresty|envoy|traefik|caddy|httpd|varnish)\b`)
	helperWord = regexp.MustCompile(`\b(sidecar|helper|\w*agent|collector|exporter|x ?ray|otel|adot|datadog|new ?relic|` +
		`fluent\w*|firelens|statsd|redis|memcached|pgbouncer)\b`)
	// storeWord marks a proxy that the app calls, and that takes none of its requests.
	storeWord = regexp.MustCompile(`\b(\w*sql|db|rds|database|egress|sigv4)\b`)
	wordBreak = regexp.MustCompile(`([a-z])([A-Z])|_`)
)

// isMesh reports whether the container is a service mesh's proxy, which no release pipeline ships.
func (c Container) isMesh() bool {
	return c.Intercepts || meshProxy.MatchString(c.Image) ||
		slices.Contains(c.Variables, "APPMESH_RESOURCE_ARN") || slices.Contains(c.Variables, "APPMESH_VIRTUAL_NODE_NAME")
}

// IsStock reports whether the container runs a well-known helper, or a copy of one in another registry.
func (c Container) IsStock() bool {
	return c.LogRouter || c.isMesh() || stockHelper.MatchString(c.Image) || stockProxy.MatchString(c.Image)
}

// words returns all that the container is called, in lower case, with its words apart.
func (c Container) words() string {
	repository, _, _ := strings.Cut(path.Base(c.Image), ":")
	all := strings.Join(append([]string{c.Name, repository}, c.Parameters...), " ")
	return strings.ToLower(wordBreak.ReplaceAllString(all, "$1 $2"))
}

func (c Container) calledProxy() bool { return proxyWord.MatchString(c.words()) }

func (c Container) calledHelper() bool { return c.calledProxy() || helperWord.MatchString(c.words()) }

// A group is some of a task's containers.
type group []*Container

// without returns the group less the containers that match, unless all do.
func (g group) without(matches func(Container) bool) group {
	if rest := slices.DeleteFunc(slices.Clone(g), func(c *Container) bool { return matches(*c) }); len(rest) > 0 {
		return rest
	}
	return g
}

func (g group) has(matches func(Container) bool) bool {
	return slices.ContainsFunc(g, func(c *Container) bool { return matches(*c) })
}

// Main returns the indexes of the containers that may be the main one. There are
// several if nothing tells them apart, or if the signs disagree.
func Main(containers []Container) []int { return essentials(containers).weigh().indexesIn(containers) }

// essentials sets aside the containers whose kind or image shows them to be sidecars.
func essentials(containers []Container) (g group) {
	for i := range containers {
		g = append(g, &containers[i])
	}
	return g.without(func(c Container) bool { return c.LogRouter }).
		without(func(c Container) bool { return c.Optional }).
		without(Container.isMesh).
		without(func(c Container) bool { return stockHelper.MatchString(c.Image) }).
		without(func(c Container) bool { return stockProxy.MatchString(c.Image) })
}

func (g group) indexesIn(containers []Container) (indexes []int) {
	for i := range containers {
		if slices.Contains(g, &containers[i]) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// weigh returns the containers that every sign points to, or else those that any does.
func (g group) weigh() group {
	telling := func(signs ...group) []group {
		return slices.DeleteFunc(signs, func(sign group) bool { return len(sign) == len(g) })
	}
	strong, weak := telling(g.byName(), g.byVolumes()), telling(g.bySize(), g.byOrder())
	signs := slices.Concat(strong, weak)
	if len(strong) == 0 && len(weak) < 2 { // otherwise the port is explained: it is a proxy's
		signs = append(signs, telling(g.byPort())...)
	}
	agreed := slices.DeleteFunc(slices.Clone(g), func(c *Container) bool {
		return slices.ContainsFunc(signs, func(sign group) bool { return !slices.Contains(sign, c) })
	})
	if len(agreed) == 0 {
		return slices.Concat(signs...)
	}
	return agreed.byPort()
}

func (g group) byName() group {
	return g.without(Container.calledProxy).without(Container.calledHelper)
}

// byVolumes sets aside what serves another container's files.
func (g group) byVolumes() group {
	return g.without(func(c Container) bool { return g.hasAppAmong(c.VolumesFrom) })
}

// byOrder sets aside what takes requests and needs another container, as a proxy does.
func (g group) byOrder() group {
	return g.without(func(c Container) bool { return c.Listens && g.hasAppAmong(c.Needs) })
}

func (g group) hasAppAmong(names []string) bool {
	return g.has(func(c Container) bool { return slices.Contains(names, c.Name) && !c.calledHelper() })
}

// bySize sets aside what has half of another container's memory, or failing that of its CPU.
func (g group) bySize() group {
	return g.without(func(small Container) bool {
		return g.has(func(large Container) bool {
			if small.Memory > 0 && large.Memory > 0 {
				return large.Memory >= 2*small.Memory
			}
			return small.CPU > 0 && large.CPU >= 2*small.CPU
		})
	})
}

func (g group) byPort() group {
	return g.without(func(c Container) bool { return !c.Balanced }).without(func(c Container) bool { return !c.Listens })
}

// Fronts returns the indexes of the proxies that may take requests for the main container.
func Fronts(containers []Container, main int) []int {
	app := containers[main]
	var fronts []int
	for i, c := range containers {
		serves := c.calledProxy() || slices.Contains(c.VolumesFrom, app.Name) || slices.Contains(c.Needs, app.Name)
		other := c.isMesh() || c.LogRouter || stockHelper.MatchString(c.Image) || storeWord.MatchString(c.words()) ||
			c.calledHelper() && !c.calledProxy() || strings.Contains(c.words(), "exporter")
		if i != main && c.Listens && serves && !other {
			fronts = append(fronts, i)
		}
	}
	return fronts
}

// IsGateway reports whether a task is a mesh's proxy and its helpers, with no app at all.
func IsGateway(containers []Container) bool {
	return slices.ContainsFunc(containers, Container.isMesh) && !slices.ContainsFunc(containers, func(c Container) bool {
		return !c.isMesh() && !c.LogRouter && !c.Optional && !stockHelper.MatchString(c.Image)
	})
}
