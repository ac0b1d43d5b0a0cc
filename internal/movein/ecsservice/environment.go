package ecsservice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/text/textfile"
)

// knownOrStandIn returns a value that AWS gave, or else a stand-in that keeps the config valid,
// marked for the reader to fill in.
func (c *conversion) knownOrStandIn(key, known, standIn, what string, command ...string) *draft.Entry {
	e := draft.Text(key, cmp.Or(known, standIn))
	if known == "" {
		e.Commented(textfile.StandIn)
		c.standIns = append(c.standIns, remark("%s: replace %s with %s", key, standIn, what), c.commands.AWS(command...))
	}
	return e
}

// routedFirst returns the services with routes, then any others behind a load balancer, and then the rest.
func (c *conversion) routedFirst() []*service {
	rank := func(s *service) int {
		return min(len(c.routing.Moves[s.old]), 1) + min(len(s.old.LoadBalancers), 1)
	}
	return slices.SortedStableFunc(slices.Values(c.members), func(a, b *service) int { return rank(b) - rank(a) })
}

// subnets returns those of the old tasks, and whether they have public addresses there.
func (s *service) subnets() (ids []string, public bool) {
	if s.old.NetworkConfiguration == nil || s.old.NetworkConfiguration.AwsvpcConfiguration == nil {
		return nil, false
	}
	vpc := s.old.NetworkConfiguration.AwsvpcConfiguration
	return slices.Sorted(slices.Values(vpc.Subnets)), vpc.AssignPublicIp == ecstypes.AssignPublicIpEnabled
}

// zoneCount takes a subnet whose zone is unknown to be in one of its own.
func (c *conversion) zoneCount(subnets []string) int {
	zones := map[string]bool{}
	for _, id := range subnets {
		zones[cmp.Or(c.cluster.Zones[id], id)] = true
	}
	return len(zones)
}

// subnetsAround returns a service's subnets.
// If they lie in one zone, it adds one in a second from a service that is as public.
func (c *conversion) subnetsAround(s *service) (subnets []string, public bool) {
	subnets, public = s.subnets()
	for _, other := range c.members {
		theirs, isPublic := other.subnets()
		for _, id := range theirs {
			more := append(slices.Clone(subnets), id)
			if isPublic == public && c.zoneCount(subnets) == 1 && c.zoneCount(more) == 2 {
				subnets = more
			}
		}
	}
	return subnets, public
}

// taskSubnets returns the environment's one set: that of the service with routes, unless only another's spans two zones.
func (c *conversion) taskSubnets() (subnets []string, public bool) {
	for _, s := range c.routedFirst() {
		if own, isPublic := c.subnetsAround(s); min(c.zoneCount(own), 2) > c.zoneCount(subnets) {
			subnets, public = own, isPublic
		}
	}
	for _, s := range c.members {
		own, isPublic := s.subnets()
		isSame := slices.Equal(own, slices.Sorted(slices.Values(subnets))) && isPublic == public
		if own != nil && !isSame {
			s.doc.Get("networkConfiguration").Note(draft.Changed,
				"the tasks run in %s, %s public addresses, since an environment has one set of subnets",
				strings.Join(subnets, ", "), map[bool]string{true: "with", false: "without"}[public])
		}
	}
	if subnets == nil && len(c.cluster.Balancers) > 0 {
		c.Chose("network.existing.subnets", "the load balancer's", "tasks in bridge or host mode use none")
		for _, zone := range c.cluster.Balancers[0].AvailabilityZones {
			subnets = append(subnets, aws.ToString(zone.SubnetId))
		}
	}
	return subnets, public
}

