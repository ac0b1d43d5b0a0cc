package assembly

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// A witness knows how files looked before they were read. The CDK writes an assembly file by file,
// over the last one, so a reader can otherwise get parts of both.
type witness map[string]fs.FileInfo

func (w witness) note(path string) {
	info, err := os.Stat(path)
	if err == nil && w[path] == nil { // reading the file reports the error
		w[path] = info
	}
}

// confirm fails if the cdk command is writing to an assembly's folder, or if a file has changed since it was noted.
func (w witness) confirm(dir string) error {
	lock := filepath.Join(dir, "synth.lock")
	if _, err := os.Stat(lock); err == nil {
		return fmt.Errorf("%s shows that a synthesis is under way, or was killed; wait for it to end, or synthesize again", lock)
	}
	for path, then := range w {
		now, err := os.Stat(path)
		if err != nil || !os.SameFile(then, now) || now.Size() != then.Size() || !now.ModTime().Equal(then.ModTime()) {
			return fmt.Errorf("%s changed while the cloud assembly was being read; try again once nothing writes to it", path)
		}
	}
	return nil
}

// checkOneSynthesis finds what a synthesis leaves if it stops halfway. The CDK writes a stack's asset
// manifest with its template, and the assembly's manifest last. Both name the template's hash.
func (r *reader) checkOneSynthesis(s Stack) error {
	if s.hash() == "" || len(s.assetLists) == 0 {
		return nil
	}
	for _, path := range s.assetLists {
		r.files.note(path)
		assets, err := readJSON[assetManifest](path)
		if errors.Is(err, fs.ErrNotExist) || assets.Files[s.hash()] != nil { // a plan needs no asset manifest
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the asset manifest %s: %w; synthesize again", path, err)
		}
	}
	return fmt.Errorf("%s holds files of %s from different syntheses; synthesize it again", s.folder, s.Name)
}

var objectHash = regexp.MustCompile(`([0-9a-f]{64})\.json$`)

// hash returns the hash under which the cdk command keeps the stack's template in S3, or "".
func (s Stack) hash() string {
	if m := objectHash.FindStringSubmatch(s.object); m != nil {
		return m[1]
	}
	return ""
}

func hashOf(template []byte) string { return fmt.Sprintf("%x", sha256.Sum256(template)) }
