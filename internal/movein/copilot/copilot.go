// Package copilot turns the manifests of AWS Copilot into a holdfast.yaml.
//
// Each workload is converted once for each environment, from the manifest as Copilot merges it there. Reading a key
// marks it, and whatever is left unmarked is named. What the environments have in common then becomes the shared service.
package copilot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
)

// maxConversions bounds the workloads times the environments.
const maxConversions = 1000

// A conversion is one import.
type conversion struct {
	*report
	app       string
	workloads []*manifest
	// settings holds the environments' own manifests, by name.
	settings map[string]*manifest
	// images holds, by service, the image that it runs in each environment, or "" where the manifest does not say.
	images map[string][]string
	// registryRegion is set once a service needs a repository.
	registryRegion string
}

// Import returns one config with a service for each workload. It also looks beside the files for .workspace and add-ons.
func Import(files []taskdef.File, o taskdef.Options) (*taskdef.Result, error) {
	if o.Image != "" || len(o.Containers) > 0 {
		return nil, errors.New("--image and --container are for task definitions, and a manifest names its main container; leave them out")
	}
	c := &conversion{
		report: &report{
			origins: map[*yaml.Node]taskdef.Origin{}, notes: map[taskdef.Note]bool{}, vaults: map[[2]string]taskdef.Vault{},
		},
		settings: map[string]*manifest{}, images: map[string][]string{},
	}
	if err := c.load(files); err != nil {
		return nil, err
	}
	if err := c.chooseApp(o.App); err != nil {
		return nil, err
	}
	names, err := c.environmentNames(o.Environment)
	if err != nil {
		return nil, err
	}
	if len(names)*len(c.workloads) > maxConversions {
		return nil, fmt.Errorf("%d workloads in %d environments are more than %d in all; import one environment, with --env", len(c.workloads), len(names), maxConversions)
	}
	environments := mapping(nil)
	for _, name := range names {
		extend(environments, keys{{name, c.environment(name, o.Region)}})
	}
	for _, m := range c.workloads {
		reportUnused(c.read(m, m.document), names)
	}
	if c.fault != nil {
		return nil, c.fault
	}
	return c.write(environments, names)
}

func (c *conversion) load(files []taskdef.File) error {
	var faults error
	for _, f := range files {
		m, err := parse(f)
		if err == nil {
			err = c.admit(m)
		}
		faults = errors.Join(faults, err)
	}
	if faults != nil || len(c.workloads) > 0 {
		return faults
	}
	for _, n := range c.sorted() {
		faults = errors.Join(faults, errors.New(n.String()))
	}
	return errors.Join(faults, errors.New("no manifest describes a service or a job for Linux on ECS; give the workspace's folder, or such a manifest"))
}

func (c *conversion) admit(m *manifest) error {
	f := c.read(m, m.document)
	switch {
	case elsewhere[m.kind] != "":
		f.at("name").leave("all of %s (%s) is left out: %s", m.name, m.kind, elsewhere[m.kind])
	case isWindows(f):
		f.at("platform").leave("Holdfast runs only Linux tasks, so all of %s is left out", m.name)
	case m.kind == environmentType && c.settings[m.name] == nil:
		c.settings[m.name] = m
	case m.kind == environmentType || slices.ContainsFunc(c.workloads, func(other *manifest) bool { return other.name == m.name }):
		return fmt.Errorf("%s: an earlier manifest is also called %s; give each once", m.file, m.name)
	default:
		if err := record.CheckName(m.name); err != nil {
			return fmt.Errorf("%s: name: %w", f.at("name").origin().Place, err)
		}
		c.workloads = append(c.workloads, m)
	}
	return c.listCompanions(m)
}

