package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestOutputsFileHasEveryStackWhateverChanged(t *testing.T) {
	d, file := newDeployment(t), filepath.Join(t.TempDir(), "out.json")
	for range 2 { // the second deploy changes nothing
		d.deploy(0, "--yes -- -O "+file)
		outputs := rig.Decode[map[string]map[string]string](t, rig.ReadFile(t, file))
		rig.Equal(t, outputs[web.StackName()]["TaskDefinitionArn"], d.Output(web.StackName(), "TaskDefinitionArn"))
		rig.Equal(t, outputs["shop-dev-release"]["DeployRole"], d.caller.ARN)
		rig.Check(t, os.Remove(file))
	}
}

func TestOutputsFileStaysAsItWasIfTheDeployFails(t *testing.T) {
	d, file := newDeployment(t), rig.WriteFile(t, "out.json", "earlier")
	d.cdk.Refuses = web.StackName()
	d.deploy(1, "--yes -- -O "+file)
	rig.Equal(t, rig.ReadFile(t, file), "earlier")
}

func TestOutputsFileThatCannotBeWrittenIsReported(t *testing.T) {
	d := newDeployment(t)
	out := d.deploy(2, "--yes -- -O "+t.TempDir())
	rig.Contains(t, out.Output(), "Deployed "+web.StackName(), "name another --outputs-file")
}
