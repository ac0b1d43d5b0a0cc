package sandbox_test

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logstypes "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	ecrtypes "github.com/aws/aws-sdk-go-v2/service/ecr/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/holdfast/holdfast/test/sandbox"
)

//go:embed testdata/everything.yaml
var everything string

// tour makes every call that the sandbox answers, on things that exist.
func tour(t *testing.T, s *sandbox.Sandbox, config aws.Config) {
	w := &world{s, t, cfn.NewFromConfig(config), ecs.NewFromConfig(config), ecr.NewFromConfig(config), ssm.NewFromConfig(config)}
	must(w.cfn.CreateStack(ctx, &cfn.CreateStackInput{
		StackName: new("web"), TemplateBody: &everything, Tags: []cfntypes.Tag{{Key: new("team"), Value: new("shop")}},
	}))
	want(t, "status", w.watch("web"), "CREATE_COMPLETE")
	w.tourECS()
	w.tourECR()
	w.tourStores(config)
	w.tourRouting(config)
	w.tourMessages(config)
	w.tourStacks()
	want(t, "unsupported", fmt.Sprint(w.Unsupported()), "[]")
}

// watch is settle with all of a stack's reads at each step, since a resource that is under way has less to show.
func (w *world) watch(name string) string {
	for id := w.stack(name).StackId; ; w.Advance(500 * time.Millisecond) {
		must(w.cfn.DescribeStackResources(ctx, &cfn.DescribeStackResourcesInput{StackName: id}))
		must(w.cfn.ListStackResources(ctx, &cfn.ListStackResourcesInput{StackName: id}))
		must(w.cfn.ListStacks(ctx, &cfn.ListStacksInput{}))
		if status := string(w.stack(*id).StackStatus); !strings.HasSuffix(status, "_IN_PROGRESS") {
			must(w.cfn.DescribeStackEvents(ctx, &cfn.DescribeStackEventsInput{StackName: id}))
			must(w.cfn.DescribeEvents(ctx, &cfn.DescribeEventsInput{StackName: id}))
			return status
		}
	}
}

func (w *world) tourStacks() {
	web := new("web")
	must(w.cfn.GetTemplate(ctx, &cfn.GetTemplateInput{StackName: web}))
	must(w.cfn.ListExports(ctx, &cfn.ListExportsInput{}))
	must(w.cfn.ListHookResults(ctx, &cfn.ListHookResultsInput{}))
	must(w.cfn.UpdateTerminationProtection(ctx, &cfn.UpdateTerminationProtectionInput{StackName: web, EnableTerminationProtection: new(false)}))
	w.create("user", `Resources: {Note: {Type: AWS::SSM::Parameter, Properties: {Type: String, Value: !ImportValue cluster}}}`)
	must(w.cfn.ListImports(ctx, &cfn.ListImportsInput{ExportName: new("cluster")}))
	w.destroy("user")

	changeSet := func(name string) *string {
		return must(w.cfn.CreateChangeSet(ctx, &cfn.CreateChangeSetInput{
			StackName: web, ChangeSetName: &name, UsePreviousTemplate: new(true), Parameters: parameters("Image=app:v2"),
		})).Id
	}
	must(w.cfn.DeleteChangeSet(ctx, &cfn.DeleteChangeSetInput{ChangeSetName: changeSet("unwanted")}))
	wanted := changeSet("wanted")
	must(w.cfn.ListChangeSets(ctx, &cfn.ListChangeSetsInput{StackName: web}))
	must(w.cfn.DescribeChangeSet(ctx, &cfn.DescribeChangeSetInput{ChangeSetName: wanted}))
	must(w.cfn.ExecuteChangeSet(ctx, &cfn.ExecuteChangeSetInput{ChangeSetName: wanted}))
	w.Advance(5 * time.Second)
	must(w.cfn.CancelUpdateStack(ctx, &cfn.CancelUpdateStackInput{StackName: web}))
	want(w.t, "status", w.watch("web"), "UPDATE_ROLLBACK_COMPLETE")

	w.failOn("Service", sandbox.Update, sandbox.Rollback)
	must(w.cfn.UpdateStack(ctx, &cfn.UpdateStackInput{StackName: web, UsePreviousTemplate: new(true), Parameters: parameters("Image=app:v3")}))
	want(w.t, "status", w.watch("web"), "UPDATE_ROLLBACK_FAILED")
	w.FailResource(nil)
	must(w.cfn.ContinueUpdateRollback(ctx, &cfn.ContinueUpdateRollbackInput{StackName: web}))
	want(w.t, "status", w.watch("web"), "UPDATE_ROLLBACK_COMPLETE")
	must(w.ecs.DeleteService(ctx, &ecs.DeleteServiceInput{Cluster: new("main"), Service: web, Force: new(true)}))
	must(w.cfn.DeleteStack(ctx, &cfn.DeleteStackInput{StackName: web}))
	w.watch("web")

	const gated = `Resources: {Gate: {Type: AWS::CloudFormation::WaitCondition, CreationPolicy: {ResourceSignal: {Timeout: PT1H}}}}`
	must(w.cfn.CreateStack(ctx, &cfn.CreateStackInput{StackName: new("gated"), TemplateBody: new(gated), DisableRollback: new(true)}))
	w.Advance(time.Minute)
	must(w.cfn.SignalResource(ctx, &cfn.SignalResourceInput{StackName: new("gated"), LogicalResourceId: new("Gate"), UniqueId: new("1"), Status: "FAILURE"}))
	want(w.t, "status", w.watch("gated"), "CREATE_FAILED")
	must(w.cfn.RollbackStack(ctx, &cfn.RollbackStackInput{StackName: new("gated")}))
	want(w.t, "status", w.watch("gated"), "ROLLBACK_COMPLETE")
}

