package gobuild

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Zip packs what [Build] has left in a folder, and returns the zip file's path. The same program gives the same bytes.
//
// Given the folder, the CDK would zip the program with the mode that it has on disk. Under a strict
// umask, or on Windows, Lambda could not run that. The asset's hash leaves modes out, so the bad zip would stay in use.
func Zip(folder string) (string, error) {
	path := filepath.Join(folder, "controller.zip")
	binary, err := os.ReadFile(filepath.Join(folder, program))
	if err == nil {
		err = keepZipped(path, binary)
	}
	if err != nil {
		return "", fmt.Errorf("cannot zip the controller: %w", err)
	}
	return path, nil
}

// keepZipped compresses only a binary that has changed. The zip's comment says which one it holds.
func keepZipped(path string, binary []byte) error {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(binary))
	if commentOf(path) == digest {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial-") // another synthesis may be reading the path
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // it is gone once it has been renamed
	if err := errors.Join(writeZip(file, binary, digest), file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// commentOf returns "" if there is no sound zip file at the path.
func commentOf(path string) string {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return ""
	}
	defer archive.Close() //nolint:errcheck // opened for reading
	return archive.Comment
}

func writeZip(to io.Writer, binary []byte, comment string) error {
	header := &zip.FileHeader{Name: program, Method: zip.Deflate, Modified: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(0o755)
	archive := zip.NewWriter(to)
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = entry.Write(binary)
	return errors.Join(err, archive.SetComment(comment), archive.Close())
}
