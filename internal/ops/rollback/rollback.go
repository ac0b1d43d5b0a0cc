// Package rollback chooses the image that a rollback goes to. The choice is a pure function of a
// service's status and history, so that tests can try every case of it.
package rollback

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/release"
)

// A Choice is the rollback to ask for, and what else bears on it.
type Choice struct {
	Request record.Request
	// UnderWay is a rollback to the same image that has not ended. It only needs
	// waiting for, unless it is Overtaken by a release that would undo it.
	UnderWay  record.Release
	Overtaken bool
	// Undoes is a release that has not ended, and is all that the rollback undoes.
	Undoes record.Release
	// Crosses is a deploy's release since the image last ran, whose record does not say what it did to the settings.
	Crosses record.Release
}

// Choose goes back to the release with an id or, with 0, by one release.
func Choose(id int64, status record.Status, latest record.Release, history []record.Release) (c Choice, err error) {
	running, overtaken := UnderWay(status, latest)
	runningTo := cmp.Or(running.Image, running.Requested)
	switch {
	case id != 0:
		c.Request, err = To(id, status, history)
	case running.Exists():
		c.Request = record.Request{Image: runningTo, Intent: record.Rollback, Leaves: running.Leaves}
	default:
		c.Request, err = Previous(status, latest, history)
	}
	if err != nil {
		return Choice{}, err
	}
	if c.Request.Image == runningTo {
		c.UnderWay, c.Overtaken = running, overtaken
	} else if id == 0 {
		c.Undoes = Coming(status, latest)
	}
	c.Crosses = Crosses(c.Request.Image, history)
	return c, nil
}

// Previous returns the request that undoes the latest release. The history is oldest first.
// Latest is the current value of desired-image, which the controller may not have seen.
func Previous(status record.Status, latest record.Release, history []record.Release) (record.Request, error) {
	if status.Good == "" || status.Good == record.NoImage {
		return record.Request{}, errors.New("no release has succeeded in this stack, so there is nothing to roll back")
	}
	if Coming(status, latest).Exists() {
		return request(status, status.Good), nil
	}
	left, proven := map[string]bool{}, map[string]bool{}
	var earlier, succeeded []string
	for _, r := range history {
		if foundUnusable(r) {
			left[r.Requested] = true
		}
		if !r.Brought() {
			continue
		}
		if r.Intent == record.Rollback && len(succeeded) > 0 { // one written by hand does not say what it leaves
			left[succeeded[len(succeeded)-1]] = true
		}
		if r.Intent == record.Rollback { // it may run with other released sidecars than it asked for, and then stands for that release
			left[r.Requested] = true
		}
		left[r.Leaves], left[r.Image], proven[r.Image] = true, false, !r.Unproven
		succeeded = append(succeeded, r.Image)
		if r.Image == status.Good {
			earlier = succeeded
		}
	}
	if earlier == nil { // the history has yet to get the running release, or has outgrown it
		earlier = succeeded
	}
	for _, image := range slices.Backward(earlier) {
		if image != status.Good && !left[image] && proven[image] {
			return request(status, image), nil
		}
	}
	if !slices.ContainsFunc(succeeded, func(image string) bool { return image != status.Good }) {
		return record.Request{}, errors.New("the history has no earlier good image to go back to")
	}
	return record.Request{}, errors.New("the history has no earlier good image to go back to; " +
		"a rollback skips images that are unproven, that an earlier rollback moved away from, " +
		"or to which a rollback was rejected for another reason than their settings")
}

// To returns the request for the image of a given release. Ids start again if
// desired-image is deleted, so the newest with that id is meant.
func To(id int64, status record.Status, history []record.Release) (record.Request, error) {
	for _, r := range slices.Backward(history) {
		switch {
		case r.Version != id:
		case r.Intent == record.Cancel:
			return record.Request{}, fmt.Errorf("request %d was a cancel, and brought no image", id)
		case r.State != record.Succeeded:
			return record.Request{}, fmt.Errorf("release %d ended as %s, and a rollback goes only to one that succeeded", id, r.State)
		case r.Unproven && r.Image != status.Good:
			return record.Request{}, fmt.Errorf("release %d is unproven, since its image has not been seen to work; to try that image, release it", id)
		default:
			return request(status, r.Image), nil
		}
	}
	return record.Request{}, fmt.Errorf("there is no release %d among the last 100", id)
}

// Crosses returns the latest release that a deploy has brought without gates since an image last ran, or the zero Release.
func Crosses(image string, history []record.Release) (deploy record.Release) {
	for _, r := range history {
		if r.Brought() && r.Image == image {
			deploy = record.Release{}
		} else if r.Brought() && r.Intent == record.Deploy && r.Template == "" {
			deploy = r
		}
	}
	return deploy
}

// UnderWay returns the newest rollback that has not ended, or the zero Release. It is
// overtaken if a release has been asked for since, which would undo it.
func UnderWay(status record.Status, latest record.Release) (r record.Release, overtaken bool) {
	for _, r := range slices.Backward(release.Open(status, latest)) {
		if r.Intent == record.Rollback {
			return r, overtaken
		}
		overtaken = true
	}
	return record.Release{}, false
}

// Coming returns the release of another image that has not ended, or the zero Release.
func Coming(status record.Status, latest record.Release) record.Release {
	for _, r := range release.Open(status, latest) {
		if r.Intent != record.Rollback && r.Image != status.Good {
			return r
		}
	}
	return record.Release{}
}

func request(status record.Status, image string) record.Request {
	r := record.Request{Image: image, Intent: record.Rollback}
	if from := cmp.Or(Coming(status, record.Release{}).Image, status.Good); from != image && from != record.NoImage {
		r.Leaves = from
	}
	return r
}
