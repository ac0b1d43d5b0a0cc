package config

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/workload"
)

// YAML reads a key with nothing after it as null, and that is what commenting out the key's last line
// leaves. Holdfast tells the two apart: an empty value removes nothing, and a written null adds nothing.
// An environment whose services, stores, defaults or tags is null has none of its own, and still gets the app's.

// markNulls finds, before any merging, the values that only remove.
func (l *loader) markNulls(root *node) {
	for _, entry := range root.children {
		if !isForAnchors(entry) {
			l.checkMergeKeys(entry)
			l.checkBlanks(entry)
		}
	}
	for _, owner := range append([]*node{root}, childrenOf(root.child("environments"))...) {
		owner.child("tags").markRemovals()
		l.markService(owner.child("defaults"))
		l.markServices(owner.child("services"), "a service or a process")
		l.markServices(owner.child("previews").child("services"), "a service or a process")
		l.markServices(owner.child("stores"), "a store")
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

// checkBlanks refuses a tag whose text is gone, which YAML reads as "".
func (l *loader) checkBlanks(n *node) {
	if n.blank && (n.tag == "" || n.tag == subTag) { // any other tag is refused as such
		l.unreadable(n, `there is no text here; write it, or "" for empty text, or delete this entry`)
		n.deferred = true
	}
	for _, child := range n.children {
		l.checkBlanks(child)
	}
}

// markServices takes services, processes or stores, which exist by being named.
func (l *loader) markServices(all *node, what string) {
	if all == nil || all.kind != yaml.MappingNode {
		return
	}
	all.children = slices.DeleteFunc(all.children, func(service *node) bool { return service.removes })
	for _, service := range all.children {
		if service.null && !service.empty {
			l.report(service, "null cannot stand for %s; to leave it out, write {enabled: false}, and to keep it as it is, write {}", what)
			service.empty = true
		}
		l.markService(service)
	}
}

func (l *loader) markService(service *node) {
	for _, entry := range childrenOf(service) {
		if entry.name == "processes" && !entry.null {
			l.markServices(entry, "a service or a process")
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

// restrictions says, for each key that restricts or guards something, what its absence does. A key whose name has
// other uses comes after the name of its type.
var restrictions = map[string]string{
	"conditions":           "apply the statement with no condition",
	"deny":                 "make the statement allow",
	"Route.host":           "match any host",
	"Route.path":           "match any path",
	"loadBalancer":         "give the default, a public load balancer that anyone may call",
	"enabled":              "turn this on",
	"user":                 "run as the image's user, which may be root",
	"Sidecar.image":        "run the service's own image in this sidecar",
	"releaseAfter":         "let this service roll out before the others",
	"readOnlyRoot":         "allow writing",
	"readOnly":             "allow writing",
	"accessPoint":          "mount the whole file system",
	"field":                "give the container the whole secret",
	"memberOf":             "allow any instance",
	"distinctInstance":     "allow any instance",
	"Job.overlap":          "let the job's runs overlap",
	"Job.timeout":          "let the job run for ever",
	"account":              "allow any account",
	"profile":              "use whichever credentials are at hand",
	"nat":                  "give the tasks a way to the internet",
	"certificate":          "give the default, which may be HTTP only",
	"required":             "allow any image",
	"Pipeline.previews":    "let the role release to the environment's own services",
	"protected":            "turn this off",
	"webAcl":               "turn this off",
	"alarms":               "turn this off",
	"rollbackAlarms":       "turn this off",
	"rollbackErrorPercent": "turn this off",
	"accessLogs":           "turn this off",
	"flowLogs":             "turn this off",
}

// checkEmptyField refuses an empty value that would turn a part off, or lift a restriction.
func (l *loader) checkEmptyField(n *node, owner reflect.Type, field reflect.StructField) {
	if slices.Contains(storeSettings, owner) && !n.unread {
		l.checkStoreField(n, field.Type)
		return
	}
	if !n.empty || n.unread {
		return
	}
	t, lifted := field.Type, cmp.Or(restrictions[n.name], restrictions[owner.Name()+"."+n.name])
	switch {
	case t == reflect.TypeFor[*Service]():
	case owner == reflect.TypeFor[Store]() && t.Kind() == reflect.Pointer && slices.Contains(kindTypes, t.Elem()):
		l.unreadable(n, "there is no value here; write the store's settings, or {} for the default ones")
	case t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct:
		l.unreadable(n, "there is no value here, which would turn this off; write its settings, or {} for the default ones, and to turn it off, write null")
	case t == reflect.TypeFor[*[]string](), owner == reflect.TypeFor[Pipeline]() && field.Name == "Services":
		l.unreadable(n, "there is no value here, which would allow all; list those that are allowed, or to allow all, delete this key")
	case lifted != "":
		l.unreadable(n, "there is no value here, which would %s; write one, or if that is what you want, delete this key", lifted)
	}
}

// storeSettings are the types in which a default that comes back by accident can replace a store, upgrade it or open it.
var storeSettings = append([]reflect.Type{reflect.TypeFor[workload.CORS](), reflect.TypeFor[Use]()}, kindTypes...)

// checkStoreField refuses the values that would be read as the default.
func (l *loader) checkStoreField(n *node, t reflect.Type) {
	if n.empty {
		l.unreadable(n, "there is no value here, which would give the default; write one, or if that is what you want, delete this key")
	} else if number, err := strconv.Atoi(strings.TrimSpace(n.text)); err == nil && number == 0 && t.Kind() == reflect.Int {
		l.unreadable(n, "0 is out of range; use 1 or more, or for the default, delete this key")
	}
}

// checkEmptyBrackets refuses a [] or a {} that seems to restrict something, and does not.
func (l *loader) checkEmptyBrackets(n *node, owner reflect.Type) {
	switch {
	case owner == reflect.TypeFor[Pipeline]() && n.name == "services" && n.isBrackets():
		l.unreadable(n, "the list is empty, which would allow all; list those that are allowed, or to allow all, delete this key")
	case owner == reflect.TypeFor[workload.Permission]() && n.name == "conditions":
		for _, operator := range n.children {
			for _, part := range append([]*node{operator}, operator.children...) {
				if part.isBrackets() {
					l.unreadable(part, "this is empty, so it states no condition; fill it in, or delete it")
				}
			}
		}
	}
}

func (n *node) isBrackets() bool { return n.kind != yaml.ScalarNode && len(n.children) == 0 }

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
