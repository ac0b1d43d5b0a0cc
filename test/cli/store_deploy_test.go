package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// gainingStores gives a config's web its first stores, which are named as other stacks are.
func gainingStores(t *testing.T, config string) string {
	config = rig.Edit(t, config, "services:", "stores: {db: {postgres: {}, alarms: true}, release: {queue: {}}, network: {valkey: {}}}\nservices:")
	return rig.Edit(t, config, "env: {OLD_NAME: x}", "env: {OLD_NAME: x}\n    uses: {DATABASE_URL: db, ORDERS: release}")
}

func TestFirstDeployCreatesADatabaseUnprotectedInItsZonesAndCanBeTriedAgain(t *testing.T) {
	d := firstDeployment(t)
	d.folder = synth.Config(t, furnished+"    protected: true\n").Copy(t)
	d.FailResource(func(stack, logicalID, _ string, _ sandbox.Operation) error {
		if stack == dbStack && strings.Contains(logicalID, "Connection") { // which comes after the instance
			return errors.New("too many secrets")
		}
		return nil
	})
	d.deploy(1, "--yes")
	rig.Equal(t, d.Stack(dbStack).StackStatus, "ROLLBACK_COMPLETE")

	d.FailResource(nil)
	var steps []string
	d.cdk.Prepared = func(stack assembly.Stack) {
		if stack.Name == dbStack {
			p := stack.Resources("AWS::RDS::DBInstance")[0].Get("Properties")
			steps = append(steps, fmt.Sprint(p.Get("DeletionProtection").Text, " ", p.Get("MultiAZ").Text, " ", stack.Protected))
		}
	}
	d.deploy(0, "--yes")
	rig.Equal(t, steps, []string{"false true false", "true true true"})
	rig.Equal(t, len(d.Databases()), 2)
	for _, database := range d.Databases() {
		rig.Equal(t, database.Protected, true)
	}
	d.wantNothingLeft()
	d.push("v1")
	rig.Equal(t, d.Release(web, "v1").State, record.Succeeded)
}

func TestStoreAndItsFirstUserArriveInOneDeployAndReleasesGoOnUntilTheStoreIsThere(t *testing.T) {
	for _, flags := range []string{"", "--image web=v3", "--image api=v3", "--image api=v3 --image web=v3"} {
		t.Run(flags, func(t *testing.T) {
			d := newDeployment(t)
			d.Release(api, "v1")
			d.folder = synth.Config(t, gainingStores(t, deployable)).Copy(t)
			d.cdk.Executed = func(stack assembly.Stack) {
				if stack.Name == web.StackName() {
					rig.Equal(t, len(d.Status(web).Pauses), 1)
				} else if stack.Name == dbStack {
					rig.Equal(t, len(d.Status(web).Pauses), 0)
					rig.Equal(t, d.Release(web, "v2").State, record.Succeeded)
					d.Skip(40 * time.Minute)
				}
			}
			rig.Lacks(t, d.deploy(0, "--yes "+flags).Output(), "plan has changed", "secret set")
			rig.Equal(t, slices.ContainsFunc(d.cdk.Runs, func(args []string) bool { // neither waits for the other
				return slices.Contains(args, "dev/store-db") && slices.Contains(args, "dev/store-network")
			}), true)
			container := d.TaskDefinition(*d.Service(web.StackName()).TaskDefinition).ContainerDefinitions[0]
			rig.Equal(t, *container.Image, map[bool]string{false: d.v2, true: d.v3}[strings.Contains(flags, "web")])
			rig.Equal(t, *container.Secrets[0].ValueFrom, d.Output(dbStack, record.OutputStoreSecret)+":url::")
			d.wantNothingLeft()
		})
	}
}

func TestDeployWaitsWithNoHoldForAStoreThatAStoppedDeployLeftBusy(t *testing.T) {
	d := newDeployment(t)
	d.folder = synth.Config(t, gainingStores(t, deployable)).Copy(t)
	d.killWhen(func() bool { return d.Stack(dbStack).StackStatus == "CREATE_IN_PROGRESS" })
	d.deploy(1, "--yes")
	d.network = nil
	d.meanwhile = func() {
		if d.Stack(dbStack).StackStatus != "CREATE_COMPLETE" {
			rig.Equal(t, len(d.Status(web).Pauses), 0)
		}
	}
	rig.Contains(t, d.deploy(0, "--yes").Stderr, "waiting for an update of the stack "+dbStack)
	d.wantNothingLeft()
}

