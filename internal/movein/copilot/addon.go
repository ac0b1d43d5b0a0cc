package copilot

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

// An addonStack is one addons folder, whose templates Copilot merges into one nested stack.
// No note repeats a property's value from it, since that may be a password.
type addonStack struct {
	// workload is "" for the add-ons that all environments share.
	workload string
	addons   []addon
	// given is what addons.parameters.yml sets.
	given  *template.Value
	values int
}

// An addon is one of the folder's templates.
type addon struct {
	*template.Value
	file string
}

// readAddons reads a folder's templates. One that cannot be read gets a note, and stops nothing.
func (c *conversion) readAddons(m *manifest, folder string, names []string) {
	stack := &addonStack{}
	if m.kind != environmentType {
		stack.workload = m.name
	}
	c.addons = append(c.addons, stack)
	for _, name := range names {
		extension, file := filepath.Ext(name), filepath.Join(folder, name)
		if extension != ".yml" && extension != ".yaml" { // Copilot reads no others
			continue
		}
		document, err := stack.read(file)
		switch {
		case err != nil:
			c.report.Add(draft.Note{Place: file, Kind: draft.Unread, Subject: "add-on", Text: fmt.Sprintf(
				"%s. Deleting %s deletes what it holds; correct it and import again, or see docs/moving-in.md#add-ons",
				strings.TrimLeft(strings.TrimPrefix(err.Error(), file), ": "), stack.owner())})
		case name == "addons.parameters"+extension:
			stack.given = document.Get("Parameters")
		default:
			stack.addons = append(stack.addons, addon{document, file})
		}
	}
}

func (s *addonStack) read(file string) (*template.Value, error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	document, fault := draft.File{Name: file, Text: text}.Parse()
	if fault != nil {
		return nil, fmt.Errorf("line %w", fault)
	}
	values := s.values + len(slices.Collect(document.Walk()))
	if values > draft.MaxValues {
		return nil, fmt.Errorf("with it, the folder's add-ons have more than %d values", draft.MaxValues)
	}
	if !slices.ContainsFunc(document.All(), func(v *template.Value) bool { return slices.Contains(sections, v.Key) }) {
		return nil, fmt.Errorf("it has none of %s", strings.Join(sections, ", "))
	}
	for _, r := range document.Get("Resources").All() {
		if typeOf(r) == "" && !strings.HasPrefix(r.Key, "Fn::") {
			return nil, fmt.Errorf("line %d: the resource has no Type", r.Line)
		}
	}
	s.values = values
	return document, nil
}

// sections holds the parts of a template, of which a file may have any.
var sections = []string{"Resources", "Outputs", "Parameters", "Mappings", "Conditions"}

func (s *addonStack) owner() string {
	return cmp.Or(s.workload, "the environment") + " in Copilot"
}

// all returns the entries of one section, from all the files.
func (s *addonStack) all(section string) (entries []*template.Value) {
	for _, a := range s.addons {
		entries = append(entries, a.Get(section).All()...)
	}
	return entries
}

// target returns the entry of a section that a value is a Ref to, or nil.
func (s *addonStack) target(section string, v *template.Value) *template.Value {
	for _, a := range s.addons {
		if found := a.Get(section, strings.TrimSpace(v.Get("Ref").String())); found != nil {
			return found
		}
	}
	return nil
}

// property returns a resource's property, if it is written out there or in a parameter.
func (s *addonStack) property(r *template.Value, path ...string) string {
	v := r.Get("Properties").Get(path...)
	if parameter := s.target("Parameters", v); parameter != nil {
		v = cmp.Or(s.given.Get(parameter.Key), parameter.Get("Default"))
	}
	return strings.ToLower(v.String())
}

func typeOf(resource *template.Value) string { return strings.TrimSpace(resource.Get("Type").String()) }

// Copilot attaches an output that is a Ref to one of these. Any other output becomes a plain variable.
const (
	secretType = "AWS::SecretsManager::Secret"
	groupType  = "AWS::EC2::SecurityGroup"
	policyType = "AWS::IAM::ManagedPolicy"
)

var wordEnd, acronymEnd = regexp.MustCompile(`([a-z\d])([A-Z])`), regexp.MustCompile(`([A-Z\d])([A-Z][a-z])`)

// variableFor returns the variable that Copilot makes of an output: MAIN_DB_HOST of MainDBHost.
func variableFor(output string) string {
	return strings.ToUpper(acronymEnd.ReplaceAllString(wordEnd.ReplaceAllString(output, "${1}_$2"), "${1}_$2"))
}

// spell returns a value in the syntax of Fn::Sub. What it cannot follow becomes ${?}.
func spell(v *template.Value) string {
	switch function, argument := v.Function(); function {
	case "":
		return v.String()
	case "Ref", "Fn::GetAtt":
		return "${" + strings.Join(argument.Strings(), ".") + "}"
	case "Fn::Sub":
		text := cmp.Or(argument.String(), argument.At(0).String())
		for _, name := range argument.At(1).All() {
			text = strings.Replace(text, "${"+name.Key+"}", spell(name), 1)
		}
		return text
	case "Fn::Join":
		var parts []string
		for _, part := range argument.At(1).All() {
			parts = append(parts, spell(part))
		}
		if separator := argument.At(0).String(); len(separator) < 4 { // a long one would multiply the text
			return strings.Join(parts, separator)
		}
	}
	return "${?}"
}

// exportName returns the name of an export as a pattern, or "" if there is none or only CloudFormation knows it.
func (c *conversion) exportName(s *addonStack, name *template.Value) string {
	fill := func(app, env string) string {
		return strings.NewReplacer("${App}", app, "${Env}", env, "${Name}", s.workload).Replace(spell(name))
	}
	if strings.Contains(fill("", ""), "${") {
		return ""
	}
	return fill(c.appPattern, "${env}")
}

// A reader is a variable that holds an add-on's output today.
type reader struct{ container, variable string }

// variablePath matches where a manifest has a variable, and captures its sidecar, if any.
var variablePath = regexp.MustCompile(`(?:sidecars\.([^.]+)\.)?(?:variables|secrets)\.[^.]+$`)

// importers returns, by the name of an export in each environment, the variables that hold it: by from_cfn,
// or through an output of their workload's own add-on.
func (c *conversion) importers(environments []string) map[string][]reader {
	all := map[string][]reader{}
	add := func(export string, r reader) {
		for _, name := range c.inEach(environments, export) {
			all[name] = append(all[name], r)
		}
	}
	for _, m := range c.workloads {
		for v := range m.document.Walk() {
			if path := variablePath.FindStringSubmatch(m.paths[v]); path != nil && m.used[v.Get("from_cfn")] {
				export, _ := toPattern(v.Get("from_cfn").String(), c.appPattern, "${env}")
				add(export, reader{strings.TrimSuffix(c.serviceNames.Of(m.name)+"'s sidecar "+path[1], "'s sidecar "), v.Key})
			}
		}
	}
	for _, s := range c.addons {
		for _, output := range s.all("Outputs") {
			if s.workload != "" {
				export := c.exportName(s, output.Get("Value", "Fn::ImportValue"))
				add(export, reader{c.serviceNames.Of(s.workload), variableFor(output.Key)})
			}
		}
	}
	delete(all, "")
	return all
}

// inEach returns what a pattern stands for in each environment.
func (c *conversion) inEach(environments []string, pattern string) (texts []string) {
	for _, name := range environments {
		texts = append(texts, strings.NewReplacer("${app}", c.app, "${env}", name).Replace(pattern))
	}
	return texts
}
