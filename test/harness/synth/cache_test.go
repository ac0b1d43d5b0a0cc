package synth

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestMain(m *testing.M) { MainUnvalidated(m) }

func folderWith(t *testing.T, text string) string {
	return filepath.Dir(rig.WriteFile(t, "file", text))
}

func TestEntryIsWholeWhileOthersWriteIt(t *testing.T) {
	c, text := cache(t.TempDir()), strings.Repeat("template ", 10_000)
	source := folderWith(t, text)
	rig.Check(t, c.put("key", source))
	var writers sync.WaitGroup
	defer writers.Wait()
	for range 20 {
		writers.Go(func() { _ = c.put("key", source) })
		folder := t.TempDir()
		rig.Check(t, c.get("key", folder))
		rig.Equal(t, rig.ReadFile(t, folder, "file"), text)
	}
}

func TestDamagedEntryIsAMiss(t *testing.T) {
	c := cache(t.TempDir())
	rig.Check(t, c.put("key", folderWith(t, "template")))
	entry := rig.ReadFile(t, c.path("key"))
	for _, damaged := range []string{"", entry[:len(entry)/2], entry[:45] + "????" + entry[49:]} {
		rig.Check(t, os.WriteFile(c.path("key"), []byte(damaged), 0o600))
		rig.Equal(t, c.get("key", t.TempDir()) != nil, true)
	}
}

func TestTrimKeepsWhatWasUsedLast(t *testing.T) {
	c := cache(t.TempDir())
	for age, key := range []string{"new", "old", "oldest"} {
		rig.Check(t, c.put(key, folderWith(t, key)))
		rig.Check(t, os.Chtimes(c.path(key), time.Time{}, time.Now().AddDate(0, 0, -1-age)))
	}
	rig.Check(t, c.get("oldest", t.TempDir()))
	c.trim(2)
	rig.Equal(t, rig.Must(filepath.Glob(c.path("*")))(t), []string{c.path("new"), c.path("oldest")})
}

// This also fails if a later Go keeps its files another way, which would silently turn the cache off.
func TestKeyFollowsEveryInput(t *testing.T) {
	found := rig.Must(findTools())(t)
	for _, name := range []string{module + "constructs", module + "config", "github.com/aws/aws-cdk-go/awscdk/v2"} {
		rig.Contains(t, found.Packages[name], "build id")
	}
	first := rig.Must(key("app: shop", nil))(t)
	rig.Equal(t, rig.Must(key("app: shop", nil))(t), first)
	rig.Lacks(t, first, rig.Must(key("app: shoe", nil))(t), rig.Must(key("app: shop", map[string]any{"flag": true}))(t))

	started := nodeVariables
	defer func() { nodeVariables = started }()
	t.Setenv("CDK_VALIDATION", "true")
	nodeVariables = variables()
	rig.Lacks(t, first, rig.Must(key("app: shop", nil))(t))
}

func TestCacheGivesWhatSynthesisGave(t *testing.T) {
	users := shared
	shared = cache(t.TempDir())
	defer func() { shared = users }()
	const text = "{app: shop, services: {api: {image: {ecr: shop/api}}}, registry: {region: us-east-1}, environments: {dev: {region: us-east-1}}}"
	made := throughCache(t, text)
	entry := shared.path(rig.Must(key(text, featureFlags(t)))(t))
	written := rig.Must(os.Stat(entry))(t)

	cached := throughCache(t, text)
	rig.Equal(t, os.SameFile(written, rig.Must(os.Stat(entry))(t)), true) // a second synthesis would replace it
	rig.Equal(t, cached.Order, made.Order)
	rig.Equal(t, reflect.DeepEqual(cached.Stacks, made.Stacks), true)
	rig.Equal(t, rig.ReadFile(t, cached.Dir, "assembly-dev", "manifest.json"), rig.ReadFile(t, made.Dir, "assembly-dev", "manifest.json"))
}
