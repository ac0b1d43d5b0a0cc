package taskdef

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

// blank returns a value that AWS gave, or else a stand-in that keeps the config valid, marked for the reader to fill in.
func (l *liveImport) blank(key, known, standIn, what string, command ...string) *entry {
	e := quoted(key, cmp.Or(known, standIn))
	if known == "" {
		e.node.LineComment = textfile.StandIn
		l.blanks = append(l.blanks, remark("%s: replace %s with %s", key, standIn, what), l.commands.AWS(command...))
	}
	return e
}

// routedFirst returns the services with routes, then any others behind a load balancer, and then the rest.
func (l *liveImport) routedFirst() []*liveService {
	rank := func(s *liveService) int {
		return min(len(l.routing.Moves[s.old]), 1) + min(len(s.old.LoadBalancers), 1)
	}
	return slices.SortedStableFunc(slices.Values(l.members), func(a, b *liveService) int { return rank(b) - rank(a) })
}

// subnets returns those of the old tasks, and whether they have public addresses there.
func (s *liveService) subnets() (ids []string, public bool) {
	if s.old.NetworkConfiguration == nil || s.old.NetworkConfiguration.AwsvpcConfiguration == nil {
		return nil, false
	}
	vpc := s.old.NetworkConfiguration.AwsvpcConfiguration
	return slices.Sorted(slices.Values(vpc.Subnets)), vpc.AssignPublicIp == ecstypes.AssignPublicIpEnabled
}

// zoneCount takes a subnet whose zone is unknown to be in one of its own.
func (l *liveImport) zoneCount(subnets []string) int {
	zones := map[string]bool{}
	for _, id := range subnets {
		zones[cmp.Or(l.cluster.Zones[id], id)] = true
	}
	return len(zones)
}

// subnetsAround returns a service's subnets. If they lie in one zone, it adds one in a second from a service that is as public.
func (l *liveImport) subnetsAround(s *liveService) (subnets []string, public bool) {
	subnets, public = s.subnets()
	for _, other := range l.members {
		theirs, isPublic := other.subnets()
		for _, id := range theirs {
			if more := append(slices.Clone(subnets), id); isPublic == public && l.zoneCount(subnets) == 1 && l.zoneCount(more) == 2 {
				subnets = more
			}
		}
	}
	return subnets, public
}

// taskSubnets returns the environment's one set: that of the service with routes, unless only another's spans two zones.
func (l *liveImport) taskSubnets() (subnets []string, public bool) {
	for _, s := range l.routedFirst() {
		if own, isPublic := l.subnetsAround(s); min(l.zoneCount(own), 2) > l.zoneCount(subnets) {
			subnets, public = own, isPublic
		}
	}
	for _, s := range l.members {
		if own, isPublic := s.subnets(); own != nil && (!slices.Equal(own, slices.Sorted(slices.Values(subnets))) || isPublic != public) {
			s.doc.get("networkConfiguration").note(Changed, "the tasks run in %s, %s public addresses, since an environment has one set of subnets",
				strings.Join(subnets, ", "), map[bool]string{true: "with", false: "without"}[public])
		}
	}
	if subnets == nil && len(l.cluster.Balancers) > 0 {
		l.choose("", "network.existing.subnets", "the load balancer's", "tasks in bridge or host mode use none")
		for _, zone := range l.cluster.Balancers[0].AvailabilityZones {
			subnets = append(subnets, aws.ToString(zone.SubnetId))
		}
	}
	return subnets, public
}