func (w *world) tourECS() {
	main, web := new("main"), new("web")
	must(w.ecs.ListClusters(ctx, &ecs.ListClustersInput{}))
	must(w.ecs.ListServices(ctx, &ecs.ListServicesInput{Cluster: main}))
	must(w.ecs.ListTaskDefinitions(ctx, &ecs.ListTaskDefinitionsInput{FamilyPrefix: web}))
	must(w.ecs.DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{TaskDefinition: web}))
	must(w.ecs.ExecuteCommand(ctx, &ecs.ExecuteCommandInput{Cluster: main, Task: w.tasks("RUNNING")[0].TaskArn, Command: new("sh"), Interactive: true}))

	definition := w.register("app:v2")
	task := must(w.ecs.RunTask(ctx, &ecs.RunTaskInput{Cluster: main, TaskDefinition: definition})).Tasks[0]
	must(w.ecs.StopTask(ctx, &ecs.StopTaskInput{Cluster: main, Task: task.TaskArn}))
	must(w.ecs.DeregisterTaskDefinition(ctx, &ecs.DeregisterTaskDefinitionInput{TaskDefinition: definition}))

	must(w.ecs.UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: main, Service: web, ForceNewDeployment: true}))
	w.Advance(2 * time.Second)
	newest := must(w.ecs.ListServiceDeployments(ctx, &ecs.ListServiceDeploymentsInput{Cluster: main, Service: web})).ServiceDeployments[0]
	must(w.ecs.DescribeServiceDeployments(ctx, &ecs.DescribeServiceDeploymentsInput{ServiceDeploymentArns: []string{*newest.ServiceDeploymentArn}}))
	must(w.ecs.StopServiceDeployment(ctx, &ecs.StopServiceDeploymentInput{ServiceDeploymentArn: newest.ServiceDeploymentArn, StopType: "ROLLBACK"}))
	w.Advance(time.Minute)
	w.service()
}

