package draft

import (
	"regexp"

	"github.com/holdfast/holdfast/internal/model/image"
)

// UnknownImage is what the report says of a sidecar whose image the input does not give.
const UnknownImage = "the image of %s is missing or a placeholder, so all of this container is left out; " +
	"write the image in the file, and import again"

// standInImage matches a placeholder that Docker would take for a name or a tag.
var standInImage = regexp.MustCompile(
	`^(?i:(image|image[-_]?(name|ur[il])|[\w-]*placeholder[\w-]*|dummy|todo|tbd|none|null|` +
		`(change|replace)[-_]?me|[\w-]*replaced[\w-]*)(:[\w.-]+)?)$|` +
		`:(__\w+__|[A-Z_]*(TAG|VERSION|SHA|PLACEHOLDER|REPLACE)[A-Z_]*)$`)

// KnownImage reads an image, with the tag that Docker assumes if it has none. It is not ok for text that is empty,
// a placeholder or anything else. Two such texts may stand for different images, even if they are alike.
func KnownImage(text string) (_ image.Reference, ok bool) {
	if standInImage.MatchString(text) {
		return image.Reference{}, false
	}
	if _, err := image.Repository(text); err == nil {
		text += ":latest"
	}
	reference, err := image.Parse(text)
	return reference, err == nil
}
