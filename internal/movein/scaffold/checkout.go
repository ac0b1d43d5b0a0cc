package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// A Checkout is a copy of Holdfast's source that a new repository can import, in place of a published version.
type Checkout struct {
	dir  string
	mod  *modfile.File
	sums []byte
}

// OpenCheckout fails unless dir is the top folder of Holdfast's source.
func OpenCheckout(dir string) (*Checkout, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	mod, err := readModule(absolute)
	if err != nil {
		return nil, err
	}
	if mod.Module == nil || mod.Module.Mod.Path != Module {
		return nil, fmt.Errorf("the go.mod in %s is not that of %s", absolute, Module)
	}
	sums, err := os.ReadFile(filepath.Join(absolute, "go.sum"))
	return &Checkout{absolute, mod, sums}, err
}

// UseIn makes the repository in dir import the checkout. The repository gets the checkout's
// requirements and checksums, so it builds with no module that the checkout does not need.
func (c *Checkout) UseIn(dir string) error {
	mod, err := readModule(dir)
	if err != nil {
		return err
	}
	if err := errors.Join(mod.AddRequire(Module, "v0.0.0"), mod.AddReplace(Module, "", c.dir, "")); err != nil {
		return err
	}
	for _, r := range c.mod.Require {
		mod.AddNewRequire(r.Mod.Path, r.Mod.Version, true)
	}
	if err := os.WriteFile(mod.Syntax.Name, modfile.Format(mod.Syntax), 0o644); err != nil {
		return err
	}
	sums, err := os.OpenFile(filepath.Join(dir, "go.sum"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = sums.Write(c.sums)
	return errors.Join(err, sums.Close())
}

func readModule(dir string) (*modfile.File, error) {
	path := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return modfile.Parse(path, text, nil)
}
