package record

import (
	"slices"
	"strings"
)

// MostCrashes is how many a status has room for.
const MostCrashes = 3

// Crashes name images and the processes in which they have crashed, oldest first.
type Crashes []string

// Has reports whether an image has crashed in a process.
func (c Crashes) Has(image, process string) bool { return slices.Contains(c, crashOf(image, process)) }

// With adds a crash. To make room, it forgets the oldest that is not the good image's, if there is one.
func (c Crashes) With(image, process, good string) Crashes {
	if c.Has(image, process) {
		return c
	}
	c = slices.Clone(c)
	if len(c) >= MostCrashes {
		i := max(slices.IndexFunc(c, func(crash string) bool { return !strings.HasPrefix(crash, crashOf(good, "")) }), 0)
		c = slices.Delete(c, i, i+1)
	}
	return append(c, crashOf(image, process))
}

// crashOf keeps only the end of the image's digest.
func crashOf(image, process string) string { return image[max(len(image)-12, 0):] + "/" + process }
