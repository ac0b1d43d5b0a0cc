package assembly

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestAgeGoesByWhatTheAppIsMadeFrom(t *testing.T) {
	const replaces, names = "replace example.com/api => ./services/api", `{"context": {"config": "infra/shop.yml"}}`
	for name, c := range map[string]struct {
		file, text, edited string
		counts             bool
	}{
		"a service's own module":         {"go.mod", "module infra", "services/api/cmd/main.go", false},
		"a module that the app replaces": {"go.mod", replaces, "services/api/cmd/main.go", true},
		"a module in a workspace":        {"go.work", "use (\n\t.\n\t./services/api\n)", "services/api/cmd/main.go", true},
		"the config that cdk.json names": {"cdk.json", names, "infra/shop.yml", true},
		"another file beside that":       {"cdk.json", names, "infra/other.yml", false},
	} {
		t.Run(name, func(t *testing.T) {
			project := t.TempDir()
			write := func(file, text string, age time.Duration) {
				path := filepath.Join(project, file)
				rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
				rig.Check(t, os.WriteFile(path, []byte(text), 0o600))
				rig.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
			}
			write("services/api/go.mod", "module example.com/api", 2*time.Hour)
			write(c.file, c.text, 2*time.Hour)
			write("cdk.out/manifest.json", "{}", time.Hour)
			write(c.edited, "", 0)
			_, changed := Age(filepath.Join(project, "cdk.out"), project)
			rig.Equal(t, changed, map[bool]string{true: c.edited}[c.counts])
		})
	}
}
