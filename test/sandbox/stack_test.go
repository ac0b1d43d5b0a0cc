package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/test/sandbox"
)

func TestStackIsBusyUntilItsCleanupEnds(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	w.put("/image", "app:v2")
	must(w.cfn.UpdateStack(ctx, &cfn.UpdateStackInput{StackName: new("web"), UsePreviousTemplate: new(true), ClientRequestToken: new("mine")}))
	for w.stack("web").StackStatus == cfntypes.StackStatusUpdateInProgress {
		w.Advance(500 * time.Millisecond)
	}
	wantError(t, w.startUpdate("web"), "is in UPDATE_COMPLETE_CLEANUP_IN_PROGRESS state and can not be updated.")
	latest := must(w.cfn.DescribeStackEvents(ctx, &cfn.DescribeStackEventsInput{StackName: new("web")})).StackEvents[0]
	want(t, "token", *latest.ClientRequestToken, "mine")
}

func TestReadJustAfterAnUpdateMayBeStale(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	w.StaleStacks(func(string) bool { return true })
	want(t, "error", w.startUpdate("web", "Grace=1"), nil)
	want(t, "status", w.stack("web").StackStatus, cfntypes.StackStatusCreateComplete)
	want(t, "status", w.settle("web"), "UPDATE_COMPLETE")
}

func TestOmittedParameterTakesItsDefault(t *testing.T) {
	w := newService(t, sandbox.Readings{}, "Literal=app:given")
	w.update("web")
	w.wantRunning("app:v1", 1)
}

func TestMissingSSMParameterRefusesTheUpdate(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	must(w.ssm.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: new("/image")}))
	wantError(t, w.startUpdate("web"), "Unable to fetch parameters [/image] from parameter store for this account.")
}

func TestEditToADormantResourceIsNoUpdate(t *testing.T) {
	for _, stored := range []bool{false, true} {
		w := newWorld(t, sandbox.Options{Readings: sandbox.Readings{DormantEditIsUpdate: stored}})
		w.put("/image", "none")
		w.create("web", serviceTemplate)
		edited := strings.Replace(serviceTemplate, "Rollback: true", "Rollback: false", 1)
		_, err := w.cfn.UpdateStack(ctx, &cfn.UpdateStackInput{StackName: new("web"), TemplateBody: &edited})
		want(t, "accepted", err == nil, stored)
	}
}

func (w *world) changeSet(in cfn.CreateChangeSetInput) *cfn.DescribeChangeSetOutput {
	in.ChangeSetName = new(fmt.Sprint("change", len(w.Calls())))
	return must(w.cfn.DescribeChangeSet(ctx, &cfn.DescribeChangeSetInput{ChangeSetName: must(w.cfn.CreateChangeSet(ctx, &in)).Id}))
}

func (w *world) execute(cs *cfn.DescribeChangeSetOutput) error {
	return errorOf(w.cfn.ExecuteChangeSet(ctx, &cfn.ExecuteChangeSetInput{ChangeSetName: cs.ChangeSetId}))
}

func TestChangeSetKeepsTheValueOfItsCreationUntilItIsObsolete(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	same := cfn.CreateChangeSetInput{StackName: new("web"), UsePreviousTemplate: new(true)}
	want(t, "status", w.changeSet(same).Status, cfntypes.ChangeSetStatusFailed)

	w.put("/image", "app:v2")
	parked := w.changeSet(same)
	want(t, "changes", len(parked.Changes), 2)
	w.put("/image", "app:v3")
	want(t, "error", w.execute(parked), nil)
	w.settle("web")
	w.wantRunning("app:v2", 1)

	parked = w.changeSet(same)
	w.update("web")
	wantError(t, w.execute(parked), "[OBSOLETE]")
}

func TestFailedRollbackNeedsAPerson(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	w.failOn("Service", sandbox.Update, sandbox.Rollback)
	want(t, "status", w.update("web", "Grace=5"), "UPDATE_ROLLBACK_FAILED")
	wantError(t, w.startUpdate("web", "Grace=6"), "can not be updated")
	w.FailResource(nil)
	must(w.cfn.ContinueUpdateRollback(ctx, &cfn.ContinueUpdateRollbackInput{StackName: new("web")}))
	want(t, "status", w.settle("web"), "UPDATE_ROLLBACK_COMPLETE")
}

const repositoryTemplate = `
Resources:
  Repository: {Type: AWS::ECR::Repository, DeletionPolicy: Retain, Properties: {RepositoryName: app}}`

func TestRetainedResourceBlocksACreateUnlessItIsImported(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.create("registry", repositoryTemplate)
	w.destroy("registry")
	want(t, "status", w.create("registry", repositoryTemplate), "ROLLBACK_COMPLETE")
	wantError(t, w.reasons("registry"), "already exists")
	wantError(t, w.startUpdate("registry"), "is in ROLLBACK_COMPLETE state")
	w.destroy("registry")

	want(t, "error", w.execute(w.changeSet(cfn.CreateChangeSetInput{
		StackName: new("registry"), TemplateBody: new(repositoryTemplate), ChangeSetType: "CREATE", ImportExistingResources: new(true),
	})), nil)
	want(t, "status", w.settle("registry"), "CREATE_COMPLETE")
}

