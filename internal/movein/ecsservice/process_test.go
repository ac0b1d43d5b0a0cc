package ecsservice

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestProcessGainsNoVariableInASidecarThatIsNamedLikeAKey(t *testing.T) {
	for _, name := range []string{"agent", "secrets", "ulimits"} {
		withSidecar := func(s *existing.Service, variables ...string) *existing.Service {
			sidecar := types.ContainerDefinition{Name: &name, Image: new("ghcr.io/acme/agent:1"), Essential: new(false)}
			for _, variable := range variables {
				sidecar.Environment = append(sidecar.Environment, types.KeyValuePair{Name: &variable, Value: new("on")})
			}
			task := s.Definition.TaskDefinition
			task.ContainerDefinitions = append(task.ContainerDefinitions, sidecar)
			return s
		}
		web := withSidecar(oldWeb("20", blue, byPath("/*")), "TRACE", "VERBOSE")
		imported, _ := importedLive(t, nil, web, withSidecar(oldService("worker"), "TRACE"))
		rig.Alike(t, imported.Processes["worker"].Sidecars[name].Env, map[string]string{"TRACE": "on"})
	}
}
