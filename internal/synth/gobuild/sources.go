//go:build holdfast_sources

// No build sets this tag, but `go mod tidy` and `go mod vendor` read every file.
// The import makes them keep the controller and its dependencies in a module that
// depends on this one, which never imports them otherwise.

package gobuild

import _ "github.com/holdfast/holdfast/cmd/controller"
