package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

func TestImportedPasswordsAreSetByThePrintedCommandsAndReachTheTask(t *testing.T) {
	w := emptyWorld(t)
	imported := w.holdfast(0, "import testdata/passwords.json --app shop")
	rig.Lacks(t, strings.ToLower(imported.Output()), "hunter")
	assembly := synth.Config(t, imported.Stdout)

	t.Chdir(filepath.Dir(rig.WriteFile(t, "holdfast.yaml", imported.Stdout)))
	commands := regexp.MustCompile(`holdfast (secret set api (\S+) .*)`).FindAllStringSubmatch(imported.Stderr, -1)
	rig.Equal(t, len(commands), 9)
	for _, command := range commands {
		w.piped = "value of " + command[2]
		w.holdfast(0, command[1])
	}
	w.DeployAssembly(assembly)
	w.holdfast(0, "secret list api --env dev")

	stored := func(from *string) string {
		_, name, isARN := strings.Cut(*from, ":parameter")
		if !isARN {
			name = *from
		}
		in := &ssm.GetParameterInput{Name: &name, WithDecryption: new(true)}
		return *rig.Must(ssm.NewFromConfig(w.Config(w.Caller)).GetParameter(ctx, in))(t).Parameter.Value
	}
	container := w.TaskDefinition(w.Output(api.StackName(), "TaskDefinitionArn")).ContainerDefinitions[0]
	rig.Equal(t, [2]int{len(container.Environment), len(container.Secrets)}, [2]int{0, 9})
	for _, secret := range container.Secrets {
		rig.Equal(t, stored(secret.ValueFrom), "value of "+*secret.Name)
	}
	logs := container.LogConfiguration
	rig.Equal(t, logs.Options, map[string]string{"splunk-url": "https://x"})
	rig.Equal(t, *logs.SecretOptions[0].Name, "splunk-token")
	rig.Equal(t, stored(logs.SecretOptions[0].ValueFrom), "value of LOG_SPLUNK_TOKEN")
}
