package taskdef

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

// fold adds the services to the config. Those that run one image become processes of the first that takes requests.
func (l *liveImport) fold() {
	var owners []*liveService
	balancedFirst := slices.SortedStableFunc(slices.Values(l.members), func(a, b *liveService) int {
		return min(len(b.old.LoadBalancers), 1) - min(len(a.old.LoadBalancers), 1)
	})
	for _, s := range balancedFirst {
		if i := slices.IndexFunc(owners, s.canJoin); i >= 0 {
			s.join(owners[i])
			continue
		}
		s.keys.key, owners = s.name, append(owners, s)
		l.services.add(s.keys)
		l.Services = append(l.Services, Service{Name: s.name, Image: s.task.image.String()})
	}
}

func (s *liveService) canJoin(owner *liveService) bool {
	mine, theirs := s.task.image, owner.task.image
	if mine.Repository != theirs.Repository {
		return false
	}
	why := ""
	for _, key := range []string{"image", "taskRole", "architecture", "networkMode"} {
		if a, b := s.keys.child(key).flat(), owner.keys.child(key).flat(); a != b && (key != "architecture" || s.isARM() != owner.isARM()) {
			why = "processes share their " + key
		}
	}
	switch bothPinned := mine.Digest != "" && theirs.Digest != ""; {
	case bothPinned && mine.Digest != theirs.Digest, !bothPinned && mine.Tag != theirs.Tag:
		why = "they run different images of one repository"
	case len(s.groupsNotIn(owner))+len(owner.keys.child("securityGroups").all()) > 4:
		why = "together they have over four security groups"
	case len(owner.keys.child("processes").all()) == record.MaxProcesses:
		why = fmt.Sprintf("a service can have at most %d processes", record.MaxProcesses)
	}
	if why != "" {
		s.doc.source.chose("processes", "not a process of %s, since %s", owner.name, why)
	}
	return why == ""
}

func (s *liveService) isARM() bool { return s.task.architecture == workload.ARM64 }

func (s *liveService) groupsNotIn(other *liveService) []*entry {
	return slices.DeleteFunc(slices.Clone(s.keys.child("securityGroups").all()), func(group *entry) bool {
		return slices.ContainsFunc(other.keys.child("securityGroups").all(), func(e *entry) bool { return e.flat() == group.flat() })
	})
}

// join makes the service a process, which says only what it does not inherit.
func (s *liveService) join(owner *liveService) {
	named := s.doc.get("serviceName")
	if short := serviceName(strings.TrimPrefix(s.name, owner.name[:strings.LastIndex(owner.name, "-")+1])); !owner.keys.child("processes").has(short) {
		s.name = short
	}
	s.owner = owner
	named.note(Changed, "it runs the image of %s, so it is the process %s", owner.name, s.label())
	if extra := s.groupsNotIn(owner); len(extra)+len(owner.groupsNotIn(s)) > 0 {
		owner.set(list("securityGroups", slices.Concat(owner.keys.child("securityGroups").all(), extra)...))
		s.doc.get("networkConfiguration").get("awsvpcConfiguration").get("securityGroups").note(Changed, "%s and its processes all join each other's security groups", owner.name)
	}
	for _, path := range [][]string{{"image"}, {"taskRole"}, {"architecture"}, {"networkMode"}, {"securityGroups"}, {"executionRole"}, {"logs", "group"}} {
		own, shared := s.keys.at(path), owner.keys.at(path)
		if own == nil {
			continue
		}
		own.parent.takeOut(own)
		if own.flat() != shared.flat() && own.from.source != nil && (path[0] == "executionRole" || path[0] == "logs") {
			own.from.note(Dropped, "a process shares the %s of %s", strings.Join(path, "."), owner.name)
		}
	}
	if owner.keys.child("logs").has("group") {
		s.withdraw("logs.retentionDays")
	}
	s.keys.key = s.name
	s.inherit(s.keys, owner.keys, nil)
	owner.set(mapping("processes", s.keys.keptEmpty().of(named)))
}

func (s *liveService) label() string {
	if s.owner == nil {
		return s.name
	}
	return record.Label(s.owner.name, s.name)
}

// ownToService lists the keys that a process neither inherits nor can remove.
var ownToService = append(workload.NotInherited(), []string{"image"}, []string{"taskRole"}, []string{"executionRole"}, []string{"securityGroups"},
	[]string{"architecture"}, []string{"networkMode"}, []string{"logs", "group"}, []string{"loadBalancer"}, []string{"processes"})

// inherit takes out of a process's mapping what the service's gives it, and adds a null for what it must not get.
func (s *liveService) inherit(own, service *entry, path []string) {
	for _, given := range service.all() {
		at, mine := append(slices.Clone(path), given.key), own.child(given.key)
		if slices.ContainsFunc(ownToService, func(p []string) bool { return slices.EqualFunc(p, at, strings.EqualFold) }) || given.flat() == "" {
			continue
		}
		// A secret and a limit are replaced whole, and any other mapping merges.
		merges := given.isMapping() && (len(path) == 0 || !slices.Contains([]string{"secrets", "ulimits"}, path[len(path)-1]))
		switch {
		case len(path) == 0 && slices.ContainsFunc(ownToService, func(p []string) bool { return strings.EqualFold(p[0], given.key) }): // in part
			own.merge(mapping(given.key))
			s.inherit(own.child(given.key), given, at)
		case mine.flat() == "" && (mine == nil || !mine.meaningful):
			own.takeOut(mine)
			own.add(bare(given.key, "null").of(s.doc.get("serviceName")))
		case mine.flat() == given.flat():
			given.standFor(mine)
			own.takeOut(mine)
		case merges && mine.isMapping():
			s.inherit(mine, given, at)
		}
	}
}

// standFor records that a process relies on an entry in place of its own, which says the same.
func (e *entry) standFor(own *entry) {
	if own == nil {
		return
	}
	e.heirs = append(e.heirs, own.from)
	for _, child := range e.children {
		child.standFor(own.child(child.key))
	}
}
