package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/model/setting"
	"github.com/holdfast/holdfast/workload"
)

// rules holds what the docs say of each rule, in the order of their table.
var rules = []struct {
	rule    setting.Rule
	meaning string
}{
	{setting.Own, "Does not inherit them, and can set its own."},
	{setting.Shares, "Shares them, and cannot change them."},
	{setting.Never, "Cannot have them."},
	{setting.Inherits, "Inherits them, and can change them."},
}

func TestEveryKeyOfAServiceSaysWhatAProcessMakesOfIt(t *testing.T) {
	known, checked := map[setting.Rule]bool{}, map[string]bool{}
	for _, r := range rules {
		known[r.rule] = true
	}
	// Service hides Settings.Sidecars behind a field of its own, so both are needed.
	for _, field := range slices.Concat(serviceFields, setting.Fields[workload.Settings]()) {
		name := strings.Join(field.Path, ".")
		if checked[name+string(field.Struct.Tag)] {
			continue
		}
		checked[name+string(field.Struct.Tag)] = true
		if !known[field.Rule] {
			t.Errorf(`the field %s needs the tag process:"inherits", "own", "shares", "never" or "byField"; see package setting`, name)
		}
		if field.Rule.Restricts() != (field.Refusal != "") {
			t.Errorf(`the field %s must have the tag refusal:"CAUSE; FIX" if its rule is "shares" or "never", and only then`, name)
		}
	}
}

// inheritanceSection returns the part of the key reference that says what a process inherits.
func inheritanceSection() string {
	table := "| Keys | A process |\n|---|---|\n"
	for _, r := range rules {
		var keys []string
		for _, field := range serviceFields {
			if field.Rule == r.rule {
				keys = append(keys, "`"+field.String()+"`")
			}
		}
		slices.Sort(keys)
		table += fmt.Sprintf("| %s | %s |\n", strings.Join(keys, ", "), r.meaning)
	}
	return "\n## What a process inherits\n\n" + table
}

// keysRefusedToProcesses names the keys that a process cannot have with any value.
func keysRefusedToProcesses() string {
	var keys []string
	for _, field := range serviceFields {
		if field.Rule == setting.Never {
			keys = append(keys, field.String())
		}
	}
	for _, field := range refusedWhenWritten {
		if field.Rule == setting.Shares {
			keys = append(keys, field.String())
		}
	}
	last := len(keys) - 1
	return strings.Join(keys[:last], ", ") + " and " + keys[last]
}
