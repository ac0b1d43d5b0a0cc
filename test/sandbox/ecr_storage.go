package sandbox

import (
	"cmp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"
)

func (i *image) archived() bool { return i.status == ecrtypes.ImageStatusArchived }

// pull records a task's pull. Of an index, a task also pulls the child for its CPU, here the first.
func (repo *repository) pull(i *image, now time.Time) {
	i.pulledAt = &now
	for _, listed := range i.Manifests {
		if child := repo.find(listed.Digest, ""); child != nil {
			repo.pull(child, now)
			return
		}
	}
}

// withStatus returns the images that a listing shows. By default those are the active ones.
func (repo *repository) withStatus(filter ecrtypes.ImageStatusFilter) []*image {
	filter = cmp.Or(filter, ecrtypes.ImageStatusFilterActive)
	return slices.DeleteFunc(slices.Clone(repo.images), func(i *image) bool {
		return filter != ecrtypes.ImageStatusFilterAny && string(filter) != string(i.status)
	})
}

// updateImageStorageClass restores an image at once, where AWS takes a while.
func updateImageStorageClass(r *request, in *ecr.UpdateImageStorageClassInput) (*ecr.UpdateImageStorageClassOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err != nil {
		return nil, err
	}
	id := deref(in.ImageId)
	found := repo.find(deref(id.ImageDigest), deref(id.ImageTag))
	switch {
	case found == nil:
		return nil, fail("ImageNotFoundException", "The image does not exist within the repository with name '%s'", *repo.RepositoryName)
	case in.TargetStorageClass == ecrtypes.TargetStorageClassArchive:
		found.status = ecrtypes.ImageStatusArchived
	case found.archived():
		found.status, found.activatedAt = ecrtypes.ImageStatusActive, new(r.now)
	}
	return &ecr.UpdateImageStorageClassOutput{
		RegistryId: repo.RegistryId, RepositoryName: repo.RepositoryName, ImageId: in.ImageId, ImageStatus: found.status,
	}, nil
}
