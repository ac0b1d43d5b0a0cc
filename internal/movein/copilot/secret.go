package copilot

import (
	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

// isSecret reports whether the field spells out a secret.
func (f field) isSecret() bool { return f.secrets[f.value] }

// sortOut converts a mapping of plain values and one of references to secrets. The plain values that are secret move
// to the second. The owner is the first part of their names.
func (s *service) sortOut(plain, references field, convert func(field) *yaml.Node, owner string) (values, secrets *yaml.Node) {
	secrets = references.each(s.secret)
	values = plain.each(func(f field) *yaml.Node {
		if !f.isSecret() {
			return convert(f)
		}
		s.addSecret(secrets, f, owner, f.key())
		return nil
	})
	return values, secrets
}

// addSecret has the config read from a secret what the manifest spells out.
func (s *service) addSecret(secrets *yaml.Node, value field, owner, name string) {
	if valueAt(secrets, name) != nil {
		value.leave("%s is also a secret, and that is kept", name)
		return
	}
	value.mark()
	stored := s.vault(s.env.name, s.name).Name(value.value.Text, owner, name)
	value.note(taskdef.Changed, taskdef.SecretMoved, stored)
	extend(secrets, keys{{name, value.givesWhole(inline(keys{{taskdef.StoreFor(value.value.Text), text(stored)}}))}})
}

// vault returns that of a service in an environment.
func (r *report) vault(environment, service string) taskdef.Vault {
	key := [2]string{environment, service}
	if r.vaults[key] == nil {
		r.vaults[key] = taskdef.Vault{}
	}
	return r.vaults[key]
}

// secretRule converts a rule of taskdef_overrides that holds a secret. Only a new variable of the main container can be carried.
func (s *service) secretRule(rule field) {
	name, value := rule.at("value", "Name"), rule.at("value", "Value")
	if rule.at("path").word() == "ContainerDefinitions[0].Environment[-]" && name.is(template.Scalar) && value.isSecret() {
		s.addSecret(section(s.out, "secrets"), value, "", name.word())
		return
	}
	rule.leave(taskdef.SecretLeft)
}
