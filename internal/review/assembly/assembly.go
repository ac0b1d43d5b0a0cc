// Package assembly reads the cloud assembly that a CDK app writes, nested stages and
// all. It reads the files itself, so that the CLI needs neither the CDK nor Node.js.
package assembly

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

// A Stack is a template and where it goes.
type Stack struct {
	template.Template
	Body string // the template as it was written, if it came from a file
	Name string // in CloudFormation
	// Stage is the outermost stage that holds the stack, if any does.
	Stage string
	// Account and Region are empty where the app names none.
	Account, Region string
	Tags            map[string]string
	Protected       bool // against termination
	// Path is the name by which the cdk command selects it, and Needs holds those of the stacks that it depends on.
	Path  string
	Needs []string

	folder, id string   // of its manifest, and in it
	file       string   // of its template
	object     string   // the URL in S3 of its template, or ""
	assetLists []string // the files of its asset manifests
}

const stackType, assetListType = "aws:cloudformation:stack", "cdk:asset-manifest"

type manifest struct {
	Version   string
	Artifacts map[string]artifact
	Missing   []struct{ Key string }
}

type artifact struct {
	Type, Environment, DisplayName string
	Dependencies                   []string
	Properties                     struct {
		TemplateFile, StackName, DirectoryName, DisplayName string
		File, StackTemplateAssetObjectURL                   string
		TerminationProtection                               bool
		Tags                                                map[string]string
	}
}

// Read returns the stacks of the assembly in a folder, by name. It refuses an assembly that is only partly written.
func Read(dir string) ([]Stack, error) {
	r, err := read(dir)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(r.stacks, func(a, b Stack) int { return cmp.Compare(a.Name, b.Name) })
	return r.stacks, nil
}

func read(dir string) (*reader, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; run `npx cdk synth`, or name the folder that it wrote", dir)
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file, and a cloud assembly is a folder; name the one that `npx cdk synth` wrote", dir)
	}
	r := &reader{seen: map[string]bool{}, files: witness{}}
	err := r.folder(dir, "")
	if err = cmp.Or(r.files.confirm(dir), err); err != nil { // a synthesis under way explains any other error
		return nil, err
	}
	if len(r.stacks) == 0 {
		return nil, fmt.Errorf("the cloud assembly in %s has no stack; synthesize it again", dir)
	}
	return r, nil
}

type reader struct {
	stacks  []Stack
	folders []string        // those with a manifest
	seen    map[string]bool // the same without links, so that a loop ends
	files   witness
}

func (r *reader) folder(dir, stage string) error {
	r.files.note(filepath.Join(dir, "manifest.json"))
	m, err := readManifest(dir)
	if err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	if r.seen[resolved] {
		return fmt.Errorf("the cloud assembly lists the folder %s twice; synthesize it again", dir)
	}
	r.seen[resolved], r.folders = true, append(r.folders, dir)
	for _, id := range slices.Sorted(maps.Keys(m.Artifacts)) {
		a := m.Artifacts[id]
		file := a.Properties.TemplateFile + a.Properties.DirectoryName
		if a.Type == assetListType {
			file = a.Properties.File
		}
		switch isStack := a.Type == stackType; {
		case !isStack && a.Type != "cdk:cloud-assembly" && a.Type != assetListType:
		case !filepath.IsLocal(file):
			err = fmt.Errorf("%s: %s is at %q, which is not inside the assembly; synthesize it again", dir, id, file)
		case isStack:
			err = r.stack(dir, id, stage, m)
		case a.Type != assetListType:
			err = r.folder(filepath.Join(dir, file), cmp.Or(stage, a.Properties.DisplayName, id))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readManifest(dir string) (m manifest, err error) {
	path := filepath.Join(dir, "manifest.json")
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%s is not a cloud assembly, since it has no manifest.json; name the folder that `npx cdk synth` wrote", dir)
	} else if err != nil {
		return m, err
	}
	switch err := json.Unmarshal(text, &m); {
	case err != nil:
		return m, fmt.Errorf("%s is not the manifest of a cloud assembly: %w", path, err)
	case m.Version == "":
		return m, fmt.Errorf("%s is not the manifest of a cloud assembly: it has no version", path)
	case len(m.Missing) > 0:
		return m, fmt.Errorf("%s was synthesized with a stand-in for the context lookup %s; run `npx cdk synth` with credentials", dir, m.Missing[0].Key)
	}
	return m, nil
}

func (r *reader) stack(dir, id, stage string, m manifest) error {
	a := m.Artifacts[id]
	path := filepath.Join(dir, a.Properties.TemplateFile)
	r.files.note(path)
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	t, err := ParseTemplate(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	account, region, _ := strings.Cut(strings.TrimPrefix(a.Environment, "aws://"), "/")
	stack := Stack{
		Template: t, Body: string(text), Name: cmp.Or(a.Properties.StackName, id), Stage: stage, Account: named(account), Region: named(region),
		Tags: a.Properties.Tags, Protected: a.Properties.TerminationProtection, Path: cmp.Or(a.DisplayName, id), folder: dir, id: id,
		file: path, object: a.Properties.StackTemplateAssetObjectURL,
	}
	for _, other := range a.Dependencies {
		if needed := m.Artifacts[other]; needed.Type == stackType {
			stack.Needs = append(stack.Needs, cmp.Or(needed.DisplayName, other))
		} else if needed.Type == assetListType && filepath.IsLocal(needed.Properties.File) {
			stack.assetLists = append(stack.assetLists, filepath.Join(dir, needed.Properties.File))
		}
	}
	r.stacks = append(r.stacks, stack)
	return r.checkOneSynthesis(stack)
}

// ParseTemplate reads a template, in JSON as the CDK writes it or in YAML as a stack may hold it.
func ParseTemplate(text []byte) (template.Template, error) {
	v, fault := template.ParseDocument(text)
	if fault != nil {
		return template.Template{}, fault
	}
	// A stack with nothing in it still has the parameter that checks the bootstrap version.
	if section := cmp.Or(v.Get("Resources"), v.Get("Parameters")); section == nil || section.Kind != template.Map {
		return template.Template{}, errors.New("not a CloudFormation template: it has no map of Resources")
	}
	return template.Template{Value: v}, nil
}

func named(place string) string {
	if strings.HasPrefix(place, "unknown-") {
		return ""
	}
	return place
}
