package existing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	schedulertypes "github.com/aws/aws-sdk-go-v2/service/scheduler/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// A ScheduledTask is a task that a rule of the default event bus, or a schedule, starts in the cluster.
type ScheduledTask struct {
	Name string
	// Group is a schedule's group, and empty for a rule.
	Group string
	// SharedTarget is the task's id among a rule's targets, if the rule has others.
	SharedTarget string
	// Call is the ECS action of a schedule with a universal target. Such a one has only its name and its group.
	Call string
	// Expression is empty for a rule that matches events.
	Expression, TimeZone string
	Disabled             bool
	// Input is the task's overrides, as JSON.
	Input string
	// Definition is nil if it could not be read.
	Definition *ecs.DescribeTaskDefinitionOutput
	// Options names the settings that it has beyond these.
	Options map[string]bool
}

func (r *reader) addScheduled(ctx context.Context, task ScheduledTask, definition *string) (err error) {
	task.Definition, err = r.readDefinition(ctx, aws.ToString(definition))
	r.Scheduled = append(r.Scheduled, task)
	if awsclient.Is(err, "ClientException") { // it has been deleted
		return nil
	}
	return r.tolerate("a scheduled task's definition", err)
}

func (r *reader) readEventRules(ctx context.Context) error {
	client := eventbridge.NewFromConfig(r.cfg)
	for in := (eventbridge.ListRuleNamesByTargetInput{TargetArn: &r.arn}); ; {
		page, err := client.ListRuleNamesByTarget(ctx, &in)
		if err != nil {
			return err
		}
		for _, name := range page.RuleNames {
			if err := r.tolerate("the rule "+name, r.readEventRule(ctx, client, name)); err != nil {
				return err
			}
		}
		if in.NextToken = page.NextToken; in.NextToken == nil {
			return nil
		}
	}
}

func (r *reader) readEventRule(ctx context.Context, client *eventbridge.Client, name string) error {
	rule, err := client.DescribeRule(ctx, &eventbridge.DescribeRuleInput{Name: &name})
	if err != nil {
		return err
	}
	targets, err := client.ListTargetsByRule(ctx, &eventbridge.ListTargetsByRuleInput{Rule: &name}) // a rule has five at most
	if err != nil {
		return err
	}
	for _, t := range targets.Targets {
		if aws.ToString(t.Arn) != r.arn || t.EcsParameters == nil {
			continue
		}
		var sharedTarget string
		if len(targets.Targets) > 1 {
			sharedTarget = aws.ToString(t.Id)
		}
		err = errors.Join(err, r.addScheduled(ctx, ScheduledTask{
			SharedTarget: sharedTarget,
			Name:         name, Expression: aws.ToString(rule.ScheduleExpression), Disabled: rule.State == eventtypes.RuleStateDisabled, Input: aws.ToString(t.Input),
			Options: map[string]bool{
				"EventPattern": aws.ToString(rule.EventPattern) != "", "InputPath": t.InputPath != nil, "InputTransformer": t.InputTransformer != nil,
				"TaskCount": aws.ToInt32(t.EcsParameters.TaskCount) > 1, "DeadLetterConfig": t.DeadLetterConfig != nil, "RetryPolicy": t.RetryPolicy != nil,
			},
		}, t.EcsParameters.TaskDefinitionArn))
	}
	return err
}

func (r *reader) readSchedules(ctx context.Context) error {
	client := scheduler.NewFromConfig(r.cfg)
	summaries, err := awsclient.All(ctx, scheduler.NewListSchedulesPaginator(client, &scheduler.ListSchedulesInput{}),
		func(page *scheduler.ListSchedulesOutput) []schedulertypes.ScheduleSummary { return page.Schedules })
	for _, summary := range summaries {
		if summary.Target != nil && (aws.ToString(summary.Target.Arn) == r.arn || universalCall(summary.Target.Arn) != "") {
			err = errors.Join(err, r.tolerate("the schedule "+aws.ToString(summary.Name), r.readSchedule(ctx, client, summary)))
		}
	}
	return err
}

// universalCall returns the ECS action that a target such as arn:aws:scheduler:::aws-sdk:ecs:runTask calls, or "".
func universalCall(target *string) string {
	_, call, _ := strings.Cut(aws.ToString(target), ":aws-sdk:ecs:")
	return call
}

func (r *reader) readSchedule(ctx context.Context, client *scheduler.Client, summary schedulertypes.ScheduleSummary) error {
	s, err := client.GetSchedule(ctx, &scheduler.GetScheduleInput{Name: summary.Name, GroupName: summary.GroupName})
	if err != nil || s.Target == nil {
		return err
	}
	if call := universalCall(s.Target.Arn); call != "" {
		var request struct{ Cluster string }
		unreadable := json.Unmarshal([]byte(aws.ToString(s.Target.Input)), &request) != nil
		if unreadable || lastPart(cmp.Or(request.Cluster, "default")) == r.Name {
			r.Scheduled = append(r.Scheduled, ScheduledTask{Name: aws.ToString(s.Name), Group: aws.ToString(s.GroupName), Call: call})
		}
	}
	if s.Target.EcsParameters == nil {
		return nil
	}
	return r.addScheduled(ctx, ScheduledTask{
		Name: aws.ToString(s.Name), Group: aws.ToString(s.GroupName), Input: aws.ToString(s.Target.Input),
		Expression: aws.ToString(s.ScheduleExpression), TimeZone: aws.ToString(s.ScheduleExpressionTimezone),
		Disabled: s.State == schedulertypes.ScheduleStateDisabled,
		Options: map[string]bool{
			"StartDate": s.StartDate != nil, "EndDate": s.EndDate != nil, "DeadLetterConfig": s.Target.DeadLetterConfig != nil,
			"TaskCount":          aws.ToInt32(s.Target.EcsParameters.TaskCount) > 1,
			"FlexibleTimeWindow": s.FlexibleTimeWindow != nil && s.FlexibleTimeWindow.Mode == schedulertypes.FlexibleTimeWindowModeFlexible,
		},
	}, s.Target.EcsParameters.TaskDefinitionArn)
}