func (w *world) tourECR() {
	name, layer := new("app"), []byte("layer")
	digest, v1 := fmt.Sprintf("sha256:%x", sha256.Sum256(layer)), []ecrtypes.ImageIdentifier{{ImageTag: new("v1")}}
	must(w.ecr.CreateRepository(ctx, &ecr.CreateRepositoryInput{RepositoryName: name}))
	for _, repository := range must(w.ecr.DescribeRepositories(ctx, &ecr.DescribeRepositoriesInput{})).Repositories {
		must(w.ecr.ListTagsForResource(ctx, &ecr.ListTagsForResourceInput{ResourceArn: repository.RepositoryArn}))
	}
	upload := must(w.ecr.InitiateLayerUpload(ctx, &ecr.InitiateLayerUploadInput{RepositoryName: name})).UploadId
	must(w.ecr.UploadLayerPart(ctx, &ecr.UploadLayerPartInput{
		RepositoryName: name, UploadId: upload, LayerPartBlob: layer, PartFirstByte: new(int64(0)), PartLastByte: new(int64(len(layer) - 1)),
	}))
	must(w.ecr.CompleteLayerUpload(ctx, &ecr.CompleteLayerUploadInput{RepositoryName: name, UploadId: upload, LayerDigests: []string{digest}}))
	must(w.ecr.GetDownloadUrlForLayer(ctx, &ecr.GetDownloadUrlForLayerInput{RepositoryName: name, LayerDigest: &digest}))
	const manifest = `{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json"}`
	must(w.ecr.PutImage(ctx, &ecr.PutImageInput{RepositoryName: name, ImageTag: new("v1"), ImageManifest: new(manifest)}))
	must(w.ecr.BatchGetImage(ctx, &ecr.BatchGetImageInput{RepositoryName: name, ImageIds: v1}))
	must(w.ecr.DescribeImages(ctx, &ecr.DescribeImagesInput{RepositoryName: name}))
	must(w.ecr.UpdateImageStorageClass(ctx, &ecr.UpdateImageStorageClassInput{RepositoryName: name, ImageId: &v1[0], TargetStorageClass: "ARCHIVE"}))
	must(w.ecr.BatchDeleteImage(ctx, &ecr.BatchDeleteImageInput{RepositoryName: name, ImageIds: v1}))
	must(w.ecr.DeleteRepository(ctx, &ecr.DeleteRepositoryInput{RepositoryName: name, Force: true}))
}

