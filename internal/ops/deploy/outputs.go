package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// An OutputsFile is the one that cdk's --outputs-file names. Each run of cdk would write it anew, with only the
// stacks of that run. So the runs write a file of the deploy's own, and the user's gets all stacks at the end.
type OutputsFile struct {
	path, lastRun string
	deployed      outputs
}

// outputs holds values by stack and by key, as the file does.
type outputs map[string]map[string]string

// DivertOutputs returns the file that the flags or cdk.json name, and flags with which cdk writes to the workspace instead.
// The file is nil if none is named.
func (w Workspace) DivertOutputs(flags Flags) (*OutputsFile, Flags) {
	var settings struct{ OutputsFile string }
	text, _ := os.ReadFile("cdk.json")
	_ = json.Unmarshal(text, &settings) // cdk reports a file that it cannot read
	const flag = "outputs-file"
	path := cmp.Or(cmp.Or(flags.values[flag]...), os.Getenv("CDK_OUTPUTS_FILE"), settings.OutputsFile)
	if path == "" {
		return nil, flags
	}
	file := &OutputsFile{path: path, lastRun: filepath.Join(w.root, "outputs.json"), deployed: outputs{}}
	return file, flags.with(flag, file.lastRun)
}

// collect takes up the outputs of a run of cdk that has succeeded.
func (f *OutputsFile) collect() error {
	if f == nil {
		return nil
	}
	text, err := os.ReadFile(f.lastRun)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(text, &f.deployed)
}

// writeOutputs reads the environment's stacks, so that the file also has those that did not change, as after a plain
// cdk deploy. For a stack that it cannot read, such as one in another region, it has what cdk reported.
func (s *Session) writeOutputs(ctx context.Context, w Work) error {
	d, file := s.Base, s.Base.CDK.Outputs
	if file == nil {
		return nil
	}
	all := maps.Clone(file.deployed)
	for _, planned := range w.all {
		if !w.found[planned.Name].compared || w.goesLast(planned) {
			continue
		}
		err := d.retry(ctx, func(ctx context.Context) error {
			stack, err := d.Live.Stack(ctx, planned.Name)
			all[planned.Name] = stack.Outputs
			return err
		})
		if err != nil {
			return fmt.Errorf("reading the outputs of %s: %w", planned.Name, err)
		}
	}
	maps.DeleteFunc(all, func(_ string, values map[string]string) bool { return len(values) == 0 })
	text, err := json.MarshalIndent(all, "", "  ")
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(file.path), 0o777), os.WriteFile(file.path, append(text, '\n'), 0o666))
	}
	if err != nil {
		return fmt.Errorf("the stacks are up to date, but their outputs could not be written; name another --outputs-file: %w", err)
	}
	return nil
}
