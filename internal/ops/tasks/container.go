package tasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/logs"
	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/status"
)

// KnownContainer fails unless a container's name is one of the given ones.
func KnownContainer(name string, names []string) error {
	if slices.Contains(names, name) {
		return nil
	}
	known := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", ")
	return fmt.Errorf("there is no container %q; use one of %s", name, cmp.Or(known, "none"))
}

// CheckContainer keeps a mistyped name from looking like a quiet container. It fails only if it could read
// the task definitions of the streams' processes, since reading logs must not need the rights for that.
func CheckContainer(ctx context.Context, account *live.Reader, r store.Records, streams []logs.Stream, name string) error {
	if name == "" || name == r.Spec.Container {
		return nil
	}
	stack, err := status.Stack(ctx, account, r)
	if err != nil {
		return nil
	}
	var names []string
	for _, s := range streams {
		definition, err := account.TaskDefinition(ctx, stack.Of(s.Process).Outputs[record.OutputTaskDefinition])
		if err != nil {
			return nil
		}
		for _, c := range definition.ContainerDefinitions {
			names = append(names, aws.ToString(c.Name))
		}
	}
	return KnownContainer(name, names)
}

// LastEvents returns what a container that has just stopped logged last. If there is nothing, it waits once for that to arrive.
func LastEvents(ctx context.Context, cfg aws.Config, sleep once.Sleep, q logs.Query, most int) ([]logs.Event, error) {
	const patience, ingestion = 20 * time.Second, 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reader := logs.New(cfg)
	events, err := reader.Last(ctx, q, most)
	if err != nil || len(events) > 0 {
		return events, err
	}
	if err := sleep(ctx, ingestion); err != nil {
		return nil, nil
	}
	return reader.Last(ctx, q, most)
}