func TestExportInUseCannotChangeOrGo(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	const importer = `Resources: {R: {Type: AWS::EC2::Subnet, Properties: {VpcId: !ImportValue shared}}}`
	want(t, "status", w.create("early", importer), "ROLLBACK_COMPLETE")
	w.create("exporter", `
Parameters: {Value: {Type: String, Default: a}}
Resources: {R: {Type: AWS::EC2::VPC}}
Outputs: {Shared: {Value: !Ref Value, Export: {Name: shared}}}`)
	w.create("importer", importer)

	want(t, "status", w.update("exporter", "Value=b"), "UPDATE_ROLLBACK_COMPLETE")
	wantError(t, w.reasons("exporter"), "Cannot update export shared as it is in use by importer")
	want(t, "status", w.destroy("exporter"), "UPDATE_ROLLBACK_COMPLETE")
	w.destroy("importer")
	want(t, "status", w.destroy("exporter"), "DELETE_COMPLETE")
}

func TestStackOwnedParameterIsRewrittenAndADynamicReferenceIsNot(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.put("/outside", "one")
	w.create("s", `
Parameters: {Note: {Type: String, Default: a}}
Resources:
  Owned: {Type: AWS::SSM::Parameter, Properties: {Name: /owned, Type: String, Value: placeholder, Description: !Ref Note}}
  Reader: {Type: AWS::EC2::VPC, Properties: {Seen: "{{resolve:ssm:/outside}}"}}`)
	w.put("/owned", "released")
	w.put("/outside", "two")
	wantError(t, w.startUpdate("s"), "No updates")
	w.update("s", "Note=b")
	want(t, "owned", w.get("/owned"), "placeholder")
	want(t, "dynamic", w.resource("s", "Reader").Properties["Seen"], "one")
}

func TestBadTemplatesAreRefused(t *testing.T) {
	for problem, body := range map[string]string{
		"Unresolved resource dependencies [Off]": `
Conditions: {Never: !Equals [a, b]}
Resources: {Off: {Type: AWS::EC2::VPC, Condition: Never}, User: {Type: AWS::EC2::Subnet, Properties: {VpcId: !Ref Off}}}`,
		"Circular dependency":                      `Resources: {A: {Type: AWS::EC2::VPC, DependsOn: B}, B: {Type: AWS::EC2::VPC, DependsOn: A}}`,
		"Requires capabilities : [CAPABILITY_IAM]": `Resources: {A: {Type: AWS::IAM::Role}}`,
		"too old": `
Rules: {Version: {Assertions: [{Assert: !Contains [[a], b], AssertDescription: too old}]}}
Resources: {A: {Type: AWS::EC2::VPC}}`,
		"does not model Fn::Length": `Resources: {A: {Type: AWS::EC2::VPC, Properties: {N: {"Fn::Length": [a]}}}}`,
		"does not model template transforms": `
Transform: AWS::LanguageExtensions
Resources: {A: {Type: AWS::EC2::VPC}}`,
		"Template format error": `[not, a, template]`,
	} {
		w := newWorld(t, sandbox.Options{})
		wantError(t, errorOf(w.cfn.CreateStack(ctx, &cfn.CreateStackInput{StackName: new("s"), TemplateBody: &body})), problem)
		wantError(t, errorOf(w.cfn.DescribeStacks(ctx, &cfn.DescribeStacksInput{StackName: new("s")})), "Stack with id s does not exist")
	}
}

func TestIntrinsicFunctions(t *testing.T) {
	for expression, value := range map[string]string{
		`!Select [1, !Split ["/", "a/b/c"]]`:                    "b",
		`!Join ["-", [a, !Ref AWS::NoValue, !Ref AWS::Region]]`: "a-us-east-1",
		`!Sub ["${A}:${!B}:${AWS::AccountId}", {A: x}]`:         "x:${B}:" + sandbox.Account,
		`!FindInMap [Sizes, small, cpu]`:                        "256",
		`!Select [2, !Cidr ["10.0.0.0/16", 4, 7]]`:              "10.0.1.0/25",
		`!Select [0, !GetAZs ""]`:                               "us-east-1a",
	} {
		w := newWorld(t, sandbox.Options{})
		w.create("s", "Mappings: {Sizes: {small: {cpu: 256}}}\nResources: {A: {Type: AWS::EC2::VPC}}\nOutputs:\n  O:\n    Value: "+expression)
		want(t, expression, *w.stack("s").Outputs[0].OutputValue, value)
	}
}

func TestProtectedStackCannotBeDeleted(t *testing.T) {
	w := newService(t, sandbox.Readings{})
	must(w.cfn.UpdateTerminationProtection(ctx, &cfn.UpdateTerminationProtectionInput{StackName: new("web"), EnableTerminationProtection: new(true)}))
	wantError(t, errorOf(w.cfn.DeleteStack(ctx, &cfn.DeleteStackInput{StackName: new("web")})), "TerminationProtection is enabled")
}

func TestMissingAPIIsLoud(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	wantError(t, errorOf(w.cfn.ListStackSets(ctx, &cfn.ListStackSetsInput{})), "SandboxUnsupported")
	want(t, "unsupported", fmt.Sprint(w.Unsupported()), "[cloudformation:ListStackSets]")
}
