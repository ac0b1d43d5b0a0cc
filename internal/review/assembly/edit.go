package assembly

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/text/textfile"
)

// An editor changes the files of a [Copy], and holds the text that each had at first.
type editor map[string][]byte

func (e editor) change(path string, change func(text []byte) []byte) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	if e[path] == nil {
		e[path] = text
	}
	return os.WriteFile(path, change(text), 0o600)
}

func (e editor) undo() (err error) {
	for path, text := range e {
		err = errors.Join(err, os.WriteFile(path, text, 0o600))
	}
	return err
}

// setProperty sets a property of a stack in its manifest.
func (e editor) setProperty(s Stack, name string, value json.RawMessage) error {
	return e.change(filepath.Join(s.folder, "manifest.json"), func(text []byte) []byte {
		return set(text, value, "artifacts", s.id, "properties", name)
	})
}

// setTemplate also gives the template its own hash. The cdk command deploys the object in S3 that has
// the manifest's hash, and uploads nothing if there is one.
func (e editor) setTemplate(s Stack, body []byte) error {
	old, hash := s.hash(), hashOf(body)
	err := e.change(s.file, func([]byte) []byte { return body })
	if err != nil || old == "" || old == hash {
		return err
	}
	rehash := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(old), []byte(hash)) }
	for _, path := range s.assetLists {
		err = errors.Join(err, e.change(path, rehash))
	}
	return errors.Join(err, e.setProperty(s, "stackTemplateAssetObjectUrl", marshal(strings.Replace(s.object, old, hash, 1))))
}

// set returns a JSON document with a value at a path of keys and indexes. All else keeps its meaning.
func set(document, value json.RawMessage, path ...string) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	var items []json.RawMessage
	index, err := strconv.Atoi(path[0])
	if err == nil && json.Unmarshal(document, &items) == nil && index < len(items) {
		items[index] = set(items[index], value, path[1:]...)
		return marshal(items)
	}
	var entries properties
	if json.Unmarshal(document, &entries) != nil || entries == nil {
		return document
	}
	entries[path[0]] = set(entries[path[0]], value, path[1:]...)
	return marshal(entries)
}
