package logs

import (
	"cmp"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
)

// OfFailure returns the stream of the task that made a release fail. Its Task is "" if none did.
func OfFailure(release record.Release, spec *record.Spec) Stream {
	return Stream{release.FailedProcess, cmp.Or(release.FailedContainer, spec.Container), release.FailedTask}
}

// OfRelease returns a stream for each task that a release names, in the order in which they ran.
func OfRelease(release record.Release, spec *record.Spec) []Stream {
	streams := []Stream{{Container: spec.Container, Task: release.PreReleaseTask}, {Container: spec.Container, Task: release.PostReleaseTask}}
	streams = slices.DeleteFunc(streams, func(s Stream) bool { return s.Task == "" || s.Task == release.FailedTask })
	if release.FailedTask != "" {
		streams = append(streams, OfFailure(release, spec))
	}
	return streams
}
