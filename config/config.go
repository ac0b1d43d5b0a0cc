// Package config turns holdfast.yaml into checked, merged Go values.
//
// It imports neither the CDK nor the AWS SDK, so a bad file is reported at once,
// before Node starts and before anything is written. Each key is the name of a
// field here, in lower camel case.
package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// DefaultFile is the name of the config file unless another is given.
const DefaultFile = "holdfast.yaml"

// Config is the whole file.
type Config struct {
	// App starts the name of every stack and parameter. Required.
	App string
	// Registry is where the app's ECR repositories live. Required once a service uses one.
	Registry Registry
	// Tags go on every resource of every environment, and on the registry unless the value depends on the environment.
	Tags map[string]string
	// Stores are the databases, caches, queues and buckets, by name. Each environment gets its own of each.
	Stores map[string]*Store
	// Services are shared by all environments.
	Services map[string]*Service
	// Defaults are settings that every service starts from. They take a service's keys, except processes.
	Defaults *Service
	// Environments are the copies of the app, such as dev and prod. At least one is required.
	Environments map[string]*Environment

	repositories []string
	accounts     []string
	unselected   []Location
	warnings     Problems
}

// Registry is the place of the stack that holds the app's ECR repositories.
type Registry struct {
	// Account is an AWS account id. Required once any environment names one.
	Account string
	// Region is an AWS region.
	Region string
}

// An Environment is one deployment of the app.
type Environment struct {
	// Account is an AWS account id. By default, the account of whoever deploys.
	Account string
	// Region is an AWS region. Required.
	Region string
	// Profile is the AWS profile that the holdfast command uses here, unless a flag or a variable gives other credentials. By default the SDK's chain.
	Profile string
	// Tags merge over the app's tags.
	Tags map[string]string
	// Protected guards against deletion: the stacks and load balancers refuse it, and stores, logs and static files outlive their stacks. Databases and caches span two zones. By default false.
	Protected bool
	// Network is the VPC.
	Network Network
	// Cluster is the ECS cluster.
	Cluster Cluster
	// EC2 is an Auto Scaling group of instances, for the services with capacity: ec2. By default there is only Fargate.
	EC2 *EC2
	// Namespace is the name of a private DNS namespace in Cloud Map, such as shop.internal, where services find each other. By default there is none.
	Namespace string
	// LoadBalancer is the public load balancer that the services share.
	LoadBalancer LoadBalancer
	// InternalLoadBalancer is a second load balancer, which only the VPC can reach. Write {} for one with the default settings. By default there is none.
	InternalLoadBalancer *LoadBalancer
	// Domain gives the routes' hosts DNS records, and the load balancers a certificate. By default there are none.
	Domain *Domain
	// Edge puts CloudFront in front of the public load balancer, which then accepts nothing else; {} will do. By default there is none.
	Edge *Edge
	// Notify says who hears of releases and alarms. By default nobody.
	Notify Notify
	// Pipelines are roles for release pipelines, by name.
	Pipelines map[string]Pipeline
	// Infrastructure holds roles for the pipelines that review and deploy the stacks, and for operators.
	Infrastructure Infrastructure
	// CreateGitHubProvider creates the account's OIDC provider for GitHub. By default an existing one is used.
	CreateGitHubProvider bool
	// Promotion names the environment that images come from. By default there is none.
	Promotion *Promotion
	// UpdateRole is the role under which releases update the services' stacks. By default holdfast, a role that can change no IAM, network or store. With stack, it is each stack's own, with which the controller amounts to an administrator.
	UpdateRole UpdateRole
	// Stores merge over the shared stores. In Go, a loaded config has every enabled store here, already merged.
	Stores map[string]*Store
	// Defaults merge over the app's defaults. A service's own settings win over both.
	Defaults *Service
	// Services merge over the shared services. In Go, a loaded config has every enabled service here, already merged, and the previews' copies.
	Services map[string]*Service
	// Previews are slots with copies of some services, for pull requests. By default there are none.
	Previews *Previews

	promotesTo     []Location
	allStores      map[string]*Store // with those that are not enabled
	protectedLater bool
}

// Repositories returns the ECR repositories that any environment uses, selected or not.
func (c *Config) Repositories() []string { return c.repositories }

// Accounts returns the accounts that any environment names, selected or not.
func (c *Config) Accounts() []string { return c.accounts }

// Locations returns the places of all environments, selected or not, by name.
func (c *Config) Locations() []Location {
	all := slices.Clone(c.unselected)
	for name, e := range c.Environments {
		all = append(all, Location{name, e.Account, e.Region})
	}
	slices.SortFunc(all, func(a, b Location) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Warnings returns what may fail later in the selected environments, though the file is valid.
func (c *Config) Warnings() Problems {
	return slices.DeleteFunc(slices.Clone(c.warnings), func(w Problem) bool {
		selected := func(name string) bool { return c.Environments[name] != nil }
		return len(w.environments) > 0 && !slices.ContainsFunc(w.environments, selected)
	})
}

// Select drops every environment but the named ones.
func (c *Config) Select(names ...string) error {
	known := slices.Sorted(maps.Keys(c.Environments))
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no environment %q; use one of %s", name, strings.Join(known, ", "))
		}
	}
	c.unselected = slices.DeleteFunc(c.Locations(), func(at Location) bool { return slices.Contains(names, at.Name) })
	maps.DeleteFunc(c.Environments, func(name string, _ *Environment) bool { return !slices.Contains(names, name) })
	return nil
}
