package sandbox

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"
	"time"
	_ "time/tzdata" // the same zones on every machine

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	schedulertypes "github.com/aws/aws-sdk-go-v2/service/scheduler/types"

	"github.com/holdfast/holdfast/test/sandbox/internal/cron"
	"github.com/holdfast/holdfast/test/sandbox/internal/wire"
)

// invocationTime is how far into its minute a schedule fires. AWS promises only the minute.
const invocationTime = 20 * time.Second

type scheduleProperties struct {
	ScheduleExpression, ScheduleExpressionTimezone, State string
	FlexibleTimeWindow                                    *schedulertypes.FlexibleTimeWindow
	Target                                                struct {
		Arn, RoleArn, Input string
		EcsParameters       map[string]any
		SqsParameters       struct{ MessageGroupID string }
	}
}

// A schedule is one of EventBridge Scheduler's.
type schedule struct {
	arn, role  string
	run        ecs.RunTaskInput
	input      string
	written    scheduleProperties
	parameters *schedulertypes.EcsParameters
}

var schedulerOperations = operations{"GetSchedule": handle(getSchedule), "ListSchedules": handle(listSchedules)}

func getSchedule(r *request, in *scheduler.GetScheduleInput) (*scheduler.GetScheduleOutput, error) {
	arn := r.arn("scheduler", "schedule/default/"+deref(in.Name))
	if err := r.authorize(nil, arn); err != nil {
		return nil, err
	}
	s := r.schedules[arn]
	if s == nil {
		return nil, fail("ResourceNotFoundException", "Schedule %s does not exist.", deref(in.Name))
	}
	out := &scheduler.GetScheduleOutput{Arn: &arn, Name: in.Name, Target: &schedulertypes.Target{
		Arn: &s.written.Target.Arn, RoleArn: &s.role, Input: optional(s.input), EcsParameters: s.parameters,
	}}
	out.GroupName, out.State = new("default"), schedulertypes.ScheduleState(cmp.Or(s.written.State, "ENABLED"))
	out.ScheduleExpression, out.ScheduleExpressionTimezone = &s.written.ScheduleExpression, new(cmp.Or(s.written.ScheduleExpressionTimezone, "UTC"))
	out.FlexibleTimeWindow = s.written.FlexibleTimeWindow
	return out, nil
}

var scheduleProvider = provider{
	nameProperty: "Name",
	untagged:     true,
	put:          simple(putSchedule),
	remove:       forget(func(r *region, res *resource) { delete(r.schedules, res.arn) }),
}

func putSchedule(r *region, res *resource, p scheduleProperties) error {
	this := &schedule{arn: r.arn("scheduler", "schedule/default/"+res.name), role: p.Target.RoleArn, input: p.Target.Input, written: p}
	if !this.sendsMessage() {
		if err := r.readTask(this, res.name); err != nil {
			return err
		}
	}
	zone, err := time.LoadLocation(p.ScheduleExpressionTimezone)
	if err != nil {
		return invalid("Invalid timezone %s.", p.ScheduleExpressionTimezone)
	}
	period := ratePeriod(p.ScheduleExpression)
	fields := strings.Fields(strings.TrimSuffix(strings.TrimPrefix(p.ScheduleExpression, "cron("), ")"))
	if period == 0 && len(fields) != 6 {
		return invalid("Invalid Schedule Expression %s.", p.ScheduleExpression)
	}
	res.identify(res.name, this.arn)
	r.schedules[this.arn] = this
	switch {
	case p.State == "DISABLED":
	case period > 0:
		r.fireEvery(this, invocationTime, period)
	default:
		r.fireOnCron(this, [6]string(fields), r.now.In(zone).Truncate(time.Minute).Add(time.Minute))
	}
	return nil
}

func (s *schedule) sendsMessage() bool {
	return strings.HasPrefix(s.written.Target.Arn, "arn:aws:sqs:")
}

// readTask turns a target in ECS into a call of RunTask.
func (r *region) readTask(this *schedule, name string) error {
	p := this.written
	definition, isECS := p.Target.EcsParameters["TaskDefinitionArn"].(string)
	if !isECS {
		return r.lacks("schedules whose target is neither an ECS task nor an SQS queue")
	}
	asInRunTask := maps.Clone(p.Target.EcsParameters)
	delete(asInRunTask, "Tags")
	if err := cmp.Or(wire.Decode(asInRunTask, &this.run), wire.Decode(p.Target.EcsParameters, &this.parameters)); err != nil {
		return err
	}
	if source := this.run.PropagateTags; source != "" && source != ecstypes.PropagateTagsTaskDefinition {
		return invalid("Model validation failed (#/Target/EcsParameters/PropagateTags: %s is not a valid enum value)", source)
	}
	for _, tags := range this.parameters.Tags { // each maps keys to values
		for _, key := range sortedKeys(tags) {
			this.run.Tags = append(this.run.Tags, ecstypes.Tag{Key: &key, Value: new(tags[key])})
		}
	}
	this.run.Cluster, this.run.TaskDefinition = &p.Target.Arn, &definition
	this.run.StartedBy = new("chronos-schedule/" + name[:min(len(name), 19)])
	if p.Target.Input != "" && json.Unmarshal([]byte(p.Target.Input), &this.run.Overrides) != nil {
		return invalid("The input of an ECS target must be a task's overrides, as JSON.")
	}
	return nil
}

func (r *region) fireEvery(this *schedule, wait, period time.Duration) {
	r.after(wait, func() {
		if r.schedules[this.arn] == this {
			r.invokeTarget(this)
			r.fireEvery(this, period, period)
		}
	})
}

// fireOnCron looks at each minute as it comes, so a time that the clocks skip never fires.
func (r *region) fireOnCron(this *schedule, fields [6]string, minute time.Time) {
	r.at(minute.Add(invocationTime).UTC(), func() {
		if r.schedules[this.arn] != this {
			return
		}
		repeated := minute.Add(-time.Hour).Hour() == minute.Hour()
		if cron.Matches(fields, minute) && !repeated {
			r.invokeTarget(this)
		}
		r.fireOnCron(this, fields, minute.Add(time.Minute))
	})
}

// invokeTarget calls RunTask or SendMessage under the schedule's role. As on AWS, nobody is told if that fails.
func (r *region) invokeTarget(this *schedule) {
	call := &request{region: r, caller: session(this.role, "scheduler"), action: "ecs:RunTask", deniedCode: "AccessDeniedException"}
	var err error
	if target := this.written.Target; !this.sendsMessage() {
		_, err = runTask(call, &this.run)
	} else {
		call.action = "sqs:SendMessage"
		body := strings.ReplaceAll(this.input, "<aws.scheduler.scheduled-time>", r.now.Add(-invocationTime).UTC().Format(time.RFC3339))
		if err = call.authorize(nil, target.Arn); err == nil {
			_, err = r.regionOf(target.Arn).send(target.Arn, outgoing{body: body, group: target.SqsParameters.MessageGroupID})
		}
	}
	if call.record(err); err != nil {
		r.logf("%s could not call its target: %v", this.arn, err)
	}
}
