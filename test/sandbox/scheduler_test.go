package sandbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/test/sandbox"
)

const scheduled = `
Parameters:
  When: {Type: String}
  Zone: {Type: String, Default: UTC}
  May: {Type: String, Default: "ecs:RunTask"}
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: default}}
  Task: {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: app, Image: "app:v1"}]}}
  Role:
    Type: AWS::IAM::Role
    Properties: {Policies: [{PolicyDocument: {Statement: [{Effect: Allow, Action: !Ref May, Resource: "*"}]}}]}
  Schedule:
    Type: AWS::Scheduler::Schedule
    Properties:
      ScheduleExpression: !Ref When
      ScheduleExpressionTimezone: !Ref Zone
      Target:
        Arn: !GetAtt Cluster.Arn
        RoleArn: !GetAtt Role.Arn
        Input: '{"containerOverrides": [{"name": "app", "command": ["report"]}]}'
        EcsParameters: {TaskDefinitionArn: !Ref Task, Group: nightly}
`

// starts returns the times, in UTC, of the calls to RunTask that were allowed.
func (w *world) starts() string {
	var times []string
	for _, call := range w.Calls() {
		if call.Action == "ecs:RunTask" && !call.Denied {
			times = append(times, call.Time.Format("01-02T15:04"))
		}
	}
	return strings.Join(times, " ")
}

func TestScheduleFiresAtItsTimes(t *testing.T) {
	for _, c := range []struct {
		when, zone string
		days       time.Duration
		want       string
	}{
		{"rate(10 hours)", "UTC", 1, "01-01T00:00 01-01T10:00 01-01T20:00"},
		{"cron(10/30 22-1/2 ? * TUE *)", "UTC", 3, "01-01T00:10 01-01T00:40 01-01T22:10 01-01T22:40"},
		{"cron(0 9 5W,L * ? *)", "Asia/Tokyo", 32, "01-04T00:00 01-31T00:00"},
		{"cron(0 9 ? JAN 6L 2030)", "UTC", 32, "01-25T09:00"},
		{"cron(0 9 ? * TUE#2 *)", "UTC", 20, "01-08T09:00"},
		{"cron(30 2 9-11 3 ? *)", "America/New_York", 72, "03-09T07:30 03-11T06:30"}, // the clocks skip 02:30 on the 10th
		{"cron(30 2 7 4 ? *)", "Australia/Sydney", 98, "04-06T15:30"},                // and here they repeat it
	} {
		w := newWorld(t, sandbox.Options{})
		want(t, "status", w.create("jobs", scheduled, "When="+c.when, "Zone="+c.zone), "CREATE_COMPLETE")
		w.Advance(c.days * 24 * time.Hour)
		want(t, c.when, w.starts(), c.want)
	}
}

func TestScheduleStartsItsTaskUnderItsRoleUntilItIsDeleted(t *testing.T) {
	w := newWorld(t, sandbox.Options{})
	w.create("jobs", scheduled, "When=cron(5 * * * ? *)")
	w.Advance(10 * time.Minute)
	listed := must(w.ecs.ListTasks(ctx, &ecs.ListTasksInput{DesiredStatus: "STOPPED"}))
	task := must(w.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Tasks: listed.TaskArns})).Tasks[0]
	want(t, "group", *task.Group, "nightly")
	want(t, "command", task.Overrides.ContainerOverrides[0].Command[0], "report")

	w.update("jobs", "When=cron(5 * * * ? *)", "May=ecs:ListTasks")
	w.Advance(time.Hour)
	w.update("jobs", "When=cron(30 * * * ? *)", "May=ecs:RunTask")
	w.Advance(time.Hour)
	w.destroy("jobs")
	w.Advance(time.Hour)
	want(t, "starts", w.starts(), "01-01T00:05 01-01T01:30")
}

func TestScheduleSendsItsTimeToAQueueThatDeduplicatesByContent(t *testing.T) {
	const sending = `
Parameters: {ByContent: {Type: String}}
Resources:
  Queue: {Type: AWS::SQS::Queue, Properties: {QueueName: q.fifo, FifoQueue: true, ContentBasedDeduplication: !Ref ByContent}}
  Role:
    Type: AWS::IAM::Role
    Properties: {Policies: [{PolicyDocument: {Statement: [{Effect: Allow, Action: "sqs:SendMessage", Resource: "*"}]}}]}
  Schedule:
    Type: AWS::Scheduler::Schedule
    Properties:
      ScheduleExpression: cron(5 * * * ? *)
      Target:
        Arn: !GetAtt Queue.Arn
        RoleArn: !GetAtt Role.Arn
        Input: at <aws.scheduler.scheduled-time>
        SqsParameters: {MessageGroupId: g}
`
	for byContent, messages := range map[string]string{"true": "at 2030-01-01T00:05:00Z", "false": ""} {
		w := newWorld(t, sandbox.Options{})
		want(t, "status", w.create("jobs", sending, "ByContent="+byContent), "CREATE_COMPLETE")
		w.Advance(10 * time.Minute)
		want(t, "messages", strings.Join(w.Messages("arn:aws:sqs:"+sandbox.Region+":"+sandbox.Account+":q.fifo"), ", "), messages)
	}
}
