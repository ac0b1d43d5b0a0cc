// Package gobuild compiles the controller for Lambda during synthesis, with the Go
// toolchain that is already running the app, and so without Docker.
package gobuild

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

const controllerPackage = "github.com/holdfast/holdfast/cmd/controller"

// program is the name under which Lambda looks for a function that brings its own runtime.
const program = "bootstrap"

// Controller returns the path of a zip file that holds only the controller. It builds once a process.
func Controller() (string, error) {
	built, err := buildOnce()
	return built.archive, err
}

type controller struct{ archive, version string }

var buildOnce = sync.OnceValues(func() (built controller, _ error) {
	module, err := os.Getwd()
	if err != nil {
		return built, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	// The folder outlives the process so that Go can skip a link whose result is already there.
	folder := filepath.Join(cache, "holdfast", fmt.Sprintf("controller-%.8x", sha256.Sum256([]byte(module))))
	if err := Build(module, folder); err != nil {
		return built, err
	}
	if built.version, err = VersionOf(module, folder); err != nil {
		return built, err
	}
	built.archive, err = Zip(folder)
	return built, err
})

// Build compiles the controller as the given module sees it. The same sources and
// Go version give the same bytes on any machine, so that a diff shows a new
// function only when there is one.
func Build(module, folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return fmt.Errorf("cannot build the controller: %w", err)
	}
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-tags=lambda.norpc", "-ldflags=-s -w",
		"-o", filepath.Join(folder, program), controllerPackage)
	build.Dir = module
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH=arm64", "GOARM64=v8.0", "CGO_ENABLED=0",
		"GOTMPDIR="+filepath.Dir(folder)) // on one file system, the result appears whole or not at all
	output, err := build.CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("cannot build the controller: go is not on PATH; install Go, or add it to PATH")
	}
	if err != nil {
		return fmt.Errorf("cannot build the controller; run the app from its module, after `go mod tidy`:\n%s", output)
	}
	return nil
}
