package prune

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A World is all that the decision goes by.
type World struct {
	Now          time.Time
	Repositories []Repository
	Services     []Service
	Environments []Reading
	// PulledAfter is the time since which a pull keeps an image.
	PulledAfter time.Time
}

// A Repository is one of the registry stack's.
type Repository struct {
	Name, URI string
	Images    []Image
}

// A Plan sorts one repository's images, newest first.
type Plan struct {
	Repository string  `json:"repository"` // its URI
	Delete     []Image `json:"delete"`
	Keep       []Image `json:"keep"`
	// Environments are those that the plan goes by.
	Environments []Reading `json:"environments"`
}

// pushTime is how long the parts of an image may wait for the manifest that ties them together, which is pushed last.
const pushTime = time.Hour

// Decide returns a plan for each repository. Given earlier plans, it deletes only what those deleted too.
func Decide(w World, keep int, earlier []Plan) []Plan {
	needed := needsOf(w)
	plans := []Plan{}
	for _, repository := range w.Repositories {
		g := newGraph(repository.Images)
		for _, image := range g.images {
			if why := needed.why(repository.Name, image); why != "" {
				g.spareWhole(image, why)
			}
		}
		g.spareNewest(w.Now, keep)
		g.sparePulled(w.PulledAfter)
		g.spareArchived()
		if earlier != nil {
			g.spareUnplanned(repository.URI, earlier)
		}
		plan := Plan{Repository: repository.URI, Delete: []Image{}, Keep: []Image{}, Environments: w.Environments}
		for _, image := range g.images {
			image.Why = g.spared[image.Digest]
			if image.Why == "" {
				plan.Delete = append(plan.Delete, image)
			} else {
				plan.Keep = append(plan.Keep, image)
			}
		}
		plans = append(plans, plan)
	}
	return plans
}

// A graph holds one repository's images, and how they belong together. Its keys are digests.
type graph struct {
	images          []Image // newest first
	parts, listedBy map[string][]string
	spared          map[string]string // why
}

func newGraph(images []Image) graph {
	g := graph{images: slices.Clone(images), parts: partsOf(images), listedBy: map[string][]string{}, spared: map[string]string{}}
	slices.SortFunc(g.images, func(a, b Image) int { return cmp.Or(b.PushedAt.Compare(a.PushedAt), cmp.Compare(a.Digest, b.Digest)) })
	for _, image := range g.images {
		for _, child := range image.Children {
			g.listedBy[child] = append(g.listedBy[child], image.Digest)
		}
	}
	return g
}

// spare keeps an image with all that belongs to it. The first reason stays.
func (g graph) spare(digest, why string) {
	if g.spared[digest] != "" {
		return
	}
	g.spared[digest] = why
	for _, part := range g.parts[digest] {
		g.spare(part, "belongs to "+digest)
	}
}

// spareWhole also keeps the indexes that list an image: that is where its attestations and signatures hang.
func (g graph) spareWhole(image Image, why string) {
	g.spare(image.Digest, why)
	indexes := slices.Clone(g.listedBy[image.Digest])
	for i := 0; i < len(indexes); i++ { // an index may list another
		g.spare(indexes[i], "lists "+image.Name())
		indexes = append(indexes, g.listedBy[indexes[i]]...)
	}
}

// sparePulled keeps what something that prune cannot see may be running.
func (g graph) sparePulled(after time.Time) {
	for _, image := range g.images {
		if image.PulledAt.After(after) {
			g.spareWhole(image, "pulled on "+image.PulledAt.UTC().Format(time.DateOnly))
		} else if image.RestoredAt.After(after) {
			g.spareWhole(image, "restored on "+image.RestoredAt.UTC().Format(time.DateOnly))
		}
	}
}

// spareArchived keeps archived images whole. All that is known of a sealed index's children is that they were there first.
func (g graph) spareArchived() {
	var sealed *Image // the newest
	for _, image := range g.images {
		if image.Archived {
			g.spare(image.Digest, "archived")
		}
		if image.Sealed && sealed == nil {
			sealed = &image
		}
	}
	for _, image := range g.images {
		// A push may restore a child, and so make it look newer than its index.
		if sealed != nil && (!image.PushedAt.After(sealed.PushedAt) || !image.RestoredAt.IsZero()) {
			g.spare(image.Digest, MayBeChild+sealed.Name())
		}
	}
}

// MayBeChild starts the reason for an image that stays only since an index cannot be read.
const MayBeChild = "may belong to the archived index "

// spareNewest counts whole images, so that a build for two CPUs with a signature takes one place.
func (g graph) spareNewest(now time.Time, keep int) {
	var last time.Time
	counted := 0
	for _, image := range g.images {
		attached := len(image.subjects()) > 0
		switch {
		case g.listedBy[image.Digest] != nil, image.Archived:
		case len(image.Tags) == 0 && !attached && now.Sub(image.PushedAt) < pushTime:
			g.spare(image.Digest, "may be part of a push that has not ended")
		case !attached && (counted < keep || counted > 0 && image.PushedAt.Equal(last)): // ECR's times cannot break a tie
			counted, last = counted+1, image.PushedAt
			g.spare(image.Digest, fmt.Sprintf("among the newest %d", keep))
		}
	}
}

// spareUnplanned keeps what an earlier plan did not delete, and what has been tagged since.
func (g graph) spareUnplanned(repository string, earlier []Plan) {
	planned := map[string][]string{}
	for _, plan := range earlier {
		for _, image := range plan.Delete {
			if plan.Repository == repository {
				planned[image.Digest] = image.Tags
			}
		}
	}
	for _, image := range g.images {
		if tags, ok := planned[image.Digest]; !ok || !slices.Equal(tags, image.Tags) {
			g.spare(image.Digest, "has changed since prune first listed it")
		}
	}
}
