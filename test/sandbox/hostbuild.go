package sandbox

import (
	"archive/zip"
	"bytes"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// HostBuild returns an Options.Executable for functions written in Go. It finds
// which main package the zip's bootstrap was built from, and builds that for this
// host, once, into cacheDir. The working directory must be in a module that has the package.
func HostBuild(cacheDir string) func(zip []byte) (string, error) {
	var mu sync.Mutex
	built := map[string]bool{}
	return func(archive []byte) (string, error) {
		pkg, err := mainPackage(archive)
		if err != nil {
			return "", fmt.Errorf("reading the function's code: %w", err)
		}
		program, err := filepath.Abs(filepath.Join(cacheDir, strings.ReplaceAll(pkg, "/", "_")))
		if err != nil {
			return "", err
		}
		mu.Lock()
		defer mu.Unlock()
		if !built[pkg] {
			build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "--", pkg)
			build.Env = append(os.Environ(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
			if output, err := build.CombinedOutput(); err != nil {
				return "", fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
			}
			built[pkg] = true
		}
		return program, nil
	}
}

func mainPackage(archive []byte) (string, error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return "", err
	}
	file, err := fs.Stat(files, "bootstrap")
	if err != nil {
		return "", err
	}
	if file.Mode()&0o005 != 0o005 { // Lambda runs it as a user that is neither its owner nor in its group
		return "", fmt.Errorf("Runtime.InvalidEntrypoint: /var/task/bootstrap has the mode %s: permission denied", file.Mode())
	}
	bootstrap, err := fs.ReadFile(files, "bootstrap")
	if err != nil {
		return "", err
	}
	info, err := buildinfo.Read(bytes.NewReader(bootstrap))
	if err != nil {
		return "", err
	}
	return info.Path, nil
}
