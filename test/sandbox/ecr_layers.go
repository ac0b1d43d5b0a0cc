package sandbox

import (
	"maps"
	"net/http"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecr"
)

func (s *Sandbox) beginUpload() string {
	id := s.newUUID()
	s.uploads[id] = map[int][]byte{}
	return id
}

// finishUpload joins an upload's parts in the order of their keys.
func (s *Sandbox) finishUpload(id string) ([]byte, bool) {
	parts, ok := s.uploads[id]
	delete(s.uploads, id)
	data := []byte{}
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		data = append(data, parts[key]...)
	}
	return data, ok
}

func initiateLayerUpload(r *request, in *ecr.InitiateLayerUploadInput) (*ecr.InitiateLayerUploadOutput, error) {
	if _, err := r.existingRepository(in.RegistryId, in.RepositoryName); err != nil {
		return nil, err
	}
	return &ecr.InitiateLayerUploadOutput{UploadId: new(r.beginUpload()), PartSize: new(int64(10 << 20))}, nil
}

func uploadLayerPart(r *request, in *ecr.UploadLayerPartInput) (*ecr.UploadLayerPartOutput, error) {
	if _, err := r.existingRepository(in.RegistryId, in.RepositoryName); err != nil {
		return nil, err
	}
	parts, ok := r.uploads[deref(in.UploadId)]
	if !ok {
		return nil, fail("UploadNotFoundException", "Upload %s not found", deref(in.UploadId))
	}
	parts[int(deref(in.PartFirstByte))] = in.LayerPartBlob
	return &ecr.UploadLayerPartOutput{UploadId: in.UploadId, LastByteReceived: in.PartLastByte}, nil
}

func completeLayerUpload(r *request, in *ecr.CompleteLayerUploadInput) (*ecr.CompleteLayerUploadOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err != nil {
		return nil, err
	}
	data, ok := r.finishUpload(deref(in.UploadId))
	digest := "sha256:" + hash(data)
	switch {
	case !ok:
		return nil, fail("UploadNotFoundException", "Upload %s not found", deref(in.UploadId))
	case !slices.Contains(in.LayerDigests, digest):
		return nil, fail("InvalidLayerException", "The layer's digest is %s, not %v", digest, in.LayerDigests)
	case repo.layers[digest] != nil:
		return nil, fail("LayerAlreadyExistsException", "The layer %s already exists in the repository", digest)
	}
	repo.layers[digest] = data
	return &ecr.CompleteLayerUploadOutput{UploadId: in.UploadId, LayerDigest: &digest}, nil
}

func getDownloadURLForLayer(r *request, in *ecr.GetDownloadUrlForLayerInput) (*ecr.GetDownloadUrlForLayerOutput, error) {
	repo, err := r.existingRepository(in.RegistryId, in.RepositoryName)
	if err != nil {
		return nil, err
	}
	data, ok := repo.layers[deref(in.LayerDigest)]
	if !ok {
		return nil, fail("LayersNotFoundException", "The layer %s does not exist in the repository with name '%s'", deref(in.LayerDigest), *repo.RepositoryName)
	}
	token := hash(data)
	r.downloads[token] = data
	return &ecr.GetDownloadUrlForLayerOutput{DownloadUrl: new(r.endpoint + downloadPath + token), LayerDigest: in.LayerDigest}, nil
}

func (s *Sandbox) download(token string) response {
	if data, ok := s.downloads[token]; ok {
		return reply(http.StatusOK, "application/octet-stream", data)
	}
	return reply(http.StatusForbidden, "text/plain", []byte("unknown download URL\n"))
}
