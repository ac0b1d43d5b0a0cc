// Package copilot turns the manifests of AWS Copilot into a holdfast.yaml.
//
// Each workload is converted once for each environment, from the manifest as Copilot merges it there.
// What the environments have in common then becomes the shared service.
package copilot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/movein/draft"
)

// maxConversions bounds the workloads times the environments.
const maxConversions = 1000

// A conversion is one import.
type conversion struct {
	// report is shared by all readings of all manifests.
	report draft.Report
	app    string
	// details holds the lines that go below a note.
	details map[draft.Note][]string
	// appPattern is what Copilot's variable for the app becomes.
	appPattern string
	workloads  []*manifest
	// The names in the config, by Copilot's.
	serviceNames, environmentNames draft.Names
	// repositories holds the workload and the sidecar that each sidecar's repository is for.
	repositories map[string][2]string
	// settings holds the environments' own manifests, by name.
	settings map[string]*manifest
	// images holds, by service, the image that it runs in each environment, or "" where the manifest does not say.
	images map[string][]string
	// registryRegion is set once a service needs a repository.
	registryRegion string
	// vaults name the secrets, by environment and service.
	vaults map[[2]string]draft.Vault
	addons []*addonStack
	// listed holds the folders beside the manifests that have been read.
	listed map[string]bool
}

// Import returns one config with a service for each workload. It also looks beside the files for .workspace and add-ons.
func Import(files []draft.File, o draft.Options) (*draft.Result, error) {
	if o.Image != "" || len(o.Containers) > 0 {
		return nil, errors.New("--image and --container are for task definitions, " +
			"and a manifest names its main container; leave them out")
	}
	c := &conversion{
		settings: map[string]*manifest{}, images: map[string][]string{}, vaults: map[[2]string]draft.Vault{},
		listed: map[string]bool{}, details: map[draft.Note][]string{}, repositories: map[string][2]string{},
	}
	if err := c.load(files); err != nil {
		return nil, err
	}
	c.nameServices()
	if err := c.chooseApp(o.App); err != nil {
		return nil, err
	}
	names, err := c.chooseEnvironments(o.Environment)
	if err != nil {
		return nil, err
	}
	if len(names)*len(c.workloads) > maxConversions {
		return nil, fmt.Errorf("%d workloads in %d environments are more than %d in all; "+
			"import one environment, with --env", len(c.workloads), len(names), maxConversions)
	}
	environments := draft.Mapping("environments")
	for _, name := range names {
		environments.Add(c.environment(name, o.Region))
	}
	for _, m := range c.workloads {
		m.reportUnused(c.open(m, m.document), names)
	}
	if c.report.Fault != nil {
		return nil, c.report.Fault
	}
	c.adviseOnAddons(names)
	return c.write(environments, names)
}

func (c *conversion) load(files []draft.File) error {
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
	for _, n := range c.notes() {
		faults = errors.Join(faults, errors.New(n.String()))
	}
	return errors.Join(faults, errors.New("no manifest describes a service or a job for Linux on ECS; "+
		"give the workspace's folder, or such a manifest"))
}

func (c *conversion) admit(m *manifest) error {
	f := c.open(m, m.document)
	switch {
	case elsewhere[m.kind] != "":
		f.Get("name").Drop("all of %s (%s) is left out: %s", m.name, m.kind, elsewhere[m.kind])
	case isWindows(f):
		f.Get("platform").Drop("Holdfast runs only Linux tasks, so all of %s is left out", m.name)
	case m.kind == environmentType && c.settings[m.name] == nil:
		c.settings[m.name] = m
	case m.kind == environmentType ||
		slices.ContainsFunc(c.workloads, func(other *manifest) bool { return other.name == m.name }):
		return fmt.Errorf("%s: an earlier manifest is also called %s; give each once", m.file, m.name)
	default:
		c.workloads = append(c.workloads, m)
	}
	c.readCompanions(m)
	return nil
}

// chooseApp names the app. If that is not Copilot's name for it, Copilot's variable keeps its old value.
func (c *conversion) chooseApp(given string) error {
	old, err := workspaceApp(c.workloads)
	c.app, c.appPattern = cmp.Or(given, draft.NearestName(cmp.Or(old, c.workloads[0].name))), "${app}"
	const overwrites = "Copilot's stack for %s has the name of one of Holdfast's, and a deploy would overwrite it"
	switch clash := c.clashingWorkload(); {
	case given == "" && old == "":
		c.chose("app",
			"%s, after the first service, since no .workspace names it; give Copilot's name for it with --app", c.app)
	case given == "" && c.app != old:
		c.changed("application "+old, "%s; values keep the old one", draft.Renamed("app", old, c.app))
	case clash == nil || c.app != cmp.Or(old, c.app):
	case given == "":
		c.app = draft.NearestName(old + "-app")
		c.changed("application "+old, "the app is called %s, since otherwise "+overwrites, c.app, clash.name)
	default:
		c.open(clash, clash.document).Get("name").Note(draft.Changed,
			overwrites+"; give the app a new name before you deploy", clash.name)
	}
	if old != "" && old != c.app {
		c.appPattern = asPattern(old)
	}
	return err
}

