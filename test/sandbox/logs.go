package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	logs "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	logtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
)

var logsOperations = operations{
	"CreateLogStream":   handle(createLogStream),
	"DeleteLogGroup":    handle(deleteLogGroup),
	"DescribeLogGroups": handle(describeLogGroups),
	"FilterLogEvents":   handle(filterLogEvents),
	"PutLogEvents":      handle(putLogEvents),
}

type logGroup struct {
	events  []logtypes.FilteredLogEvent // by timestamp
	streams map[string]bool
}

func (g *logGroup) open(stream string) {
	if g.streams == nil {
		g.streams = map[string]bool{}
	}
	g.streams[stream] = true
}

func (g *logGroup) add(stream string, timestamp int64, message string) {
	g.open(stream)
	at, _ := slices.BinarySearchFunc(g.events, timestamp+1, func(e logtypes.FilteredLogEvent, t int64) int { return cmp.Compare(*e.Timestamp, t) })
	g.events = slices.Insert(g.events, at, logtypes.FilteredLogEvent{
		EventId: new(fmt.Sprint(len(g.events))), LogStreamName: &stream, Timestamp: &timestamp, IngestionTime: &timestamp, Message: &message,
	})
}

var logGroupProvider = provider{
	nameProperty: "LogGroupName",
	put: simple(func(r *region, res *resource, _ struct{}) error {
		r.logGroups[res.name] = cmp.Or(r.logGroups[res.name], &logGroup{})
		res.identify(res.name, r.arn("logs", "log-group:"+res.name+":*"))
		return nil
	}),
	remove: forget(func(r *region, res *resource) { delete(r.logGroups, res.name) }),
}

func (r *request) existingLogGroup(nameOrARN *string, stream string) (*logGroup, error) {
	name := lastPart(strings.TrimSuffix(deref(nameOrARN), ":*"), ":")
	if err := r.authorize(nil, r.arn("logs", "log-group:"+name+":log-stream:"+stream)); err != nil {
		return nil, err
	}
	if group := r.logGroups[name]; group != nil {
		return group, nil
	}
	return nil, fail("ResourceNotFoundException", "The specified log group does not exist.")
}

func describeLogGroups(r *request, in *logs.DescribeLogGroupsInput) (*logs.DescribeLogGroupsOutput, error) {
	if err := r.authorize(nil, "*"); err != nil {
		return nil, err
	}
	var matching []logtypes.LogGroup
	for _, name := range sortedKeys(r.logGroups) {
		if strings.HasPrefix(name, deref(in.LogGroupNamePrefix)) {
			matching = append(matching, logtypes.LogGroup{LogGroupName: &name})
		}
	}
	matching, next, err := page(matching, in.NextToken, in.Limit, 50, 50)
	return &logs.DescribeLogGroupsOutput{LogGroups: matching, NextToken: next}, err
}

func deleteLogGroup(r *request, in *logs.DeleteLogGroupInput) (*logs.DeleteLogGroupOutput, error) {
	_, err := r.existingLogGroup(in.LogGroupName, "")
	if err == nil {
		delete(r.logGroups, deref(in.LogGroupName))
	}
	return &logs.DeleteLogGroupOutput{}, err
}

func createLogStream(r *request, in *logs.CreateLogStreamInput) (*logs.CreateLogStreamOutput, error) {
	group, err := r.existingLogGroup(in.LogGroupName, deref(in.LogStreamName))
	if err == nil {
		group.open(deref(in.LogStreamName))
	}
	return &logs.CreateLogStreamOutput{}, err
}

func putLogEvents(r *request, in *logs.PutLogEventsInput) (*logs.PutLogEventsOutput, error) {
	group, err := r.existingLogGroup(in.LogGroupName, deref(in.LogStreamName))
	if err != nil {
		return nil, err
	}
	for _, event := range in.LogEvents {
		group.add(deref(in.LogStreamName), deref(event.Timestamp), deref(event.Message))
	}
	return &logs.PutLogEventsOutput{}, nil
}

func filterLogEvents(r *request, in *logs.FilterLogEventsInput) (*logs.FilterLogEventsOutput, error) {
	group, err := r.existingLogGroup(cmp.Or(in.LogGroupName, in.LogGroupIdentifier), "")
	if err != nil {
		return nil, err
	}
	matches, err := r.logFilter(deref(in.FilterPattern))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(in.LogStreamNames, func(name string) bool { return !group.streams[name] }) {
		return nil, fail("ResourceNotFoundException", "The specified log stream does not exist.")
	}
	var matching []logtypes.FilteredLogEvent
	for _, event := range group.events {
		if *event.Timestamp >= deref(in.StartTime) && (in.EndTime == nil || *event.Timestamp <= *in.EndTime) &&
			strings.HasPrefix(*event.LogStreamName, deref(in.LogStreamNamePrefix)) &&
			(len(in.LogStreamNames) == 0 || slices.Contains(in.LogStreamNames, *event.LogStreamName)) &&
			matches(*event.Message) {
			matching = append(matching, event)
		}
	}
	matching, next, err := page(matching, in.NextToken, in.Limit, 10000, 10000)
	return &logs.FilterLogEventsOutput{Events: matching, NextToken: next}, err
}

// cloudTrailOperations has the one call that the CDK CLI makes after a failure. The trail is empty.
var cloudTrailOperations = operations{
	"LookupEvents": handle(func(r *request, _ *struct{}) (*struct{ Events []struct{} }, error) {
		return &struct{ Events []struct{} }{}, r.authorize(nil, "*")
	}),
}
