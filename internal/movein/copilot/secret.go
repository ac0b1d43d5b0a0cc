package copilot

import (
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// isSecret reports whether the field spells out a secret.
func (m *manifest) isSecret(f draft.Field) bool { return m.secrets[f.Value] }

// splitSecrets converts a mapping of plain values, which goes under the key, and one of references to secrets.
// The plain values that are secret move to the second. The owner is the first part of their names.
func (s *service) splitSecrets(
	key string, plain, references draft.Field, convert draft.Converter, owner string,
) (values, secrets *draft.Entry) {
	secrets = references.ConvertEntries("secrets", s.secret)
	values = plain.ConvertEntries(key, func(name string, f draft.Field) *draft.Entry {
		if !s.isSecret(f) {
			return convert(name, f)
		}
		s.addSecret(secrets, f, owner, name)
		return nil
	})
	return values, secrets
}

// addSecret has the config read from a secret what the manifest spells out.
func (s *service) addSecret(secrets *draft.Entry, value draft.Field, owner, name string) {
	if secrets.Has(name) {
		value.Drop("%s is also a secret, and that is kept", name)
		return
	}
	value.MarkRead()
	stored := s.env.vault(s.env.newName, s.keys.Key).Name(value.Peek(), owner, name)
	value.Note(draft.Changed, draft.SecretMoved, stored)
	secrets.Add(draft.InlineMapping(name, fromPattern(draft.StoreFor(value.Peek()), stored)).WhollyFrom(value))
}

// vault returns that of a service in an environment.
func (c *conversion) vault(environment, service string) draft.Vault {
	key := [2]string{environment, service}
	if c.vaults[key] == nil {
		c.vaults[key] = draft.Vault{}
	}
	return c.vaults[key]
}

// secretRule converts a rule of taskdef_overrides that holds a secret.
// Only a new variable of the main container can be carried.
func (s *service) secretRule(rule draft.Field) {
	name, value := rule.Get("value", "Name"), rule.Get("value", "Value")
	if rule.Get("path").Word() == "ContainerDefinitions[0].Environment[-]" && name.Is(template.Scalar) &&
		s.isSecret(value) {
		s.addSecret(s.keys.Section("secrets"), value, "", name.Word())
		return
	}
	rule.Drop(draft.SecretLeft)
}
