package scenarios

import (
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

var admitted = api.Parameter(record.AdmittedImage)

func TestForeignAdmittedImageIsPutBackAndReported(t *testing.T) {
	w := released(t, api)
	w.Put(admitted, w.v2)
	w.minutes(1)
	w.holds(api, w.v1, 2)
	rig.Contains(t, w.Status(api).Notice.Text, "someone wrote "+w.v2, "write desired-image")
	rig.Contains(t, w.Notifications()[1].Message, "someone wrote")
}

func TestImageDeployedWhileTheControllerIsDownIsKept(t *testing.T) {
	for name, during := range map[string]func(*world){
		"idle": func(*world) {},
		"in the middle of a release": func(w *world) {
			w.Request(api, "v3")
			w.Reaches(api, record.RollingOut)
			w.Down = true
			w.Settle(api.StackName())
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := released(t, api)
			during(w)
			w.Down = true
			w.Put(admitted, w.v2)
			w.UpdateWithPreviousTemplate(api.StackName())
			w.Down = false
			w.minutes(10)

			w.holds(api, w.v2, 2)
			history := rig.Must(w.Store.History(ctx, api))(t)
			rig.Equal(t, history[len(history)-1].Intent, record.Adoption)
			rig.Equal(t, w.Status(api).Good, w.v2)
		})
	}
}

func TestParkedChangeSetCannotSmuggleAnImageIn(t *testing.T) {
	w := released(t, api)
	w.Put(admitted, w.v2)
	parked := rig.Must(w.Prepare(api.StackName(), "parked", w.template(api, "NOTE: one", "NOTE: two")))(t)
	w.minutes(1)
	rig.Check(t, w.Execute(parked))
	w.minutes(5)
	w.holds(api, w.v1, 2)
	rig.Contains(t, w.Status(api).Notice.Text, says.StackHasOtherImage)
}

func TestDeletedAdmittedImageIsRestored(t *testing.T) {
	w := released(t, api)
	w.DeleteParameter(admitted)
	w.minutes(1)
	w.holds(api, w.v1, 2)
}

func TestNoneCannotBeWrittenOverADigestByMistake(t *testing.T) {
	w := released(t, api)
	_, err := w.SSM.PutParameter(ctx, &ssm.PutParameterInput{Name: &admitted, Value: aws.String("none"), Overwrite: aws.Bool(true)})
	rig.Refused(t, err, "ParameterPatternMismatch")
}

func TestDeletedStackStartsAgainWithNoImage(t *testing.T) {
	w := released(t, api)
	w.Destroy(api.StackName())
	w.minutes(1)
	rig.Equal(t, w.Get(admitted), record.NoImage)
	w.DeployConfig(shop)
	w.minutes(5)
	rig.Equal(t, w.Service(api.StackName()), nil)
}

func TestDeployAfterAFailedCreateWorks(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	w.Destroy(api.StackName())
	w.FailResource(func(_, _, resourceType string, _ sandbox.Operation) error {
		if resourceType == "AWS::ECS::TaskDefinition" { // which comes after the log group
			return errors.New("refused")
		}
		return nil
	})
	body := synth.Config(t, shop).Stacks[api.StackName()].Body
	rig.Must(w.StartDeploy(api.StackName(), body))(t)
	rig.Equal(t, w.Settle(api.StackName()), "ROLLBACK_COMPLETE")
	w.FailResource(nil)
	w.Destroy(api.StackName()) // as cdk deploy does
	w.Deploy(api.StackName(), body)
	w.ends(api, w.Request(api, "v1"), record.Succeeded)
}

func TestSeedingAgainRewritesNothingAndRestoresWhatIsMissing(t *testing.T) {
	w := released(t, api)
	w.ends(worker, w.Request(worker, "v2"), record.Succeeded)
	before := rig.Must(w.Store.Read(ctx, api))(t).Admitted
	w.LoseEvents(func(sandbox.Event) bool { return true }) // so that only the seeder acts
	w.DeleteParameter(worker.Parameter(record.AdmittedImage))
	w.DeleteParameter(worker.Parameter(record.StatusRecord))

	w.DeployConfig(rig.Edit(t, shop, "services:\n", "tags: {a: b}\nservices:\n  extra: {image: {ecr: shop/api}}\n"))
	rig.Equal(t, rig.Must(w.Store.Read(ctx, api))(t).Admitted, before)
	w.holds(worker, w.v2, 1)
}

func TestRepositoriesOutliveTheRegistryStack(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	w.Destroy("shop-registry")
	w.ImportExisting = true
	w.Deploy("shop-registry", synth.Config(t, shop).Stacks["shop-registry"].Body)
	w.ends(api, w.Request(api, "v1"), record.Succeeded)
}

// CloudFormation writes the roster and seeds a new service at the same time.
func TestServiceThatIsListedBeforeItIsSeededAlarmsNobody(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	extra := dev.Service("extra")
	w.Put(dev.Roster(), record.Roster{Services: []string{"api", "extra", "worker"}}.Encode())
	w.minutes(2)
	rig.Equal(t, w.Get(extra.Parameter(record.AdmittedImage)), record.NoImage)
	rig.Equal(t, w.Status(extra).Notice, record.Notice{})
	rig.Equal(t, len(w.Notifications()), 0)
}
