package config

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/workload"
)

// MaxZones is the number of availability zones for which a network keeps address space.
const MaxZones = 4

// Network is an environment's VPC.
type Network struct {
	// CIDR is the VPC's IPv4 range, from /16 to /20. By default 10.0.0.0/16.
	CIDR string
	// Zones is the number of availability zones, from 2 to 4. By default 2. Raising it moves no subnet.
	Zones int
	// ZoneNames are the availability zones to use, such as us-east-1a. Add to the end only, since another name would
	// replace subnets that are in use. By default the region's first ones.
	ZoneNames []string
	// Tasks says in which subnets tasks and instances run. In public ones each gets a public address, and needs no NAT. By default private.
	Tasks Subnets
	// NAT is the private subnets' way to the internet: single, perZone, or none, which gives private tasks endpoints for what ECS needs. By default single.
	NAT NAT
	// Endpoints are further AWS services to reach through interface endpoints, such as sqs. By default none.
	Endpoints []string
	// FlowLogs keeps a record of the VPC's traffic in CloudWatch Logs for 90 days. By default false.
	FlowLogs bool
	// Existing names a VPC to use, and there is then no network stack. By default one is created.
	Existing *ExistingVPC
}

// Subnets names one of a VPC's two kinds of subnet.
type Subnets string

// The kinds of subnet.
const (
	PrivateSubnets Subnets = "private"
	PublicSubnets  Subnets = "public"
)

// Values lists the kinds of subnet.
func (Subnets) Values() []string { return []string{string(PrivateSubnets), string(PublicSubnets)} }

// Isolated reports whether tasks have no way to the internet.
func (n Network) Isolated() bool { return n.NAT == NoNAT && n.Tasks != PublicSubnets }

// A NAT is a number of NAT gateways.
type NAT string

// The ways out of a private subnet.
const (
	SingleNAT  NAT = "single"
	NATPerZone NAT = "perZone"
	NoNAT      NAT = "none"
)

// Values lists the ways out.
func (NAT) Values() []string { return []string{string(SingleNAT), string(NATPerZone), string(NoNAT)} }

// An ExistingVPC is a VPC that something else manages.
type ExistingVPC struct {
	// ID is the VPC's id. Required.
	ID string
	// CIDR is the IPv4 range that holds its subnets. Required.
	CIDR string
	// Subnets has one entry for each availability zone. At least two are required.
	Subnets []ZoneSubnets
}

// ZoneSubnets are the subnets of one availability zone.
type ZoneSubnets struct {
	// Zone is the zone's name, such as us-east-1a. Required.
	Zone string
	// Private is the id of the subnet for tasks, instances and the internal load balancer. Required unless tasks are public.
	Private string
	// Public is the id of the subnet for the public load balancer, and for public tasks. Required if there is either.
	Public string
}

// ZoneCount returns the number of zones of a VPC that is created.
func (n Network) ZoneCount() int { return cmp.Or(len(n.ZoneNames), n.Zones, 2) }

var (
	ec2ID        = regexp.MustCompile(`^([a-z]+)-([0-9a-f]{8}|[0-9a-f]{17})$`)
	endpointName = regexp.MustCompile(`^[a-z0-9]+([.-][a-z0-9]+)*$`)
)

// checkID wants the id of one kind of EC2 resource.
func checkID(p place, id, kind string) {
	if m := ec2ID.FindStringSubmatch(id); id == "" {
		p.addf("missing; give an id like %s-0123456789abcdef0", kind)
	} else if m == nil || m[1] != kind {
		p.addf("%q is not the right kind of id; use one like %s-0123456789abcdef0", id, kind)
	}
}

func (e *Environment) checkNetwork(p place) {
	n := e.Network
	if n.Existing != nil {
		e.checkExistingVPC(p)
		return
	}
	switch count := len(n.ZoneNames); {
	case n.Zones != 0 && (n.Zones < 2 || n.Zones > MaxZones):
		p.at("zones").addf("%d is out of range; use 2 to %d, since a load balancer needs two", n.Zones, MaxZones)
	case count == 1 || count > MaxZones:
		p.at("zoneNames").addf("list 2 to %d zones, since a load balancer needs two", MaxZones)
	case count > 0 && n.Zones != 0 && n.Zones != count:
		p.at("zones").addf("zoneNames lists %d zones, not %d; remove zones", count, n.Zones)
	}
	for i := range n.ZoneNames {
		e.checkZone(p.at("zoneNames", strconv.Itoa(i)), n.ZoneNames[i], n.ZoneNames[:i])
	}
	for i, name := range n.Endpoints {
		if at := p.at("endpoints", strconv.Itoa(i)); !endpointName.MatchString(name) || strings.Contains(name, "amazonaws.") {
			at.addf("%q is not an endpoint's short name; write what follows com.amazonaws.REGION., as in sqs", name)
		} else if name == "s3" || name == "dynamodb" {
			at.addf("%s takes a gateway endpoint; S3 always has one, and app.go can add DynamoDB's with AddGatewayEndpoint; remove this entry", name)
		}
	}
	if n.CIDR != "" {
		checkRange(p.at("cidr"), n.CIDR, 16, 20)
	}
}

