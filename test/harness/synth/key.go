package synth

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/holdfast/holdfast/internal/synth/gobuild"
)

const module = "github.com/holdfast/holdfast/"

// inputs holds all that decides what a config synthesizes to.
type inputs struct {
	Config    string
	Context   map[string]any
	Variables []string
	Tools     tools
}

// tools holds the inputs that are the same throughout a process.
type tools struct {
	Packages   map[string]string // the build id of each Go package that takes part, the CDK's among them
	Controller string            // the digest of the asset, which the templates name
	Node       string
}

// key names the assembly of a config. It fails if it cannot tell all of the inputs.
func key(config string, context map[string]any) (string, error) {
	tools, err := findTools()
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(inputs{config, context, nodeVariables, tools})
	return fmt.Sprintf("%x", sha256.Sum256(text)), err
}

// nodeVariables holds the [variables] with which Node was started.
var nodeVariables []string

var readByTheCDK = regexp.MustCompile(`^(CDK|JSII|NODE)_`)

// variables returns those of the environment that can change what the CDK does.
func variables() []string {
	all := slices.Sorted(slices.Values(os.Environ()))
	return slices.DeleteFunc(all, func(pair string) bool { return !readByTheCDK.MatchString(pair) })
}

var findTools = sync.OnceValues(func() (tools, error) {
	packages, err := linkedPackages()
	if err != nil {
		return tools{}, err
	}
	path, err := gobuild.Controller()
	if err != nil {
		return tools{}, err
	}
	controller, err := os.ReadFile(path)
	if err != nil {
		return tools{}, err
	}
	node, err := exec.Command("node", "--version").Output()
	return tools{packages, fmt.Sprintf("%x", sha256.Sum256(controller)), string(node)}, err
})

// linkedPackages identifies the code in this very program that synthesizes. A digest of the sources would not: they
// may have been edited since it was compiled, or replaced with -overlay.
//
// `go test` leaves the linker's list of compiled packages beside the program. One from `go test -c` has no such list.
func linkedPackages() (map[string]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	list, err := os.ReadFile(filepath.Join(filepath.Dir(program), "importcfg.link"))
	if err != nil {
		return nil, err
	}
	archives := map[string]string{}
	for line := range strings.Lines(string(list)) {
		name, archive, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "packagefile "), "=")
		archives[name] = archive
	}

	imported, err := exec.Command("go", "list", "-deps", module+"stacks", module+"config").Output()
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, name := range append(strings.Fields(string(imported)), module+"test/harness/synth") {
		if name == "unsafe" { // the compiler's own, which has no archive
			continue
		}
		ids[name], err = buildID(archives[name])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return ids, nil
}

var buildIDLine = regexp.MustCompile(`(?m)^build id ".+"$`)

// buildID reads what `go tool buildid` would print: a digest of a package's sources, its flags and its compiled code.
func buildID(archive string) (string, error) {
	file, err := os.Open(archive)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // opened for reading
	header, err := io.ReadAll(io.LimitReader(file, 1024))
	if err != nil {
		return "", err
	}
	id := buildIDLine.Find(header)
	if id == nil {
		return "", fmt.Errorf("%s has no build id", archive)
	}
	return string(id), nil
}
