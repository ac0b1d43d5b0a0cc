package prune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	media "github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// mostPerCall is how many images ECR takes in a batch.
const mostPerCall = 100

type registry struct{ ecr *ecr.Client }

func (p Pruner) registry() registry { return registry{ecr.NewFromConfig(p.Registry)} }

// read returns those of the named repositories that the registry stack owns.
func (r registry) read(ctx context.Context, names, owned []string) ([]Repository, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(owned, name) })
	return awsclient.ReadEach(ctx, names, r.repository)
}

func (r registry) repository(ctx context.Context, name string) (Repository, error) {
	repository := Repository{Name: name}
	described, err := r.ecr.DescribeRepositories(ctx, &ecr.DescribeRepositoriesInput{RepositoryNames: []string{name}})
	if err != nil {
		return repository, err
	}
	for _, found := range described.Repositories {
		repository.URI = aws.ToString(found.RepositoryUri)
	}
	pages := ecr.NewDescribeImagesPaginator(r.ecr, &ecr.DescribeImagesInput{
		RepositoryName: &name, MaxResults: aws.Int32(1000), Filter: &types.DescribeImagesFilter{ImageStatus: types.ImageStatusFilterAny},
	})
	details, err := awsclient.All(ctx, pages, func(page *ecr.DescribeImagesOutput) []types.ImageDetail { return page.ImageDetails })
	if err != nil {
		return repository, err
	}
	var indexes []string
	archived := map[string]bool{}
	for _, found := range details {
		image := imageOf(found)
		if _, seen := archived[image.Digest]; seen { // a push between two pages may repeat an image
			continue
		}
		archived[image.Digest] = image.Archived
		repository.Images = append(repository.Images, image)
		if isIndex(found) {
			indexes = append(indexes, image.Digest)
		}
	}
	children, err := r.children(ctx, name, indexes, archived)
	for i, image := range repository.Images {
		listed, read := children[image.Digest]
		repository.Images[i].Children, repository.Images[i].Sealed = listed, !read && slices.Contains(indexes, image.Digest)
	}
	return repository, err
}

func isIndex(found types.ImageDetail) bool {
	return media.MediaType(aws.ToString(found.ImageManifestMediaType)).IsIndex()
}

func imageOf(found types.ImageDetail) Image {
	image := Image{
		Digest: aws.ToString(found.ImageDigest), Tags: slices.Sorted(slices.Values(found.ImageTags)),
		PushedAt: aws.ToTime(found.ImagePushedAt).UTC(), Subject: aws.ToString(found.SubjectManifestDigest),
		Archived:   found.ImageStatus == types.ImageStatusArchived || found.ImageStatus == types.ImageStatusActivating,
		RestoredAt: aws.ToTime(found.LastActivatedAt),
	}
	// ECR counts prune's own read of an index as a pull. Whoever really pulls an index pulls a child too.
	if !isIndex(found) {
		image.PulledAt = aws.ToTime(found.LastRecordedPullTime)
	}
	return image
}

// children returns what each index lists, and has no entry for one that ECR withholds.
// Other manifests are not read, since ECR counts a read as a pull.
func (r registry) children(ctx context.Context, name string, indexes []string, archived map[string]bool) (map[string][]string, error) {
	children := map[string][]string{}
	for batch := range slices.Chunk(indexes, mostPerCall) {
		out, err := r.ecr.BatchGetImage(ctx, &ecr.BatchGetImageInput{
			RepositoryName: &name, ImageIds: identifiers(batch),
			AcceptedMediaTypes: []string{string(media.OCIImageIndex), string(media.DockerManifestList)},
		})
		if err != nil {
			return nil, err
		}
		failures := slices.DeleteFunc(out.Failures, func(f types.ImageFailure) bool { return archived[digestOf(f)] })
		if err := refusals("read", name, failures); err != nil {
			return nil, err
		}
		for _, found := range out.Images {
			digest := aws.ToString(found.ImageId.ImageDigest)
			index, err := v1.ParseIndexManifest(strings.NewReader(aws.ToString(found.ImageManifest)))
			if err != nil {
				return nil, fmt.Errorf("reading the index %s@%s: %w", name, digest, err)
			}
			children[digest] = nil
			for _, child := range index.Manifests {
				children[digest] = append(children[digest], child.Digest.String())
			}
		}
	}
	return children, nil
}

// remove deletes images by digest, and marks those that are gone. It stops at the first batch that does not go whole.
func (r registry) remove(ctx context.Context, name string, images []Image) error {
	gone := map[string]bool{}
	defer func() {
		for i := range images {
			images[i].Deleted = gone[images[i].Digest]
		}
	}()
	for _, turn := range inTurns(images) {
		for batch := range slices.Chunk(turn, mostPerCall) {
			out, err := r.ecr.BatchDeleteImage(ctx, &ecr.BatchDeleteImageInput{RepositoryName: &name, ImageIds: identifiers(batch)})
			if err != nil {
				return err
			}
			for _, digest := range batch {
				gone[digest] = !slices.ContainsFunc(out.Failures, func(f types.ImageFailure) bool { return refused(f) && digestOf(f) == digest })
			}
			if err := refusals("delete", name, out.Failures); err != nil {
				return err
			}
		}
	}
	return nil
}

func identifiers(digests []string) (ids []types.ImageIdentifier) {
	for _, digest := range digests {
		ids = append(ids, types.ImageIdentifier{ImageDigest: &digest})
	}
	return ids
}

// refused tells a failure from an image that has gone anyway, as ECR itself removes the referrers of a deleted one.
func refused(f types.ImageFailure) bool { return f.FailureCode != types.ImageFailureCodeImageNotFound }

func digestOf(f types.ImageFailure) string {
	if f.ImageId == nil {
		return ""
	}
	return aws.ToString(f.ImageId.ImageDigest)
}

func refusals(verb, repository string, failures []types.ImageFailure) error {
	var all []error
	for _, f := range failures {
		if refused(f) {
			all = append(all, fmt.Errorf("ECR did not %s %s@%s: %s: %s", verb, repository, digestOf(f), f.FailureCode, aws.ToString(f.FailureReason)))
		}
	}
	return errors.Join(all...)
}
