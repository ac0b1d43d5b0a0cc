package taskdef

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/movein/draft"
)

// ErrNoImage ends the fault for a main container whose image is unknown.
var ErrNoImage = errors.New("give the image that runs today with --image")

// imageText returns a container's image as it is written, or "" if that is not a single value. It marks nothing.
func imageText(container draft.Field) string { return strings.TrimSpace(container.Get("image").Peek()) }

func (t *Task) readImage(given string) {
	f := t.Main.Get("image")
	if f.MarkRead(); given != "" {
		f.Drop("--image stands for it")
	}
	text := cmp.Or(strings.TrimSpace(given), imageText(t.Main))
	var known bool
	switch t.Image, known = draft.KnownImage(text); {
	case text == "":
		f.Fail("the main container needs an image, with no password in it; %w", ErrNoImage)
	case !known:
		f.Fail("%q is not an image; if it is a placeholder, %w", text, ErrNoImage)
	default:
		tagged(f, text)
	}
}

// dropUnknownImages leaves out each sidecar whose image the input does not give.
func (t *Task) dropUnknownImages() {
	t.containers = slices.DeleteFunc(t.containers, func(c draft.Field) bool {
		if own, known := draft.KnownImage(imageText(c)); known && !t.isStandIn(own) || c == t.Main {
			return false
		}
		c.DropWhole(draft.UnknownImage, NameOf(c))
		return true
	})
}

// isStandIn reports whether an image is the main container's in the input, where --image has one of another name.
// A pipeline then fills in each container's image, and any text can hold its place.
func (t *Task) isStandIn(own image.Reference) bool {
	written, _ := draft.KnownImage(imageText(t.Main))
	return own == written && path.Base(written.Repository) != path.Base(t.Image.Repository)
}

// runsMainImage reports whether a sidecar's image is the main container's, in the input or by --image.
func (t *Task) runsMainImage(sidecar draft.Field) bool {
	own, _ := draft.KnownImage(imageText(sidecar))
	main, _ := draft.KnownImage(imageText(t.Main))
	return own == main || own == t.Image
}

// fixedImage carries the image of a sidecar that no release changes.
func fixedImage(sidecar draft.Field) *draft.Entry {
	f := sidecar.Get("image")
	return draft.Text("image", tagged(f, f.Word())).Vital()
}

// tagged spells out the tag that Docker assumes.
func tagged(f draft.Field, reference string) string {
	if _, err := image.Repository(reference); err != nil {
		return reference
	}
	f.Note(draft.Changed, "%s has no tag, which means latest; that may have moved since the tasks started", reference)
	return reference + ":latest"
}