func (c *conversion) existingNetwork() *draft.Entry {
	subnets, public := c.taskSubnets()
	var vpc string
	for _, s := range c.routedFirst() {
		if s.old.Group != nil {
			vpc = cmp.Or(vpc, aws.ToString(s.old.Group.VpcId))
		}
	}
	describe := []string{"ec2", "describe-subnets", "--output", "text", "--query",
		"Subnets[].[VpcId,SubnetId,AvailabilityZone]"}
	ofTasks := describe
	if len(subnets) > 0 {
		ofTasks = slices.Concat(describe, []string{"--subnet-ids"}, subnets)
	}
	ranges := []string{"ec2", "describe-vpcs", "--output", "text", "--query", "Vpcs[].[VpcId,CidrBlock]"}
	if vpc != "" {
		ranges = append(ranges, "--vpc-ids", vpc)
	}
	keys := draft.Mapping("existing",
		c.knownOrStandIn("id", vpc, "vpc-00000000", "the VPC's id", ofTasks...),
		c.knownOrStandIn("cidr", "", "10.0.0.0/8", "the VPC's range", ranges...))

	kind, zones, taken := "private", draft.List("subnets"), []string{}
	if public {
		kind = "public"
	}
	for i := 0; i < len(subnets) || len(taken) < 2; i++ {
		subnet, command := "", describe
		if i < len(subnets) {
			subnet, command = subnets[i], ofTasks
		}
		zone := c.cluster.Zones[subnet]
		if slices.Contains(taken, zone) {
			why := "an environment takes one subnet in each zone, and " + zone + " has one"
			c.Notes = append(c.Notes, draft.Note{Kind: draft.Dropped, Subject: subnet, Text: why})
			continue
		}
		standIn := c.freeZone(subnets, taken)
		taken = append(taken, cmp.Or(zone, standIn))
		zones.Add(draft.Mapping("",
			c.knownOrStandIn("zone", zone, standIn, "the zone of "+cmp.Or(subnet, "that subnet"), command...),
			c.knownOrStandIn(kind, subnet, fmt.Sprintf("subnet-%08d", i), "a subnet in a zone of its own", command...)))
	}
	return draft.Mapping("network", draft.If(public, draft.Text("tasks", kind)), keys.Add(zones))
}

// freeZone returns a zone's name that is neither taken nor that of one of the subnets.
func (c *conversion) freeZone(subnets, taken []string) string {
	for letter := 'a'; ; letter++ {
		zone := c.cluster.Region + string(letter)
		if !slices.Contains(taken, zone) &&
			!slices.ContainsFunc(subnets, func(id string) bool { return c.cluster.Zones[id] == zone }) {
			return zone
		}
	}
}

func (c *conversion) existingCluster() *draft.Entry {
	keys, provider := draft.Mapping("existing", draft.Text("name", c.cluster.Name)), ""
	onEC2 := slices.DeleteFunc(slices.Clone(c.members), func(s *service) bool { return !s.task.OnEC2 })
	for _, s := range onEC2 {
		strategy := s.old.CapacityProviderStrategy
		if len(strategy) > 0 {
			provider = cmp.Or(provider, aws.ToString(strategy[0].CapacityProvider))
		}
		if len(strategy) != 1 || aws.ToString(strategy[0].CapacityProvider) != provider {
			s.doc.Get("capacityProviderStrategy").Note(draft.Changed,
				"the tasks run on the environment's one capacity provider")
		}
	}
	if len(onEC2) > 0 {
		keys.Add(c.knownOrStandIn("capacityProvider", provider, "unknown",
			"the instances' capacity provider (add one if there is none)",
			"ecs", "describe-clusters", "--clusters", c.cluster.Name, "--query", "clusters[].capacityProviders"))
		c.Chose("cluster.existing.securityGroup", "none", "the instances already let their load balancer in")
	}
	return draft.Mapping("cluster", keys)
}

func (c *conversion) existingListeners() []*draft.Entry {
	return []*draft.Entry{
		cmp.Or(
			c.existingListener("loadBalancer", c.routing.Public),
			draft.Mapping("loadBalancer", draft.Bare("enabled", "false"))),
		c.existingListener("internalLoadBalancer", c.routing.Internal),
	}
}

func (c *conversion) existingListener(key string, listener *existing.Listener) *draft.Entry {
	if listener == nil {
		return nil
	}
	groups := listener.Balancer.SecurityGroups
	if len(groups) > 1 {
		c.Chose(key+".existing.securityGroup", groups[0], "the first of "+strings.Join(groups, ", "))
	}
	return draft.Mapping(key,
		draft.Mapping("existing",
			draft.Text("listener", aws.ToString(listener.ListenerArn)),
			draft.Text("securityGroup", cmp.Or(groups...))))
}

func (c *conversion) namespace() *draft.Entry {
	if !slices.ContainsFunc(c.members, func(s *service) bool { return s.Keys.Has("discovery") }) {
		return nil
	}
	return draft.Text("namespace",
		c.Choose("", "namespace", c.Environment+"."+c.App+".internal", "a new one, for Service Connect"))
}
