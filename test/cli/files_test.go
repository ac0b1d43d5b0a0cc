package cli

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/harness/taskdef"
)

func TestOurOwnTemplatesAreClean(t *testing.T) {
	w := emptyWorld(t)
	for _, config := range []string{shop, rig.ReadFile(t, "../../holdfast.yaml")} {
		var paths []string
		for name, stack := range synth.Config(t, config).Stacks {
			paths = append(paths, rig.WriteFile(t, name+".json", stack.Body))
		}
		reports := decode[[]template.Report](t, w.holdfast(0, "check --json", paths...))
		rig.Equal(t, len(reports), len(paths))
		for _, report := range reports {
			rig.Equal(t, len(report.Hazards)+len(report.Advice), 0)
		}
	}
}

func TestCheckHoldsAnEditedTemplateOfOursToTheGuards(t *testing.T) {
	edited := strings.Replace(synth.Config(t, shop).Stacks["shop-dev-service-api"].Body, "{", `{"Transform": "AWS::LanguageExtensions",`, 1)
	rig.Contains(t, emptyWorld(t).holdfast(1, "check", rig.WriteFile(t, "api.json", edited)).Stdout,
		"api.json:1: hazard: "+says.TransformHazard)
}

func TestCheckReportsTheOtherFilesWhenOneIsUnreadable(t *testing.T) {
	result := emptyWorld(t).holdfast(2, "check missing.yaml testdata/legacy.yaml testdata/platform.yaml")
	rig.Contains(t, result.Stderr, "missing.yaml: no such file")
	rig.Contains(t, result.Stdout, "literal-image", "platform.yaml: no hazards")
}

func TestAdviceLeavesTheExitCodeAloneAndTheTerminalToo(t *testing.T) {
	path := rig.WriteFile(t, "stack.json", `{"Resources": {"S\u001b[2J": {"Type": "AWS::ECS::Service", "Properties": {"ServiceName": "api"}}}}`)
	rig.Contains(t, emptyWorld(t).holdfast(0, "check", path).Stdout, `advice: S\x1b[2J`, "named-service")
}

const (
	apiTask = `{"family": "api", "networkMode": "awsvpc", "cpu": "256", "memory": "512", "containerDefinitions": [
{"name": "api", "image": "ghcr.io/acme/api:7", "portMappings": [{"containerPort": 80}], "environment": [{"name": "CITY", "value": "Zürich ${HOME}"}]},
{"name": "traces", "image": "amazon/aws-xray-daemon:3", "memory": 32}]}`
	workerTask = `{"family": "worker", "containerDefinitions": [{"name": "worker", "image": "ghcr.io/acme/worker:2", "memory": 700}]}`
)

func TestSeveralTaskDefinitionsGiveOneConfigThatSynthesizes(t *testing.T) {
	result := emptyWorld(t).holdfast(0, "import --app shop --env prod", rig.WriteFile(t, "api.json", apiTask), rig.WriteFile(t, "worker.json", workerTask))
	stacks := synth.Config(t, result.Stdout).Stacks
	rig.Contains(t, stacks["shop-prod-service-api"].Props(t, template.TaskDefinitionType).Compact(), "Value: Zürich ${HOME}", "aws-xray-daemon:3")
	rig.Contains(t, stacks["shop-prod-service-worker"].Props(t, template.TaskDefinitionType).Compact(), "NetworkMode: bridge", "Memory: 700")
	rig.Contains(t, result.Stderr, "holdfast release worker --app shop --env prod --image ghcr.io/acme/worker:2")
}

func TestTaskDefinitionSavedByPowerShellImportsAlike(t *testing.T) {
	w := emptyWorld(t)
	saved := rig.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(apiTask, "\n", "\r\n")))(t)
	rig.Equal(t, w.holdfast(0, "import", rig.WriteFile(t, "api.json", saved)).Stdout, w.holdfast(0, "import", rig.WriteFile(t, "api.json", apiTask)).Stdout)
}

func TestImportPrintsNoConfigIfAnyFileIsWrong(t *testing.T) {
	result := emptyWorld(t).holdfast(2, "import", rig.WriteFile(t, "api.json", apiTask), "testdata/legacy.yaml")
	rig.Equal(t, result.Stdout, "")
	rig.Contains(t, result.Stderr, "this is a CloudFormation template")
}

func TestSynthesizedTaskDefinitionsDifferOnlyAsImportReported(t *testing.T) {
	var texts, paths []string
	for seed := range 6 {
		texts = append(texts, taskdef.Generator.Example(seed))
		paths = append(paths, rig.WriteFile(t, fmt.Sprintf("task%d.json", seed), texts[seed]))
	}
	result := emptyWorld(t).holdfast(0, "import --app shop --container web --region "+taskdef.Region, paths...)
	stacks := synth.Config(t, result.Stdout).Stacks
	for i, text := range texts {
		before, _ := template.ParseJSON([]byte(text))
		after := stacks[fmt.Sprint("shop-dev-service-task", i)].Props(t, template.TaskDefinitionType)
		report := "changed: containerDefinitions[0].image: a release gives it\n"
		for line := range strings.Lines(result.Stderr) {
			if strings.Contains(line, paths[i]) {
				report += line
			}
		}
		rig.Equal(t, strings.Join(taskdef.Unreported(before, after, report), "\n"), "")
	}
}
