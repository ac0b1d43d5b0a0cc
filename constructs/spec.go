package constructs

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/holdfast/holdfast/internal/record"
)

// spec describes the service to the controller and the CLI.
func (s *DecoupledService) spec() record.Spec {
	p := s.props
	spec := record.Spec{
		Stack:        *s.stack.StackName(),
		Cluster:      *p.Cluster.ClusterArn(),
		Container:    mainContainer,
		LogGroup:     *s.LogGroup.LogGroupName(),
		Repository:   p.Repository.record(),
		Architecture: string(p.Architecture),
		MinCount:     p.MinCount(),
		Deadline:     record.InSeconds(p.Deployment.Timeout),
		Dormant:      s.dormantDigest(),
	}
	for _, former := range p.FormerRepositories {
		spec.Formerly = append(spec.Formerly, former.record())
	}
	if !p.HasHealthCheck() {
		spec.Settle = record.InSeconds(p.Deployment.Settle)
	}
	if p.PreRelease != nil {
		spec.PreRelease = &record.PreRelease{
			Command:    p.PreRelease.Command,
			Timeout:    record.InSeconds(p.PreRelease.Timeout),
			LaunchType: "FARGATE",
			Subnets:    plainStrings(p.Cluster.Vpc().SelectSubnets(s.subnets()).SubnetIds),
			PublicIP:   p.AssignPublicIP,
		}
		for _, group := range s.groups {
			spec.PreRelease.SecurityGroups = append(spec.PreRelease.SecurityGroups, *group.SecurityGroupId())
		}
	}
	return spec
}

func (s *DecoupledService) dormantDigest() string {
	p := s.props
	zones := len(*p.Cluster.Vpc().AvailabilityZones())
	text, err := json.Marshal([]any{p.Count, p.Scaling, p.Deployment, p.HealthCheck.GracePeriod, p.AssignPublicIP, zones})
	if err != nil {
		fail(s, "%w", err)
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(text))
}
