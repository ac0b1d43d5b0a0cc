package plan

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

const dbStack, ordersStack = "shop-dev-store-db", "shop-dev-store-orders"

func TestNewStoresLackNothingAndThenHaveNoChanges(t *testing.T) {
	w := newWorld(t)
	p := w.plan(0, stocked)
	rig.Equal(t, p.ofStores()+kinds(p.Unknown), "")
	rig.Contains(t, p.text, "(the store db)", "(the store orders)")
	w.DeployConfig(stocked)
	rig.Contains(t, w.plan(0, stocked).text, "No changes.")

	before := w.Databases()[0]
	w.step(settings{db: "zones: 2, backupDays: 14, instanceType: m7g.large"}.in(t, stocked), "")
	after := w.Databases()[0]
	rig.Equal(t, after.Host+after.Password, before.Host+before.Password)
}

func TestRestoreAndNewPasswordReplaceTheTasks(t *testing.T) {
	w := worldOf(t, stocked)
	old := w.Databases()[0]
	rig.Check(t, w.TakeSnapshot(old.ID, "one"))
	restored := settings{db: "snapshot: one"}.in(t, stocked)
	p := w.plan(1, restored)
	rig.Equal(t, p.ofStores(), "stateful-replaced db")
	rig.Equal(t, p.verdicts("api"), "stays rolled kept")
	rig.Contains(t, p.text, "rolled because of the store behind DATABASE_URL.")
	rig.Equal(t, p.Dangers[0].Command, "")
	w.DeployConfig(restored)
	rig.Equal(t, len(w.Databases()), 1)
	rig.Equal(t, w.Databases()[0].RestoredFrom, "one")
	rig.Equal(t, len(w.Snapshots()), 2)

	before := w.Databases()[0]
	w.step(settings{db: "snapshot: one, passwordVersion: 2"}.in(t, stocked), "password-changed "+dbStack)
	rig.Equal(t, w.Databases()[0].ID, before.ID)
	rig.Equal(t, w.Databases()[0].Password != before.Password, true)
}

func TestReplacementOfAQueueInUseFailsAsThePlanSays(t *testing.T) {
	w, fifo := worldOf(t, stocked), settings{orders: "fifo: true"}.in(t, stocked)
	rig.Equal(t, w.plan(1, fifo).ofStores(), "stateful-replaced orders, export-in-use orders")
	queue := w.Output(ordersStack, "StoreId")
	rig.Must(w.StartDeploy(ordersStack, synth.Config(t, fifo).Stacks[ordersStack].Body))(t)
	rig.Equal(t, w.Settle(ordersStack), "UPDATE_ROLLBACK_COMPLETE")
	rig.Equal(t, w.Output(ordersStack, "StoreId"), queue)
}

func TestStoresGoWithTheirUsesAndThenTheirStacks(t *testing.T) {
	for name, c := range map[string]struct {
		environment          string
		databases, snapshots int
	}{"plain": {"", 0, 2}, "protected": {"    protected: true\n", 1, 0}} {
		t.Run(name, func(t *testing.T) {
			w, without := worldOf(t, stocked+c.environment), shop+c.environment
			const all = "stack-abandoned cache, stack-abandoned db, stack-abandoned orders, stack-abandoned uploads"
			p := w.plan(1, without)
			rig.Equal(t, p.ofStores(), all)
			for _, danger := range p.Dangers {
				rig.Equal(t, danger.Command, "")
			}
			rig.Contains(t, p.text, "first deploy with --allow stack-abandoned")
			w.DeployConfig(without)

			p = w.plan(1, without)
			rig.Equal(t, p.ofStores(), all)
			for _, danger := range p.Dangers {
				if danger.Stack == ordersStack && name == "plain" { // its messages would go
					rig.Equal(t, danger.Command, "")
					w.Destroy(ordersStack)
				} else {
					w.run(danger.Command)
				}
			}
			rig.Equal(t, len(w.plan(0, without).Dangers), 0)
			rig.Equal(t, len(w.Databases()), c.databases)
			rig.Equal(t, len(w.Snapshots()), c.snapshots)
		})
	}
}

