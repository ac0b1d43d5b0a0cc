package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"
)

var ecrOperations = operations{
	"BatchDeleteImage":        handle(batchDeleteImage),
	"BatchGetImage":           handle(batchGetImage),
	"CompleteLayerUpload":     handle(completeLayerUpload),
	"CreateRepository":        handle(createRepository),
	"DeleteRepository":        handle(deleteRepository),
	"DescribeImages":          handle(describeImages),
	"DescribeRepositories":    handle(describeRepositories),
	"GetDownloadUrlForLayer":  handle(getDownloadURLForLayer),
	"InitiateLayerUpload":     handle(initiateLayerUpload),
	"ListTagsForResource":     handle(listRepositoryTags),
	"PutImage":                handle(putImage),
	"UpdateImageStorageClass": handle(updateImageStorageClass),
	"UploadLayerPart":         handle(uploadLayerPart),
}

type repository struct {
	ecrtypes.Repository
	images []*image // oldest first
	layers map[string][]byte
	tags   []map[string]string
}

type image struct {
	digest, manifest, mediaType string
	tags                        []string
	pushedAt                    time.Time
	status                      ecrtypes.ImageStatus
	pulledAt, activatedAt       *time.Time
	links
}

// Manifest returns the text of an image with no layers. Each tag gives another digest.
func Manifest(tag string) string {
	return fmt.Sprintf(`{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","annotations":{"tag":%q}}`, tag)
}

// links are the other manifests that one names.
type links struct {
	Manifests []descriptor
	Subject   descriptor
}

type descriptor struct{ Digest string }

// mostImageIDs is the size of a batch.
const mostImageIDs = 100

func checkImageIDs(ids []ecrtypes.ImageIdentifier) error {
	if len(ids) < 1 || len(ids) > mostImageIDs {
		return fail("InvalidParameterException", "Invalid parameter at 'imageIds' failed to satisfy constraint: 'Member must have length between 1 and %d'", mostImageIDs)
	}
	return nil
}

// find takes a digest, a tag, or both, which must then agree.
func (repo *repository) find(digest, tag string) *image {
	for _, i := range repo.images {
		if (digest != "" || tag != "") && (digest == "" || i.digest == digest) && (tag == "" || slices.Contains(i.tags, tag)) {
			return i
		}
	}
	return nil
}

var ecrHost = regexp.MustCompile(`^(\d{12})\.dkr\.ecr\.([a-z0-9-]+)\.amazonaws\.com/(.+)$`)

// pullImage finds an image for a task; pinned overrides its tag. Every image outside ECR exists.
func (s *Sandbox) pullImage(reference, pinned string) (pulledImage, bool) {
	name, digest, _ := strings.Cut(reference, "@")
	_, tag, tagged := strings.Cut(lastPart(name, "/"), ":")
	if tagged {
		name = strings.TrimSuffix(name, ":"+tag)
	}
	parts := ecrHost.FindStringSubmatch(name)
	if parts == nil {
		tags := []string{tag}
		if s.imageTags != nil {
			tags = append(tags, s.imageTags(reference)...)
		}
		return pulledImage{cmp.Or(digest, "sha256:"+hash([]byte(reference))), tags}, true
	}
	tag = cmp.Or(tag, "latest")
	if digest = cmp.Or(digest, pinned); digest != "" {
		tag = ""
	}
	if repo := s.regionAt(location{parts[1], parts[2]}).repositories[parts[3]]; repo != nil {
		if found := repo.find(digest, tag); found != nil && !found.archived() {
			repo.pull(found, s.now)
			return pulledImage{found.digest, slices.Clone(found.tags)}, true
		}
	}
	return pulledImage{}, false
}

// putRepository creates a repository, or changes one and keeps its images.
func (r *region) putRepository(name string, mutability ecrtypes.ImageTagMutability) *repository {
	if r.repositories[name] == nil {
		r.repositories[name] = &repository{layers: map[string][]byte{}, Repository: ecrtypes.Repository{
			RegistryId: &r.account, RepositoryName: &name, RepositoryArn: new(r.arn("ecr", "repository/"+name)), CreatedAt: new(r.now),
			RepositoryUri: new(r.account + ".dkr.ecr." + r.regionName + ".amazonaws.com/" + name),
		}}
	}
	r.repositories[name].ImageTagMutability = cmp.Or(mutability, ecrtypes.ImageTagMutabilityMutable)
	return r.repositories[name]
}

