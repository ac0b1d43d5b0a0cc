package assembly

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"

	"github.com/holdfast/holdfast/internal/text/textfile"
)

// properties are those of an artifact. Most are the cdk command's business, and are only passed on.
type properties map[string]json.RawMessage

func (p properties) text(key string) (text string) {
	_ = json.Unmarshal(p[key], &text) // one that is absent is ""
	return text
}

type rawArtifact struct {
	Type         string     `json:"type"`
	Environment  string     `json:"environment,omitempty"`
	Properties   properties `json:"properties"`
	Dependencies []string   `json:"dependencies,omitempty"`
}

type rawManifest struct {
	Version   string                 `json:"version"`
	Artifacts map[string]rawArtifact `json:"artifacts"`
}

type assetManifest struct {
	Version string                     `json:"version"`
	Files   map[string]json.RawMessage `json:"files"`
}

// SaveEarlier writes to a folder an assembly of this one stack, by its name, with the template
// and tags that it has deployed now. The cdk command can put those back, under the same roles.
func (s Stack) SaveEarlier(folder, deployed string, tags map[string]string) error {
	m, err := readJSON[rawManifest](filepath.Join(s.folder, "manifest.json"))
	if err != nil {
		return err
	}
	stack := m.Artifacts[s.id]
	file := stack.Properties.text("templateFile")
	files := map[string][]byte{file: []byte(unmangle(deployed, s.Body))}
	saved := rawManifest{m.Version, map[string]rawArtifact{}}

	// The template is an asset, which a role of its own uploads under its hash.
	hash, newHash := s.hash(), hashOf(files[file])
	rehash := func(text json.RawMessage) json.RawMessage {
		return []byte(strings.ReplaceAll(string(text), hash, newHash))
	}
	var needs []string
	for _, id := range stack.Dependencies {
		if a := m.Artifacts[id]; a.Type == assetListType && hash != "" && filepath.IsLocal(a.Properties.text("file")) {
			assets, err := readJSON[assetManifest](filepath.Join(s.folder, a.Properties.text("file")))
			if err != nil {
				return err
			}
			if asset, ok := assets.Files[hash]; ok {
				files[a.Properties.text("file")] = marshal(assetManifest{assets.Version, map[string]json.RawMessage{newHash: rehash(asset)}})
				saved.Artifacts[id], needs = a, append(needs, id)
			}
		}
	}
	if url := stack.Properties["stackTemplateAssetObjectUrl"]; needs != nil {
		stack.Properties["stackTemplateAssetObjectUrl"] = rehash(url)
	} else {
		delete(stack.Properties, "stackTemplateAssetObjectUrl")
	}
	stack.Properties["tags"], stack.Dependencies = marshal(tags), needs
	saved.Artifacts[s.Name] = stack
	files["manifest.json"] = marshal(saved)

	err = os.MkdirAll(folder, 0o755)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(folder, name), text, 0o644))
	}
	return err
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// unmangle undoes what GetTemplate does to a template: it gives ? for each character beyond
// ASCII. A string that the next template still has gets its characters back.
func unmangle(deployed, next string) string {
	mangle := func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}
	whole := map[string]string{}
	for _, text := range jsonString.FindAllString(next, -1) {
		whole[strings.Map(mangle, text)] = text
	}
	return jsonString.ReplaceAllStringFunc(deployed, func(text string) string { return cmp.Or(whole[text], text) })
}

func readJSON[V rawManifest | assetManifest | assetSources](path string) (value V, err error) {
	text, err := textfile.Read(path)
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	return value, err
}

func marshal[V rawManifest | assetManifest | map[string]string | properties | []json.RawMessage | string | bool](value V) []byte {
	text, _ := json.MarshalIndent(value, "", " ") // all of it was read as JSON
	return text
}
