package template

import "slices"

// A choice is the way that an Fn::If has gone.
type choice struct {
	condition string
	holds     bool
}

// A fork is a value, and the choices that lead to it. The value is nil for AWS::NoValue.
type fork struct {
	value   *Value
	choices []choice
}

// forks returns what v can be once each Fn::If around it is decided.
func (f *follower) forks(v *Value, made ...choice) []fork {
	function, arg := v.Function()
	if function == "Ref" && arg.Text == "AWS::NoValue" {
		v = nil
	}
	if function != "Fn::If" {
		return []fork{{v, made}}
	}
	var found []fork
	for i, holds := range []bool{true, false} {
		if next := []choice{{arg.At(0).String(), holds}}; !f.contradict(f.known, next) && !f.contradict(made, next) {
			found = append(found, f.forks(arg.At(1+i), slices.Concat(made, next)...)...)
		}
	}
	return found
}

// branches is forks, less the choices and what is absent.
func (f *follower) branches(v *Value) (values []*Value) {
	for _, branch := range f.forks(v) {
		if branch.value != nil {
			values = append(values, branch.value)
		}
	}
	return values
}

// listed returns the items of a list, through every branch around it and inside it.
func (f *follower) listed(v *Value, made ...choice) (items []fork) {
	for _, branch := range f.forks(v, made...) {
		switch {
		case branch.value == nil:
		case branch.value.Kind == List:
			for _, item := range branch.value.Children {
				items = append(items, f.listed(item, branch.choices...)...)
			}
		default:
			items = append(items, branch)
		}
	}
	return items
}

// at is Get through every branch on the way. It gives a list's items in place of the list.
func (f *follower) at(v *Value, keys ...string) (found []*Value) {
	for _, item := range f.listed(v) {
		if len(keys) == 0 {
			found = append(found, item.value)
		} else {
			found = append(found, f.at(item.value.Get(keys[0]), keys[1:]...)...)
		}
	}
	return found
}

// contradict reports whether no deploy can make both sets of choices.
func (t Template) contradict(some, others []choice) bool {
	negates := func(a, b choice) bool {
		return t.Get("Conditions", a.condition, "Fn::Not").At(0).Get("Condition").String() == b.condition
	}
	clash := func(a, b choice) bool {
		switch {
		case a.condition == b.condition:
			return a.holds != b.holds
		case a.holds && b.holds:
			return t.excludes(a.condition, b.condition)
		case a.holds:
			return t.implies(a.condition, b.condition)
		case b.holds:
			return t.implies(b.condition, a.condition)
		}
		return negates(a, b) || negates(b, a)
	}
	return slices.ContainsFunc(some, func(a choice) bool {
		return slices.ContainsFunc(others, func(b choice) bool { return clash(a, b) })
	})
}
