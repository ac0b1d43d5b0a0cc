package constructs

import (
	"maps"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsscheduler"

	"github.com/holdfast/holdfast/internal/model/record"
)

// tagJob has a job's tasks tagged as the ECS service tags its own. The tags are known only once the aspects have run.
func (s *DecoupledService) tagJob(parameters *awsscheduler.CfnSchedule_EcsParametersProperty) {
	tags := &jobTags{s, tagSources[s.props.Overridden().PropagateTags]}
	parameters.EnableEcsManagedTags = new(!s.oneOff().NoManagedTags)
	parameters.PropagateTags = awscdk.Lazy_UncachedString(&propagation{tags}, nil)
	parameters.Tags = awscdk.Lazy_UncachedAny(tags, nil)
}

// jobTags produces the tags that a schedule lists.
type jobTags struct {
	s      *DecoupledService
	source string // as ECS names it
}

// split says how a task gets its tags. Scheduler can pass on the task definition's, but not the ECS service's. It does so
// if each is wanted, since that also brings the tags that CloudFormation adds, such as those of cdk deploy --tags.
func (j *jobTags) split() (propagate bool, listed map[string]*string) {
	ofDefinition := *j.s.taskResource.Tags().TagValues()
	switch j.source {
	case "TASK_DEFINITION":
		return true, nil
	case "SERVICE":
		listed = *j.s.resource.Tags().TagValues()
	default:
		if e, ok := j.s.environment(); ok { // the controller may stop only a task with this tag
			listed = map[string]*string{record.EnvironmentTag: new(e.Tag())}
		}
		return false, listed
	}
	for key, value := range ofDefinition {
		if listed[key] == nil || *listed[key] != *value {
			return false, listed
		}
	}
	maps.DeleteFunc(listed, func(key string, _ *string) bool { return ofDefinition[key] != nil })
	return true, listed
}

func (j *jobTags) Produce(awscdk.IResolveContext) any {
	_, listed := j.split()
	maps.DeleteFunc(listed, func(_ string, value *string) bool { return *value == "" }) // Scheduler would refuse the schedule
	if len(listed) == 0 {
		return nil
	}
	var tags []map[string]*string // unlike RunTask, Scheduler takes each as {KEY: VALUE}
	for _, key := range sortedKeys(listed) {
		tags = append(tags, map[string]*string{key: listed[key]})
	}
	return tags
}

// A propagation produces a schedule's PropagateTags.
type propagation struct{ tags *jobTags }

func (p *propagation) Produce(awscdk.IResolveContext) *string {
	propagate, _ := p.tags.split()
	return only(propagate, new("TASK_DEFINITION"))
}