func checkRange(p place, cidr string, widest, narrowest int) {
	prefix, err := netip.ParsePrefix(cidr)
	if err != nil || !prefix.Addr().Is4() || prefix.Bits() < widest || prefix.Bits() > narrowest {
		p.addf("%q is not a usable range; use an IPv4 range from /%d to /%d, as in 10.1.0.0/16", cidr, widest, narrowest)
	} else if prefix != prefix.Masked() {
		p.addf("%s does not start at the beginning of its range; use %s", cidr, prefix.Masked())
	}
}

func (e *Environment) checkZone(p place, zone string, earlier []string) {
	letter, inRegion := strings.CutPrefix(zone, e.Region)
	if !inRegion || len(letter) != 1 || letter < "a" || letter > "z" {
		p.addf("%q is not a zone of the environment's region; use one like %sa", zone, e.Region)
	} else if slices.Contains(earlier, zone) {
		p.addf("%s is listed twice; use each zone once", zone)
	}
}

func (e *Environment) checkExistingVPC(network place) {
	n := e.Network
	for key, set := range map[string]bool{
		"cidr": n.CIDR != "", "zones": n.Zones != 0, "zoneNames": len(n.ZoneNames) > 0, "endpoints": len(n.Endpoints) > 0,
		"flowLogs": n.FlowLogs, "nat": n.NAT != "" && n.NAT != NoNAT,
	} {
		if set {
			network.at(key).addf("this key is only for a VPC that Holdfast creates, and Holdfast does not change an existing one; remove it")
		}
	}
	p, vpc := network.at("existing"), n.Existing
	checkID(p.at("id"), vpc.ID, "vpc")
	if vpc.CIDR == "" {
		p.at("cidr").addf("missing; give the VPC's range, as in cidr: 10.1.0.0/16")
	} else {
		checkRange(p.at("cidr"), vpc.CIDR, 8, 28)
	}
	if len(vpc.Subnets) < 2 {
		p.at("subnets").addf("list the subnets of at least two zones, each as {zone: %sa, private: subnet-…, public: subnet-…}", e.Region)
	}
	needsPublic := e.Balancer(Public).Created() || slices.ContainsFunc(vpc.Subnets, func(s ZoneSubnets) bool { return s.Public != "" })
	needsPrivate := n.Tasks != PublicSubnets || slices.ContainsFunc(vpc.Subnets, func(s ZoneSubnets) bool { return s.Private != "" })
	var zones, private []string
	for i, s := range vpc.Subnets {
		at := p.at("subnets", strconv.Itoa(i))
		e.checkZone(at.at("zone"), s.Zone, zones)
		if needsPrivate {
			checkID(at.at("private"), s.Private, "subnet")
		}
		if s.Private != "" && slices.Contains(private, s.Private) {
			at.at("private").addf("%s is listed for two zones, and a subnet lies in one; give this zone's own", s.Private)
		}
		if s.Public != "" || n.Tasks == PublicSubnets {
			checkID(at.at("public"), s.Public, "subnet")
		} else if needsPublic {
			at.at("public").addf("missing; give every zone a public subnet, or give none and set loadBalancer: {enabled: false}")
		}
		zones, private = append(zones, s.Zone), append(private, s.Private)
	}
}

// checkReach refuses a public task that would have no address, and the images that a task without NAT
// cannot pull: the endpoints lead only to the region's own ECR.
func (c *Config) checkReach(p place, e *Environment, s *Service) {
	if e.Network.Tasks == PublicSubnets && s.Capacity == workload.EC2 && !s.sharesInstanceGroup() {
		p.at("capacity").addf("on EC2 a task in awsvpc mode gets no public address, so it could call nothing from a public subnet; " +
			"use networkMode: bridge, Fargate, or network.tasks: private")
	}
	if !e.Network.Isolated() {
		return
	}
	refuse := func(at place, what string) {
		at.addf("with nat: none, tasks reach only ECR in %s, and could not pull %s; copy the image there, or use nat: single", e.Region, what)
	}
	reachable := func(name string) bool {
		ecr, ok := image.InECR(name)
		return ok && strings.HasPrefix(name, ecr.Account+".dkr.ecr."+e.Region+".amazonaws.")
	}
	check := func(at place, source Source) {
		if source.ECR != "" && c.Registry.Region != "" && c.Registry.Region != e.Region {
			refuse(at.at("ecr"), "from the registry in "+c.Registry.Region)
		} else if source.Repository != "" && !reachable(source.Repository) {
			refuse(at.at("repository"), "from "+source.Repository)
		}
	}
	check(p.at("image"), s.Image.Source)
	for i, former := range s.Image.Formerly {
		check(p.at("image", "formerly", strconv.Itoa(i)), former)
	}
	for name, source := range s.released() {
		check(p.at("sidecars", name, "image"), source)
	}
	for _, fixed := range s.FixedImages() {
		if !reachable(fixed) {
			refuse(p, fixed)
		}
	}
}
