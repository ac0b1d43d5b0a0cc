package plan

import (
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/internal/text/term"
)

// NeedsExports reports whether a stack imports from outside the app, so that the plan needs [Live].Exports.
func NeedsExports(in Input) bool {
	p := &planner{live: in.Live}
	p.pairUp(in)
	for _, s := range p.stacks {
		for name := range s.after.importedNames() {
			if was, will := s.exporters(name); was == nil && will == nil {
				return true
			}
		}
	}
	return false
}

// importedNames returns the exports that the version imports, or will at its service's first release.
func (v *version) importedNames() map[string]string {
	if v == nil {
		return nil
	}
	if v.imports != nil {
		return v.imports
	}
	v.imports = map[string]string{}
	var released []string // conditions
	for _, task := range v.Resources(template.TaskDefinitionType) {
		mark, _ := template.MarkOf(task)
		released = append(released, mark.Condition)
	}
	for _, user := range slices.Concat(v.Get("Resources").All(), v.Get("Outputs").All()) {
		if v.isAfter && slices.Contains(released, user.Get("Condition").String()) || !v.conditionOf(user).is(no) {
			v.findImports(user, user.Key)
		}
	}
	return v.imports
}

func (v *version) findImports(raw *template.Value, user string) {
	parts := raw.All()
	switch function, arg := raw.Function(); function {
	case "Fn::ImportValue":
		if name := v.evaluate(arg).Text().known(); name != "" && v.imports[name] == "" {
			v.imports[name] = user
		}
	case "Fn::If":
		if condition := v.condition(arg.At(0).String()); condition.is(yes) {
			parts = []*template.Value{arg.At(1)}
		} else if condition.is(no) {
			parts = []*template.Value{arg.At(2)}
		}
	}
	for _, part := range parts {
		v.findImports(part, user)
	}
}

// exporters returns the stacks that have an export before the deploy and after it. Either may be nil.
func (s *stack) exporters(name string) (was, will *stack) {
	for _, other := range s.stacks {
		if !other.isIn(s.account, s.region) {
			continue
		}
		if other.before.exported()[name] != "" {
			was = other
		}
		if other.after.exported()[name] != "" {
			will = other
		}
	}
	return was, will
}

// reviewImports reports the imports whose exports will not be there in time.
func (s *stack) reviewImports() {
	imports := s.after.importedNames()
	for _, name := range slices.Sorted(maps.Keys(imports)) {
		user, isNew := imports[name], s.before.importedNames()[name] == ""
		switch was, will := s.exporters(name); {
		case was != nil && (will != nil || was.after == nil || !isNew): // if it goes, it is reported as in use
		case was != nil:
			s.report(&s.Dangers, ExportMissing, user, "%s imports %s, but this deploy removes that export from %s. Keep the export, or import another",
				user, name, was.name)
		case will != nil && s.follows(will):
		case will != nil:
			s.report(&s.Dangers, ExportMissing, user, "%s imports %s, which %s exports only after this deploy. The CDK does not know which comes first, "+
				"so the deploy may fail. Deploy %[3]s first, and then deploy again", user, name, will.name).Command = term.Command("npx", "cdk", "deploy", will.after.Path)
		case s.live == nil && isNew:
			s.report(&s.Unknown, ExportMissing, user, "%s imports %s. No stack of this app exports it, so the deploy fails unless another stack does", user, name)
		case s.live == nil, slices.Contains(s.live.Exports, name):
		case s.live.ExportsDoubt != "":
			s.report(&s.Unknown, ExportMissing, user, "%s imports %s. The plan cannot check that the export exists: %s", user, name, s.live.ExportsDoubt)
		default:
			var hint string
			if guess := term.Nearest(name, s.live.Exports); guess != "" {
				hint = " Did you mean " + guess + "?"
			}
			s.report(&s.Dangers, ExportMissing, user, "%s imports %s, but no stack in this account and region exports that name. "+
				"The deploy would fail, or else the service's first release.%s Correct the name, or first deploy the stack that exports it", user, name, hint)
		}
	}
}

// follows reports whether the CDK deploys the stack only after another.
func (s *stack) follows(other *stack) bool {
	needed := slices.Clone(s.after.Needs)
	for i := 0; i < len(needed) && !slices.Contains(needed, other.after.Path); i++ {
		for _, link := range s.stacks {
			if link.after != nil && link.after.Path == needed[i] {
				needed = append(needed, slices.DeleteFunc(slices.Clone(link.after.Needs), func(path string) bool { return slices.Contains(needed, path) })...)
			}
		}
	}
	return slices.Contains(needed, other.after.Path)
}
