package synth

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// mostEntries bounds the cache. A run of every suite makes about 300, of about 60 KB each.
const mostEntries = 2000

// A cache is a folder that holds a zip file for each assembly, named by its [key]. Any number of processes may
// use it at once: an entry appears whole, and one that is gone or damaged is only a miss.
type cache string

// sharedCache returns the user's cache, or "" if there is no place for one. It lies outside the module, since Go
// runs a test again whenever a file in the module that it has read changes.
func sharedCache() cache {
	folder, err := os.UserCacheDir()
	folder = filepath.Join(folder, "holdfast", "test-assemblies")
	if err != nil || os.MkdirAll(folder, 0o755) != nil {
		return ""
	}
	return cache(folder)
}

func (c cache) path(key string) string { return filepath.Join(string(c), key+".zip") }

// get unpacks an entry into a folder. After an error, the folder may hold a part of it.
func (c cache) get(key, folder string) error {
	archive, err := zip.OpenReader(c.path(key))
	if err != nil {
		return err
	}
	_ = os.Chtimes(c.path(key), time.Time{}, time.Now()) // for trim, which may have just removed it
	return errors.Join(os.CopyFS(folder, archive), archive.Close())
}

// put stores the files of a folder.
func (c cache) put(key, folder string) error {
	file, err := os.CreateTemp(string(c), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // it is gone once it has been renamed
	archive := zip.NewWriter(file)
	err = errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close(), file.Close())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), c.path(key))
}

// trim keeps the entries that were used last. It ignores errors, since another process may be trimming too.
func (c cache) trim(keep int) {
	entries, _ := os.ReadDir(string(c))
	var files []fs.FileInfo
	for _, entry := range entries {
		if file, err := entry.Info(); err == nil {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(keep, len(files)):] {
		_ = os.Remove(filepath.Join(string(c), file.Name()))
	}
}
