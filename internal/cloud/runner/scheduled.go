package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	scheduler "github.com/aws/aws-sdk-go-v2/service/scheduler/types"
)

// StartTarget starts the task that Scheduler would for a schedule's target, which must be one in ECS.
func (r Runner) StartTarget(ctx context.Context, target *scheduler.Target, startedBy, token string) (id string, err error) {
	in, err := inputOf(target)
	if err != nil {
		return "", fmt.Errorf("the schedule's target is not a task: %w", err)
	}
	in.StartedBy = &startedBy
	return r.run(ctx, in, token)
}

func inputOf(target *scheduler.Target) (*ecs.RunTaskInput, error) {
	p := *target.EcsParameters
	in := &ecs.RunTaskInput{Cluster: target.Arn, TaskDefinition: p.TaskDefinitionArn}
	p.Tags = nil
	rest, err := json.Marshal(p) // the other fields have the same names and shapes in both APIs
	if err == nil {
		err = json.Unmarshal(rest, in)
	}
	if err == nil && target.Input != nil {
		err = json.Unmarshal([]byte(*target.Input), &in.Overrides)
	}
	for _, tags := range target.EcsParameters.Tags {
		for _, key := range slices.Sorted(maps.Keys(tags)) {
			in.Tags = append(in.Tags, types.Tag{Key: &key, Value: new(tags[key])})
		}
	}
	if len(in.CapacityProviderStrategy) == 0 { // Scheduler may answer with an empty list, which is not the same to ECS
		in.CapacityProviderStrategy = nil
	}
	return in, err
}
