package cli

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

func TestDeployStopsWhereThePlanCannotRuleOutALossOfData(t *testing.T) {
	d := newDeployment(t)
	withTable := func(key string) {
		d = d.editable()
		file := sole(t, rig.Must(filepath.Glob(filepath.Join(d.folder, "*", "*network*.template.json")))(t))
		table := `"Mine": {"Type": "AWS::DynamoDB::Table", "Properties": {"KeySchema": [{"AttributeName": "` + key + `", "KeyType": "HASH"}]}},`
		rig.Check(t, os.WriteFile(file, []byte(rig.Edit(t, rig.ReadFile(t, file), `"Resources": {`, `"Resources": {`+table)), 0o600))
	}
	withTable("id")
	d.deploy(0, "--yes")

	withTable("name")
	runs := len(d.cdk.Runs)
	rig.Contains(t, d.deploy(1, "--yes").Stderr, "Mine", "--allow stateful-may-be-replaced")
	rig.Equal(t, len(d.cdk.Runs), runs)
	d.deploy(0, "--yes --allow stateful-may-be-replaced")
}

func TestDeployNamesTheCureForARepositoryThatOutlivedItsStack(t *testing.T) {
	const cure = "-- --import-existing-resources"
	d := newDeployment(t)
	d.Destroy("shop-registry")
	rig.Contains(t, d.deploy(1, "--yes").Stderr, cure)

	t.Log("a registry that gains no repository has failed for another reason")
	d = newDeployment(t)
	d.FailResource(func(stack, _, _ string, _ sandbox.Operation) error {
		if stack == "shop-registry" {
			return errors.New("made to fail")
		}
		return nil
	})
	d.folder = synth.Config(t, "tags: {team: a}\n"+deployable).Copy(t)
	said := d.deploy(1, "--yes").Stderr
	rig.Contains(t, said, "made to fail")
	rig.Lacks(t, said, cure)
}
