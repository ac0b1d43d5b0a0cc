package config

import "github.com/holdfast/holdfast/workload"

// A Service is one ECS service, in a stack of its own.
type Service struct {
	// Enabled is false to leave the service out of an environment. By default true.
	Enabled *bool
	// Image is the repository from which releases come. Required.
	Image Image `config:"whole"`
	// Secrets are variables whose values ECS reads when a task starts.
	Secrets map[string]Secret `config:"whole"`

	Exposure
	workload.Settings
}

// An Image says where a service's images come from. Which one runs is a release's business.
type Image struct {
	Source
	// Formerly lists repositories that the service has left. They stay open to the running image and to rollbacks.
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
type Secret struct {
	// SSM is the name of a parameter.
	SSM string
	// SecretsManager is the name or the full ARN of a secret.
	SecretsManager string
	// Field picks one key of a JSON secret. By default, the whole value.
	Field string
	// KMSKey is the ARN of the key that encrypts the value, if it is not AWS's default key.
	KMSKey string
}