type repositoryProperties struct {
	ImageTagMutability ecrtypes.ImageTagMutability
	Tags               []map[string]string
}

var repositoryProvider = provider{
	nameProperty: "RepositoryName",
	exists:       func(r *region, name string) bool { return r.repositories[name] != nil },
	put: simple(func(r *region, res *resource, p repositoryProperties) error {
		repo := r.putRepository(strings.ToLower(res.name), p.ImageTagMutability)
		repo.tags = p.Tags
		res.identify(*repo.RepositoryName, *repo.RepositoryArn)
		res.attributes = map[string]any{"RepositoryUri": *repo.RepositoryUri}
		return nil
	}),
	remove: func(r *region, res *resource) (wait, error) {
		if len(r.repositories[res.physicalID].images) > 0 && stringly(res.properties["EmptyOnDelete"]) != "true" {
			return nil, invalid("The repository with name '%s' in registry with id '%s' cannot be deleted because it still contains images", res.physicalID, r.account)
		}
		delete(r.repositories, res.physicalID)
		return nil, nil
	},
}

func (r *request) registry(id *string) *region {
	return r.regionAt(location{cmp.Or(deref(id), r.account), r.regionName})
}

func (r *request) existingRepository(registryID, name *string) (*repository, error) {
	registry := r.registry(registryID)
	if err := r.authorize(nil, registry.arn("ecr", "repository/"+deref(name))); err != nil {
		return nil, err
	}
	if repo := registry.repositories[deref(name)]; repo != nil {
		return repo, nil
	}
	return nil, fail("RepositoryNotFoundException", "The repository with name '%s' does not exist in the registry with id '%s'", deref(name), registry.account)
}

func createRepository(r *request, in *ecr.CreateRepositoryInput) (*ecr.CreateRepositoryOutput, error) {
	switch _, err := r.existingRepository(in.RegistryId, in.RepositoryName); {
	case err == nil:
		return nil, fail("RepositoryAlreadyExistsException", "The repository with name '%s' already exists", *in.RepositoryName)
	case errorCode(err) != "RepositoryNotFoundException":
		return nil, err
	}
	return &ecr.CreateRepositoryOutput{Repository: &r.registry(in.RegistryId).putRepository(deref(in.RepositoryName), in.ImageTagMutability).Repository}, nil
}

func deleteRepository(r *request, in *ecr.DeleteRepositoryInput) (*ecr.DeleteRepositoryOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err != nil {
		return nil, err
	}
	if len(repo.images) > 0 && !in.Force {
		return nil, fail("RepositoryNotEmptyException", "The repository with name '%s' cannot be deleted because it still contains images", *in.RepositoryName)
	}
	delete(r.registry(in.RegistryId).repositories, *in.RepositoryName)
	return &ecr.DeleteRepositoryOutput{Repository: &repo.Repository}, nil
}

func describeRepositories(r *request, in *ecr.DescribeRepositoriesInput) (*ecr.DescribeRepositoriesOutput, error) {
	var all []ecrtypes.Repository
	for _, name := range in.RepositoryNames {
		repo, err := r.existingRepository(in.RegistryId, &name)
		if err != nil {
			return nil, err
		}
		all = append(all, repo.Repository)
	}
	if registry := r.registry(in.RegistryId); all == nil {
		if err := r.authorize(nil, registry.arn("ecr", "repository/*")); err != nil {
			return nil, err
		}
		for _, name := range sortedKeys(registry.repositories) {
			all = append(all, registry.repositories[name].Repository)
		}
	}
	all, next, err := page(all, in.NextToken, in.MaxResults, 100, 1000)
	return &ecr.DescribeRepositoriesOutput{Repositories: all, NextToken: next}, err
}