func TestSQSEndpointGoesOnlyAfterTheLastQueuesUsers(t *testing.T) {
	const isolated, kept = "    network: {nat: none}\n", "    network: {nat: none, endpoints: [sqs]}\n"
	w, without := worldOf(t, stocked+isolated), edit(t, stocked, "  orders: {queue: {}}\n", "", ", ORDERS: orders", "")
	live, paper := w.plan(1, without+isolated), planEdit(t, 1, stocked+isolated, without+isolated, "stack-abandoned orders")
	rig.Equal(t, dangersOf(live), "stack-abandoned "+ordersStack+", "+lostEgress)
	rig.Equal(t, paper.Dangers[0], live.Dangers[1])
	rig.Contains(t, live.Dangers[1].Text, "tasks of api still use the store orders", "Add sqs")
	rig.Equal(t, strings.Join(w.plan(1, without+kept).Stacks, " "), apiStack)
	w.step(without+kept, "stack-abandoned "+ordersStack)
	w.Destroy(ordersStack)
	rig.Equal(t, kinds(w.plan(0, without+isolated).Notes), "egress-removed")
}

func TestDeletedSecretOfAStoreIsToBeRestored(t *testing.T) {
	w := worldOf(t, stocked)
	remove := func(prefix string) (arn string) {
		for _, r := range w.Resources(dbStack) {
			if strings.HasPrefix(r.LogicalID, prefix) {
				arn = r.PhysicalID
			}
		}
		client := secretsmanager.NewFromConfig(w.Patient(w.Caller))
		rig.Must(client.DeleteSecret(t.Context(), &secretsmanager.DeleteSecretInput{SecretId: &arn}))(t)
		return arn
	}
	t.Log("tasks start without the password's own secret, so it stops only a deploy of the store")
	remove("PostgresPassword")
	rig.Equal(t, w.plan(0, stocked).ofStores(), "note secret-missing db")
	rig.Equal(t, w.plan(1, settings{db: "zones: 2"}.in(t, stocked)).ofStores(), "secret-missing db")

	arn := remove("PostgresConnection")
	p := w.plan(1, stocked)
	rig.Equal(t, dangersOf(p), "secret-missing "+dbStack)
	rig.Contains(t, p.Dangers[0].Command, "aws secretsmanager restore-secret --secret-id "+arn)
}

// The sandbox's recovery window never ends, so this gives the plan the account's answers.
func TestSecretOfAStoreThatIsGoneOrHiddenHasNoCommand(t *testing.T) {
	stack := assembly.Stack{Name: dbStack, Template: synth.Config(t, stocked).Stacks[dbStack].Template}
	ids := map[string]string{}
	for _, r := range stack.Get("Resources").All() { // only the secrets' ids are read
		ids[r.Key] = "arn:aws:secretsmanager:us-east-1:123456789012:secret:" + r.Key
	}
	given := func(answer plan.Answer) result {
		in := plan.Input{Before: []assembly.Stack{stack}, After: []assembly.Stack{stack}, Live: &plan.Live{
			Stacks: map[string]plan.Deployed{dbStack: {PhysicalIDs: ids}}, Answers: map[plan.Need]plan.Answer{},
		}}
		for name := range stack.Walk() {
			if name.Key == "Fn::ImportValue" {
				in.Live.Exports = append(in.Live.Exports, name.Text)
			}
		}
		for _, need := range plan.Needs(in) {
			in.Live.Answers[need] = answer
		}
		return result{Plan: plan.Compute(in)}
	}
	p := given(plan.Answer{Lack: "does not exist"})
	rig.Equal(t, p.ofStores(), "secret-missing db, note secret-missing db")
	rig.Contains(t, p.Dangers[0].Text, "snapshot")
	rig.Contains(t, p.Notes[0].Text, "passwordVersion")
	rig.Equal(t, p.Dangers[0].Command+p.Notes[0].Command, "")
	rig.Equal(t, given(plan.Answer{Doubt: "denied"}).ofStores(), "?secret-missing db")
}
