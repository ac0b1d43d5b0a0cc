package scaffold

import (
	"bytes"
	_ "embed" // for Schema
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/holdfast/holdfast/internal/text/textfile"
)

// SchemaFile is the name of the config's JSON schema, which lies beside the config.
const SchemaFile = "holdfast.schema.json"

// Schema is this version's.
//
//go:embed files/holdfast.schema.json.txt
var Schema string

// schemaTitle is in the schema of every version, also in one that a merge has left with conflicts.
const schemaTitle = `"title": "holdfast.yaml"`

// SchemaIsStale reports whether a folder has the schema of another version.
func SchemaIsStale(dir string) bool {
	text, err := textfile.Read(filepath.Join(dir, SchemaFile))
	return err == nil && !isCurrent(text) && bytes.Contains(text, []byte(schemaTitle))
}

// isCurrent allows for the line ends that git may check out on Windows.
func isCurrent(text []byte) bool {
	return string(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))) == Schema
}

// RefreshSchema gives a folder this version's schema, and reports whether it had to write.
// It replaces only a plain file that is empty or holds one of Holdfast's schemas, and follows no link.
func RefreshSchema(dir string) (wrote bool, _ error) {
	path := filepath.Join(dir, SchemaFile)
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, replace(path, 0o644)
	} else if err != nil {
		return false, err
	}
	text, err := textfile.Read(path)
	switch {
	case err == nil && isCurrent(text):
		return false, nil
	case !info.Mode().IsRegular():
		return false, fmt.Errorf("%s is a link or a folder, and not a plain file", path)
	case err != nil:
		return false, err
	case len(text) > 0 && !bytes.Contains(text, []byte(schemaTitle)):
		return false, fmt.Errorf("%s is not a schema that Holdfast wrote", path)
	}
	return true, replace(path, info.Mode().Perm())
}

// replace renames a new file into place, so that neither an editor nor a full disk finds half a schema.
func replace(path string, mode fs.FileMode) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+SchemaFile+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // it is gone unless something has failed
	_, err = file.WriteString(Schema)
	if err := errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
