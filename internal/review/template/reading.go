package template

import (
	"slices"
	"strconv"
	"strings"
)

// An origin is where a piece of a value comes from.
type origin int

const (
	fromText           origin = iota // the template's own words, or a mapping's
	fromStack                        // a pseudo parameter or a resource
	fromPlainParameter               // whoever deploys
	fromSSM                          // an SSM-typed parameter
	fromOwnedParameter               // the Value of an AWS::SSM::Parameter resource
	fromUnknown                      // an import, a macro, or more branches than are followed
)

// A piece is a run of a value with one origin.
type piece struct {
	origin origin
	text   string // a default, or ${name}, stands in for what is known only at deploy time
	name   string // of the parameter, resource or function
}

// A reading is one way in which a value can turn out.
type reading []piece

func (r reading) String() string {
	var text strings.Builder
	for _, p := range r {
		text.WriteString(p.text)
	}
	return text.String()
}

// cost is the number of steps that building a reading counts as, so that long ones run out sooner.
func (r reading) cost() int {
	size := 0
	for _, p := range r {
		size += 16 + len(p.text)
	}
	return 1 + size/256
}

// Bounds on following one value, since branches multiply.
const (
	maxReadings = 256
	maxSteps    = 20_000
)

// A follower works out the readings of one value.
type follower struct {
	Template
	knownTrue []string // conditions
	steps     int
}

// readings returns the ways in which a value can turn out in the given resources,
// whose conditions settle some branches. An absent value has none.
func (t Template) readings(v *Value, within ...*Value) []reading {
	f := t.within(within...)
	if found := f.follow(v); f.steps <= maxSteps {
		return found
	}
	return standIn(fromUnknown, "more branches than Holdfast follows")
}

// spellings is readings as text.
func (t Template) spellings(v *Value, within ...*Value) []string {
	var texts []string
	for _, r := range t.readings(v, within...) {
		texts = append(texts, r.String())
	}
	return texts
}

func (t Template) within(resources ...*Value) *follower {
	f := &follower{Template: t}
	for _, r := range resources {
		if condition := r.Get("Condition").String(); condition != "" {
			f.knownTrue = append(f.knownTrue, condition)
		}
	}
	return f
}

func standIn(o origin, name string) []reading { return []reading{{{o, "${" + name + "}", name}}} }

func literally(text string) []reading { return []reading{{{text: text}}} }

func (f *follower) follow(v *Value) []reading {
	var found []reading
	for _, branch := range f.branches(v) {
		if f.steps++; f.steps > maxSteps {
			return nil
		}
		found = append(found, f.call(branch)...)
	}
	return found
}

func (f *follower) call(v *Value) []reading {
	switch function, arg := v.Function(); {
	case v.Kind == Scalar:
		return literally(v.Text)
	case function == "Ref", function == "Fn::GetAtt":
		return f.named(strings.Join(arg.Strings(), "."))
	case function == "Fn::Sub":
		return f.substitute(arg.Text+arg.At(0).String(), arg.At(1))
	case function == "Fn::Join":
		return f.join(arg.At(0).String(), arg.At(1))
	case function == "Fn::FindInMap":
		return f.lookUp(arg)
	case function == "Fn::Select":
		return f.choose(arg.At(0), arg.At(1))
	case function == "Fn::Split":
		return f.follow(arg.At(1))
	case function != "":
		return standIn(fromUnknown, function+" "+arg.Compact())
	}
	return standIn(fromUnknown, "a value that is not text")
}

// branches returns what v can be once each Fn::If around it is decided.
func (f *follower) branches(v *Value) []*Value {
	switch function, arg := v.Function(); {
	case v == nil, function == "Ref" && arg.Text == "AWS::NoValue":
		return nil
	case function != "Fn::If":
		return []*Value{v}
	case slices.ContainsFunc(f.knownTrue, func(c string) bool { return f.implies(c, arg.At(0).String()) }):
		return f.branches(arg.At(1))
	case slices.ContainsFunc(f.knownTrue, func(c string) bool { return f.excludes(c, arg.At(0).String()) }):
		return f.branches(arg.At(2))
	default:
		return append(f.branches(arg.At(1)), f.branches(arg.At(2))...)
	}
}

