// Package policy evaluates IAM identity policies, so that a role made by a
// template can do in the sandbox only what the template grants it.
package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/test/sandbox/internal/wire"
)

// A Statement is one entry of a policy document.
type Statement struct {
	Effect                string
	Action, NotAction     []string
	Resource, NotResource []string
	Condition             map[string]map[string][]string
}

// A Request is one action on one resource.
type Request struct {
	Action, Resource string
	// Context holds the condition keys that the request has.
	Context map[string]string
}

// Parse reads an evaluated policy document.
func Parse(document any) ([]Statement, error) {
	var parsed struct{ Statement []Statement }
	err := wire.Decode(document, &parsed)
	return parsed.Statement, err
}

// Allows reports whether a statement allows the request and none denies it. It
// fails on a condition operator that it does not know, if the answer needs it.
func Allows(statements []Statement, r Request) (bool, error) {
	allowed := false
	for _, s := range statements {
		if !covers(s.Action, s.NotAction, r.Action, likeFold) || !covers(s.Resource, s.NotResource, r.Resource, like) {
			continue
		}
		holds, err := s.holds(r.Context)
		if err != nil || holds && s.Effect == "Deny" {
			return false, err
		}
		allowed = allowed || holds
	}
	return allowed, nil
}

type comparison func(pattern, value string) bool

func covers(listed, excepted []string, value string, match comparison) bool {
	if excepted != nil {
		return !anyMatch(excepted, value, match)
	}
	return anyMatch(listed, value, match)
}

func anyMatch(patterns []string, value string, match comparison) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return match(pattern, value) })
}

var comparisons = map[string]comparison{
	"StringEquals":           func(a, b string) bool { return a == b },
	"StringEqualsIgnoreCase": strings.EqualFold,
	"StringLike":             like,
	"ArnEquals":              like,
	"ArnLike":                like,
	"Bool":                   strings.EqualFold,
}

func (s Statement) holds(context map[string]string) (bool, error) {
	all := true
	for operator, keys := range s.Condition {
		for key, patterns := range keys {
			value, present := lookUp(context, key)
			ok, err := test(operator, patterns, value, present)
			if err != nil {
				return false, err
			}
			all = all && ok && (!listKeys[strings.ToLower(key)] || takesList(operator))
		}
	}
	return all, nil
}

// listKeys are the condition keys that IAM's reference types as lists. IAM asks for a
// set operator on those and promises nothing of a plain one, so here that never matches.
var listKeys = map[string]bool{"events:source": true}

func takesList(operator string) bool {
	return operator == "Null" || strings.HasPrefix(operator, "ForAllValues:") || strings.HasPrefix(operator, "ForAnyValue:")
}

func test(operator string, patterns []string, value string, present bool) (bool, error) {
	if operator == "Null" {
		return slices.Contains(patterns, strconv.FormatBool(!present)), nil
	}
	name, ifExists := strings.CutSuffix(operator, "IfExists")
	name, forAll := strings.CutPrefix(name, "ForAllValues:")
	name, forAny := strings.CutPrefix(name, "ForAnyValue:")
	negated := strings.Contains(name, "Not")
	match, ok := comparisons[strings.Replace(name, "Not", "", 1)]
	if !ok {
		return false, fmt.Errorf("the IAM condition operator %s", operator)
	}
	if !present {
		return ifExists || forAll || negated && !forAny, nil
	}
	return anyMatch(patterns, value, match) != negated, nil
}

func lookUp(context map[string]string, key string) (string, bool) {
	for name, value := range context {
		if strings.EqualFold(name, key) {
			return value, true
		}
	}
	return "", false
}

func likeFold(pattern, value string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return strings.EqualFold(pattern, value) // most are plain, and this allocates nothing
	}
	return like(strings.ToLower(pattern), strings.ToLower(value))
}

// like matches with * for any run of characters and ? for any one.
func like(pattern, value string) bool {
	for ; pattern != ""; pattern, value = pattern[1:], value[1:] {
		if pattern[0] == '*' {
			for i := len(value); i >= 0; i-- {
				if like(pattern[1:], value[i:]) {
					return true
				}
			}
			return false
		}
		if value == "" || pattern[0] != '?' && pattern[0] != value[0] {
			return false
		}
	}
	return value == ""
}
