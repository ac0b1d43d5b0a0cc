package plan

import (
	"slices"
	"strconv"

	"github.com/holdfast/holdfast/internal/template"
)

// A condition evaluates to one of these, or to a symbol.
const (
	yes = "true"
	no  = "false"
)

func (v *version) condition(name string) string {
	if name == "" {
		return yes
	}
	return v.once("condition "+name, func() *template.Value {
		if result := v.truth(v.Get("Conditions", name)); len(result) <= longestText {
			return scalar(result)
		}
		return unknowable("a very long condition")
	}).Text
}

func (v *version) truth(expression *template.Value) string {
	if name := expression.Get("Condition").String(); name != "" {
		return v.condition(name)
	}
	function, arg := expression.Function()
	if function == "Fn::Equals" {
		a, b := canonical(v.evaluate(arg.At(0))), canonical(v.evaluate(arg.At(1)))
		if symbolic(a+b) && a != b {
			return unresolved(a + " = " + b).Text
		}
		return strconv.FormatBool(a == b)
	}
	terms := &template.Value{Kind: template.List}
	for _, term := range arg.All() {
		terms.Children = append(terms.Children, scalar(v.truth(term)))
	}
	has := func(result string) bool { return slices.Contains(terms.Strings(), result) }
	decided := !symbolic(terms.Compact())
	switch {
	case function == "Fn::And" && (has(no) || decided), function == "Fn::Not" && decided:
		return strconv.FormatBool(has(no) == (function == "Fn::Not"))
	case function == "Fn::Or" && (has(yes) || decided):
		return strconv.FormatBool(has(yes))
	case expression.String() == yes, expression.String() == no:
		return expression.Text
	case decided:
		return unknowable("a condition that cannot be read").Text
	}
	return unresolved(function + " " + terms.Compact()).Text
}

// choose evaluates Fn::If.
func (v *version) choose(arg *template.Value) *template.Value {
	condition := v.condition(arg.At(0).String())
	switch condition {
	case yes:
		return v.evaluate(arg.At(1))
	case no:
		return v.evaluate(arg.At(2))
	}
	return unresolved("if " + condition + " then " + canonical(v.evaluate(arg.At(1))) + " else " + canonical(v.evaluate(arg.At(2))))
}

// has says whether a resource exists in this version. Of a deployed stack, CloudFormation has said so.
func (v *version) has(id string) string {
	resource := v.at("Resources", id)
	switch {
	case resource == nil:
		return no
	case v.of.live != nil && !v.isAfter:
		_, exists := v.of.deployed.PhysicalIDs[id]
		return strconv.FormatBool(exists)
	}
	return v.condition(resource.Get("Condition").String())
}
