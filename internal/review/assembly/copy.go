package assembly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Copy writes the assembly in one folder to another, with its assets, so that nothing which happens to
// the first can reach the second. It fails if the assembly changes meanwhile.
func Copy(ctx context.Context, from, to string) error {
	r, err := read(from)
	if err != nil {
		return err
	}
	c := &copier{files: r.files, from: from, to: to, copied: map[string]string{}}
	if err = c.assembly(ctx, r); err != nil {
		err = fmt.Errorf("copying the cloud assembly to %s: %w", to, err)
	}
	if err = cmp.Or(r.files.confirm(from), err); err != nil {
		return err
	}
	return rehashEdited(to)
}

// rehashEdited makes the cdk command deploy the templates as they are, also those that were edited after synthesis.
func rehashEdited(dir string) error {
	stacks, err := Read(dir)
	for _, s := range stacks {
		if s.hash() != "" && s.hash() != hashOf([]byte(s.Body)) {
			err = errors.Join(err, editor{}.setTemplate(s, []byte(s.Body)))
		}
	}
	return err
}

type copier struct {
	files    witness
	from, to string
	copied   map[string]string // the paths of the copies, by those of the originals
}

// assembly leaves out the assets of earlier syntheses, which pile up in the folder.
func (c *copier) assembly(ctx context.Context, r *reader) error {
	var documents, assetLists []string
	for _, folder := range r.folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); strings.HasSuffix(name, ".json") && !entry.IsDir() && !strings.HasPrefix(name, "asset.") {
				documents = append(documents, filepath.Join(folder, name))
			}
		}
	}
	for _, s := range r.stacks {
		documents, assetLists = append(documents, s.file), append(assetLists, s.assetLists...)
	}
	for _, path := range slices.Concat(documents, assetLists) {
		if _, err := c.copy(ctx, path, followLinks); err != nil {
			return err
		}
	}
	slices.Sort(assetLists)
	for _, path := range slices.Compact(assetLists) {
		if err := c.listedAssets(ctx, path); err != nil {
			return err
		}
	}
	for _, path := range documents {
		if err := c.mentionedAssets(ctx, path); err != nil {
			return err
		}
	}
	return nil
}

// copy copies a file or folder once, and returns the copy's path. One from outside the assembly gets a place inside.
// One that is missing is left for the cdk command, which needs no asset that it has published before.
func (c *copier) copy(ctx context.Context, path string, links linkRule) (string, error) {
	if target, done := c.copied[path]; done {
		return target, nil
	}
	name, err := filepath.Rel(c.from, path)
	if err != nil || !filepath.IsLocal(name) || name == "." {
		name = fmt.Sprint("outside.", len(c.copied), filepath.Ext(path))
	}
	target := filepath.Join(c.to, name)
	c.copied[path] = target
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return target, nil
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return "", err
	}
	return target, tree{files: c.files, root: path, links: links}.copy(ctx, path, target)
}

// assetSources is the part of an asset manifest that says where its assets are.
type assetSources struct {
	Files, DockerImages map[string]struct {
		Source struct{ Path, Directory string }
	}
}

// listedAssets copies the assets of an asset manifest, and points the manifest's copy at them.
func (c *copier) listedAssets(ctx context.Context, original string) error {
	list := c.copied[original]
	assets, err := readJSON[assetSources](list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	bring := func(source string, links linkRule, place ...string) error {
		if source == "" { // a command builds it
			return nil
		}
		path := source
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(original), source)
		}
		target, err := c.copy(ctx, path, links)
		if err != nil || target == filepath.Join(filepath.Dir(list), source) {
			return err
		}
		if source, err = filepath.Rel(filepath.Dir(list), target); err != nil {
			return err
		}
		return editor{}.change(list, func(text []byte) []byte { return set(text, marshal(source), place...) })
	}
	for id, image := range assets.DockerImages {
		err = errors.Join(err, bring(image.Source.Directory, keepLinks, "dockerImages", id, "source", "directory"))
	}
	for id, file := range assets.Files {
		err = errors.Join(err, bring(file.Source.Path, followLinks, "files", id, "source", "path"))
	}
	return err
}

var stagedAsset = regexp.MustCompile(`\basset\.[0-9a-f]{64}(\.\w+)*`)

// mentionedAssets copies the assets that are named in some other way, as in the command that loads an image from a tarball.
func (c *copier) mentionedAssets(ctx context.Context, original string) error {
	text, err := os.ReadFile(c.copied[original])
	for _, name := range stagedAsset.FindAll(text, -1) {
		if _, err := c.copy(ctx, filepath.Join(c.from, string(name)), followLinks); err != nil {
			return err
		}
	}
	return err
}
