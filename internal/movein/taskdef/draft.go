package taskdef

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A draft is a config that is still being filled in. Every kind of input fills one, and has it written and reported alike.
type draft struct {
	Result
	services, environments *entry
	// vault is shared, since a service that is read by itself may end as a process of another.
	vault Vault
	// reports give each input's notes. They are called last, when what Holdfast refuses has been taken out.
	reports []func() []Note
}

// newDraft starts a config. Unless the app is given, it is called after the first service.
func newDraft(app, firstService string) *draft {
	d := &draft{services: mapping("services"), environments: mapping("environments"), vault: Vault{}}
	d.App = d.choose(app, "app", firstService, "after the first service; set it with --app")
	return d
}

// environment returns an environment's keys, and adds it if it is new.
func (d *draft) environment(name, region string) *entry {
	if !d.environments.has(name) {
		d.environments.add(mapping(name, quoted("region", region)))
	}
	return d.environments.child(name)
}

// addTask makes a service of a task definition, in an environment that can run it.
func (d *draft) addTask(t *task, environment *entry) (*serviceDraft, error) {
	if d.services.has(t.name) {
		return nil, fmt.Errorf("%s: an earlier file also gives the service %s; give one revision of each family", t.file, t.name)
	}
	s := t.convert(environment.child("region").node.Value, Vault{})
	if t.fault != nil {
		return nil, t.fault
	}
	if t.onEC2 && !environment.has("ec2") && !environment.child("cluster").child("existing").has("capacityProvider") {
		environment.add(d.instances(t.architecture))
	}
	maps.Copy(d.vault, t.vault)
	d.services.add(s.keys)
	d.Services, d.reports = append(d.Services, Service{t.name, t.image.String()}), append(d.reports, t.finish)
	return s, nil
}

// write returns the config, less what Holdfast refuses in it, and the report.
func (d *draft) write() (*Result, error) {
	text, err := accepted(mapping("", quoted("app", d.App), d.services, d.environments))
	if err != nil {
		return nil, err
	}
	d.YAML = text
	if d.Secrets, err = ToSet(text, func(string, string) Vault { return d.vault }); err != nil {
		return nil, err
	}
	for _, report := range d.reports {
		d.Notes = append(d.Notes, report()...)
	}
	return &d.Result, nil
}

// A serviceDraft is a service, and the input that its notes are about.
type serviceDraft struct {
	*source
	keys *entry
}

// convert returns all that a task definition says of its service. A value that ECS would refuse is left in t.fault.
func (t *task) convert(region string, vault Vault) *serviceDraft {
	t.region, t.vault = region, vault
	return &serviceDraft{t.source, t.service()}
}

// set gives keys their values from another input. Mappings merge, other values replace, and their defaults are no longer reported.
func (s *serviceDraft) set(entries ...*entry) {
	for _, e := range entries {
		if e != nil {
			s.keys.merge(e)
			s.settle(e.key, e)
		}
	}
}

func (s *serviceDraft) settle(key string, e *entry) {
	s.withdraw(key)
	for _, child := range e.children {
		s.settle(key+"."+child.key, child)
	}
}

// unset takes a key out, such as the count of a service that scales.
func (s *serviceDraft) unset(key string) {
	s.keys.takeOut(s.keys.child(key))
	s.withdraw(key)
}

// withdraw takes back the note on a key's default.
func (s *source) withdraw(key string) {
	s.notes = slices.DeleteFunc(s.notes, func(n lineNote) bool { return n.Kind == Chosen && strings.EqualFold(n.Subject, key) })
}
