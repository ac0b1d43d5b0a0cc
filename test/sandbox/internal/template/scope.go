package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Unknown stands for a value that exists only once a change has been applied.
const Unknown = "{{changeSet:KNOWN_AFTER_APPLY}}"

// A Scope is what a template's expressions can see.
type Scope struct {
	Template *Template
	// Values holds the parameters, pseudo parameters included.
	Values map[string]string
	// Attribute answers Fn::GetAtt, and Ref when the attribute is empty.
	Attribute func(logicalID, attribute string) (any, error)
	// Import answers Fn::ImportValue.
	Import func(name string) (string, error)
	// StackOutput answers Fn::GetStackOutput.
	StackOutput func(OutputReference) (string, error)

	conditionDepth int
}

// OutputReference is the argument of Fn::GetStackOutput.
type OutputReference struct{ StackName, OutputName, Region, RoleArn string }

// Eval replaces the intrinsic functions in an expression. AWS::NoValue gives
// nil, and drops out of the list or object that holds it.
func (s Scope) Eval(expression any) (any, error) {
	switch expression := expression.(type) {
	case []any:
		items := make([]any, 0, len(expression))
		for _, item := range expression {
			value, err := s.Eval(item)
			if err != nil {
				return nil, err
			}
			if value != nil {
				items = append(items, value)
			}
		}
		return items, nil
	case Object:
		if len(expression) == 1 {
			for name, argument := range expression {
				if name == "Ref" || strings.HasPrefix(name, "Fn::") || name == "Condition" && s.conditionDepth > 0 {
					return s.call(name, argument)
				}
			}
		}
		return s.Object(expression)
	}
	return expression, nil
}

// Object evaluates each member of an object.
func (s Scope) Object(expression Object) (Object, error) {
	object := make(Object, len(expression))
	for _, key := range slices.Sorted(maps.Keys(expression)) {
		if strings.HasPrefix(key, "Fn::") {
			return nil, Unsupported(key + " in place of an object's members")
		}
		value, err := s.Eval(expression[key])
		if err != nil {
			return nil, err
		}
		if value != nil {
			object[key] = value
		}
	}
	return object, nil
}

// Text evaluates an expression that must give a scalar, or nothing.
func (s Scope) Text(expression any) (string, error) {
	value, err := s.Eval(expression)
	if value == nil || err != nil {
		return "", err
	}
	return text(value)
}

// Holds evaluates a named condition. The empty name always holds.
func (s Scope) Holds(condition string) (bool, error) {
	if condition == "" {
		return true, nil
	}
	expression, ok := s.Template.Conditions[condition]
	if !ok {
		return false, fmt.Errorf("unresolved condition dependency %s", condition)
	}
	if s.conditionDepth > len(s.Template.Conditions)+1 {
		return false, fmt.Errorf("circular dependency in condition %s", condition)
	}
	return s.truth(expression)
}

// BrokenRule returns the description of the first assertion that fails, or "".
func (s Scope) BrokenRule() (string, error) {
	for _, name := range slices.Sorted(maps.Keys(s.Template.Rules)) {
		rule := s.Template.Rules[name]
		if rule.RuleCondition != nil {
			applies, err := s.truth(rule.RuleCondition)
			if err != nil {
				return "", err
			}
			if !applies {
				continue
			}
		}
		for _, assertion := range rule.Assertions {
			if ok, err := s.truth(assertion.Assert); err != nil || !ok {
				return name + ": " + assertion.AssertDescription, err
			}
		}
	}
	return "", nil
}

func (s Scope) truth(expression any) (bool, error) {
	s.conditionDepth++
	value, err := s.Text(expression)
	return value == "true", err
}

func (s Scope) ref(name string) (any, error) {
	switch name {
	case "AWS::NoValue":
		return nil, nil
	case "AWS::NotificationARNs":
		return split(s.Values[name], ","), nil
	}
	value, ok := s.Values[name]
	if !ok {
		return s.attribute(name, "")
	}
	if strings.Contains(s.Template.Parameters[name].Type, "List") {
		return split(value, ","), nil
	}
	return value, nil
}

func (s Scope) attribute(logicalID, attribute string) (any, error) {
	if s.conditionDepth > 0 {
		return nil, fmt.Errorf("unresolved dependencies [%s]: cannot reference resources in the Conditions block of the template", logicalID)
	}
	return s.Attribute(logicalID, attribute)
}
