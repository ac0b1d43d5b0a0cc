package image

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/says"
)

func TestResolve(t *testing.T) {
	const repository = "ghcr.io/acme/api"
	digest := "sha256:" + strings.Repeat("a", 64)
	for request, want := range map[string]string{
		"v1":                              repository + ":v1",
		" v1\r\n":                         repository + ":v1",
		strings.Repeat("b", 40):           repository + ":" + strings.Repeat("b", 40),
		digest:                            repository + "@" + digest,
		"@" + digest:                      repository + "@" + digest,
		"v1@" + digest:                    repository + "@" + digest,
		repository + ":v1":                repository + ":v1",
		repository + ":v1@" + digest:      repository + "@" + digest,
		"nginx:1":                         "docker.io/library/nginx:1",
		"nginx@" + digest:                 "docker.io/library/nginx@" + digest,
		"":                                "names no image",
		repository:                        says.NoTagOrDigest(repository),
		repository + ":" + digest:         says.NotImageReference,
		"sha256:abc":                      "is too short",
		"v1 v2":                           says.NotImageReference,
		"ghcr.io/acme/api-evil:v1":        says.ForeignRepository,
		"example.com/ghcr.io/acme/api:v1": says.ForeignRepository,
	} {
		ref, err := Resolve(request, repository, "docker.io/library/nginx")
		if err == nil && ref.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("Resolve(%q) = %s, %v; want %s", request, ref, err, want)
		}
	}
}

func TestInECR(t *testing.T) {
	for uri, want := range map[string]string{
		"111111111111.dkr.ecr.eu-west-1.amazonaws.com/a/b":           "arn:aws:ecr:eu-west-1:111111111111:repository/a/b",
		"111111111111.dkr.ecr.cn-north-1.amazonaws.com.cn/a":         "arn:aws-cn:ecr:cn-north-1:111111111111:repository/a",
		"111111111111.dkr.ecr.eu-west-1.amazonaws.com.example.com/a": "",
		"public.ecr.aws/nginx/nginx":                                 "",
	} {
		if got, ok := InECR(uri); ok != (want != "") || ok && got.ARN() != want {
			t.Errorf("InECR(%s) = %s, %t; want %q", uri, got.ARN(), ok, want)
		}
	}
}

func FuzzResolve(f *testing.F) {
	f.Add("v1@sha256:" + strings.Repeat("a", 64))
	f.Add("ghcr.io/acme/other:v1")
	f.Fuzz(func(t *testing.T, request string) {
		if ref, err := Resolve(request, "ghcr.io/acme/api"); err == nil && (ref.Repository != "ghcr.io/acme/api" || ref.Tag+ref.Digest == "") {
			t.Errorf("%q gave %+v", request, ref)
		}
	})
}
