package config

import (
	"cmp"
	"regexp"

	"github.com/holdfast/holdfast/workload"
)

// Cluster is an environment's ECS cluster.
type Cluster struct {
	// ContainerInsights collects metrics for each task in CloudWatch, at CloudWatch's prices. By default false.
	ContainerInsights bool
	// Existing names a cluster to use. By default one is created.
	Existing *ExistingCluster
}

// An ExistingCluster is an ECS cluster that something else manages.
type ExistingCluster struct {
	// Name is the cluster's name. Required.
	Name string
	// CapacityProvider is the name of an EC2 capacity provider of the cluster. By default services run on Fargate only.
	CapacityProvider string
	// SecurityGroup is the id of the instances' security group, which is then opened to the load balancers on every TCP
	// port. Leave it out if the group has that rule already, from you or from another environment. By default no port is
	// opened on the instances.
	SecurityGroup string
}

// EC2 is an Auto Scaling group of Amazon Linux 2023 instances, which ECS sizes to fit the tasks.
type EC2 struct {
	// Architecture is the instances' processor, amd64 or arm64. By default amd64.
	Architecture workload.Architecture
	// InstanceType is the instances' size. By default t3.medium, or t4g.medium for arm64.
	InstanceType string
	// Min is the least number of instances. By default 1.
	Min *int
	// Max is the greatest number of instances. By default 10.
	Max int
	// Disk is the size of each instance's encrypted disk in GiB. By default 30.
	Disk int
	// AMI is the id of a machine image. By default the newest ECS-optimized Amazon Linux 2023 at each deploy.
	AMI string
}

// smallestDisk is the size of the ECS-optimized image's snapshot, in GiB.
const smallestDisk = 30

// WithDefaults returns the fleet with every default filled in but the AMI.
func (f EC2) WithDefaults() EC2 {
	f.Architecture = cmp.Or(f.Architecture, workload.AMD64)
	if f.Architecture == workload.ARM64 {
		f.InstanceType = cmp.Or(f.InstanceType, "t4g.medium")
	}
	f.InstanceType = cmp.Or(f.InstanceType, "t3.medium")
	f.Min, f.Max, f.Disk = cmp.Or(f.Min, new(1)), cmp.Or(f.Max, 10), cmp.Or(f.Disk, smallestDisk)
	return f
}

// HasEC2 reports whether services can run on EC2 instances.
func (e *Environment) HasEC2() bool {
	return e.EC2 != nil || e.Cluster.Existing != nil && e.Cluster.Existing.CapacityProvider != ""
}

var (
	ecsResourceName = regexp.MustCompile(`^[\w-]{1,255}$`)
	instanceType    = regexp.MustCompile(`^[a-z][a-z0-9-]+\.[a-z0-9-]+$`)
	graviton        = regexp.MustCompile(`^(a1|[a-z]+\d+g[a-z]*)\.`)
)

func (e *Environment) checkCluster(p place) {
	if e.Namespace != "" && !isDNSName(e.Namespace) {
		p.at("namespace").addf("%q is not a DNS name; use lower-case letters, digits, hyphens and dots, as in shop.internal", e.Namespace)
	} else if e.Domain != nil && e.Namespace != "" && within(e.Domain.Base(), e.Namespace) {
		p.at("namespace").addf("inside the VPC this would hide the records of %s; use another name, as in shop.internal", e.Domain.Base())
	}
	existing := e.Cluster.Existing
	if existing == nil {
		if e.EC2 != nil {
			e.EC2.WithDefaults().check(p.at("ec2"))
		}
		return
	}
	if e.EC2 != nil {
		p.at("ec2").addf("adding EC2 instances would replace the existing cluster's capacity providers; remove ec2, and name one of them as cluster.existing.capacityProvider")
	}
	if e.Cluster.ContainerInsights {
		p.at("cluster", "containerInsights").addf("Holdfast does not change an existing cluster; remove this key, and turn Container Insights on where the cluster is managed")
	}
	at := p.at("cluster", "existing")
	if !ecsResourceName.MatchString(existing.Name) {
		at.at("name").addf("%q is not a cluster's name; give the name alone, not the ARN", existing.Name)
	}
	switch provider := existing.CapacityProvider; {
	case provider == "" && existing.SecurityGroup != "":
		at.at("securityGroup").addf("this is the security group of a capacity provider's instances, and none is named; set capacityProvider too, or remove this key")
	case provider == "":
	case !ecsResourceName.MatchString(provider) || provider == "FARGATE" || provider == "FARGATE_SPOT":
		at.at("capacityProvider").addf("%q is not the name of an EC2 capacity provider; give the name alone, or remove it to use Fargate", provider)
	case e.Network.Existing == nil:
		at.at("capacityProvider").addf("the capacity provider's instances are in an existing VPC; name that VPC under network.existing")
	case existing.SecurityGroup != "":
		checkID(at.at("securityGroup"), existing.SecurityGroup, "sg")
	}
}

func (f EC2) check(p place) {
	switch isARM := graviton.MatchString(f.InstanceType); {
	case !instanceType.MatchString(f.InstanceType):
		p.at("instanceType").addf("%q is not an instance type; use one like m7i.large", f.InstanceType)
	case isARM && f.Architecture != workload.ARM64:
		p.at("instanceType").addf("%s has an ARM processor; add architecture: arm64, or use a type like m7i.large", f.InstanceType)
	case !isARM && f.Architecture == workload.ARM64:
		p.at("instanceType").addf("%s has an x86 processor; remove architecture: arm64, or use a type like m7g.large", f.InstanceType)
	}
	if *f.Min < 0 {
		p.at("min").addf("%d is out of range; use 0 or more", *f.Min)
	} else if f.Max < *f.Min {
		p.at("max").addf("%d is less than min; use %d or more", f.Max, max(*f.Min, 1))
	}
	if f.Disk < smallestDisk || f.Disk > 16384 {
		p.at("disk").addf("%d is out of range; use %d to 16384 GiB, since the AMI takes %[2]d", f.Disk, smallestDisk)
	}
	if f.AMI != "" {
		checkID(p.at("ami"), f.AMI, "ami")
	}
}