func TestVariablesFromStoresCountAsSettingsButTheirValuesDoNotStopAPromotion(t *testing.T) {
	config := deployable + "  prod: {region: us-east-1, promotion: {from: dev, required: true}}\n"
	w := newWorld(t, config)
	w.Release(web, "v1")
	const promote = "promote web --from dev --to prod"
	w.holdfast(0, promote)
	withStores := synth.Config(t, gainingStores(t, config)).Copy(t)
	w.holdfast(0, "deploy --env dev --yes --image web=v2 --assembly", withStores)
	rig.Contains(t, w.holdfast(1, promote).Stderr, "rejected", "lacks DATABASE_URL, ORDERS")
	w.holdfast(0, "deploy --env prod --yes --assembly", withStores)
	rig.Lacks(t, w.holdfast(0, promote).Stderr, "Warning")

	other := rig.Edit(t, gainingStores(t, config), "DATABASE_URL: db, ORDERS: release", "DATABASE_URL: network")
	w.holdfast(0, "deploy --env dev --yes --image web=v3 --allow store-switched --assembly", synth.Config(t, other).Copy(t))
	rig.Contains(t, w.holdfast(1, "rollback web --env dev").Stderr, "lacks ORDERS", "has changed DATABASE_URL")
	w.holdfast(0, promote)
}

func TestPasswordCanGoBackInAProtectedEnvironmentAndTheTasksFollow(t *testing.T) {
	first := gainingStores(t, deployable) + "    protected: true\n"
	w := newWorld(t, first)
	w.Release(web, "v1")
	for _, config := range []string{rig.Edit(t, first, "postgres: {}", "postgres: {passwordVersion: 2}"), first} {
		w.holdfast(0, "deploy --env dev --yes --allow password-changed --assembly", synth.Config(t, config).Copy(t))
		rig.Contains(t, w.Variables(w.tasks(web)[0], "app")["DATABASE_URL"], ":"+sole(t, w.Databases()).Password+"@")
	}
	rig.Contains(t, cells(w.holdfast(0, "status --env dev")), "UPDATE_COMPLETE|web", "CREATE_COMPLETE|no service")
}

func TestDeployEndsWithTheRestartThatAnOverrideNeeds(t *testing.T) {
	first := gainingStores(t, deployable)
	w := newWorld(t, first)
	w.Release(web, "v1")
	replaced := synth.Config(t, rig.Edit(t, first, "postgres: {}", "postgres: {overrides: {KmsKeyId: k}}")).Copy(t)
	out := w.holdfast(0, "deploy --env dev --yes --allow stateful-replaced --assembly", replaced)
	rig.Equal(t, strings.HasSuffix(out.Stdout, "Now run: holdfast restart web --env dev\n"), true)
}

func TestStoresWithTheNamesOfOtherStacksConfuseNoVerb(t *testing.T) {
	w := furnishing(t)
	w.besideConfig(furnished)
	rig.Lacks(t, w.holdfast(0, "prune").Output(), "store-")
	rig.Equal(t, len(decode[[]struct{}](t, w.holdfast(0, "status --env dev --json"))), 2)
	w.as("ReviewRole").holdfast(0, "plan --env dev --assembly", synth.Config(t, furnished).Copy(t))

	without := rig.Edit(t, furnished, "  web:\n", "  web:\n    enabled: false\n")
	w.DeployConfig(without)
	removal := decode[[]struct{ Remove []string }](t, w.asOperator().holdfast(0, "status web --env dev --json"))[0].Remove
	rig.Contains(t, strings.Join(removal, "\n"), "delete-stack --stack-name "+web.StackName())
	rig.Lacks(t, strings.Join(removal, "\n"), "store-")
}

func TestReleasesDuringAStoresCreationDoNotStopADeployThatRewritesARule(t *testing.T) {
	s := newShifter(t, sandbox.Readings{}, "v1", "v2")
	s.folder = synth.Config(t, gainingStores(t, rig.Edit(t, deployable, asCanary, asRolling))).Copy(t)
	s.cdk.Executed = func(stack assembly.Stack) {
		if stack.Name == dbStack { // two leave the rule's weights as they were
			s.Release(api, "v3")
			s.Release(api, "v1")
		}
	}
	s.deploy(0, "")
	s.wantStrategy("ROLLING")
}