var repositoryARN = regexp.MustCompile(`^arn:[a-z-]+:ecr:([a-z0-9-]+):(\d{12}):repository/(.+)$`)

// repositoryTags holds maps, since a tag's Key and Value are the only names that ECR starts with a capital.
type repositoryTags struct{ Tags []map[string]string }

func listRepositoryTags(r *request, in *ecr.ListTagsForResourceInput) (*repositoryTags, error) {
	parts := repositoryARN.FindStringSubmatch(deref(in.ResourceArn))
	if parts == nil || parts[1] != r.regionName {
		return nil, fail("InvalidParameterException", "Invalid parameter at 'resourceArn' failed to satisfy constraint: 'Invalid ARN'")
	}
	repo, err := r.existingRepository(&parts[2], &parts[3])
	if err != nil {
		return nil, err
	}
	return &repositoryTags{repo.tags}, nil
}

func (repo *repository) describe(i *image, tag *string) ecrtypes.Image {
	return ecrtypes.Image{
		RegistryId: repo.RegistryId, RepositoryName: repo.RepositoryName, ImageManifest: &i.manifest, ImageManifestMediaType: &i.mediaType,
		ImageId: &ecrtypes.ImageIdentifier{ImageDigest: &i.digest, ImageTag: tag},
	}
}

// putImage does not look for the manifest's layers, so that a test can push an image in one call.
func putImage(r *request, in *ecr.PutImageInput) (*ecr.PutImageOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err != nil {
		return nil, err
	}
	manifest, tag := deref(in.ImageManifest), deref(in.ImageTag)
	digest := "sha256:" + hash([]byte(manifest))
	var header struct {
		MediaType string
		links
	}
	pushed, holder := repo.find(digest, ""), repo.find("", tag)
	switch {
	case json.Unmarshal([]byte(manifest), &header) != nil:
		return nil, fail("InvalidParameterException", "Invalid parameter at 'ImageManifest' failed to satisfy constraint: 'Invalid JSON syntax'")
	case in.ImageDigest != nil && *in.ImageDigest != digest:
		return nil, fail("ImageDigestDoesNotMatchException", "The manifest's digest is %s, not %s", digest, *in.ImageDigest)
	case pushed != nil && (tag == "" || pushed == holder):
		return nil, fail("ImageAlreadyExistsException", "Image with digest '%s' and tag '%s' already exists in the repository with name '%s'", digest, tag, *repo.RepositoryName)
	case holder != nil && strings.HasPrefix(string(repo.ImageTagMutability), "IMMUTABLE"):
		return nil, fail("ImageTagAlreadyExistsException", "The image tag '%s' already exists in the '%s' repository and cannot be overwritten because the tag is immutable.", tag, *repo.RepositoryName)
	case holder != nil:
		holder.untag(tag)
	}
	if pushed == nil {
		mediaType := cmp.Or(header.MediaType, deref(in.ImageManifestMediaType), "application/vnd.oci.image.manifest.v1+json")
		pushed = &image{digest: digest, manifest: manifest, mediaType: mediaType, pushedAt: r.now, status: ecrtypes.ImageStatusActive, links: header.links}
		repo.images = append(repo.images, pushed)
	}
	if tag != "" {
		pushed.tags = append(pushed.tags, tag)
	}
	return &ecr.PutImageOutput{Image: new(repo.describe(pushed, in.ImageTag))}, nil
}

func (i *image) untag(tag string) {
	i.tags = slices.DeleteFunc(i.tags, func(other string) bool { return other == tag })
}

// each visits the images that exist, and returns a failure for each that does not.
func (repo *repository) each(ids []ecrtypes.ImageIdentifier, visit func(*image, *string)) (failures []ecrtypes.ImageFailure) {
	for _, id := range ids {
		if found := repo.find(deref(id.ImageDigest), deref(id.ImageTag)); found != nil {
			visit(found, id.ImageTag)
		} else {
			failures = append(failures, ecrtypes.ImageFailure{ImageId: &id, FailureCode: ecrtypes.ImageFailureCodeImageNotFound, FailureReason: new("Requested image not found")})
		}
	}
	return failures
}

