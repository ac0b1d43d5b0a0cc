package sandbox

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/test/sandbox/internal/wire"
)

var clusterProvider = provider{
	nameProperty: "ClusterName",
	put: simple(func(r *region, res *resource, p struct{ ClusterSettings []ecstypes.ClusterSetting }) error {
		if r.clusters[res.name] == nil {
			r.clusters[res.name] = &cluster{region: r, name: res.name, services: map[string]*service{}, runs: map[string]run{}}
		}
		res.identify(res.name, r.clusterARN(res.name))
		return r.clusters[res.name].configure(p.ClusterSettings)
	}),
	remove: func(r *region, res *resource) (wait, error) {
		for _, s := range r.clusters[res.name].services {
			if !s.deleted {
				return nil, invalid("The Cluster cannot be deleted while Services are active.")
			}
		}
		if slices.ContainsFunc(r.clusters[res.name].tasks, func(t *task) bool { return t.StoppedAt == nil }) {
			return nil, invalid("The Cluster cannot be deleted while Tasks are active.")
		}
		delete(r.clusters, res.name)
		return nil, nil
	},
}

var taskDefinitionProvider = provider{
	immutable: true,
	put: simple(func(r *region, res *resource, in ecs.RegisterTaskDefinitionInput) error {
		if res.physicalID != "" {
			r.definitionTags[res.arn] = in.Tags
			return nil
		}
		in.Family = cmp.Or(in.Family, &res.name)
		definition, err := r.register(in)
		if err == nil {
			res.identify(*definition.TaskDefinitionArn, *definition.TaskDefinitionArn)
		}
		return err
	}),
	remove: forget(func(r *region, res *resource) { r.deregister(r.findDefinition(res.arn)) }),
}

var serviceProvider = provider{
	nameProperty: "ServiceName",
	replacedBy:   []string{"Cluster", "LaunchType", "Role", "SchedulingStrategy"},
	put:          putService,
	remove: func(r *region, res *resource) (wait, error) {
		s := r.findService(res.arn)
		s.delete()
		return func() (bool, error) { return len(s.tasks) == 0, nil }, nil
	},
}

// redeploying lists the properties, besides the task definition, whose change rolls the tasks.
var redeploying = []string{
	"CapacityProviderStrategy", "ForceNewDeployment", "LoadBalancers", "NetworkConfiguration",
	"PlatformVersion", "ServiceConnectConfiguration", "ServiceRegistries", "VolumeConfigurations",
}

// findService takes anything that ends in cluster/name.
func (r *region) findService(path string) *service {
	name := lastPart(path, "/")
	if c := r.clusters[lastPart(strings.TrimSuffix(path, "/"+name), "/")]; c != nil {
		return c.services[name]
	}
	return nil
}

// putService sends the template's task definition, and its DesiredCount if it has
// one, whatever it was that changed. That is what undoes a change made through ECS.
func putService(r *region, res, old *resource) (wait, error) {
	var settings ecstypes.Service
	var sent struct {
		Cluster, TaskDefinition *string
		DesiredCount            *int32
		PlacementStrategies     []ecstypes.PlacementStrategy
	}
	if err := cmp.Or(wire.Decode(res.properties, &settings), wire.Decode(res.properties, &sent)); err != nil {
		return nil, err
	}
	if settings.PlacementStrategy = sent.PlacementStrategies; settings.PropagateTags == ecstypes.PropagateTagsNone {
		return nil, invalid("Model validation failed (#/PropagateTags: NONE is not a valid enum value)")
	}
	c, err := r.findCluster(clusterName(sent.Cluster))
	if err != nil {
		return nil, err
	}
	if controller := deref(settings.DeploymentController).Type; controller != "" && controller != ecstypes.DeploymentControllerTypeEcs {
		return nil, r.lacks("the deployment controller " + string(controller))
	}
	if err := checkDeploymentTime(deref(settings.DeploymentConfiguration)); err != nil {
		return nil, err
	}
	s, force := c.services[res.name], false
	if old == nil {
		s = c.newService(res.name, settings.SchedulingStrategy)
	} else {
		force = s.primary().state == ecstypes.DeploymentRolloutStateFailed ||
			slices.ContainsFunc(changedProperties(old, res), func(name string) bool { return slices.Contains(redeploying, name) })
	}
	before := s.Service
	s.configure(settings)
	if err = s.checkSteps(deref(settings.DeploymentConfiguration)); err == nil {
		err = s.update(sent.TaskDefinition, sent.DesiredCount, force)
	}
	if err != nil {
		s.Service = before
		return nil, err
	}
	c.services[res.name] = s
	res.identify(s.id, s.id)
	return s.stabilized(s.primary()), nil
}

func (c *cluster) newService(name string, strategy ecstypes.SchedulingStrategy) *service {
	s := &service{cluster: c, id: c.inCluster("service", c.name, name)}
	s.Service = ecstypes.Service{
		ServiceArn: &s.id, ServiceName: &name, ClusterArn: new(c.clusterARN(c.name)), CreatedAt: new(c.now),
		SchedulingStrategy: cmp.Or(strategy, ecstypes.SchedulingStrategyReplica), DesiredCount: 1,
	}
	if strategy == ecstypes.SchedulingStrategyDaemon {
		s.DesiredCount = containerInstances
		s.DeploymentConfiguration = &ecstypes.DeploymentConfiguration{MaximumPercent: new(int32(100)), MinimumHealthyPercent: new(int32(0))}
	}
	return s
}

var stackFailures = map[string]string{
	byBreaker: "ECS Deployment Circuit Breaker was triggered",
	byAlarm:   "ECS Deployment failed: alarm detected",
	byUser:    "ECS Deployment was stopped and rolled back",
}

// stabilized is CloudFormation's wait for the deployment that it started or found, and for ECS's rollback of it.
func (s *service) stabilized(d *deployment) wait {
	return func() (bool, error) {
		failed := ecstypes.DeploymentRolloutStateFailed
		switch state := s.primary().state; {
		case state == ecstypes.DeploymentRolloutStateInProgress:
			return false, nil
		case state == failed || d.state == failed:
			return true, invalid(`Resource handler returned message: "Error occurred during operation '%s'." (HandlerErrorCode: GeneralServiceException)`,
				stackFailures[cmp.Or(d.failure, s.primary().failure)])
		}
		return s.describe().RunningCount == s.DesiredCount, nil
	}
}
