package copilot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// An adviser writes the note on each add-on: how to keep it, and which store could replace it.
// It puts no store in the config, since the app would then start on an empty one.
type adviser struct {
	*conversion
	// readers holds the variables that each output ends up in.
	readers map[*template.Value][]reader
	// taken holds the names of the stores that the notes suggest.
	taken map[string]bool
}

func (c *conversion) adviseOnAddons(environments []string) {
	a := adviser{c, map[*template.Value][]reader{}, map[string]bool{}}
	for _, m := range c.workloads {
		a.taken[c.serviceNames.Of(m.name)] = m.kind == workerService // its queue's store has its name
	}
	importers := c.importers(environments)
	for _, s := range c.addons {
		for _, output := range s.all("Outputs") {
			if s.workload != "" {
				a.readers[output] = []reader{{c.serviceNames.Of(s.workload), variableFor(output.Key)}}
			}
			for _, export := range c.inEach(environments, c.exportName(s, output.Get("Export", "Name"))) {
				a.readers[output] = append(a.readers[output], importers[export]...)
			}
		}
		for _, file := range s.addons {
			a.advise(s, file)
		}
	}
}

func (a adviser) advise(s *addonStack, file addon) {
	var all, holders, steps, stores []string
	inVPC, retained := false, true
	for _, r := range file.Get("Resources").All() {
		all = append(all, r.Key)
		retained = retained && strings.HasPrefix(r.Get("DeletionPolicy").String(), "Retain")
		if match, holdsData := s.match(r); holdsData {
			holders = append(holders, fmt.Sprintf("%s (%s)", r.Key, typeOf(r)))
			stores = append(stores, a.replace(s, r, match)...)
			inVPC = inVPC || match.inVPC
		}
		inVPC = inVPC || typeOf(r) == groupType
	}
	if len(all) == 0 && file.Get("Outputs") == nil {
		return
	}
	note := draft.Note{
		Place: file.file, Kind: draft.Dropped,
		Subject: cmp.Or(strings.Join(holders, ", "), strings.Join(all, ", "), "Outputs"),
		Text:    "deleting " + s.owner() + " deletes this add-on",
	}
	if len(holders) > 0 {
		note.Text += " and its data, unless it is retained first"
	}
	switch {
	case len(all) == 0:
	case retained:
		note.Text = "its resources are retained, so they outlive " + s.owner() + " once that is deployed"
	case len(holders) > 0:
		steps = []string{"To keep it, set DeletionPolicy: Retain on all its resources, and deploy that with Copilot."}
	}
	if inVPC {
		steps = append(steps, "To reach it, name Copilot's VPC under network.existing, and keep that VPC.")
	}
	a.explain(note, slices.Concat(steps, a.keep(s, file), stores)...)
}

// keep returns the keys that give a service what Copilot made of an add-on's outputs.
func (a adviser) keep(s *addonStack, file addon) []string {
	var env, secrets, groups, policies, imported []string
	for _, output := range file.Get("Outputs").All() {
		export := output.Get("Value", "Fn::ImportValue")
		if s.workload == "" { // a workload's own export would go with the workload
			export = output.Get("Export", "Name")
		}
		value, variable := "<"+output.Key+">", variableFor(output.Key)
		if name := a.exportName(s, export); name != "" {
			value = fmt.Sprintf("!ImportValue %q", name)
		}
		switch target := s.target("Resources", output.Get("Value")); {
		case s.workload == "" && len(a.readers[output]) > 0:
			for _, r := range a.readers[output] {
				imported = append(imported, r.variable+" of "+r.container)
			}
		case typeOf(target) == secretType:
			secrets = append(secrets, variable+": {secretsManager: "+value+"}")
		case typeOf(target) == groupType:
			groups = append(groups, value)
		case typeOf(target) == policyType:
			policies = append(policies, target.Key)
		default:
			env = append(env, variable+": "+value)
		}
	}
	if s.letsInEnvironment(file) {
		groups = append(groups, fmt.Sprintf("!ImportValue %q", a.appPattern+"-${env}-EnvironmentSecurityGroup"))
	}
	keys := slices.Concat(
		line("  env: {%s}", env), line("  secrets: {%s}", secrets), line("  securityGroups: [%s]", groups),
		line("  permissions: [{actions: [...], resources: [...]}]  # one for each statement of %s", policies))
	if len(keys) > 0 {
		user := cmp.Or(a.serviceNames.Of(s.workload), "each service that needs them")
		intro := "To go on using it, give " + user + " these keys"
		if strings.Contains(strings.Join(keys, ""), "<") {
			intro += ", where <NAME> is that output of Copilot's AddonsStack"
		}
		keys = slices.Insert(keys, 0, intro+":")
	}
	slices.Sort(imported)
	return append(line("It stays in use, through !ImportValue, for %s.", slices.Compact(imported)), keys...)
}

// letsInEnvironment reports whether an add-on names the security group that Copilot put all its tasks in.
func (s *addonStack) letsInEnvironment(file addon) bool {
	resources, group := file.Get("Resources"), "EnvironmentSecurityGroup"
	return strings.Contains(resources.Compact(), group) || slices.ContainsFunc(s.given.All(), func(p *template.Value) bool {
		return template.RefersTo(p, group) && template.RefersTo(resources, p.Key)
	})
}

// replace returns the lines that put a store in a resource's place.
func (a adviser) replace(s *addonStack, r *template.Value, m match) []string {
	if m.kind == "" {
		return []string{"No store matches " + r.Key + m.data + "."}
	}
	name := a.storeName(r)
	uses, containers, secrets := map[string][]string{}, []string{}, s.secretsOf(r)
	var differences []string
	for _, output := range s.all("Outputs") {
		secret := secrets[s.target("Resources", output.Get("Value"))]
		if !secret && !template.RefersTo(output.Get("Value"), r.Key) {
			continue
		}
		use, difference := s.use(name, m, r, output.Get("Value"))
		for _, reader := range a.readers[output] {
			if difference != "" {
				differences = appendNew(differences, "  "+reader.variable+" "+difference+".")
			}
			if use != "" {
				containers = appendNew(containers, reader.container)
				uses[reader.container] = appendNew(uses[reader.container], reader.variable+": "+use)
			}
		}
	}
	lines := []string{
		"Or replace " + r.Key + " with a store, which starts empty:",
		fmt.Sprintf("  stores: {%s: {%s: {%s}}}", name, m.kind, m.settings),
	}
	for _, container := range containers {
		lines = append(lines, fmt.Sprintf("  uses: {%s}  # in %s, in place of any under env or secrets",
			strings.Join(uses[container], ", "), container))
	}
	if len(containers) == 0 {
		lines = append(lines, fmt.Sprintf("  uses: {VARIABLE: %s}  # in each service that needs it", name))
	}
	if m.inVPC {
		differences = append(differences, "  The store has its own user and password, and the app must use TLS.")
	}
	return append(append(lines, differences...), "  "+m.data)
}

// storeName names a store after a resource. No two resources get one name, which would merge their data.
func (a adviser) storeName(r *template.Value) string {
	name := draft.NearestName(variableFor(cmp.Or(typeSuffix.ReplaceAllString(r.Key, ""), r.Key)))
	free := name
	for n := 2; a.taken[free]; n++ {
		free = fmt.Sprint(name[:min(len(name), 16)], n)
	}
	a.taken[free] = true
	return free
}

// line returns one line that lists the items, or none if there are none.
func line(format string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(format, strings.Join(items, ", "))}
}

func appendNew(all []string, item string) []string {
	if slices.Contains(all, item) {
		return all
	}
	return append(all, item)
}
