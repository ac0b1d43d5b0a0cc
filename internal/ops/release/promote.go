package release

import (
	"errors"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/record"
)

// The reasons why an environment has no image to promote.
var (
	ErrNoneSucceeded = errors.New("no release has succeeded")
	ErrImageFailed   = errors.New("its tasks kept stopping, or it did not pass its post-release task")
)

// Promotion returns the request for the good image of a service in another environment. It names
// the digest alone, since the environment that gets it may pull from a replica of the repository.
func Promotion(source record.Status) (record.Request, error) {
	good, err := image.Parse(source.Good)
	if err != nil || good.Digest == "" {
		return record.Request{}, ErrNoneSucceeded
	}
	if source.GoodProof == record.Crashing || source.GoodTest == record.Failed {
		return record.Request{}, ErrImageFailed
	}
	return record.Request{Image: good.Digest}, nil
}
