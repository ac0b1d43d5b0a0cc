package taskdef

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// unknownImages holds ways in which a container does not give its image.
var unknownImages = []string{
	``, `, "image": ""`, `, "image": " "`, `, "image": null`, `, "image": "<IMAGE>"`, `, "image": "${X}"`, `, "image": "$X"`,
	`, "image": "{{ .Image }}"`, `, "image": "<%= image %>"`, `, "image": "%IMAGE%"`, `, "image": "IMAGE_URI"`,
	`, "image": "placeholder"`, `, "image": "acme/api:${TAG}"`, `, "image": "acme/api:IMAGE_TAG"`, `, "image": {"Ref": "Image"}`,
}

func TestUnknownImageIsAskedForOrLeftOutAndNeverTakenForAnother(t *testing.T) {
	for _, unknown := range unknownImages {
		text := fmt.Sprintf(`{"containerDefinitions": [{"name": "web"%s}, {"name": "index"%[1]s}]}`, unknown)
		_, err := Import([]draft.File{{Name: "task.json", Text: []byte(text)}}, draft.Options{Containers: []string{"web"}})
		rig.Contains(t, fmt.Sprint(err), "with --image")

		s, notes := imported(t, text, draft.Options{Containers: []string{"web"}, Image: "ghcr.io/acme/api:1"})
		rig.Alike(t, len(s.Sidecars), 0)
		rig.Contains(t, notes, "not carried: containerDefinitions[1]: the image of index")
		rig.Lacks(t, notes, "follows each release")
	}
}

func TestImageThatTheGivenOneShowsToBeAPlaceholderIsUnknownInASidecarToo(t *testing.T) {
	for written, sidecars := range map[string]int{
		"xxx": 0, "set-by-pipeline": 0, "n/a": 0, "public.ecr.aws/docker/library/busybox:latest": 0,
		"ghcr.io/acme/api:0": 1, "old.example.com/api:0": 1, "api": 1,
	} {
		t.Run(written, func(t *testing.T) {
			text := fmt.Sprintf(`{"containerDefinitions": [{"name": "web", "image": %q}, {"name": "index", "image": %[1]q}]}`, written)
			s, notes := imported(t, text, draft.Options{Containers: []string{"web"}, Image: "ghcr.io/acme/api:1"})
			rig.Alike(t, len(s.Sidecars), sidecars)
			rig.Alike(t, strings.Contains(notes, "not carried: containerDefinitions[1]: the image of index"), sidecars == 0)
		})
	}
}

func TestSidecarWithTheGivenImageFollowsEachRelease(t *testing.T) {
	s, _ := imported(t, `{"containerDefinitions": [{"name": "web", "image": ""}, {"name": "cron", "image": "acme/api:1"}]}`,
		draft.Options{Containers: []string{"web"}, Image: "docker.io/acme/api:1"})
	rig.Alike(t, slices.Collect(maps.Keys(s.Sidecars)), []string{"cron"})
	rig.Alike(t, []int{len(s.Sidecars["cron"].Image), len(s.ReleasedSidecars())}, []int{0, 0})
}

func TestReportSaysNothingOfAProxyThatIsLeftOutButWhereRoutesWouldLead(t *testing.T) {
	for _, cause := range []string{`"image": "${FRONT}"`, `"image": "ghcr.io/acme/front:7", "memory": 2`} {
		s, notes := imported(t, definition(`, "portMappings": [{"containerPort": 9000}], "dependsOn": [{"containerName": "nginx", "condition": "START"}]},
{"name": "nginx", "portMappings": [{"containerPort": 80}], "healthCheck": {"command": ["CMD", "ping"]}, "novelty": 1,
 "environment": [{"name": "DB_PASSWORD", "value": "hunter2x"}], "restartPolicy": {"enabled": true}, `+cause, ""),
			draft.Options{Containers: []string{"web"}})
		rig.Alike(t, []any{s.Target, len(s.Sidecars), len(s.After)}, []any{"", 0, 0})
		rig.Contains(t, notes, "without nginx on port 80, routes would reach the app's port 9000",
			"dependsOn[0]: the container that it names is not carried")
		rig.Lacks(t, notes, "containerDefinitions[1].", "for nginx", "go to the target")
		rig.Alike(t, strings.Count(notes, "containerDefinitions[1]:"), 1)
	}
}

func TestReportSaysNothingOfAVolumeThatIsLeftOut(t *testing.T) {
	_, notes := imported(t, definition("", `, "volumes": [{"name": "d", "efsVolumeConfiguration": {"fileSystemId": "fs-x"}}]`), draft.Options{})
	rig.Contains(t, notes, "not carried: volumes[0]")
	rig.Lacks(t, notes, "efs.securityGroup", "mounts with TLS")
}
