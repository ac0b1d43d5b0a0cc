// Package synth synthesizes apps inside a test's own process, where only the first
// one pays for starting the CDK. What a config synthesizes to is kept on disk for every suite: see [Config].
package synth

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// An Assembly is a synthesized app.
type Assembly struct {
	Dir string
	// Stacks holds the templates by CloudFormation name, and Order an order in which to deploy them.
	Stacks map[string]Stack
	Order  []string
}

// A Stack is one template, as text and parsed.
type Stack struct {
	template.Template `json:"-"`
	Body              string
	DependsOn         []string
	// Account and Region are empty where the stack names none.
	Account, Region string
}

var (
	mu      sync.Mutex // jsii is one pipe
	scratch string
	shared  cache // "" if there is none
)

// Main runs a package's tests, and cleans up after the CDK.
func Main(m *testing.M) {
	_ = os.Setenv("JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION", "20")
	_ = os.Setenv("JSII_DEPRECATED", "fail")
	_ = os.Setenv("CDK_APP_MODE", "inmemory") // a failed validation then comes back with its text
	jsii.Close()                              // so that it copies the environment again
	startNode()
	var err error
	if scratch, err = os.MkdirTemp("", "holdfast-synth-"); err != nil {
		panic(err)
	}
	shared = sharedCache()
	debug.SetGCPercent(800) // the heap is small, and the SDK and jsii allocate much
	status := m.Run()
	shared.trim(mostEntries)
	jsii.Close()
	_ = os.RemoveAll(scratch)
	os.Exit(status)
}

// startNode starts the CDK's process before any test can change the folder or the variables that it inherits.
// That is quick, since the CDK's library is loaded only when it is needed. If it fails, so will each synthesis.
func startNode() {
	nodeVariables = variables()
	_ = constructs.Try(func() { base.NewRootConstruct(nil) })
}

// MainUnvalidated is Main for a suite that tests what templates do, and leaves their form to test/templates and
// test/examples. It turns off the CDK's validator, which is most of each synthesis. Holdfast's own guards still run.
func MainUnvalidated(m *testing.M) {
	_ = os.Setenv("CDK_VALIDATION", "false")
	Main(m)
}

// Try synthesizes what build adds to an app that has the project's feature flags.
// Warnings count as errors.
func Try(t rig.T, build func(awscdk.App)) (assembly Assembly, err error) {
	t.Helper()
	context := featureFlags(t)
	assembly = Assembly{Dir: newFolder(t), Stacks: map[string]Stack{}}

	mu.Lock()
	defer mu.Unlock()
	err = constructs.Try(func() {
		app := awscdk.NewApp(&awscdk.AppProps{Outdir: &assembly.Dir, Context: &context})
		build(app)
		for _, artifact := range *app.Synth(nil).StacksRecursively() {
			body := rig.ReadFile(t, *artifact.TemplateFullPath())
			stack := Stack{Template: parse(t, body), Body: body}
			stack.Account, stack.Region = named(artifact.Environment().Account), named(artifact.Environment().Region)
			for _, dependency := range *artifact.Dependencies() {
				stack.DependsOn = append(stack.DependsOn, *dependency.HierarchicalId())
			}
			assembly.Stacks[*artifact.StackName()] = stack
			assembly.Order = append(assembly.Order, *artifact.StackName())
		}
	})
	return assembly, err
}

// featureFlags returns the context of every app: the project's own, with path metadata and strict validation.
func featureFlags(t rig.T) map[string]any {
	t.Helper()
	context := rig.Decode[struct{ Context map[string]any }](t, rig.ReadFile(t, rig.Root(), "cdk.json")).Context
	context["@aws-cdk/core:strictCfnValidateErrors"] = true
	context["aws:cdk:enable-path-metadata"] = true
	return context
}

// newFolder returns a folder that lasts as long as the process.
func newFolder(t rig.T) string {
	t.Helper()
	return rig.Must(os.MkdirTemp(scratch, ""))(t)
}

func parse(t rig.T, body string) template.Template {
	t.Helper()
	value, fault := template.ParseJSON([]byte(body))
	if fault != nil {
		t.Fatalf("%v", fault)
	}
	return template.Template{Value: value}
}

func named(place *string) string {
	if strings.HasPrefix(*place, "unknown-") {
		return ""
	}
	return *place
}

// App is Try for an app that must synthesize.
func App(t rig.T, build func(awscdk.App)) Assembly {
	t.Helper()
	return rig.Must(Try(t, build))(t)
}

// Copy returns a folder with the assembly's manifests and templates, for a test that writes there. It leaves out the assets.
func (a Assembly) Copy(t rig.T) string {
	t.Helper()
	folder := rig.TempDir(t)
	rig.Check(t, fs.WalkDir(os.DirFS(a.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || strings.HasPrefix(name, "asset."):
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(folder, name), 0o700)
		}
		return os.Link(filepath.Join(a.Dir, name), filepath.Join(folder, name))
	}))
	return folder
}

// One returns the only resource of a type.
func (s Stack) One(t rig.T, resourceType string) *template.Value {
	t.Helper()
	found := s.Resources(resourceType)
	if len(found) != 1 {
		t.Fatalf("the template has %d of %s; want one", len(found), resourceType)
	}
	return found[0]
}

// Props returns the properties of the only resource of a type.
func (s Stack) Props(t rig.T, resourceType string) *template.Value {
	t.Helper()
	return s.One(t, resourceType).Get("Properties")
}
