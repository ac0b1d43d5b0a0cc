// Package pattern matches EventBridge events against a rule's pattern. Patterns
// are compiled first, so that an operator it lacks fails the rule's creation
// and cannot silently match nothing.
package pattern

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Matcher tests parsed JSON. An absent field is nil.
type Matcher func(value any) bool

// Compile reads an event pattern. Its error names the part that is not modelled.
func Compile(pattern any) (Matcher, error) {
	fields, ok := pattern.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("the event pattern %v", pattern)
	}
	var all []Matcher
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		match, err := compileField(name, fields[name])
		if err != nil {
			return nil, err
		}
		all = append(all, match)
	}
	return orElement(func(value any) bool {
		return !slices.ContainsFunc(all, func(match Matcher) bool { return !match(value) })
	}), nil
}

func compileField(name string, pattern any) (Matcher, error) {
	alternatives, isList := pattern.([]any)
	if name == "$or" {
		return anyOf(alternatives, Compile)
	}
	var match Matcher
	var err error
	if isList {
		match, err = anyOf(alternatives, compileLeaf)
	} else {
		match, err = Compile(pattern)
	}
	return func(value any) bool {
		object, _ := value.(map[string]any)
		return orElement(match)(object[name])
	}, err
}

func anyOf(patterns []any, compile func(any) (Matcher, error)) (Matcher, error) {
	var alternatives []Matcher
	for _, pattern := range patterns {
		match, err := compile(pattern)
		if err != nil {
			return nil, err
		}
		alternatives = append(alternatives, match)
	}
	return func(value any) bool {
		return slices.ContainsFunc(alternatives, func(match Matcher) bool { return match(value) })
	}, nil
}

// orElement makes an array match when one of its elements does.
func orElement(match Matcher) Matcher {
	return func(value any) bool {
		if items, ok := value.([]any); ok {
			return slices.ContainsFunc(items, match)
		}
		return match(value)
	}
}

func compileLeaf(pattern any) (Matcher, error) {
	switch pattern := pattern.(type) {
	case []any:
		return anyOf(pattern, compileLeaf)
	case map[string]any:
		for operator, operand := range pattern {
			if len(pattern) == 1 {
				return compileOperator(operator, operand)
			}
		}
		return nil, fmt.Errorf("the event pattern %v", pattern)
	}
	return func(value any) bool { return value == pattern }, nil
}

func compileOperator(operator string, operand any) (Matcher, error) {
	text, isText := operand.(string)
	quoted := regexp.QuoteMeta(text)
	switch {
	case operator == "exists":
		return func(value any) bool { return (value != nil) == (operand == true) }, nil
	case operator == "anything-but":
		match, err := compileLeaf(operand)
		return func(value any) bool { return value != nil && !match(value) }, err
	case operator == "prefix" && isText:
		return matchText("^" + quoted), nil
	case operator == "suffix" && isText:
		return matchText(quoted + "$"), nil
	case operator == "wildcard" && isText:
		return matchText("^" + strings.ReplaceAll(quoted, `\*`, ".*") + "$"), nil
	}
	return nil, fmt.Errorf("the event pattern operator %q with %v", operator, operand)
}

func matchText(expression string) Matcher {
	compiled := regexp.MustCompile(expression)
	return func(value any) bool {
		text, ok := value.(string)
		return ok && compiled.MatchString(text)
	}
}
