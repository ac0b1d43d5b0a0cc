// Package textfile reads the files that people hand to Holdfast, however their
// editor saved them, and within limits that make a hostile file a quick refusal.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the largest file read. CloudFormation's own limit is a quarter of it.
const MaxBytes = 4 << 20

// Read returns a file's text as UTF-8. A byte order mark selects the encoding.
func Read(path string) ([]byte, error) {
	raw, err := readLimited(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	text, err := Decode(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save the file as UTF-8", path, err)
	}
	return text, nil
}

// Decode is [Read] for bytes that do not come from a file.
func Decode(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

// CheckUTF8 returns a fault on the first line that is not UTF-8, or nil.
func CheckUTF8(text []byte) *SyntaxError {
	valid, _, err := transform.Bytes(encoding.UTF8Validator, text)
	if err == nil {
		return nil
	}
	return &SyntaxError{1 + bytes.Count(valid, []byte("\n")), 1, "this line is not UTF-8 text; save the file as UTF-8"}
}

func readLimited(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // opened for reading
	raw, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("the file is larger than %d MiB, the most that Holdfast reads", MaxBytes>>20)
	}
	return raw, err
}
