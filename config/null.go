package config

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/workload"
)

// YAML reads a key with nothing after it as null, and that is what commenting out the key's last line
// leaves. Holdfast tells the two apart: an empty value removes nothing, and a written null adds nothing.

// markNulls finds, before any merging, the values that only remove.
func (l *loader) markNulls(root *node) {
	for _, entry := range root.children {
		if !isForAnchors(entry) {
			l.checkMergeKeys(entry)
		}
	}
	for _, owner := range append([]*node{root}, childrenOf(root.child("environments"))...) {
		owner.child("tags").markRemovals()
		l.markService(owner.child("defaults"))
		l.markServices(owner.child("services"))
	}
}

// checkMergeKeys looks at each null that stands in the way of a value from <<.
func (l *loader) checkMergeKeys(n *node) {
	if n.hidesLine > 0 && n.empty {
		l.refuseEmptyOver(n, n.hidesLine)
	} else if n.hidesLine > 0 {
		n.removes, l.usedNulls[n.position()] = true, true
	}
	for _, child := range n.children {
		l.checkMergeKeys(child)
	}
}

// markServices takes services or processes, which exist by being named.
func (l *loader) markServices(all *node) {
	if all == nil || all.kind != yaml.MappingNode {
		return
	}
	all.children = slices.DeleteFunc(all.children, func(service *node) bool { return service.removes })
	for _, service := range all.children {
		if service.null && !service.empty {
			l.report(service, "null cannot stand for a service or a process; to leave it out, write {enabled: false}, and to run it as it is, write {}")
			service.empty = true
		}
		l.markService(service)
	}
}

func (l *loader) markService(service *node) {
	for _, entry := range childrenOf(service) {
		if entry.name == "processes" && !entry.null {
			l.markServices(entry)
		} else {
			entry.markRemovals()
		}
	}
}

// markRemovals does not enter a list, whose items never merge.
func (n *node) markRemovals() {
	if n == nil || n.kind == yaml.SequenceNode {
		return
	}
	n.removes = n.null && !n.empty || len(n.children) > 0
	for _, entry := range n.children {
		entry.markRemovals()
		n.removes = n.removes && entry.removes && entry.hidesLine == 0
	}
}

// removals returns the nulls in a value, or nil. They outlive the value, since those of a process have yet to meet its service.
func (n *node) removals() *node {
	if n.removes {
		return n
	}
	left := *n
	left.removes, left.children = true, nil
	for _, entry := range n.children {
		if nulls := entry.removals(); nulls != nil && n.kind == yaml.MappingNode {
			left.children = append(left.children, nulls)
		}
	}
	if len(left.children) == 0 {
		return nil
	}
	return &left
}

func (l *loader) refuseEmptyOver(n *node, line int) {
	if !n.unread {
		l.unreadable(n, "there is no value here, which would remove what line %d sets; to keep that, delete this key, and to remove it, write null", line)
	}
}

// checkEmptyField refuses an empty value that means the opposite of its last lines being gone: without
// them, {} would turn a part on, and a list would allow nothing.
func (l *loader) checkEmptyField(n *node, owner reflect.Type, field reflect.StructField) {
	t := field.Type
	switch {
	case !n.empty || n.unread || t == reflect.TypeFor[*Service]():
	case t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
		l.unreadable(n, "there is no value here, which would turn this off; write its settings, or {} for the default ones, and to turn it off, write null")
	case t == reflect.TypeFor[*[]string](), owner == reflect.TypeFor[Pipeline]() && field.Name == "Services":
		l.unreadable(n, "there is no value here, which would allow all; list those that are allowed, or to allow all, delete this key")
	}
}

// checkBareEntry refuses a name with no value, unless the name is all that the entry needs.
func (l *loader) checkBareEntry(n *node, t reflect.Type) {
	switch {
	case !n.null || n.unread || t.Kind() == reflect.Pointer || t == reflect.TypeFor[workload.Volume]():
	case t.Kind() == reflect.String: // as in a list, which says so itself
	case t.Kind() != reflect.Interface || n.empty:
		l.unreadable(n, "there is no value here; write one, or delete this key")
	}
}

// warnIfIdle is for a named entry, whose null may be a slip for another name.
func (l *loader) warnIfIdle(n *node) {
	if n.null && !l.usedNulls[n.position()] {
		l.warnings.add(l.problem(n, "this null removes nothing in any environment; check the name, or delete the entry, or put null in quotes if that is the text"))
	}
}

// checkJobNulls refuses a null for one of the service's variables, which ECS has no way to take out of a task.
func (s *Service) checkJobNulls(p place) {
	for _, job := range childrenOf(p.node.child("jobs")) {
		for _, variable := range childrenOf(job.child("env")) {
			if _, inherited := s.Env[variable.name]; inherited && variable.removes {
				p.loader.report(variable, `a job gets all of its service's variables, so null cannot remove this one; write "", or give the job a process of its own`)
			}
		}
	}
}
