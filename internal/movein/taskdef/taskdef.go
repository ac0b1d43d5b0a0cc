// Package taskdef turns ECS task definitions into a holdfast.yaml.
//
// Nothing is dropped silently. Reading a field marks it, and whatever is left
// unmarked is named, so a field that ECS adds tomorrow is named too. The result
// then goes through the config package, and what that refuses is taken out and
// named, so the rules for a valid config are not written a second time here.
// Secrets are taken out of an input first, so that no later step can repeat one.
package taskdef

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

// A File is a task definition, bare or as describe-task-definition prints it, or only its containers.
type File struct {
	Name string
	Text []byte
}

// Options settle what a task definition does not say. Each has a default, which is noted when it is used.
type Options struct {
	App, Environment, Region string
	// Containers name main containers. Each file takes the first that it has.
	Containers []string
	// Image stands for the main container's, in a file that has a placeholder there.
	Image string
}

// A Result is a valid config, and what its reader needs to know.
type Result struct {
	YAML             []byte
	App, Environment string
	Services         []Service
	Secrets          []Secret
	Notes            []Note
}

// A Service is an imported service, and the image that its task definition runs.
type Service struct{ Name, Image string }

// A Kind says what became of the subject of a Note.
type Kind string

// The kinds.
const (
	Dropped Kind = "not carried"
	Changed Kind = "changed"
	Chosen  Kind = "default"
)

// A Note is one difference between a task definition and the config.
type Note struct {
	Place   string // file:line, the file alone, or "" for the config as a whole
	Kind    Kind
	Subject string // a field of the task definition; for a default, a key of the config
	Text    string
}

func (n Note) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%s: %s: %s: %s", n.Place, n.Kind, n.Subject, n.Text), ": ")
}

// Import returns one config with a service for each file.
func Import(files []File, o Options) (*Result, error) {
	tasks, err := readAll(files, o)
	if err != nil {
		return nil, err
	}
	d := newDraft(o.App, tasks[0].name)
	d.Environment = d.choose(o.Environment, "environment", "dev", "set it with --env")
	environment := d.environment(d.Environment, d.chooseRegion(o.Region, tasks))
	for _, t := range tasks {
		s, err := d.addTask(t, environment)
		if err != nil {
			return nil, err
		}
		s.set(t.target())
	}
	d.choose("", "network and cluster", "new ones", "name existing ones in the environment to run beside the old service")
	return d.write()
}

func readAll(files []File, o Options) ([]*task, error) {
	if len(files) == 0 || len(files) > 1 && o.Image != "" {
		return nil, errors.New("give one task definition with --image, or any number without it")
	}
	var tasks []*task
	var faults error
	for _, f := range files {
		t, err := readTask(f, o)
		tasks, faults = append(tasks, t), errors.Join(faults, err)
	}
	if faults != nil {
		return nil, faults
	}
	return tasks, checkMains(tasks, o.Containers)
}

// checkMains fails if one of the names is that of no task's main container.
func checkMains(tasks []*task, names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(tasks, func(t *task) bool { return nameOf(t.main) == name }) {
			return fmt.Errorf("--container %s names no main container; %s has %s", name, tasks[0].file, namesOf(tasks[0].containers))
		}
	}
	return nil
}

func (r *Result) choose(given, key, fallback, why string) string {
	if given == "" {
		r.Notes = append(r.Notes, Note{Kind: Chosen, Subject: key, Text: fallback + "; " + why})
	}
	return cmp.Or(given, fallback)
}

func (r *Result) chooseRegion(given string, tasks []*task) string {
	for _, t := range tasks {
		if region, from := t.statedRegion(); region != "" {
			return r.choose(given, "region", region, "from "+from.path+" in "+t.file+"; set it with --region")
		}
	}
	return r.choose(given, "region", "us-east-1", "set it with --region")
}

func (r *Result) instances(architecture workload.Architecture) *entry {
	r.choose("", "ec2", "new EC2 instances of the default size", "set its instances, or name an existing capacity provider")
	fleet := mapping("ec2").keptEmpty()
	if architecture == workload.ARM64 {
		fleet.add(quoted("architecture", string(architecture)))
	}
	return fleet
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// serviceName returns the nearest name that Holdfast allows.
func serviceName(text string) string {
	name := strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-0123456789")
	return cmp.Or(strings.TrimRight(name[:min(len(name), record.MaxName)], "-"), "main")
}
