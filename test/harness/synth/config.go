package synth

import (
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/stacks"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// indexFile holds an Assembly as JSON, in its entry of the cache.
const indexFile = "index"

var configs sync.Map

// Config returns the assembly of a config file's text, without its assets. The suites share these through a cache on
// disk, so a config is synthesized again only when something that decides the result has changed.
func Config(t rig.T, text string) Assembly {
	t.Helper()
	if assembly, ok := configs.Load(text); ok {
		return assembly.(Assembly)
	}
	assembly := throughCache(t, text)
	configs.Store(text, assembly)
	return assembly
}

func throughCache(t rig.T, text string) Assembly {
	t.Helper()
	name, err := key(text, featureFlags(t))
	if err != nil || shared == "" {
		return synthesize(t, text)
	}
	folder := newFolder(t)
	if shared.get(name, folder) == nil {
		return takeIndex(t, folder)
	}
	assembly := synthesize(t, text)
	index := filepath.Join(assembly.Dir, indexFile)
	rig.Check(t, os.WriteFile(index, rig.Must(json.Marshal(assembly))(t), 0o600))
	_ = shared.put(name, assembly.Dir) // without the entry, the next process only takes longer
	rig.Check(t, os.Remove(index))
	return assembly
}

func synthesize(t rig.T, text string) Assembly {
	t.Helper()
	cfg := rig.Must(config.Parse("holdfast.yaml", []byte(text)))(t)
	assembly := App(t, func(app awscdk.App) { stacks.New(app, cfg) })
	for _, asset := range rig.Must(filepath.Glob(filepath.Join(assembly.Dir, "asset.*")))(t) {
		rig.Check(t, os.RemoveAll(asset))
	}
	return assembly
}

// takeIndex returns the assembly that the cache has unpacked, and leaves its folder as synthesis did.
func takeIndex(t rig.T, folder string) Assembly {
	t.Helper()
	assembly := rig.Decode[Assembly](t, rig.ReadFile(t, folder, indexFile))
	rig.Check(t, os.Remove(filepath.Join(folder, indexFile)))
	assembly.Dir = folder
	for name, stack := range assembly.Stacks {
		stack.Template = parse(t, stack.Body)
		assembly.Stacks[name] = stack
	}
	return assembly
}
