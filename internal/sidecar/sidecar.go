// Package sidecar tells a task's main container from the ones that serve it.
//
// ECS has no such notion, yet only the main container's image belongs to a release
// pipeline. Checking a template and importing a task definition both have to guess,
// and should guess alike.
package sidecar

import (
	"regexp"
	"slices"
)

// A Container is what the guess goes by.
type Container struct {
	Image     string
	Optional  bool // the task outlives it
	LogRouter bool
	Balanced  bool // a load balancer sends it requests
	Listens   bool // it maps a port
}

var (
	agent = regexp.MustCompile(`(^|/)(aws-for-fluent-bit|fluent-bit|fluentd|aws-xray-daemon|aws-otel-collector|opentelemetry-collector(-contrib)?|` +
		`cloudwatch-agent|aws-appmesh-envoy|datadog(hq)?/agent|datadoghq\.com/agent|nri-ecs)([:@][^/]*)?$`)
	proxy = regexp.MustCompile(`^((docker\.io|public\.ecr\.aws)/)?((docker/)?library/|nginx/|envoyproxy/)?(nginx|envoy|haproxy|traefik|caddy|httpd)([:@][^/]*)?$`)
)

// Main returns the indexes of the containers that may be the main one. There are
// several if nothing tells them apart.
func Main(containers []Container) []int {
	candidates := make([]int, len(containers))
	for i := range candidates {
		candidates[i] = i
	}
	for _, serves := range []func(Container) bool{
		func(c Container) bool { return c.LogRouter },
		func(c Container) bool { return c.Optional },
		func(c Container) bool { return agent.MatchString(c.Image) },
		func(c Container) bool { return proxy.MatchString(c.Image) },
		func(c Container) bool { return !c.Balanced },
		func(c Container) bool { return !c.Listens },
	} {
		if rest := slices.DeleteFunc(slices.Clone(candidates), func(i int) bool { return serves(containers[i]) }); len(rest) > 0 {
			candidates = rest
		}
	}
	return candidates
}
