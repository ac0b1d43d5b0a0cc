package ecsservice

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/setting"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/workload"
)

var serviceFields = setting.Fields[config.Service]()

// sharedFields holds the keys that a process shares with its service, and cannot change.
var sharedFields = slices.DeleteFunc(slices.Clone(serviceFields), func(f setting.Field) bool {
	return f.Rule != setting.Shares
})

// replaceable holds the shared keys in which a process can take its service's value for its own, with a note.
var replaceable = []string{"executionRole", "logs.group"}

// addServices adds the services to the config.
// Those that run one image become processes of the first that takes requests.
func (c *conversion) addServices() {
	var owners []*service
	balancedFirst := slices.SortedStableFunc(slices.Values(c.members), func(a, b *service) int {
		return min(len(b.old.LoadBalancers), 1) - min(len(a.old.LoadBalancers), 1)
	})
	for _, s := range balancedFirst {
		if i := slices.IndexFunc(owners, s.canJoin); i >= 0 {
			s.join(owners[i])
			continue
		}
		owners = append(owners, s)
		s.Keys.Key = s.name
		s.doc.Get("serviceName").NoteName("service", *s.old.ServiceName, s.name)
	}
	for _, s := range owners {
		c.AddService(s.Keys, s.task.Images().String())
	}
}

func (s *service) canJoin(owner *service) bool {
	mine, theirs := s.task.Image, owner.task.Image
	if mine.Repository != theirs.Repository {
		return false
	}
	why := ""
	for _, field := range sharedFields {
		if s.conflictsIn(field, owner) {
			why = "processes share their " + field.String()
		}
	}
	switch {
	case !mine.IsLike(theirs):
		why = "they run different images of one repository"
	case !owner.task.CanReleaseWith(s.task):
		why = "one release could not hold the images of their in-house sidecars"
	case len(s.groupsNotIn(owner))+len(owner.Keys.Child("securityGroups").All()) > 4:
		why = "together they have over four security groups"
	case len(owner.Keys.Child("processes").All()) == record.MaxProcesses:
		why = fmt.Sprintf("a service can have at most %d processes", record.MaxProcesses)
	}
	if why != "" {
		s.doc.Source.Chose("processes", "not a process of %s, since %s", owner.name, why)
	}
	return why == ""
}

// conflictsIn reports whether a shared key keeps the service from being a process of another.
func (s *service) conflictsIn(field setting.Field, owner *service) bool {
	switch key := field.String(); {
	case slices.Contains(replaceable, key), key == "securityGroups": // the two join each other's groups
		return false
	case key == "architecture": // which is spelled out only on EC2
		return s.isARM() != owner.isARM()
	}
	return !s.Keys.Child(field.Keys()...).SaysSameAs(owner.Keys.Child(field.Keys()...))
}

func (s *service) isARM() bool { return s.task.Architecture == workload.ARM64 }

func (s *service) groupsNotIn(other *service) []*draft.Entry {
	return slices.DeleteFunc(slices.Clone(s.Keys.Child("securityGroups").All()), func(group *draft.Entry) bool {
		return slices.ContainsFunc(other.Keys.Child("securityGroups").All(), group.SaysSameAs)
	})
}

// join makes the service a process, which says only what it does not inherit.
func (s *service) join(owner *service) {
	named := s.doc.Get("serviceName")
	s.name = s.processName(owner)
	s.owner = owner
	owner.task.ReleaseWith(s.task)
	named.Note(draft.Changed, "it runs the image of %s, so it is the process %s", owner.name, s.label())
	if extra := s.groupsNotIn(owner); len(extra)+len(owner.groupsNotIn(s)) > 0 {
		owner.Set(draft.List("securityGroups", slices.Concat(owner.Keys.Child("securityGroups").All(), extra)...))
		s.doc.Get("networkConfiguration", "awsvpcConfiguration", "securityGroups").Note(draft.Changed,
			"%s and its processes all join each other's security groups", owner.name)
	}
	for _, field := range sharedFields {
		own, shared := s.Keys.Child(field.Keys()...), owner.Keys.Child(field.Keys()...)
		if own == nil {
			continue
		}
		own.Parent.Remove(own)
		if !own.SaysSameAs(shared) && own.HasOrigin() && slices.Contains(replaceable, field.String()) {
			own.Origin.Note(draft.Dropped, "a process shares the %s of %s", field, owner.name)
		}
	}
	if owner.Keys.Child("logs").Has("group") {
		s.WithdrawDefault("logs.retentionDays")
	}
	s.Keys.Key = s.name
	s.removeInherited(s.Keys, owner.Keys, nil)
	owner.Set(draft.Mapping("processes", s.Keys.KeptEmpty().From(named)))
}

// processName leaves out how the service's name starts, if the other's starts alike.
func (s *service) processName(owner *service) string {
	const longestDiscovered = 56 // in Service Connect, where a process is called SERVICE-PROCESS
	theirs := *owner.old.ServiceName
	name := draft.NearestName(strings.TrimPrefix(*s.old.ServiceName, theirs[:strings.LastIndexAny(theirs, "-_")+1]))
	for n := 1; ; n++ {
		if s.Keys.Has("discovery") {
			name = draft.Shorten(name, longestDiscovered-len(owner.name+"-"))
		}
		if !owner.Keys.Child("processes").Has(name) {
			return name
		}
		name = draft.NearestName(fmt.Sprint(s.name, "-", n))
	}
}

func (s *service) label() string {
	if s.owner == nil {
		return s.name
	}
	return record.Label(s.owner.name, s.name)
}

// removeInherited takes out of a process's mapping what the service's gives it, and adds a null for what it must
// not get. The path leads from a service to the two mappings.
func (s *service) removeInherited(own, service *draft.Entry, path []string) {
	for _, given := range service.All() {
		at, mine := append(slices.Clone(path), given.Key), own.Child(given.Key)
		switch rule := ruleAt(at); {
		case given.IsEmpty():
		case rule == setting.ByField:
			s.removeInherited(own.Section(given.Key), given, at)
		case rule != setting.Inherits:
		case mine.IsEmpty():
			own.Remove(mine)
			own.Add(draft.Bare(given.Key, "null").From(s.doc.Get("serviceName")))
		case mine.SaysSameAs(given):
			given.InheritedAs(mine)
			own.Remove(mine)
		case given.IsMapping() && mine.IsMapping() && !holdsWholeEntries(path):
			s.removeInherited(mine, given, at)
		}
	}
}

// ruleAt returns the rule for a path below a service. What lies within an inherited key is inherited.
func ruleAt(path []string) setting.Rule {
	for _, field := range serviceFields {
		switch keys := field.Keys(); {
		case slices.Equal(keys, path):
			return field.Rule
		case len(keys) > len(path) && slices.Equal(keys[:len(path)], path):
			return setting.ByField
		}
	}
	return setting.Inherits
}

// holdsWholeEntries reports whether a path ends in a key, such as secrets, whose entries replace and do not merge.
func holdsWholeEntries(path []string) bool {
	if len(path) == 0 {
		return false
	}
	if _, byName := mapField(path[0]); byName && len(path) == 2 { // a name of the user's, such as a sidecar's, and no key
		return false
	}
	field, _ := mapField(path[len(path)-1])
	return setting.IsWhole(field)
}

// mapField returns the service's field for a key, if that is a map.
func mapField(key string) (reflect.StructField, bool) {
	for _, f := range serviceFields {
		if f.Struct.Type.Kind() == reflect.Map && f.String() == key {
			return f.Struct, true
		}
	}
	return reflect.StructField{}, false
}
