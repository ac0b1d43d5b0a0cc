package cli

import (
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestCheckCallsNoFileSafeThatItCannotJudge(t *testing.T) {
	const (
		tools = `Resources:
  Tools:
    Type: AWS::ECS::TaskDefinition
    Properties: {ContainerDefinitions: [{Name: tools, Image: "acme/tools:1"}]}
`
		service = "  Web: {Type: AWS::ECS::Service, Properties: {TaskDefinition: !ImportValue web}}"
	)
	w := emptyWorld(t)
	rig.Contains(t, w.holdfast(0, "check", rig.WriteFile(t, "tools.yaml", tools)).Stdout,
		"tools.yaml:4: advice: Tools", "acme/tools:1", "[unused-task-definition]", "tools.yaml: no verdict")
	rig.Contains(t, w.holdfast(0, "check", rig.WriteFile(t, "both.yaml", tools+service)).Stdout,
		"[unused-task-definition]", "both.yaml: no hazards in what the file shows")
}
