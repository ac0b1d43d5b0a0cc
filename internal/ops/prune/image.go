package prune

import (
	"regexp"
	"slices"
	"time"
)

// An Image is one manifest: a whole image, or an index's child, a signature or an attestation.
type Image struct {
	Digest   string    `json:"digest"`
	Tags     []string  `json:"tags,omitempty"` // sorted
	PushedAt time.Time `json:"pushedAt"`
	// Children are the digests that an index lists, and Subject is the one that an OCI referrer describes.
	Children []string `json:"-"`
	Subject  string   `json:"-"`
	// PulledAt may be up to a day before the latest pull. RestoredAt is when it last left the archive.
	PulledAt   time.Time `json:"-"`
	RestoredAt time.Time `json:"-"`
	// Archived is set until it can be pulled again. Sealed marks an index whose Children ECR does not tell.
	Archived bool `json:"-"`
	Sealed   bool `json:"-"`
	// Why says why it is kept.
	Why     string `json:"why,omitempty"`
	Deleted bool   `json:"deleted,omitempty"`
}

// Name returns a tag, or else the digest.
func (i Image) Name() string { return append(slices.Clone(i.Tags), i.Digest)[0] }

// subjectTag is how cosign, SOCI and clients that do not know referrers name what belongs to an image.
var subjectTag = regexp.MustCompile(`^sha256-([0-9a-f]{64})(\.\w+)?$`)

// subjects returns the digests of the images that this one describes.
func (i Image) subjects() []string {
	digests := []string{i.Subject}
	for _, tag := range i.Tags {
		if m := subjectTag.FindStringSubmatch(tag); m != nil {
			digests = append(digests, "sha256:"+m[1])
		}
	}
	return slices.DeleteFunc(digests, func(digest string) bool { return digest == "" || digest == i.Digest })
}

// partsOf returns, by digest, what belongs to each image: its children, signatures and attestations.
func partsOf(images []Image) map[string][]string {
	parts := map[string][]string{}
	for _, image := range images {
		parts[image.Digest] = append(parts[image.Digest], image.Children...)
		for _, subject := range image.subjects() {
			parts[subject] = append(parts[subject], image.Digest)
		}
	}
	return parts
}

// inTurns orders a deletion so that each image goes before what belongs to it. ECR refuses to delete
// a child that an index lists, and a deletion that stops halfway must leave whole images.
func inTurns(images []Image) (turns [][]string) {
	parts := partsOf(images)
	var left []string
	for _, image := range images {
		left = append(left, image.Digest)
	}
	for len(left) > 0 {
		isPart := map[string]bool{}
		for _, digest := range left {
			for _, part := range parts[digest] {
				isPart[part] = true
			}
		}
		free := slices.DeleteFunc(slices.Clone(left), func(digest string) bool { return isPart[digest] })
		if len(free) == 0 { // tags can make a circle
			return append(turns, left)
		}
		turns, left = append(turns, free), slices.DeleteFunc(left, func(digest string) bool { return !isPart[digest] })
	}
	return turns
}
