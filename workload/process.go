package workload

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/setting"
)

var settingsFields = setting.Fields[Settings]()

// NotInherited returns the paths of the settings that a process does not take from its
// service, because they say how the main process serves or is released.
func NotInherited() [][]string {
	var paths [][]string
	for _, field := range settingsFields {
		if !field.Rule.PassesOn() {
			paths = append(paths, slices.Clone(field.Path))
		}
	}
	return paths
}

// Inherited returns what a process takes from a service with these settings.
// Its maps and lists are copies, so their entries can be added, replaced and deleted.
func (s Settings) Inherited() Settings {
	for _, field := range settingsFields {
		value := field.In(&s)
		if field.Rule.PassesOn() {
			value.Set(shallowCopy(value))
		} else {
			value.SetZero()
		}
	}
	return s
}

func shallowCopy(value reflect.Value) reflect.Value {
	switch {
	case value.IsZero():
	case value.Kind() == reflect.Map:
		return mergeMaps(value)
	case value.Kind() == reflect.Slice:
		return reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value)
	}
	return value
}

// Over returns base with each of the settings that is not zero laid over it. Maps merge key by key.
func (s Settings) Over(base Settings) Settings {
	overlay(reflect.ValueOf(&base).Elem(), reflect.ValueOf(s))
	return base
}

func overlay(base, over reflect.Value) {
	switch {
	case over.IsZero():
	case over.Kind() == reflect.Struct:
		for i := range over.NumField() {
			overlay(base.Field(i), over.Field(i))
		}
	case over.Kind() == reflect.Map:
		base.Set(mergeMaps(base, over))
	default:
		base.Set(over)
	}
}

// mergeMaps returns a new map with the entries of all. A later one's win.
func mergeMaps(all ...reflect.Value) reflect.Value {
	merged := reflect.MakeMap(all[0].Type())
	for _, entries := range all {
		for key, value := range entries.Seq2() {
			merged.SetMapIndex(key, value)
		}
	}
	return merged
}

// AsProcessOf fits a process's inherited sidecars to it. One that waits for the main
// container to be healthy waits for it to start instead, if the process has no probe.
func (s Settings) AsProcessOf(service Settings) Settings {
	s.Sidecars = maps.Clone(s.Sidecars)
	for name, sidecar := range s.Sidecars {
		inheritsWait := sidecar.After[MainContainer] == Healthy && service.Sidecars[name].After[MainContainer] == Healthy
		if s.Probe == nil && inheritsWait {
			sidecar.After = maps.Clone(sidecar.After)
			sidecar.After[MainContainer] = Started
			s.Sidecars[name] = sidecar
		}
	}
	return s
}

// CheckProcessOf returns the settings of a process that only its service can decide.
func (s Settings) CheckProcessOf(service Settings) []Problem {
	r := newReport()
	s, service = s.WithDefaults(), service.WithDefaults()
	if s.Logs.Group != "" || service.Logs.Group != "" { // retention is only for a group that Holdfast creates
		s.Logs.RetentionDays = service.Logs.RetentionDays
	}
	for _, field := range fieldsWith(setting.Never) {
		if !field.In(&s).IsZero() {
			r.at(field.Path...).addf("%s", field.Refusal)
		}
	}
	for _, field := range fieldsWith(setting.Shares) {
		own, shared := field.In(&s).Interface(), field.In(&service).Interface()
		if !reflect.DeepEqual(own, shared) {
			r.at(field.Path...).addf("%s", strings.ReplaceAll(field.Refusal, "{value}", fmt.Sprint(shared)))
		}
	}
	if s.ServiceName != "" && s.ServiceName == service.ServiceName {
		r.at("ServiceName").addf("the main process has this name in ECS; choose another")
	}
	return *r.problems
}

// fieldsWith returns the fields that have a rule, in the order of their problems: by depth, and then by name.
func fieldsWith(rule setting.Rule) []setting.Field {
	fields := slices.DeleteFunc(slices.Clone(settingsFields), func(f setting.Field) bool { return f.Rule != rule })
	slices.SortFunc(fields, func(a, b setting.Field) int {
		return cmp.Or(len(a.Path)-len(b.Path), slices.Compare(a.Path, b.Path))
	})
	return fields
}
