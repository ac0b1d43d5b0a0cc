//go:build outside

package outside

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecr"

	"github.com/holdfast/holdfast/internal/cloud/registry"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// moto is a stock moto server on loopback. It runs no controller, so the tests write what one would.
type moto struct{ url string }

func startMoto(t *testing.T) moto {
	server := exec.Command(tool(t, "moto_server"), "--host", "127.0.0.1", "--port", "0")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "PYTHONUNBUFFERED=1", "AWS_EC2_METADATA_DISABLED=true"}
	log := rig.Must(server.StderrPipe())(t)
	rig.Check(t, server.Start())
	stop := func() { _ = server.Process.Kill() }
	t.Cleanup(func() { stop(); _ = server.Wait() })
	defer time.AfterFunc(2*time.Minute, stop).Stop()
	said := ""
	for lines := bufio.NewScanner(log); lines.Scan(); said += lines.Text() + "\n" {
		if url := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text()); url != "" {
			go io.Copy(io.Discard, log) //nolint:errcheck // only keeps the pipe from filling
			return moto{url}
		}
	}
	t.Fatalf("moto did not start:\n%s", said)
	return moto{}
}

func (m moto) config() aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &m.url, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
}

func (m moto) cloud(t *testing.T) *rig.Cloud { return rig.NewCloud(t, m.config(), time.Sleep) }

