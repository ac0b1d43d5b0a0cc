package config

import (
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

// A Service is one ECS service and its processes, in a stack of their own. A process has
// the same type, and after loading it holds what it inherits too.
type Service struct {
	// Enabled is false to leave the service or the process out of an environment. By default true.
	Enabled *bool `process:"own"`
	// Image is the repository from which releases come. Required.
	Image Image `config:"whole" process:"shares" refusal:"every process runs its service's image; remove this, or make it a service"`
	// Secrets are variables whose values ECS reads when a task starts.
	Secrets map[string]Secret `config:"whole" process:"inherits"`
	// Uses are variables that name stores, as in DATABASE_URL: db. Each brings the security group rule and the IAM rights too.
	Uses map[string]Use `config:"whole" process:"inherits"`

	// AllowFrom names the services that may call this one's ports. By default none may.
	AllowFrom []string `process:"own"`
	// SecurityGroups are the ids of existing groups that the tasks join, such as one that a database lets in.
	SecurityGroups []string `process:"shares" refusal:"a process shares its service's security groups; set this on the service"`
	// TaskRole is the ARN of an existing role for the containers. It gains the service's permissions, which share IAM's
	// limit of size with its own inline policies. By default one is created.
	TaskRole string `process:"shares" refusal:"a process shares its service's roles; set this on the service"`
	// ExecutionRole is the ARN of an existing role for ECS. It gains the rights to pull, log and read the secrets. By default one is created.
	ExecutionRole string `process:"shares" refusal:"a process shares its service's roles; set this on the service"`
	// Alarms sends alarms on CPU, memory, errors and having no task to the environment's alerts topic. By default false.
	Alarms bool `process:"inherits"`

	Exposure
	workload.Settings
	// Sidecars are the task's other containers, by name.
	Sidecars map[string]Sidecar `process:"inherits"`
	// Processes run the same image in other ways, by name, and are released with it.
	Processes map[string]*Service `process:"never" refusal:"a process cannot have processes; list them all under the service"`

	copy record.Copy
	// admitsOwn is set for a copy whose entry writes allowFrom.
	admitsOwn bool
}

// A Sidecar is another container in each task.
type Sidecar struct {
	workload.Sidecar
	// Released is the repository that the key image names in place of a fixed image, or nil.
	Released *Source `config:"-"`
	// Secrets are variables whose values ECS reads when a task starts.
	Secrets map[string]Secret `config:"whole"`
	// Uses are variables that name stores.
	Uses map[string]Use `config:"whole"`
}

// An Image says where a service's images come from. Which one runs is a release's business.
type Image struct {
	Source
	// Formerly lists the service's earlier repositories. It can still pull from them, for the running image and for rollbacks.
	Formerly []Source
}

// A Source is a repository: one of the app's own, or any other.
type Source struct {
	// ECR is the name of a repository that the registry stack creates.
	ECR string
	// Repository is the URI of an existing repository, such as ghcr.io/acme/api.
	Repository string
	// Credentials is the name or ARN of a Secrets Manager secret with a username and a password, for a private repository outside ECR.
	Credentials string
}

// A Secret is a value in Parameter Store or in Secrets Manager.
type Secret workload.Secret