func batchGetImage(r *request, in *ecr.BatchGetImageInput) (*ecr.BatchGetImageOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err := cmp.Or(err, checkImageIDs(in.ImageIds)); err != nil {
		return nil, err
	}
	out := &ecr.BatchGetImageOutput{}
	missing := repo.each(in.ImageIds, func(i *image, tag *string) {
		if i.archived() {
			out.Failures = append(out.Failures, ecrtypes.ImageFailure{
				ImageId: &ecrtypes.ImageIdentifier{ImageDigest: &i.digest, ImageTag: tag}, FailureCode: ecrtypes.ImageFailureCodeImageInaccessible,
				FailureReason: new("Requested image is archived"),
			})
			return
		}
		i.pulledAt = new(r.now)
		out.Images = append(out.Images, repo.describe(i, tag))
	})
	out.Failures = append(out.Failures, missing...)
	return out, nil
}

func batchDeleteImage(r *request, in *ecr.BatchDeleteImageInput) (*ecr.BatchDeleteImageOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err := cmp.Or(err, checkImageIDs(in.ImageIds)); err != nil {
		return nil, err
	}
	out, before := &ecr.BatchDeleteImageOutput{}, slices.Clone(repo.images) // a batch has no order
	missing := repo.each(in.ImageIds, func(i *image, tag *string) {
		// AWS does not say that an archived index guards its children.
		lists := func(index *image) bool {
			return !index.archived() && slices.Contains(index.Manifests, descriptor{i.digest})
		}
		if tag == nil && slices.ContainsFunc(before, lists) {
			out.Failures = append(out.Failures, ecrtypes.ImageFailure{
				ImageId: &ecrtypes.ImageIdentifier{ImageDigest: &i.digest}, FailureCode: ecrtypes.ImageFailureCodeImageReferencedByManifestList,
				FailureReason: new("Requested image referenced by manifest list"),
			})
			return
		}
		if i.untag(deref(tag)); tag == nil || len(i.tags) == 0 {
			repo.images = slices.DeleteFunc(repo.images, func(other *image) bool { return other == i })
		}
		out.ImageIds = append(out.ImageIds, ecrtypes.ImageIdentifier{ImageDigest: &i.digest, ImageTag: tag})
	})
	out.Failures = append(out.Failures, missing...)
	return out, nil
}

func describeImages(r *request, in *ecr.DescribeImagesInput) (*ecr.DescribeImagesOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err != nil {
		return nil, err
	}
	filter := deref(in.Filter)
	if filter.TagStatus != "" {
		return nil, r.lacks("ecr:DescribeImages with a filter on tags")
	}
	var images []*image
	if failures := repo.each(in.ImageIds, func(i *image, _ *string) { images = append(images, i) }); failures != nil {
		id := failures[0].ImageId
		return nil, fail("ImageNotFoundException", "The image with imageId {imageDigest:'%s', imageTag:'%s'} does not exist within the repository with name '%s' in the registry with id '%s'",
			cmp.Or(deref(id.ImageDigest), "null"), cmp.Or(deref(id.ImageTag), "null"), *repo.RepositoryName, *repo.RegistryId)
	}
	if images == nil {
		images = repo.withStatus(filter.ImageStatus)
	}
	images, next, err := page(images, in.NextToken, in.MaxResults, 100, 1000)
	out := &ecr.DescribeImagesOutput{NextToken: next}
	for _, i := range images {
		out.ImageDetails = append(out.ImageDetails, ecrtypes.ImageDetail{
			RegistryId: repo.RegistryId, RepositoryName: repo.RepositoryName,
			ImageDigest: &i.digest, ImageTags: i.tags, ImagePushedAt: &i.pushedAt, ImageManifestMediaType: &i.mediaType,
			SubjectManifestDigest: optional(i.Subject.Digest), ImageStatus: i.status, LastRecordedPullTime: i.pulledAt, LastActivatedAt: i.activatedAt,
		})
	}
	return out, err
}
