package config

import "github.com/holdfast/holdfast/workload"

// Cluster is an environment's ECS cluster.
type Cluster struct {
	// Existing names a cluster to use. By default one is created.
	Existing *ExistingCluster
}

// An ExistingCluster is an ECS cluster that something else manages.
type ExistingCluster struct {
	// Name is the cluster's name. Required.
	Name string
	// CapacityProvider is the name of an EC2 capacity provider of the cluster. By default services run on Fargate only.
	CapacityProvider string
}

// EC2 is an Auto Scaling group of Amazon Linux 2023 instances, which ECS sizes to fit the tasks.
type EC2 struct {
	// Architecture is the instances' processor, amd64 or arm64. By default amd64.
	Architecture workload.Architecture
}

// HasEC2 reports whether services can run on EC2 instances.
func (e *Environment) HasEC2() bool {
	return e.EC2 != nil || e.Cluster.Existing != nil && e.Cluster.Existing.CapacityProvider != ""
}