func (l *liveImport) existingNetwork() *entry {
	subnets, public := l.taskSubnets()
	var vpc string
	for _, s := range l.routedFirst() {
		if s.old.Group != nil {
			vpc = cmp.Or(vpc, aws.ToString(s.old.Group.VpcId))
		}
	}
	describe := []string{"ec2", "describe-subnets", "--output", "text", "--query", "Subnets[].[VpcId,SubnetId,AvailabilityZone]"}
	ofTasks := describe
	if len(subnets) > 0 {
		ofTasks = slices.Concat(describe, []string{"--subnet-ids"}, subnets)
	}
	ranges := []string{"ec2", "describe-vpcs", "--output", "text", "--query", "Vpcs[].[VpcId,CidrBlock]"}
	if vpc != "" {
		ranges = append(ranges, "--vpc-ids", vpc)
	}
	existing := mapping("existing", l.blank("id", vpc, "vpc-00000000", "the VPC's id", ofTasks...), l.blank("cidr", "", "10.0.0.0/8", "the VPC's range", ranges...))

	kind, zones, taken := "private", list("subnets"), []string{}
	if public {
		kind = "public"
	}
	for i := 0; i < len(subnets) || len(taken) < 2; i++ {
		subnet, command := "", describe
		if i < len(subnets) {
			subnet, command = subnets[i], ofTasks
		}
		zone := l.cluster.Zones[subnet]
		if slices.Contains(taken, zone) {
			l.Notes = append(l.Notes, Note{Kind: Dropped, Subject: subnet, Text: "an environment takes one subnet in each zone, and " + zone + " has one"})
			continue
		}
		standIn := l.freeZone(subnets, taken)
		taken = append(taken, cmp.Or(zone, standIn))
		zones.add(mapping("", l.blank("zone", zone, standIn, "the zone of "+cmp.Or(subnet, "that subnet"), command...),
			l.blank(kind, subnet, fmt.Sprintf("subnet-%08d", i), "a subnet in a zone of its own", command...)))
	}
	return mapping("network", only(public, quoted("tasks", kind)), existing.add(zones))
}

// freeZone returns a zone's name that is neither taken nor that of one of the subnets.
func (l *liveImport) freeZone(subnets, taken []string) string {
	for letter := 'a'; ; letter++ {
		zone := l.cluster.Region + string(letter)
		if !slices.Contains(taken, zone) && !slices.ContainsFunc(subnets, func(id string) bool { return l.cluster.Zones[id] == zone }) {
			return zone
		}
	}
}

func (l *liveImport) existingCluster() *entry {
	existing, provider := mapping("existing", quoted("name", l.cluster.Name)), ""
	onEC2 := slices.DeleteFunc(slices.Clone(l.members), func(s *liveService) bool { return !s.task.onEC2 })
	for _, s := range onEC2 {
		strategy := s.old.CapacityProviderStrategy
		if len(strategy) > 0 {
			provider = cmp.Or(provider, aws.ToString(strategy[0].CapacityProvider))
		}
		if len(strategy) != 1 || aws.ToString(strategy[0].CapacityProvider) != provider {
			s.doc.get("capacityProviderStrategy").note(Changed, "the tasks run on the environment's one capacity provider")
		}
	}
	if len(onEC2) > 0 {
		existing.add(l.blank("capacityProvider", provider, "unknown", "the instances' capacity provider (add one if there is none)",
			"ecs", "describe-clusters", "--clusters", l.cluster.Name, "--query", "clusters[].capacityProviders"))
		l.choose("", "cluster.existing.securityGroup", "none", "the instances already let their load balancer in")
	}
	return mapping("cluster", existing)
}

func (l *liveImport) existingListeners() []*entry {
	return []*entry{
		cmp.Or(l.existingListener("loadBalancer", l.routing.Public), mapping("loadBalancer", bare("enabled", "false"))),
		l.existingListener("internalLoadBalancer", l.routing.Internal),
	}
}

func (l *liveImport) existingListener(key string, listener *existing.Listener) *entry {
	if listener == nil {
		return nil
	}
	groups := listener.Balancer.SecurityGroups
	if len(groups) > 1 {
		l.choose("", key+".existing.securityGroup", groups[0], "the first of "+strings.Join(groups, ", "))
	}
	return mapping(key, mapping("existing", quoted("listener", aws.ToString(listener.ListenerArn)), quoted("securityGroup", cmp.Or(groups...))))
}

func (l *liveImport) namespace() *entry {
	if !slices.ContainsFunc(l.members, func(s *liveService) bool { return s.keys.has("discovery") }) {
		return nil
	}
	return quoted("namespace", l.choose("", "namespace", l.Environment+"."+l.App+".internal", "a new one, for Service Connect"))
}
