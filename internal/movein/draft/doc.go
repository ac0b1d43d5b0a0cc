// Package draft is the language in which every import reads its input and builds a holdfast.yaml.
// Packages taskdef, ecsservice and copilot each use it for one kind of input.
//
// An input is read through [Field], and reading a field marks it. [Field.DropUnread] then names whatever is left
// unmarked, so nothing is dropped silently, not even a field that AWS adds tomorrow. A [Format] holds what one kind
// of input spells in its own way.
//
// The config is built as a tree of [Entry], and each entry remembers the field that it came from. A nil entry has
// nothing to say and is left out wherever it is added, so an absent field needs no if:
//
//	user, stop := container.Get("user"), container.Get("stopTimeout")
//	service := draft.Mapping("api",
//		user.Copy("user"),
//		draft.Seconds("stopTimeout", stop.Number(0)).From(stop))
//	container.DropUnread(advice)
//
// [WriteAccepted] hands the tree to package config. It takes out what that refuses, and names the fields that it
// came from. So no import repeats the rules for a valid config.
//
// Whatever the user must know is a [Note] in the input's [Report]. A note on a field is taken back if the field
// leaves the config later, so the report describes what was written.
package draft
