package cli

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/model/rights"
)

func TestEveryVerbThatCallsAWSHasItsRights(t *testing.T) {
	for _, cmd := range verbsUnder(wholeCommand()) {
		if cmd.Flags().Lookup("profile") != nil && rightsOf(cmd)+rightsOf(cmd.Parent()) == "" {
			t.Errorf("declare the IAM actions of %s in internal/model/rights/verbs.go", nameOf(cmd))
		}
	}
}

// rightsOf returns a verb's IAM actions, or "" if the table lacks the verb.
func rightsOf(cmd *cobra.Command) string {
	for _, verb := range rights.All {
		for i, name := range verb.Names {
			name, flag, hasFlag := strings.Cut(name, " --")
			if name != nameOf(cmd) {
				continue
			}
			label := "**IAM:** "
			if hasFlag {
				label = "**IAM, with `--" + flag + "`:** "
			}
			if i > 0 {
				return label + "as for " + verbLinks(verb.Names[:1]) + "."
			}
			return label + needs(verb)
		}
	}
	return ""
}

// needs gives what a verb always needs in a sentence, and its other cases in a list.
func needs(verb *rights.Verb) string {
	var always []string
	cases := verb.Sometimes
	if base := verb.Includes; base != nil {
		if n := len(base.Sometimes); n > 0 && n <= len(cases) && reflect.DeepEqual(cases[:n], base.Sometimes) {
			always, cases = append(always, "all that "+verbLinks(base.Names[:1])+" lists"), cases[n:]
		} else {
			always = append(always, "what "+verbLinks(base.Names[:1])+" always needs")
		}
	}
	always = append(always, actions(verb.Always)...)
	if len(always) == 0 {
		always = append(always, "only "+link("the common actions", "IAM actions"))
	}
	text := strings.Join(always, "; ") + ".\n"
	for _, c := range cases {
		text += "\n- " + c.When + ": " + strings.Join(actions(c.Rights), "; ") + "."
	}
	return strings.TrimSpace(text)
}

// actions returns a phrase for each resource.
func actions(all []*rights.Right) (parts []string) {
	for _, right := range rights.Merge(all) {
		on := right.On.Text
		if first, _, _ := strings.Cut(on, " "); slices.Contains([]string{"The", "A", "Any"}, first) {
			on = strings.ToLower(first) + on[len(first):]
		}
		parts = append(parts, code(right.Actions)+" on "+on)
	}
	return parts
}

func commonRights() string {
	return "In a verb's section, **IAM** gives the actions that it always needs. The list after that gives those " +
		"for particular cases. `APP`, `ENV` and `*` stand for names.\n\n" +
		"Every verb that calls AWS, except `preview` and `import`, also needs " + needs(rights.Common())
}

func roleRights() string {
	text := "These are [the roles that Holdfast can create](security.md).\n\n" +
		"| Role | Verbs | It may also |\n|---|---|---|\n"
	var all []*rights.Right
	for _, role := range rights.Roles() {
		var names, uses []string
		for _, verb := range role.Verbs {
			names = append(names, verb.Names...)
		}
		for _, c := range role.Also {
			uses = append(uses, c.When)
		}
		text += "| " + role.Name + " | " + code(names) + " | " + strings.Join(uses, ", and ") + " |\n"
		role.OptIns = nil // so that those are listed too
		all = append(all, role.Rights()...)
	}

	// Each set of roles has one list, with the rights that just those share.
	var sets []string
	shared := map[string][]*rights.Right{}
	for _, right := range rights.Merge(all) {
		for _, action := range right.Actions {
			set := rolesWith(action, right.On)
			if shared[set] == nil {
				sets = append(sets, set)
			}
			shared[set] = append(shared[set], &rights.Right{On: right.On, Actions: []string{action}})
		}
	}
	text += "\nA role has the actions in every list that names it.\n"
	slices.SortStableFunc(sets, func(a, b string) int { return strings.Count(b, ",") - strings.Count(a, ",") })
	for _, set := range sets {
		text += "\n**" + set + ":**\n\n- " + strings.Join(actions(shared[set]), "\n- ") + "\n"
	}
	return strings.TrimSpace(text)
}

func rolesWith(action string, resource *rights.Resource) string {
	allows := func(right *rights.Right) bool { return right.On == resource && slices.Contains(right.Actions, action) }
	var names []string
	for _, role := range rights.Roles() {
		if slices.ContainsFunc(role.Rights(), allows) {
			names = append(names, role.Name)
		}
		for right, key := range role.OptIns {
			if allows(right) {
				names = append(names, role.Name+" with `"+key+": true`")
			}
		}
	}
	return strings.Join(names, ", ")
}
