package deploy

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/holdfast/holdfast/internal/review/assembly"
)

// A Workspace is a folder that no other command knows, for a deploy's own copy of the cloud assembly.
// So a synthesis that runs meanwhile cannot change what is deployed.
type Workspace struct{ root string }

// NewWorkspace makes one in the folder for temporary files.
func NewWorkspace() (Workspace, error) {
	root, err := os.MkdirTemp("", "holdfast-deploy-")
	if err != nil {
		return Workspace{}, fmt.Errorf("making a folder for the deploy's copy of the cloud assembly: %w", err)
	}
	return Workspace{root}, nil
}

// Remove deletes the workspace. The deploy's result does not depend on that, so it reports no failure.
func (w Workspace) Remove() { _ = os.RemoveAll(w.root) }

// Synthesized is the folder for cdk synth. Its output needs copying too, since its assets may be elsewhere.
func (w Workspace) Synthesized() string { return filepath.Join(w.root, "synthesized") }

// Assembly is the folder of the copy.
func (w Workspace) Assembly() string { return filepath.Join(w.root, "assembly") }

// Take copies a cloud assembly, and returns the copy's stacks.
func (w Workspace) Take(ctx context.Context, source string) ([]assembly.Stack, error) {
	if err := assembly.Copy(ctx, source, w.Assembly()); err != nil {
		return nil, err
	}
	return assembly.Read(w.Assembly())
}
