// Package setting reads what the fields of the settings' structs say about themselves.
//
// Each key of holdfast.yaml is a field in package config or workload, and takes its name from that field. A service's
// fields also say, in the tag "process", which [Rule] a process follows for them:
//
//	Port        int    `process:"own"`
//	NetworkMode string `process:"shares" refusal:"a process shares its service's {value} mode; remove this"`
//
// The loader, the constructs, import and the docs all go by these tags, so a new key is on no list.
package setting

import (
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// A Rule says what a process makes of one of its service's settings.
type Rule string

// The rules.
const (
	// Inherits gives the process the service's value, which it can change.
	Inherits Rule = "inherits"
	// Own gives the process nothing, and lets it set a value of its own.
	Own Rule = "own"
	// Shares gives the process the service's value, which it cannot change.
	Shares Rule = "shares"
	// Never is for a setting that a process cannot have.
	Never Rule = "never"
	// ByField is for a struct whose fields each have a rule.
	ByField Rule = "byField"
)

// PassesOn reports whether a process gets its service's value.
func (r Rule) PassesOn() bool { return r != Own && r != Never }

// Restricts reports whether a process is refused a value of its own.
func (r Rule) Restricts() bool { return r == Shares || r == Never }

// A Field is one of a service's settings.
type Field struct {
	// Path holds the names of the Go fields that lead to it, as in Logs, Group.
	Path []string
	Rule Rule
	// Refusal is the error for a process that breaks a rule which restricts it. For a setting of package
	// workload, {value} in it stands for the service's value.
	Refusal string
	// Struct is the field as Go declares it.
	Struct reflect.StructField
}

// Fields returns the settings of a struct in their order, those of embedded structs included.
// The fields of a [ByField] struct stand in its place.
func Fields[Struct any]() []Field { return fieldsBelow(nil, reflect.TypeFor[Struct]()) }

func fieldsBelow(parent []string, t reflect.Type) (all []Field) {
	for _, f := range reflect.VisibleFields(t) {
		path, rule := slices.Concat(parent, []string{f.Name}), Rule(f.Tag.Get("process"))
		switch {
		case f.Anonymous || !f.IsExported():
		case rule == ByField:
			all = append(all, fieldsBelow(path, f.Type)...)
		default:
			all = append(all, Field{Path: path, Rule: rule, Refusal: f.Tag.Get("refusal"), Struct: f})
		}
	}
	return all
}

// In returns the field within the struct that a pointer points to.
func (f Field) In(pointer any) reflect.Value {
	value := reflect.ValueOf(pointer).Elem()
	for _, name := range f.Path {
		value = value.FieldByName(name)
	}
	return value
}

// Keys returns the field's path in holdfast.yaml, as in logs, group.
func (f Field) Keys() []string {
	keys := make([]string, len(f.Path))
	for i, name := range f.Path {
		keys[i] = Key(name)
	}
	return keys
}

// String returns the field's keys as the docs and messages write them, as in logs.group.
func (f Field) String() string { return strings.Join(f.Keys(), ".") }

// IsWhole reports whether a later value replaces a field's struct, or each struct in its map, and does not merge over it.
func IsWhole(f reflect.StructField) bool { return f.Tag.Get("config") == "whole" }

// Key returns the key for a Go field: cpuPercent for CPUPercent.
func Key(field string) string {
	field = strings.ReplaceAll(strings.ReplaceAll(field, "GitHub", "Github"), "ACL", "Acl")
	upper := strings.IndexFunc(field, unicode.IsLower)
	switch {
	case upper < 0:
		upper = len(field)
	case upper > 1:
		upper--
	}
	return strings.ToLower(field[:upper]) + field[upper:]
}
