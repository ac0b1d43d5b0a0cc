package trial

import (
	"context"
	_ "embed"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/story"
)

//go:embed templates/rights.yaml
var rightsTemplate string

// ProbeRights asks how far IAM can narrow two rights.
func ProbeRights(ctx context.Context, t *Trial, n story.Narrator) {
	p := t.prober(ctx, n, "What IAM can narrow")
	narrow := awsclient.Elsewhere(t.AWS, "", p.Output(p.create("rights", rightsTemplate, nil), "Role"))
	p.Wait(10 * time.Second) // IAM is slow to show a new role

	_, err := eventbridge.NewFromConfig(narrow).PutEvents(ctx, &eventbridge.PutEventsInput{
		Entries: []types.PutEventsRequestEntry{{Source: &t.App, DetailType: new("Probe"), Detail: new("{}")}},
	})
	p.found(p.denied(err, "events:PutEvents"), "events:source matches only under a set operator", "")

	group, stream := t.App+"-probe", "one"
	rig.Must(cloudwatchlogs.NewFromConfig(t.AWS).CreateLogStream(ctx, &cloudwatchlogs.CreateLogStreamInput{LogGroupName: &group, LogStreamName: &stream}))(p)
	_, err = cloudwatchlogs.NewFromConfig(narrow).FilterLogEvents(ctx, &cloudwatchlogs.FilterLogEventsInput{LogGroupName: &group, LogStreamNames: []string{stream}})
	p.found(p.denied(err, "logs:FilterLogEvents"), "a right to one log stream does not allow FilterLogEvents on it", "")
}

// denied reports whether IAM refused the action. Any other error ends the probe.
func (p prober) denied(err error, action string) bool {
	if !awsclient.Says(err, "not authorized to perform: "+action) {
		rig.Check(p, err)
	}
	return err != nil
}
