package scenarios

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

const twoEnvironments = `
app: shop
registry: {account: "123456789012", region: us-east-1}
services:
  api: {image: {ecr: shop/api}, port: 8080, routes: [{path: /*}]}
  worker: {image: {ecr: shop/worker}}
environments:
  dev:
    account: "123456789012"
    region: us-east-1
    pipelines:
      ci: {services: [api], github: {repository: acme/shop, branch: main}}
    infrastructure:
      review: {github: {repository: acme/infra, pullRequests: true}}
  prod:
    account: "123456789012"
    region: eu-west-1
    promotion: {from: dev, required: true}
`

func TestDigestThatSkippedDevCannotReachProd(t *testing.T) {
	prodAPI := record.Environment{App: "shop", Name: "prod"}.Service("api")
	for name, account := range map[string]string{"in another region": sandbox.Account, "in another account": "222222222222"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, rig.Edit(t, twoEnvironments, `"123456789012"`+"\n    region: eu-west-1", `"`+account+`"`+"\n    region: eu-west-1"), sim.Options{})
			prod := w.In(account, "eu-west-1")
			crash := w.push("crash")
			w.ends(api, w.Request(api, "v1"), record.Succeeded)
			w.ends(api, w.Request(api, "crash"), record.Failed)

			for _, request := range []string{"v2", w.v2, crash, rollbackTo(w.v2)} { // written by an administrator, even
				r := prod.Release(prodAPI, request)
				rig.Equal(t, r.State, record.Rejected)
				rig.Contains(t, r.Reason, "has not succeeded")
			}
			rig.Equal(t, prod.Service(prodAPI.StackName()), nil)

			rig.Equal(t, prod.Release(prodAPI, "v1").State, record.Succeeded)
			prod.WantRunning(prodAPI.StackName(), w.v1, 1)
		})
	}
}

func put(a *rig.Account, name string) error {
	_, err := a.SSM.PutParameter(ctx, &ssm.PutParameterInput{Name: &name, Value: aws.String("v1"), Type: "String", Overwrite: aws.Bool(true)})
	return err
}

func update(a *rig.Account, stack string) error {
	_, err := a.CFN.UpdateStack(ctx, &cloudformation.UpdateStackInput{StackName: &stack, UsePreviousTemplate: aws.Bool(true)})
	return err
}

func TestRolesCanDoNoMoreThanTheirJobs(t *testing.T) {
	s := sim.Deployed(t, rig.Edit(t, twoEnvironments, "eu-west-1", "us-east-1"))
	as := func(arn string) *rig.Account { return rig.NewAccount(t, s.Sandbox, sandbox.Caller{ARN: arn}) }
	pipeline, reviewer := as(s.Output("shop-dev-release", "PipelineRoleCi")), as(s.Output("shop-dev-release", "ReviewRole"))
	controller := as(s.Resource("shop-dev-release", "AWS::Lambda::Function").Properties["Role"].(string))

	pipeline.Push("shop/api", "v1")
	rig.Equal(t, pipeline.Release(api, "v1").State, record.Succeeded)
	rig.Equal(t, reviewer.Stack(api.StackName()).StackStatus, "UPDATE_COMPLETE")
	s.WantNothingUnmodelled()

	service := s.Service(api.StackName())
	scale := func(a *rig.Account) error {
		_, err := a.ECS.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: service.ClusterArn, Service: service.ServiceArn, DesiredCount: aws.Int32(0)})
		return err
	}
	_, pushElsewhere := pipeline.ECR.PutImage(ctx, &ecr.PutImageInput{RepositoryName: aws.String("shop/worker"), ImageManifest: aws.String("{}")})
	_, runService := controller.ECS.RunTask(ctx, &ecs.RunTaskInput{Cluster: service.ClusterArn, TaskDefinition: service.TaskDefinition})
	_, readSecret := controller.Store.Get(ctx, "/shop/db-url")
	for attempt, err := range map[string]error{
		"the pipeline releases another service":            put(pipeline, worker.Parameter(record.DesiredImage)),
		"the pipeline releases in another environment":     put(pipeline, "/holdfast/shop/prod/api/desired-image"),
		"the pipeline admits its own image":                put(pipeline, api.Parameter(record.AdmittedImage)),
		"the pipeline forges history":                      put(pipeline, api.Parameter(record.HistoryRecord)),
		"the pipeline lifts the service's freeze":          put(pipeline, api.Parameter(record.FreezeRecord)),
		"the pipeline lifts the environment's freeze":      put(pipeline, dev.Freeze()),
		"the pipeline updates the stack":                   update(pipeline, api.StackName()),
		"the pipeline changes the service":                 scale(pipeline),
		"the pipeline pushes to another repository":        pushElsewhere,
		"the reviewer releases":                            put(reviewer, api.Parameter(record.DesiredImage)),
		"the reviewer updates the stack":                   update(reviewer, api.StackName()),
		"the controller makes a request":                   put(controller, api.Parameter(record.DesiredImage)),
		"the controller writes to another environment":     put(controller, "/holdfast/shop/prod/api/admitted-image"),
		"the controller updates the network":               update(controller, "shop-dev-network"),
		"the controller updates another environment":       update(controller, "shop-prod-service-api"),
		"the controller holds another environment's count": put(controller, "/holdfast/shop/prod/api/scale"),
		"the pipeline holds a count":                       put(pipeline, api.Parameter(record.ScaleRecord)),
		"the controller runs the service's own task":       runService,
		"the controller reads another parameter":           readSecret,
	} {
		if !awsclient.Denied(err) {
			t.Errorf("%s: got %v; want a denial", attempt, err)
		}
	}
}