// clashingWorkload returns one whose stack, which Copilot calls APP-ENV-NAME, would be Holdfast's in an app of one name.
func (c *conversion) clashingWorkload() *manifest {
	for _, m := range c.workloads {
		takenBy := func(other *manifest) bool {
			return m.name == (record.Service{Name: c.serviceNames.Of(other.name)}).StackID()
		}
		if slices.Contains(sharedStacks, m.name) || slices.ContainsFunc(c.workloads, takenBy) {
			return m
		}
	}
	return nil
}

// sharedStacks holds the ids of an environment's own stacks.
var sharedStacks = []string{"network", "cluster", "edge", "dns", "release"}

// chooseEnvironments returns the given environment, or else all that the manifests speak of.
func (c *conversion) chooseEnvironments(given string) (names []string, err error) {
	for name, m := range c.settings {
		names = append(names, name)
		if given != "" && name != given {
			c.open(m, m.document).Get("name").Drop("--env leaves this environment out")
		}
	}
	for _, m := range c.workloads {
		for _, own := range c.open(m, m.document).Get("environments").Entries() {
			names = append(names, own.Key())
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	c.environmentNames = draft.NewNames(append([]string{cmp.Or(given, "dev")}, names...), nearestEnvironmentName)
	switch {
	case given != "" && len(c.settings) > 0 && !slices.Contains(names, given): // without their manifests, not all are known
		return nil, fmt.Errorf("--env: the workspace has no environment %q; use one of %s",
			given, strings.Join(names, ", "))
	case given != "":
		return []string{given}, nil
	case len(names) == 0:
		names = []string{"dev"}
	}
	if len(c.settings) == 0 {
		c.chose("environments", "%s, since no environment's manifest was read; "+
			"add any other that Copilot deploys to, or name one with --env", strings.Join(names, ", "))
	}
	return names, nil
}

func (c *conversion) write(environments *draft.Entry, names []string) (*draft.Result, error) {
	c.chose("network and cluster", "new ones; to reach what lives in Copilot's VPC, name that under network.existing, "+
		"and choose another namespace, since Copilot's has this name in that VPC")
	c.chose("defaults.env", "the COPILOT_ variables that named the app, environment, service and namespace; "+
		"sidecars no longer get them, and COPILOT_LB_DNS and COPILOT_MOUNT_POINTS are not set")
	c.noteDefaults()
	root := draft.Mapping("",
		draft.Text("app", c.app),
		draft.If(c.registryRegion != "", draft.Mapping("registry", draft.Text("region", c.registryRegion))),
		draft.Mapping("defaults", draft.Mapping("env",
			fromPattern(appVariable, c.appPattern),
			fromPattern(envVariable, "${env}"),
			fromPattern(serviceVariable, "${service}"),
			fromPattern(namespaceVariable, c.domain("${env}")+".local"),
		)),
		environments,
	)
	// What Holdfast refuses goes first, while each environment's values are still its own.
	_, err := draft.WriteAccepted(root.VitalWithoutOrigin())
	if err != nil {
		return nil, err
	}
	shareServices(root)
	result := &draft.Result{App: c.app, Environment: c.environmentNames.Of(sole(names, "ENV")), Notes: c.notes()}
	for _, m := range c.workloads {
		result.Services = append(result.Services,
			draft.ImportedService{Name: c.serviceNames.Of(m.name), Image: sole(c.images[m.name], "IMAGE")})
	}
	result.YAML, err = draft.Write(root)
	if err != nil {
		return nil, err
	}
	result.Secrets, err = draft.SecretsToSet(result.YAML, c.vault)
	return result, err
}

// noteDefaults names what differs for every workload, and that no key can keep or should.
func (c *conversion) noteDefaults() {
	c.changed("family, container and log group", "each task gets a new family in place of APP-ENV-NAME, "+
		"a new log group in place of /copilot/APP-ENV-NAME, and a main container called app; update whatever looks for them")
	c.changed("tags", "the copilot- tags and the app's own are not set, and ECS adds its managedTags; "+
		"add those that your budgets or policies need under tags")
	c.report.Add(draft.ReleaseLimits())
}

// sole returns the value that all have, or else a placeholder for the reader to fill.
func sole(all []string, placeholder string) string {
	if distinct := slices.Compact(slices.Clone(all)); len(distinct) == 1 {
		return cmp.Or(distinct[0], placeholder)
	}
	return placeholder
}