func (w *world) tourStores(config aws.Config) {
	w.put("/a/one", "1")
	w.put("/a/two", "2")
	w.get("/a/one")
	must(w.ssm.GetParameters(ctx, &ssm.GetParametersInput{Names: []string{"/a/one", "/absent"}}))
	must(w.ssm.GetParametersByPath(ctx, &ssm.GetParametersByPathInput{Path: new("/a")}))
	must(w.ssm.GetParameterHistory(ctx, &ssm.GetParameterHistoryInput{Name: new("/a/one")}))
	must(w.ssm.DescribeParameters(ctx, &ssm.DescribeParametersInput{}))
	must(w.ssm.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: new("/a/one")}))
	must(w.ssm.DeleteParameters(ctx, &ssm.DeleteParametersInput{Names: []string{"/a/two"}}))

	secrets, key := secretsmanager.NewFromConfig(config), new("key")
	must(secrets.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: key, SecretString: new("1")}))
	must(secrets.PutSecretValue(ctx, &secretsmanager.PutSecretValueInput{SecretId: key, SecretString: new("2")}))
	must(secrets.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: key}))
	must(secrets.ListSecretVersionIds(ctx, &secretsmanager.ListSecretVersionIdsInput{SecretId: key}))
	must(secrets.DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: key}))
	must(secrets.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: key}))

	lines, group, stream := logs.NewFromConfig(config), new("lines"), new("one")
	w.create("lines", `Resources: {Logs: {Type: AWS::Logs::LogGroup, Properties: {LogGroupName: lines}}}`)
	must(lines.CreateLogStream(ctx, &logs.CreateLogStreamInput{LogGroupName: group, LogStreamName: stream}))
	must(lines.PutLogEvents(ctx, &logs.PutLogEventsInput{
		LogGroupName: group, LogStreamName: stream, LogEvents: []logstypes.InputLogEvent{{Message: new("hello"), Timestamp: new(w.Now().UnixMilli())}},
	}))
	must(lines.FilterLogEvents(ctx, &logs.FilterLogEventsInput{LogGroupName: group}))
	must(lines.DescribeLogGroups(ctx, &logs.DescribeLogGroupsInput{}))
	must(lines.DeleteLogGroup(ctx, &logs.DeleteLogGroupInput{LogGroupName: group}))

	identity := sts.NewFromConfig(config)
	must(identity.GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{}))
	must(identity.AssumeRole(ctx, &sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::" + sandbox.Account + ":role/any"), RoleSessionName: new("tour")}))
}

func (w *world) tourRouting(config aws.Config) {
	arn := func(id string) *string { return new(w.resource("web", id).PhysicalID) }
	balancing := elb.NewFromConfig(config)
	must(balancing.DescribeLoadBalancers(ctx, &elb.DescribeLoadBalancersInput{LoadBalancerArns: []string{*arn("Balancer")}}))
	must(balancing.DescribeListeners(ctx, &elb.DescribeListenersInput{LoadBalancerArn: arn("Balancer")}))
	must(balancing.DescribeRules(ctx, &elb.DescribeRulesInput{ListenerArn: arn("Listener")}))
	must(balancing.DescribeTargetGroups(ctx, &elb.DescribeTargetGroupsInput{TargetGroupArns: []string{*arn("Group")}}))
	must(balancing.DescribeTargetGroupAttributes(ctx, &elb.DescribeTargetGroupAttributesInput{TargetGroupArn: arn("Group")}))

	scaler := scaling.NewFromConfig(config)
	must(scaler.DescribeScalableTargets(ctx, &scaling.DescribeScalableTargetsInput{ServiceNamespace: "ecs"}))
	must(scaler.RegisterScalableTarget(ctx, &scaling.RegisterScalableTargetInput{
		ServiceNamespace: "ecs", ScalableDimension: "ecs:service:DesiredCount", ResourceId: new("service/main/web"), MaxCapacity: new(int32(3)),
	}))
	must(scaler.DescribeScalableTargets(ctx, &scaling.DescribeScalableTargetsInput{ServiceNamespace: "ecs"}))
	must(scaler.DescribeScalingPolicies(ctx, &scaling.DescribeScalingPoliciesInput{ServiceNamespace: "ecs"}))
	must(scaler.DescribeScheduledActions(ctx, &scaling.DescribeScheduledActionsInput{ServiceNamespace: "ecs"}))
}

func (w *world) tourMessages(config aws.Config) {
	events, rule := eventbridge.NewFromConfig(config), new("nightly")
	must(events.PutEvents(ctx, &eventbridge.PutEventsInput{
		Entries: []eventtypes.PutEventsRequestEntry{{Source: new("tour"), DetailType: new("Tour"), Detail: new("{}")}},
	}))
	must(events.DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: rule}))
	target := must(events.ListTargetsByRule(ctx, &eventbridge.ListTargetsByRuleInput{Rule: rule})).Targets[0]
	must(events.ListRuleNamesByTarget(ctx, &eventbridge.ListRuleNamesByTargetInput{TargetArn: target.Arn}))
	want(w.t, "the target has its subnets", target.EcsParameters.NetworkConfiguration.AwsvpcConfiguration != nil, true)

	schedules := scheduler.NewFromConfig(config)
	must(schedules.ListSchedules(ctx, &scheduler.ListSchedulesInput{}))
	must(schedules.GetSchedule(ctx, &scheduler.GetScheduleInput{Name: new("weekly")}))

	topics := sns.NewFromConfig(config)
	topic := must(topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new("news")})).TopicArn
	must(topics.Publish(ctx, &sns.PublishInput{TopicArn: topic, Message: new("hello")}))

	queues, queue := sqs.NewFromConfig(config), new(w.resource("web", "Queue").PhysicalID)
	must(queues.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: queue, MessageBody: new("hello")}))
	for _, body := range []string{"hello", ""} { // so that each of the answer's two lists is once empty
		must(queues.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{
			QueueUrl: queue, Entries: []sqstypes.SendMessageBatchRequestEntry{{Id: new("1"), MessageBody: &body}},
		}))
	}
}
