package taskdef

import (
	"cmp"
	"maps"
	"path"
	"regexp"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/movein/draft"
)

// A ReleasedSidecar is one that is built along with the main container.
type ReleasedSidecar struct {
	Container string // its name in the task definition
	Image     image.Reference
}

// release returns the key image for a sidecar that is built in-house, or nil for another.
func (t *Task) release(name string, c draft.Field) *draft.Entry {
	field := c.Get("image")
	switch {
	case !t.buildsToo(c):
		return nil
	case len(t.Released) == record.MaxSidecars:
		field.Note(draft.Changed, "it looks built in-house, but stays fixed: a service can release %d sidecars",
			record.MaxSidecars)
		return nil
	}
	ref, _ := image.Parse(imageText(c))
	t.Released[name] = &ReleasedSidecar{NameOf(c), ref}
	field.Note(draft.Changed, "it looks built in-house, so it is released with the service: push it under each release's tag. "+
		"If you do not build it, write image: %s", field.Peek())
	return draft.Mapping("image", draft.Text("repository", ref.Repository).Vital(),
		c.Get("repositoryCredentials", "credentialsParameter").Copy("credentials")).Vital()
}

// buildsToo guesses whether the main container's pipeline builds a sidecar's image. That must be beside the main one, in the
// same namespace. Teams keep copies of other people's images there too, which their own versions or names give away.
func (t *Task) buildsToo(c draft.Field) bool {
	ref, err := image.Parse(imageText(c))
	namespace := path.Dir(t.Image.Repository)
	if err != nil || t.runsMainImage(c) || path.Dir(ref.Repository) != namespace || namespace == "docker.io/library" ||
		t.signsOf(c).IsStock() {
		return false
	}
	return ref.Tag == t.Image.Tag || !ownVersion.MatchString(ref.Tag)
}

// ownVersion matches a tag such as 1.27 or v2.1.0-alpine, and not a commit or a build's number.
var ownVersion = regexp.MustCompile(`^v?\d+\.\d+`)

// Images returns those that the task runs today, as its first release must name them.
func (t *Task) Images() image.Bundle {
	images := image.Bundle{Main: t.Image.String(), Sidecars: map[string]string{}}
	for name, sidecar := range t.Released {
		images.Sidecars[name] = cmp.Or(sidecar.Image.Digest, sidecar.Image.Tag)
	}
	return images
}

// CanReleaseWith reports whether one release can hold the sidecars of both tasks.
func (t *Task) CanReleaseWith(other *Task) bool {
	count := len(t.Released)
	for name, theirs := range other.Released {
		if own := t.Released[name]; own == nil {
			count++
		} else if own.Image.Repository != theirs.Image.Repository || !own.Image.IsLike(theirs.Image) {
			return false
		}
	}
	return count <= record.MaxSidecars
}

// ReleaseWith adds the sidecars of a task that becomes a process of this one.
func (t *Task) ReleaseWith(process *Task) {
	all := maps.Clone(process.Released)
	maps.Copy(all, t.Released)
	t.Released = all
}
