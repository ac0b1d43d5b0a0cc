package config

import (
	"reflect"

	"go.yaml.in/yaml/v3"
)

// layerServices gives each environment its whole services: the app's defaults, then the
// environment's, then the shared service, then the environment's own entry.
func (l *loader) layerServices(root *node) {
	environments := childrenOf(root.child("environments"))
	for _, owner := range append([]*node{root}, environments...) {
		if processes := owner.child("defaults").child("processes"); processes != nil {
			l.report(processes, "defaults cannot have processes; list each process under its service")
			owner.children = owner.without("defaults", "processes").children
		}
	}
	isShared := root.child("services").byName()
	for _, env := range environments {
		l.inherit(env, root, "defaults", reflect.TypeFor[Service]())
		defaults := env.child("defaults")
		shared := root.mapping("services", func(service *node) *node { return l.overDefaults(service, defaults) })
		env.children = env.mapping("services", func(service *node) *node {
			if isShared[service.name] != nil {
				return service
			}
			return l.overDefaults(service, defaults)
		}).children
		l.inherit(env, shared, "services", reflect.TypeFor[map[string]*Service]())
	}
}

// overDefaults returns a service laid over the defaults. It keeps its own place in the file.
func (l *loader) overDefaults(n, defaults *node) *node {
	if defaults == nil || defaults.kind != yaml.MappingNode || n.kind != yaml.MappingNode && !n.null {
		return n
	}
	service := n.asMapping()
	service.children = l.merge(defaults.inheritedBy(n.name), service, reflect.TypeFor[Service](), false).children
	return service
}

func (n *node) inheritedBy(service string) *node {
	inherited := *n
	inherited.heir, inherited.children = service, make([]*node, len(n.children))
	for i, child := range n.children {
		inherited.children[i] = child.inheritedBy(service)
	}
	return &inherited
}

// isOwn reports whether a key has a value, and not from the defaults.
func (n *node) isOwn() bool { return n != nil && n.heir == "" && !n.removes }
