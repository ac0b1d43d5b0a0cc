package awsname

import (
	"regexp"
	"strings"
)

// A SecretStore is the AWS service that holds a secret, as an ARN names it.
type SecretStore string

// The stores from which ECS reads.
const (
	ParameterStore SecretStore = "ssm"
	SecretsManager SecretStore = "secretsmanager"
)

// A Secret is one parameter, or one secret of Secrets Manager.
type Secret struct {
	Store SecretStore
	Place
	// Name is as in the ARN, except that a parameter's path starts with a slash.
	Name string
}

// Is reports whether two Secrets are one secret, which one may give by name and the other by its full ARN.
func (r Secret) Is(other Secret) bool {
	return r == other || r.Store == SecretsManager && (r.withoutSuffix() == other || r == other.withoutSuffix())
}

func (r Secret) withoutSuffix() Secret {
	if HasSecretSuffix(r.Name) {
		r.Name = r.Name[:strings.LastIndex(r.Name, "-")]
	}
	return r
}

// A SecretSource is what a container takes of a secret.
type SecretSource struct {
	Secret
	// Field is one key of a JSON secret, and Version a fixed stage or version. Either may be "".
	Field, Version string
}

// ParseSecret reads a valueFrom of ECS: an ARN, or the name of a parameter in the task's own place.
func ParseSecret(valueFrom string, here Place) SecretSource {
	s, name := SecretSource{Secret: Secret{Store: ParameterStore, Place: here}}, valueFrom
	if service, place, resource, ok := splitARN(valueFrom); ok {
		s.Store, s.Place = SecretStore(service), place
		name = strings.TrimPrefix(resource, "parameter/")
	}
	if s.Store == SecretsManager { // secret:NAME:FIELD:STAGE:VERSION
		parts := append(strings.Split(name, ":"), "", "", "", "")
		s.Name, s.Field = parts[1], parts[2]
		s.Version = strings.TrimPrefix(parts[3], CurrentStage) + parts[4]
		return s
	}
	// An ARN does not show whether a name with no other slash starts with one.
	if s.Name, s.Version, _ = strings.Cut(strings.TrimPrefix(name, "/"), ":"); strings.Contains(s.Name, "/") {
		s.Name = "/" + s.Name
	}
	return s
}

// CurrentStage marks the version of a secret that ECS reads by default.
const CurrentStage = "AWSCURRENT"

// ARN returns the ARN by which ECS asks Secrets Manager.
func (r Secret) ARN() string {
	return strings.Join([]string{"arn", r.Partition, string(SecretsManager), r.Region, r.Account, "secret", r.Name}, ":")
}

// String names the secret for people.
func (r Secret) String() string {
	if r.Store == SecretsManager {
		return "the secret " + r.Name
	}
	return "the parameter " + r.Name
}

var secretSuffix = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)

// HasSecretSuffix reports whether text ends in what Secrets Manager adds to a name, at random, to make a full ARN.
func HasSecretSuffix(text string) bool { return secretSuffix.MatchString(text) }

// StoreSecrets starts the name of each secret from which services read how to reach a database or a cache.
// The name of the store's stack follows, and then a slash.
const StoreSecrets = "holdfast-store/"

// StoreLabel starts a Docker label that changes whenever a store's secret does. The variable's name follows.
const StoreLabel = "holdfast.uses."

// StoreStack returns the name of the stack whose database or cache the secret belongs to, or "" for any other secret.
func (r Secret) StoreStack() string {
	rest, ok := strings.CutPrefix(r.Name, StoreSecrets)
	if !ok || r.Store != SecretsManager {
		return ""
	}
	stack, _, _ := strings.Cut(rest, "/")
	return stack
}