func (m moto) holdfast(t *testing.T, exit int, line string, parts ...string) rig.Result {
	t.Helper()
	cmd := exec.Command(rig.Build(t, "./cmd/holdfast"), strings.Fields(line)...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{
		"HOLDFAST_APP=shop", "AWS_ENDPOINT_URL=" + m.url, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=us-east-1",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
	result := rig.Run(t, cmd)
	wantExit(t, result, exit, parts...)
	return result
}

const motoRepository = "123456789012.dkr.ecr.us-east-1.amazonaws.com/shop/api"

func TestStockMotoAgrees(t *testing.T) {
	m := startMoto(t)
	t.Run("the CLI releases, goes back, promotes and freezes", m.cliWorks)
	t.Run("a status decided on a stale read is void", m.staleStatusIsVoid)
	t.Run("ECR pins a tag, and refuses what is missing", m.ecrLookupWorks)
}

func (m moto) cliWorks(t *testing.T) {
	c, ctx := m.cloud(t), t.Context()
	for _, service := range []record.Service{devAPI, prodAPI} {
		c.Put(service.Environment.Roster(), record.Roster{Services: []string{"api"}}.Encode())
		c.Put(service.Parameter(record.SpecRecord), record.Spec{Stack: service.StackName(), Repository: record.Repository{URI: motoRepository}}.Encode())
	}
	digest := func(n int) string { return fmt.Sprintf("sha256:%064d", n) }
	requested := func(service record.Service) record.Request {
		return rig.Must(record.ParseRequest(c.Get(service.Parameter(record.DesiredImage))))(t)
	}
	succeed := func(n int) {
		r := rig.Must(c.Store.Read(ctx, devAPI))(t)
		requests := rig.Must(c.Store.Requests(ctx, devAPI, r.Status.Checked))(t)
		rig.Equal(t, len(requests), 1)
		rig.Equal(t, requests[0].ID().Is(r.Desired.ID()), true) // the history and a plain read name the same request
		done := record.Release{ID: r.Desired.ID(), State: record.Succeeded, Image: motoRepository + "@" + digest(n), Requested: r.Desired.Value}
		rig.Check(t, c.Store.Admit(ctx, devAPI, done.Image))
		rig.Check(t, c.Store.Append(ctx, devAPI, done))
		rig.Must(c.Store.Swap(ctx, devAPI, record.Status{Release: done, Good: done.Image, Checked: done.ID, Revision: r.Status.Revision}))(t)
	}

	m.holdfast(t, 0, "release api --env dev --image v1 --no-wait", "release 1 pending")
	rig.Equal(t, requested(devAPI), record.Request{Image: "v1"})
	succeed(1)
	const releases = 55 // more than a page of history
	for n := 2; n <= releases; n++ {
		c.Request(devAPI, fmt.Sprint("v", n))
		succeed(n)
	}
	var history []record.Release
	rig.Check(t, json.Unmarshal([]byte(m.holdfast(t, 0, "history api --env dev --json").Stdout), &history))
	rig.Equal(t, len(history), releases)
	rig.Equal(t, history[0].Requested+" "+history[releases-1].Requested, "v55 v1")

	m.holdfast(t, 2, "release apj --env dev --image v1", "Services here: api")
	m.holdfast(t, 2, "release api --env deb --image v1", "Environments here: dev, prod")
	rig.Equal(t, c.Get(devAPI.Environment.Service("apj").Parameter(record.DesiredImage)), "")

	m.holdfast(t, 0, "promote api --from dev --to prod --no-wait", "release 1 pending")
	rig.Equal(t, requested(prodAPI).Image, digest(releases))

	m.holdfast(t, 0, "rollback api --env dev --no-wait", "release 56 pending")
	rig.Equal(t, requested(devAPI).Image, motoRepository+"@"+digest(releases-1))
	rig.Equal(t, requested(devAPI).Intent, record.Rollback)

	m.holdfast(t, 0, "freeze --env prod --reason sale")
	m.holdfast(t, 0, "release api --env prod --image v2 --no-wait", "will be rejected", says.FrozenBy("arn:aws:"), "sale")
	m.holdfast(t, 0, "unfreeze --env prod")
	rig.Equal(t, rig.Must(c.Store.Read(ctx, prodAPI))(t).Freeze().Frozen, false)
}

func (m moto) staleStatusIsVoid(t *testing.T) {
	s, ctx, service := m.cloud(t).Store, t.Context(), record.Environment{App: "race", Name: "dev"}.Service("api")
	rig.Must(s.Swap(ctx, service, record.Status{Good: "winner"}))(t)
	if _, err := s.Swap(ctx, service, record.Status{Good: "loser"}); !errors.Is(err, store.ErrStale) {
		t.Fatalf("the second writer got %v; want ErrStale", err)
	}
	r := rig.Must(s.Read(ctx, service))(t)
	rig.Equal(t, r.Status.Good, "winner")
	rig.Equal(t, r.StatusVoid, true)

	r.Status.Good = "next"
	rig.Must(s.Swap(ctx, service, r.Status))(t)
	rig.Check(t, s.AdmitIfAbsent(ctx, service, "first"))
	rig.Check(t, s.AdmitIfAbsent(ctx, service, "second"))
	r = rig.Must(s.Read(ctx, service))(t)
	rig.Equal(t, r.Status.Good+" "+r.Admitted.Value, "next first")
	rig.Equal(t, r.StatusVoid, false)
}

func (m moto) ecrLookupWorks(t *testing.T) {
	c := m.cloud(t)
	rig.Must(c.ECR.CreateRepository(t.Context(), &ecr.CreateRepositoryInput{RepositoryName: new("shop/api")}))(t)
	// moto holds no layers, so only an index can tell its platforms.
	const kind = "application/vnd.docker.distribution.manifest."
	_, build, _ := strings.Cut(c.PushManifest("shop/api", "arm", `{"schemaVersion":2,"mediaType":"`+kind+`v2+json","layers":[]}`), "@")
	pinned := c.PushManifest("shop/api", "v1", fmt.Sprintf(
		`{"schemaVersion":2,"mediaType":"%slist.v2+json","manifests":[{"mediaType":"%[1]sv2+json","size":1,"digest":%q,"platform":{"os":"linux","architecture":"arm64"}}]}`, kind, build))
	lookup := func(reference string) (registry.Image, error) {
		return registry.Client{AWS: m.config()}.Lookup(t.Context(), rig.Must(image.Parse(reference))(t), "")
	}
	for _, reference := range []string{motoRepository + ":v1", pinned} {
		found := rig.Must(lookup(reference))(t)
		rig.Equal(t, motoRepository+"@"+found.Digest, pinned)
		rig.Equal(t, found.Lacks("amd64") && !found.Lacks("arm64"), true)
	}
	for reference, advice := range map[string]string{motoRepository + ":v2": "push the image", motoRepository + "-gone:v1": "deploy the registry stack"} {
		_, err := lookup(reference)
		rig.Refused(t, err, advice)
		_, definite := errors.AsType[model.Refusal](err)
		rig.Equal(t, definite, true)
	}
}
