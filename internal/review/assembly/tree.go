package assembly

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A linkRule says what to do with the symbolic links in an asset.
type linkRule int

const (
	keepLinks   linkRule = iota // Docker copies a link as it is
	followLinks                 // the cdk command zips what a link leads to
)

// A tree copies a file or a folder with its modes, which end up in a zip or an image.
// It writes the bytes anew, since the CDK would overwrite a hard link's file in place.
type tree struct {
	files witness
	root  string
	links linkRule
	open  []fs.FileInfo // the folders that are being read and written
}

func (t tree) copy(ctx context.Context, from, to string) error {
	info, err := os.Stat(from)
	switch {
	case err != nil || ctx.Err() != nil:
		return errors.Join(err, ctx.Err())
	case info.IsDir():
		return t.folder(ctx, from, to, info)
	case !info.Mode().IsRegular(): // a socket or a pipe has nothing to publish
		return nil
	}
	t.files.note(from)
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // opened for reading
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(info.Mode().Perm()|0o600), target.Close())
}

func (t tree) folder(ctx context.Context, from, to string, info fs.FileInfo) error {
	if slices.ContainsFunc(t.open, func(open fs.FileInfo) bool { return os.SameFile(open, info) }) {
		return fmt.Errorf("the asset %s holds itself at %s; remove that link, or set TMPDIR to a folder outside the asset", t.root, from)
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	made, err := os.Stat(to)
	if err != nil {
		return err
	}
	t.open = append(slices.Clip(t.open), info, made)
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		from, to := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if link := t.keptLink(from); link != "" {
			err = os.Symlink(link, to)
		} else {
			err = t.copy(ctx, from, to)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(err, os.Chmod(to, info.Mode().Perm()|0o700))
}

// keptLink returns the text of a symbolic link that stays one in the copy, and "" for anything else.
func (t tree) keptLink(path string) string {
	link, err := os.Readlink(path)
	if err != nil {
		return ""
	}
	if _, err := os.Stat(path); err != nil || t.links == keepLinks {
		return link
	}
	return ""
}
