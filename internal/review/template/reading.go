package template

import (
	"slices"
	"strconv"
	"strings"
)

// Bounds on following one value, since branches multiply.
const (
	maxReadings = 256
	maxSteps    = 20_000
	tooMany     = "more branches than Holdfast follows"
)

// A follower works out the readings of one value.
type follower struct {
	Template
	known []choice
	steps int
}

// An outcome is a reading, and the choices that lead to it.
type outcome struct {
	reading reading
	choices []choice
}

// readings returns the ways in which a value can turn out in the given resources,
// whose conditions settle some branches. An absent value has none.
func (t Template) readings(v *Value, within ...*Value) []reading { return t.within(within...).read(v) }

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
			f.known = append(f.known, choice{condition, true})
		}
	}
	return f
}

func (f *follower) read(v *Value) (readings []reading) {
	f.steps = 0
	found := f.follow(v)
	if f.steps > maxSteps {
		found = standIn(fromUnknown, tooMany)
	}
	for _, o := range found {
		readings = append(readings, o.reading.tidy())
	}
	return readings
}

func just(pieces ...piece) []outcome { return []outcome{{reading: pieces}} }

func standIn(o origin, name string) []outcome {
	return just(piece{origin: o, text: "${" + name + "}", name: name})
}

func (f *follower) follow(v *Value) []outcome { return f.joined(v, piece{origin: fromList}) }

// joined follows a value, with a gap between the items if it is a list.
func (f *follower) joined(v *Value, gap piece) (found []outcome) {
	for _, branch := range f.forks(v) {
		if f.steps++; f.steps > maxSteps {
			return nil
		}
		if branch.value != nil {
			found = append(found, f.concat([]outcome{{choices: branch.choices}}, f.call(branch.value, gap))...)
		}
	}
	return found
}

func (f *follower) call(v *Value, gap piece) []outcome {
	switch function, arg := v.Function(); {
	case v.Kind == Scalar:
		return just(piece{text: v.Text})
	case v.Kind == List:
		return f.list(v, gap)
	case function == "Ref", function == "Fn::GetAtt":
		return f.named(strings.Join(arg.Strings(), "."))
	case function == "Fn::Sub" && arg.Text+arg.At(0).String() != "":
		return f.substitute(arg.Text+arg.At(0).String(), arg.At(1))
	case function == "Fn::Join":
		return f.joined(arg.At(1), piece{text: arg.At(0).String()})
	case function == "Fn::FindInMap":
		return f.lookUp(arg, gap)
	case function == "Fn::Select":
		return f.choose(arg.At(0), arg.At(1), gap)
	case function == "Fn::Split":
		found := f.follow(arg.At(1))
		for i, o := range found {
			found[i].reading = o.reading.split(arg.At(0).String(), gap)
		}
		return found
	case function != "":
		return standIn(fromUnknown, function+" "+arg.Compact())
	}
	return standIn(fromUnknown, "a value that is not text")
}

// named reads what Ref, Fn::GetAtt or a variable of Fn::Sub names.
func (f *follower) named(name string) []outcome {
	id, attribute, _ := strings.Cut(name, ".")
	parameter, resource := f.Get("Parameters", name), f.Get("Resources", id)
	switch kind := resource.Get("Type").String(); {
	case ReadsSSM(parameter):
		return standIn(fromSSM, name)
	case parameter.Get("Default").String() != "":
		return just(piece{origin: fromPlainParameter, text: parameter.Get("Default").Text, name: name})
	case parameter != nil:
		return standIn(fromPlainParameter, name)
	case kind == ParameterType && attribute == "Value":
		return standIn(fromOwnedParameter, id)
	case kind == "AWS::ECR::Repository", kind == ParameterType, strings.HasPrefix(name, "AWS::"):
		return standIn(fromStack, name)
	}
	return standIn(fromUnknown, name)
}

func (f *follower) substitute(text string, variables *Value) []outcome {
	found, done := just(), 0
	for _, m := range subVariable.FindAllStringSubmatchIndex(text, maxSteps) {
		name := strings.TrimSpace(text[m[2]:m[3]])
		value := f.named(name)
		if own := variables.Get(name); own != nil {
			value = f.follow(own)
		}
		found, done = f.concat(f.concat(found, just(piece{text: text[done:m[0]]})), value), m[1]
	}
	return f.concat(found, just(piece{text: text[done:]}))
}

// list puts a gap before each item that is there, and then takes the first gap away.
func (f *follower) list(v *Value, gap piece) []outcome {
	found := just()
	for _, item := range v.Children {
		ways := f.concat(just(gap), f.follow(item))
		for _, branch := range f.forks(item) {
			if branch.value == nil {
				ways = append(ways, outcome{choices: branch.choices})
			}
		}
		found = f.concat(found, ways)
	}
	for i, o := range found {
		if len(o.reading) > 0 && o.reading[0] == gap {
			found[i].reading = o.reading[1:]
		}
	}
	return found
}

func (f *follower) concat(heads, tails []outcome) (found []outcome) {
	if len(heads) > 1 && len(heads)*len(tails) > maxReadings {
		heads = endings(heads, maxReadings/len(tails))
	}
	for _, head := range heads {
		for _, tail := range tails {
			whole := outcome{slices.Concat(head.reading, tail.reading), slices.Clone(head.choices)}
			for _, c := range tail.choices {
				if !slices.Contains(whole.choices, c) {
					whole.choices = append(whole.choices, c)
				}
			}
			if f.steps += whole.reading.cost() + len(head.choices)*len(tail.choices)/8; f.steps > maxSteps {
				return nil
			}
			if !f.contradict(head.choices, tail.choices) {
				found = append(found, whole)
			}
		}
	}
	return found
}

// endings gives up on how too many values start, so that a registry's branches cannot hide an image's tag.
func endings(all []outcome, most int) (kept []outcome) {
	unknown := standIn(fromUnknown, tooMany)
	for _, o := range all {
		ending := slices.Concat(unknown[0].reading, o.reading.tidy().lastPart())
		if !slices.ContainsFunc(kept, func(k outcome) bool { return slices.Equal(k.reading, ending) }) {
			kept = append(kept, outcome{reading: ending})
		}
		if len(kept) > most {
			return unknown
		}
	}
	return kept
}

// lookUp reads every entry of a mapping that the keys can select.
func (f *follower) lookUp(arg *Value, gap piece) (found []outcome) {
	entries := []*Value{f.Get("Mappings")}
	for level := range 3 {
		var below []*Value
		for _, entry := range entries {
			below = append(below, selected(entry, arg.At(level))...)
		}
		entries = below
	}
	for _, entry := range append(entries, arg.At(3).Get("DefaultValue")) {
		found = append(found, f.joined(entry, gap)...)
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

func (f *follower) choose(position, list *Value, gap piece) (found []outcome) {
	index, err := strconv.Atoi(position.String())
	if err != nil {
		index = -1
	}
	if item := list.At(index); item != nil {
		return f.joined(item, gap)
	}
	for _, o := range f.follow(list) {
		for _, item := range o.reading.items(index) {
			found = append(found, outcome{item, o.choices})
		}
	}
	return found
}
