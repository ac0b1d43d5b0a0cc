// Package secret finds the secrets that a service's tasks start with, says whether they
// exist, and stores new values. Nothing in it reads a value.
package secret

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/holdfast/holdfast/internal/model/awsname"
)

// A Store is the AWS service that holds a secret, as an ARN names it.
type Store string

// The stores from which ECS reads.
const (
	ParameterStore Store = "ssm"
	SecretsManager Store = "secretsmanager"
)

// A Place is an account and a region.
type Place struct{ Partition, Account, Region string }

// A Ref is one parameter, or one secret of Secrets Manager.
type Ref struct {
	Store Store
	Place
	// Name is as in the ARN, except that a parameter's path starts with a slash.
	Name string
}

// is reports whether two Refs are one secret, which one may give by name and the other by its full ARN.
func (r Ref) is(other Ref) bool {
	return r == other || r.Store == SecretsManager && (r.withoutSuffix() == other || r == other.withoutSuffix())
}

func (r Ref) withoutSuffix() Ref {
	if awsname.HasSecretSuffix(r.Name) {
		r.Name = r.Name[:strings.LastIndex(r.Name, "-")]
	}
	return r
}

// A Source is what a container takes of a secret.
type Source struct {
	Ref
	// Field is one key of a JSON secret, and Version a fixed stage or version. Either may be "".
	Field, Version string
}

// Parse reads a valueFrom of ECS: an ARN, or the name of a parameter in the task's own place.
func Parse(valueFrom string, here Place) Source {
	s, name := Source{Ref: Ref{Store: ParameterStore, Place: here}}, valueFrom
	if a, err := arn.Parse(valueFrom); err == nil {
		s.Store, s.Place = Store(a.Service), Place{a.Partition, a.AccountID, a.Region}
		name = strings.TrimPrefix(a.Resource, "parameter/")
	}
	if s.Store == SecretsManager { // secret:NAME:FIELD:STAGE:VERSION
		parts := append(strings.Split(name, ":"), "", "", "", "")
		s.Name, s.Field = parts[1], parts[2]
		s.Version = strings.TrimPrefix(parts[3], currentStage) + parts[4]
		return s
	}
	// An ARN does not show whether a name with no other slash starts with one.
	if s.Name, s.Version, _ = strings.Cut(strings.TrimPrefix(name, "/"), ":"); strings.Contains(s.Name, "/") {
		s.Name = "/" + s.Name
	}
	return s
}

// currentStage marks the version of a secret that ECS reads by default.
const currentStage = "AWSCURRENT"

// secretID returns the ARN by which ECS asks Secrets Manager.
func (r Ref) secretID() string {
	return arn.ARN{Partition: r.Partition, Service: string(SecretsManager), Region: r.Region, AccountID: r.Account, Resource: "secret:" + r.Name}.String()
}

// String names the secret for people.
func (r Ref) String() string {
	if r.Store == SecretsManager {
		return "the secret " + r.Name
	}
	return "the parameter " + r.Name
}