// chooseApp names the app. If that is not Copilot's name for it, Copilot's variable keeps its old value.
func (c *conversion) chooseApp(given string) error {
	old, err := workspaceApp(c.workloads)
	c.app, c.appPattern = cmp.Or(given, old, c.workloads[0].name), "${app}"
	switch {
	case given == "" && old == "":
		c.chose("app", "%s, after the first service, since there is no .workspace; give Copilot's name for it with --app", c.app)
	case old != "" && old != c.app:
		c.appPattern = strings.ReplaceAll(old, "${", "${!")
	}
	if c.appPattern != "${app}" {
		return err
	}
	for _, m := range c.workloads { // Copilot calls a workload's stack APP-ENV-NAME
		takenBy := func(other *manifest) bool { return m.name == (record.Service{Name: other.name}).StackID() }
		if slices.Contains(sharedStacks, m.name) || slices.ContainsFunc(c.workloads, takenBy) {
			c.read(m, m.document).at("name").note(taskdef.Changed,
				"Copilot's stack for it has the name of one of Holdfast's, and a deploy would overwrite it; give the app a new name before you deploy")
		}
	}
	return err
}

// sharedStacks holds the ids of an environment's own stacks.
var sharedStacks = []string{"network", "cluster", "edge", "dns", "release"}

// environmentNames returns the given environment, or else all that the manifests speak of.
func (c *conversion) environmentNames(given string) (names []string, err error) {
	for name, m := range c.settings {
		if names = append(names, name); given != "" && name != given {
			c.read(m, m.document).at("name").leave("--env leaves this environment out")
		}
	}
	for _, m := range c.workloads {
		for _, own := range c.read(m, m.document).at("environments").entries() {
			names = append(names, own.key())
		}
	}
	slices.Sort(names)
	switch names = slices.Compact(names); {
	case given != "" && len(c.settings) > 0 && !slices.Contains(names, given): // without their manifests, not all are known
		return nil, fmt.Errorf("--env: the workspace has no environment %q; use one of %s", given, strings.Join(names, ", "))
	case given != "":
		return []string{given}, nil
	case len(names) == 0:
		names = []string{"dev"}
	}
	if len(c.settings) == 0 {
		c.chose("environments", "%s, since no environment's manifest was read; add any other that Copilot deploys to, or name one with --env", strings.Join(names, ", "))
	}
	return names, nil
}

func (c *conversion) write(environments *yaml.Node, names []string) (*taskdef.Result, error) {
	c.chose("network and cluster", "new ones; to reach what lives in Copilot's VPC, name that under network.existing, "+
		"and choose another namespace, since Copilot's has this name in that VPC")
	c.chose("defaults.env", "the COPILOT_ variables that named the app, environment, service and namespace; "+
		"sidecars no longer get them, and COPILOT_LB_DNS and COPILOT_MOUNT_POINTS are not set")
	whole, refusals, err := taskdef.Write(mapping(keys{
		{"app", literal(c.app)},
		{"registry", when(c.registryRegion != "", mapping(keys{{"region", literal(c.registryRegion)}}))},
		{"defaults", mapping(keys{{"env", mapping(keys{
			{appVariable, text(c.appPattern)}, {envVariable, text("${env}")}, {"COPILOT_SERVICE_NAME", text("${service}")},
			{"COPILOT_SERVICE_DISCOVERY_ENDPOINT", text(c.namespace())},
		})}})},
		{"environments", environments},
	}), c.origins)
	if err != nil {
		return nil, err
	}
	for _, n := range refusals {
		c.notes[n] = true
	}
	result := &taskdef.Result{App: c.app, Environment: sole(names, "ENV"), Notes: c.sorted()}
	for _, m := range c.workloads {
		result.Services = append(result.Services, taskdef.Service{Name: m.name, Image: sole(c.images[m.name], "IMAGE")})
	}
	if result.YAML, err = shareServices(whole); err != nil {
		return nil, err
	}
	result.Secrets, err = taskdef.ToSet(result.YAML, c.vault)
	return result, err
}

func (c *conversion) namespace() string { return "${env}." + c.appPattern + ".local" }

// sole returns the value that all have, or else a placeholder for the reader to fill.
func sole(all []string, placeholder string) string {
	if distinct := slices.Compact(slices.Clone(all)); len(distinct) == 1 {
		return cmp.Or(distinct[0], placeholder)
	}
	return placeholder
}
