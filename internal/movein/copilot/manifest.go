package copilot

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
)

// The types of manifest. A pipeline's has no type key.
const (
	webService      = "Load Balanced Web Service"
	backendService  = "Backend Service"
	workerService   = "Worker Service"
	scheduledJob    = "Scheduled Job"
	appRunner       = "Request-Driven Web Service"
	staticSite      = "Static Site"
	environmentType = "Environment"
	pipeline        = "pipeline"
)

var workloadTypes = []string{webService, backendService, workerService, scheduledJob}

// elsewhere says what to do with a manifest that describes nothing on ECS.
var elsewhere = map[string]string{
	appRunner:  "it runs on App Runner; to move it to ECS, add a service with its image, port, variables and a route",
	staticSite: "Holdfast has no site without a service; edge.staticPaths serves files beside services",
	pipeline:   "have your pipeline build the image and run `holdfast release`; see docs/pipelines.md",
}

// A manifest is one of Copilot's files.
type manifest struct {
	file, name, kind string
	document         *template.Value
	// paths say where each value was written, which an environment's view of the manifest no longer shows.
	paths map[*template.Value]string
	// used holds the values that count in at least one environment.
	used    map[*template.Value]bool
	secrets sensitive.Values
}

// IsManifest reports whether a file is Copilot's, and so not a task definition.
func IsManifest(f draft.File) bool {
	document, _ := template.ParseDocument(f.Text)
	return hasManifestName(f.Name) || kindOf(document) != "" && document.Get("name") != nil
}

func kindOf(document *template.Value) string {
	if document.Get("stages") != nil {
		return pipeline
	}
	return strings.TrimSpace(document.Get("type").String())
}

func parse(f draft.File) (*manifest, error) {
	document, fault := f.Parse()
	if fault != nil {
		return nil, f.Unreadable(fmt.Errorf("%s:%w", f.Name, fault))
	}
	m := &manifest{
		file: f.Name, name: strings.TrimSpace(document.Get("name").String()), kind: kindOf(document), document: document,
		paths: map[*template.Value]string{}, used: map[*template.Value]bool{},
	}
	switch {
	case len(slices.Collect(document.Walk())) > draft.MaxValues:
		return nil, fmt.Errorf("%s: the file has more than %d values, far more than a manifest needs; "+
			"check that it is the right file", m.file, draft.MaxValues)
	case m.kind == "" || m.name == "":
		return nil, f.Unreadable(fmt.Errorf("%s: this is not a Copilot manifest, which has a name and a type; "+
			"import manifests and task definitions in separate commands", m.file))
	case !slices.Contains(workloadTypes, m.kind) && m.kind != environmentType && elsewhere[m.kind] == "":
		return nil, fmt.Errorf("%s:%d: type: Copilot has no %q; use one of %s",
			m.file, document.Get("type").Line, m.kind, strings.Join(workloadTypes, ", ")+", "+environmentType)
	}
	folder := filepath.Base(filepath.Dir(f.Name))
	if strings.Contains(m.name, "${") && hasManifestName(f.Name) && folder != "." {
		m.name = folder // which Copilot requires to be the name
	}
	m.index(document, "")
	m.secrets = sensitive.FindInTemplate(document)
	return m, nil
}

func (m *manifest) index(v *template.Value, path string) {
	m.paths[v] = path
	for i, child := range v.Children {
		if v.Kind == template.List {
			m.index(child, fmt.Sprintf("%s[%d]", path, i))
		} else {
			m.index(child, strings.TrimPrefix(path+"."+child.Key, "."))
		}
	}
}

// in returns the manifest as Copilot reads it for one environment.
func (m *manifest) in(environment string) *template.Value {
	shared := *m.document
	isEnvironments := func(v *template.Value) bool { return v.Key == "environments" }
	shared.Children = slices.DeleteFunc(slices.Clone(shared.Children), isEnvironments)
	view := &shared
	if own := m.document.Get("environments", environment); own != nil && own.Kind == template.Map {
		view = m.overlay(view, own)
	}
	for v := range view.Walk() {
		m.used[v] = true
	}
	return view
}

// exclusive holds, by the key of a mapping, two sets of keys of which an environment's use of one takes out the other.
var exclusive = map[string][2][]string{
	"image": {{"build"}, {"location"}},
	"count": {
		{"spot"},
		{"range", "cooldown", "cpu_percentage", "memory_percentage", "requests", "response_time", "queue_delay"},
	},
	"efs": {{"id", "root_dir", "auth"}, {"uid", "gid"}},
}

// overlay merges two mappings key by key. Any other value replaces, and so does a reference to a secret or an export.
func (m *manifest) overlay(base, over *template.Value) *template.Value {
	isReference := over.Get("from_cfn") != nil || over.Get("secretsmanager") != nil
	if base.Kind != template.Map || over.Kind != template.Map || isReference {
		return over
	}
	merged := *over
	merged.Children, m.paths[&merged] = slices.Clone(base.Children), m.paths[over]
	for _, child := range over.Children {
		for side, names := range exclusive[over.Key] {
			if slices.Contains(names, child.Key) {
				isOfOtherSet := func(v *template.Value) bool { return slices.Contains(exclusive[over.Key][1-side], v.Key) }
				merged.Children = slices.DeleteFunc(merged.Children, isOfOtherSet)
			}
		}
		if i := slices.IndexFunc(merged.Children, func(v *template.Value) bool { return v.Key == child.Key }); i >= 0 {
			merged.Children[i] = m.overlay(merged.Children[i], child)
		} else {
			merged.Children = append(merged.Children, child)
		}
	}
	return &merged
}

// reportUnused names the values that count in none of the imported environments.
func (m *manifest) reportUnused(f draft.Field, environments []string) {
	switch {
	case m.used[f.Value]:
	case f.Path == "environments":
		for _, own := range f.Entries() {
			if !slices.Contains(environments, own.Key()) {
				own.Drop("this environment is not among the imported ones: %s", strings.Join(environments, ", "))
			} else if own.Wants(template.Map, "keys and values") {
				m.reportUnused(own, environments)
			}
		}
	case f.Is(template.Map):
		for _, entry := range f.Entries() {
			m.reportUnused(entry, environments)
		}
	default:
		f.Drop("every imported environment overrides this value")
	}
}
