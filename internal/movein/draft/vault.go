package draft

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
)

// What the report says of a secret that an input spells out. SecretMoved takes the secret's name.
const (
	SecretMoved = "the value looks like a secret, so it is not written; it is to be stored as %s"
	SecretLeft  = "it seems to hold a secret, so it is left out; " +
		"keep the secret in a variable under secrets, and write this without it"
)

// secretsRoot starts the names of the secrets that an import makes. Parameter Store refuses a name that starts with
// aws or ssm, as an app's may.
const secretsRoot = "/secrets/"

// A Vault names the secrets of one service. It holds the values by name, only so that two values never share one.
type Vault map[string]string

var notInSecretName = regexp.MustCompile(`[^\w.]+`)

// Name returns the name, for !Sub, of the secret that is to hold a value. The parts say whose value it is.
func (v Vault) Name(value string, parts ...string) string {
	first := secretsRoot + "${app}/${env}/${service}"
	for _, part := range parts {
		if part != "" {
			first += "/" + notInSecretName.ReplaceAllString(part, "_")
		}
	}
	name := first
	for n := 2; v[name] != "" && v[name] != value; n++ {
		name = fmt.Sprint(first, "_", n)
	}
	v[name] = value
	return name
}

// StoreFor returns the config's key for a store that takes the value. Parameter Store is free, but takes less.
func StoreFor(value string) string {
	if len(value) > record.MaxBytes || strings.Contains(value, "{{") {
		return "secretsManager"
	}
	return "ssm"
}

// A Secret is one that the config reads, and that its reader has yet to store. Name is as `holdfast secret set` takes it.
type Secret struct{ Environment, Service, Name string }

// SecretsToSet returns the secrets that an import has made, and that its config still reads.
// made says which it has made.
func SecretsToSet(text []byte, made func(environment, service string) Vault) (all []Secret, _ error) {
	c, err := config.Parse(config.DefaultFile, text)
	if err != nil {
		return nil, err
	}
	for _, environment := range slices.Sorted(maps.Keys(c.Environments)) {
		services := c.Environments[environment].Services
		for _, service := range slices.Sorted(maps.Keys(services)) {
			own := fmt.Sprintf("%s%s/%s/%s/", secretsRoot, c.App, environment, service)
			uses, seen := services[service].SecretUses(), map[string]bool{}
			for _, use := range uses {
				stored := use.SSM + use.SecretsManager
				pattern := strings.Replace(stored, own, secretsRoot+"${app}/${env}/${service}/", 1)
				if seen[stored] || made(environment, service)[pattern] == "" {
					continue
				}
				seen[stored] = true
				name := use.Name
				namesake := func(other config.SecretUse) bool { return other.Name == name && other.Secret != use.Secret }
				if slices.ContainsFunc(uses, namesake) || strings.HasPrefix(name, "-") {
					name = stored
				}
				all = append(all, Secret{environment, service, name})
			}
		}
	}
	return all, nil
}
