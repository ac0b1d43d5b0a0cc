package trial

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/ecr"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	media "github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// A layer is a file system, compressed, and its digest from before that.
type layer struct {
	blob   []byte
	diffID v1.Hash
}

// serverLayer holds only ./server, built for Fargate's default CPU.
var serverLayer = sync.OnceValues(func() (layer, error) {
	folder, err := os.MkdirTemp("", "holdfast-")
	if err != nil {
		return layer{}, err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // only temporary
	path := filepath.Join(folder, "server")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./test/harness/trial/server")
	build.Dir, build.Env = rig.Root(), append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return layer{}, fmt.Errorf("building the images' server: %w\n%s", err, out)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return layer{}, err
	}
	var plain, packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(io.MultiWriter(&plain, zipper))
	headerErr := archive.WriteHeader(&tar.Header{Name: "server", Mode: 0o755, Size: int64(len(program))})
	_, writeErr := archive.Write(program)
	closeErr := cmp.Or(archive.Close(), zipper.Close())
	diffID, _, err := v1.SHA256(&plain)
	return layer{packed.Bytes(), diffID}, cmp.Or(headerErr, writeErr, closeErr, err)
})

// Push puts an image that can really run in ECR, through ECR's own API, so that no Docker is needed.
func (h *hands) Push(repository, tag string) string {
	files := rig.Must(serverLayer())(h.t)
	config := v1.ConfigFile{
		OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers", DiffIDs: []v1.Hash{files.diffID}},
		Config: v1.Config{Entrypoint: []string{"/server"}, User: "65534", Labels: map[string]string{"tag": tag}}, // the label gives each tag its own digest
	}
	if strings.Contains(tag, "crash") {
		config.Config.Cmd = []string{"crash"}
	}
	if _, word, ok := strings.Cut(tag, "failon-"); ok {
		config.Config.Env = []string{"FAIL_ON=" + word}
	}
	manifest := rig.Must(json.Marshal(v1.Manifest{
		SchemaVersion: 2, MediaType: media.OCIManifestSchema1,
		Config: h.upload(repository, media.OCIConfigJSON, rig.Must(json.Marshal(config))(h.t)),
		Layers: []v1.Descriptor{h.upload(repository, media.OCILayer, files.blob)},
	}))(h.t)
	return h.PushManifest(repository, tag, string(manifest))
}

// upload sends a blob as one part, which ECR allows up to 20 MiB.
func (h *hands) upload(repository string, kind media.MediaType, blob []byte) v1.Descriptor {
	digest, size, err := v1.SHA256(bytes.NewReader(blob))
	rig.Check(h.t, err)
	id := rig.Must(h.ECR.InitiateLayerUpload(h.ctx, &ecr.InitiateLayerUploadInput{RepositoryName: &repository}))(h.t).UploadId
	rig.Must(h.ECR.UploadLayerPart(h.ctx, &ecr.UploadLayerPartInput{
		RepositoryName: &repository, UploadId: id, LayerPartBlob: blob, PartFirstByte: new(int64(0)), PartLastByte: new(size - 1),
	}))(h.t)
	_, err = h.ECR.CompleteLayerUpload(h.ctx, &ecr.CompleteLayerUploadInput{RepositoryName: &repository, UploadId: id, LayerDigests: []string{digest.String()}})
	if !awsclient.Is(err, "LayerAlreadyExistsException") {
		rig.Check(h.t, err)
	}
	return v1.Descriptor{MediaType: kind, Digest: digest, Size: size}
}
