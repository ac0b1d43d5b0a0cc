package scenarios

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
)

func TestReleaseFromAnotherRegistryOutlastsItsOutage(t *testing.T) {
	var down atomic.Bool
	inner := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		inner.ServeHTTP(w, r)
	}))
	defer server.Close()
	repository := strings.TrimPrefix(server.URL, "http://") + "/acme/api"
	rig.Check(t, remote.Write(rig.Must(name.ParseReference(repository+":v1"))(t), empty.Image))
	w := newWorld(t, rig.Edit(t, shop, "{ecr: shop/api}", "{repository: '"+repository+"'}"), sim.Options{})

	down.Store(true)
	request := w.Request(api, "v1")
	w.ends(worker, w.Request(worker, "v1"), record.Succeeded) // one broken service holds up no other
	w.minutes(5)
	rig.Equal(t, w.Status(api).State, record.Pending)
	rig.Contains(t, w.Status(api).Reason, "will be tried again")

	down.Store(false)
	w.ends(api, request, record.Succeeded)
	w.holds(api, repository+"@"+rig.Must(empty.Image.Digest())(t).String(), 2)

	t.Log("nor does it hold up a rollback to the image that runs")
	down.Store(true)
	stuck := w.Request(api, "v2")
	w.ends(api, w.Request(api, rollbackTo(w.Status(api).Good)), record.Succeeded)
	w.ends(api, stuck, record.Superseded, "before this one could be checked")
}

func TestSingleImageInECRForAnotherCPUIsRejected(t *testing.T) {
	w := newWorld(t, rig.Edit(t, shop, "    port: 8080\n", "    port: 8080\n    architecture: arm64\n"), sim.Options{})
	for architecture, want := range map[string]record.State{"amd64": record.Rejected, "arm64": record.Succeeded} {
		config := []byte(`{"os": "linux", "architecture": "` + architecture + `"}`)
		digest, repository := fmt.Sprintf("sha256:%x", sha256.Sum256(config)), aws.String("shop/api")
		upload := rig.Must(w.ECR.InitiateLayerUpload(ctx, &ecr.InitiateLayerUploadInput{RepositoryName: repository}))(t).UploadId
		rig.Must(w.ECR.UploadLayerPart(ctx, &ecr.UploadLayerPartInput{
			RepositoryName: repository, UploadId: upload, LayerPartBlob: config, PartFirstByte: aws.Int64(0), PartLastByte: aws.Int64(int64(len(config) - 1)),
		}))(t)
		rig.Must(w.ECR.CompleteLayerUpload(ctx, &ecr.CompleteLayerUploadInput{RepositoryName: repository, UploadId: upload, LayerDigests: []string{digest}}))(t)
		w.PushManifest("shop/api", architecture, `{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json", "config": {"digest": "`+digest+`"}}`)
		w.ends(api, w.Request(api, architecture), want)
	}
}
