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
		d.folder = synth.Config(t, deployable).Copy(t)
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
	d.FailResource(func(_, _, _ string, _ sandbox.Operation) error { return errors.New("made to fail") })
	d.folder = synth.Config(t, "tags: {team: a}\n"+deployable).Copy(t)
	rig.Lacks(t, d.deploy(1, "--yes --allow weighted-rule-rewritten").Stderr, cure)
	d.FailResource(nil)

	d.Destroy("shop-registry")
	d.folder = synth.Config(t, deployable).Copy(t)
	rig.Contains(t, d.deploy(1, "--yes").Stderr, cure)
}