// at is Get through every branch on the way. It gives a list's items in place of the list.
func (f *follower) at(v *Value, keys ...string) []*Value {
	var found []*Value
	for _, branch := range f.branches(v) {
		switch {
		case branch.Kind == List:
			for _, item := range branch.Children {
				found = append(found, f.at(item, keys...)...)
			}
		case len(keys) == 0:
			found = append(found, branch)
		default:
			found = append(found, f.at(branch.Get(keys[0]), keys[1:]...)...)
		}
	}
	return found
}

// named reads what Ref, Fn::GetAtt or a variable of Fn::Sub names.
func (f *follower) named(name string) []reading {
	id, attribute, _ := strings.Cut(name, ".")
	parameter, resource := f.Get("Parameters", name), f.Get("Resources", id)
	switch kind := resource.Get("Type").String(); {
	case ReadsSSM(parameter):
		return standIn(fromSSM, name)
	case parameter.Get("Default").String() != "":
		return []reading{{{fromPlainParameter, parameter.Get("Default").Text, name}}}
	case parameter != nil:
		return standIn(fromPlainParameter, name)
	case kind == ParameterType && attribute == "Value":
		return standIn(fromOwnedParameter, id)
	case kind == "AWS::ECR::Repository", kind == ParameterType, strings.HasPrefix(name, "AWS::"):
		return standIn(fromStack, name)
	}
	return standIn(fromUnknown, name)
}

func (f *follower) substitute(text string, variables *Value) []reading {
	found, done := []reading{nil}, 0
	for _, m := range subVariable.FindAllStringSubmatchIndex(text, maxSteps) {
		name := strings.TrimSpace(text[m[2]:m[3]])
		value := f.named(name)
		if own := variables.Get(name); own != nil {
			value = f.follow(own)
		}
		found, done = f.concat(f.concat(found, literally(text[done:m[0]])), value), m[1]
	}
	return f.concat(found, literally(text[done:]))
}

func (f *follower) join(separator string, lists *Value) []reading {
	var all []reading
	for _, list := range f.branches(lists) {
		if list.Kind != List {
			all = append(all, f.follow(list)...)
			continue
		}
		found, between := []reading{nil}, ""
		for _, item := range list.Children {
			if value := f.follow(item); len(value) > 0 {
				found, between = f.concat(f.concat(found, literally(between)), value), separator
			}
		}
		all = append(all, found...)
	}
	return all
}

func (f *follower) concat(heads, tails []reading) []reading {
	if len(heads)*len(tails) > maxReadings {
		f.steps = maxSteps + 1
	}
	var found []reading
	for _, head := range heads {
		for _, tail := range tails {
			whole := slices.Concat(head, tail)
			if f.steps += whole.cost(); f.steps > maxSteps {
				return nil
			}
			found = append(found, whole)
		}
	}
	return found
}

// lookUp reads every entry of a mapping that the keys can select.
func (f *follower) lookUp(arg *Value) []reading {
	entries := []*Value{f.Get("Mappings")}
	for level := range 3 {
		var below []*Value
		for _, entry := range entries {
			below = append(below, selected(entry, arg.At(level))...)
		}
		entries = below
	}
	var found []reading
	for _, entry := range append(entries, arg.At(3).Get("DefaultValue")) {
		for _, item := range f.at(entry) {
			found = append(found, f.follow(item)...)
		}
	}
	if len(found) == 0 {
		return standIn(fromUnknown, "a mapping that is not in the template")
	}
	return found
}

// selected returns the entry with a literal key, or all of them for a key known only at deploy time.
func selected(mapping, key *Value) []*Value {
	return slices.DeleteFunc(slices.Clone(mapping.All()), func(entry *Value) bool {
		return key == nil || key.Kind == Scalar && entry.Key != key.Text
	})
}

func (f *follower) choose(position, list *Value) []reading {
	if i, err := strconv.Atoi(position.String()); err == nil && list.At(i) != nil {
		return f.follow(list.At(i))
	}
	var found []reading
	for _, item := range f.at(list) {
		found = append(found, f.follow(item)...)
	}
	return found
}
