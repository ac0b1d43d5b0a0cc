// Package existing reads ECS services that Holdfast did not make, with all that surrounds
// them, and finds each one's way through its load balancer. It writes nothing.
//
// Only the services and their task definitions must be readable. Any other call that
// IAM refuses leaves a [Gap], and the reading goes on.
package existing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/text/term"
)

// A Cluster is what was read of one ECS cluster.
type Cluster struct {
	Name, Region, Account string
	// Services are in the order in which they were asked for.
	Services  []*Service
	Balancers []*Balancer
	Scheduled []ScheduledTask
	// Zones gives the zone of each subnet that holds a task or a load balancer.
	Zones map[string]string
	Gaps  []Gap
}

// A Gap is something that could not be read, and the IAM action that was refused.
type Gap struct{ What, Action string }

// A Service is an ECS service, with the settings of the deployment that runs.
type Service struct {
	ecstypes.Service
	Definition *ecs.DescribeTaskDefinitionOutput
	// Passed is the revision of a deployment that is under way or has failed, if another one runs.
	Passed  string
	Connect *ecstypes.ServiceConnectConfiguration
	Volumes []ecstypes.ServiceVolumeConfiguration
	Lattice []ecstypes.VpcLatticeConfiguration
	// Digests gives, by container, the digests that the revision's tasks run.
	Digests map[string][]string
	Scaling *Scaling
	// Group is the first target group, if there is one and it could be read.
	Group *Group
}

type reader struct {
	*Cluster
	cfg aws.Config
	ecs *ecs.Client
	arn string
}

// Read reads the named services of a cluster. Each name may be an ARN.
func Read(ctx context.Context, cfg aws.Config, cluster string, services []string) (*Cluster, error) {
	r := &reader{Cluster: &Cluster{Region: cfg.Region, Zones: map[string]string{}}, cfg: cfg, ecs: ecs.NewFromConfig(cfg)}
	for _, name := range services {
		if err := r.readService(ctx, cluster, name); err != nil {
			return nil, err
		}
	}
	for _, s := range r.Services {
		if err := errors.Join(
			r.tolerate("the tasks' zones and image digests", r.readTasks(ctx, s)), r.readScaling(ctx, s), r.readGroup(ctx, s),
		); err != nil {
			return nil, err
		}
	}
	return r.Cluster, errors.Join(
		r.tolerate("tasks that EventBridge rules start", r.readEventRules(ctx)),
		r.tolerate("tasks that EventBridge Scheduler starts", r.readSchedules(ctx)),
	)
}

// tolerate turns a refusal by IAM into a gap.
func (r *reader) tolerate(what string, err error) error {
	if !awsclient.Denied(err) {
		return err
	}
	if gap := (Gap{what, awsclient.Action(err)}); !slices.Contains(r.Gaps, gap) {
		r.Gaps = append(r.Gaps, gap)
	}
	return nil
}

func (r *reader) readService(ctx context.Context, cluster, name string) error {
	out, err := r.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{
		Cluster: &cluster, Services: []string{name}, Include: []ecstypes.ServiceField{ecstypes.ServiceFieldTags},
	})
	switch {
	case awsclient.Is(err, "ClusterNotFoundException"):
		return fmt.Errorf("%s has no cluster %q; check --region, or list them with `%s`",
			r.Region, cluster, term.Command("aws", "ecs", "list-clusters", "--region", r.Region))
	case err != nil:
		return err
	case len(out.Services) == 0 || aws.ToString(out.Services[0].Status) != "ACTIVE":
		return fmt.Errorf("the cluster %s has no active service %q; list them with `%s`",
			cluster, name, term.Command("aws", "ecs", "list-services", "--cluster", cluster, "--region", r.Region))
	}
	s := &Service{Service: out.Services[0], Digests: map[string][]string{}}
	if slices.ContainsFunc(r.Services, func(other *Service) bool { return *other.ServiceArn == *s.ServiceArn }) {
		return nil
	}
	if s.takeDeployment(); s.TaskDefinition == nil {
		return fmt.Errorf("the service %s has no primary task set, so nothing runs; import its task definition from a file", name)
	}
	place, err := arn.Parse(aws.ToString(s.ClusterArn))
	if err != nil {
		return fmt.Errorf("the cluster of %s: %w", name, err)
	}
	r.arn, r.Name, r.Account, r.Services = *s.ClusterArn, lastPart(place.Resource), place.AccountID, append(r.Services, s)
	s.Definition, err = r.readDefinition(ctx, *s.TaskDefinition)
	return err
}

func (r *reader) readDefinition(ctx context.Context, reference string) (*ecs.DescribeTaskDefinitionOutput, error) {
	return r.ecs.DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{
		TaskDefinition: new(lastPart(reference)), Include: []ecstypes.TaskDefinitionField{ecstypes.TaskDefinitionFieldTags},
	})
}

// takeDeployment takes the settings of what runs: the primary task set, or else the deployment
// that last completed. The service itself names a new revision from the start of its rollout.
func (s *Service) takeDeployment() {
	for _, set := range s.TaskSets {
		if aws.ToString(set.Status) == "PRIMARY" {
			s.TaskDefinition, s.NetworkConfiguration, s.LoadBalancers = set.TaskDefinition, set.NetworkConfiguration, set.LoadBalancers
			s.LaunchType, s.CapacityProviderStrategy, s.ServiceRegistries = set.LaunchType, set.CapacityProviderStrategy, set.ServiceRegistries
		}
	}
	if len(s.Deployments) == 0 {
		return
	}
	newestFirst := slices.SortedStableFunc(slices.Values(s.Deployments), func(a, b ecstypes.Deployment) int {
		return aws.ToTime(b.CreatedAt).Compare(aws.ToTime(a.CreatedAt))
	})
	d := newestFirst[max(0, slices.IndexFunc(newestFirst, func(d ecstypes.Deployment) bool {
		return d.RolloutState == ecstypes.DeploymentRolloutStateCompleted && d.RunningCount > 0
	}))]
	if named := aws.ToString(s.TaskDefinition); named != aws.ToString(d.TaskDefinition) {
		s.Passed, s.TaskDefinition = lastPart(named), d.TaskDefinition
	}
	s.Connect, s.Volumes, s.Lattice = d.ServiceConnectConfiguration, d.VolumeConfigurations, d.VpcLatticeConfigurations
}

// readTasks looks at the first 100 tasks, which is all that one call describes.
func (r *reader) readTasks(ctx context.Context, s *Service) error {
	listed, err := r.ecs.ListTasks(ctx, &ecs.ListTasksInput{Cluster: &r.arn, ServiceName: s.ServiceName})
	if err != nil || len(listed.TaskArns) == 0 {
		return err
	}
	described, err := r.ecs.DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &r.arn, Tasks: listed.TaskArns})
	if err != nil {
		return err
	}
	for _, task := range described.Tasks {
		for _, attachment := range task.Attachments {
			for _, detail := range attachment.Details {
				if aws.ToString(detail.Name) == "subnetId" && task.AvailabilityZone != nil {
					r.Zones[aws.ToString(detail.Value)] = *task.AvailabilityZone
				}
			}
		}
		for _, c := range task.Containers {
			name, digest := aws.ToString(c.Name), aws.ToString(c.ImageDigest)
			if aws.ToString(task.TaskDefinitionArn) == *s.TaskDefinition && digest != "" && !slices.Contains(s.Digests[name], digest) {
				s.Digests[name] = append(s.Digests[name], digest)
			}
		}
	}
	return nil
}

func lastPart(path string) string { return path[strings.LastIndex(path, "/")+1:] }
