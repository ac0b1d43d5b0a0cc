package taskdef

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
)

// canBeSecret matches the fields that ECS can also read from a secret: a variable, and a container's log option.
var canBeSecret = regexp.MustCompile(
	`(?i)^container(Definitions|Overrides)\[\d+]\.(environment\[\d+]\.value$|logConfiguration\.options\.)`)

// withhold takes the secrets out of an input before anything else reads it, so that no key and no note can repeat one.
// Those that can become secrets of the config are kept aside. Any other is left out, with the command or item that it is in.
func (f field) withhold(secrets sensitive.Values) {
	var visit func(f, unit field)
	visit = func(f, unit field) {
		switch {
		case !secrets.Within(f.value) || isUnderstood(f) && !namesContainer.MatchString(f.path):
		case secrets[f.value] && canBeSecret.MatchString(f.path):
			f.source.withheld[f.value], f.value.Text = f.value.Text, ""
		case secrets[f.value] || f.value.Kind == template.List && f.value.At(0).Kind == template.Scalar:
			if !f.isPairIn(unit) {
				unit = f
			}
			unit.drop(SecretLeft)
			f.source.hidden = append(f.source.hidden, unit.value)
			for part := range f.value.Walk() {
				part.Text = ""
			}
		default:
			for _, child := range f.children() {
				visit(child, f)
			}
		}
	}
	visit(f, f)
}

// isPairIn reports whether the field is the value of a tag or the like, whose name means nothing without it.
func (f field) isPairIn(parent field) bool {
	return strings.HasPrefix(strings.ToLower(f.value.Key), "value") && strings.HasSuffix(parent.path, "]")
}

func (f field) isWithheld() bool { return f.source.withheld[f.value] != "" }

// secretName reads a withheld value, and returns the name of the secret that is to hold it.
func (t *task) secretName(f field, parts ...string) *entry {
	f.take()
	name := quoted("ssm", t.vault.Name(f.source.withheld[f.value], parts...))
	name.node.Tag, name.generated = "!Sub", true
	f.note(Changed, SecretMoved, name.node.Value)
	return name
}

// secretVariable returns the secret that stands for a variable of a container.
func (t *task) secretVariable(container, variable field) *entry {
	name, value := variable.get("name").text(), variable.get("value")
	value.path = variable.byName()
	stored := t.secretName(value, t.sidecarName(container), name)
	if t.isRegistered() { // in a template, the value may be yet to come
		stored.key = StoreFor(value.source.withheld[value.value])
	}
	return mapping(name, stored).of(variable).whole()
}

// sidecarName returns "" for the main container.
func (t *task) sidecarName(container field) string {
	if container == t.main {
		return ""
	}
	return t.newName(nameOf(container))
}

// A secretOption is a log option whose value is withheld, and the name of the parameter that is to hold it.
type secretOption struct {
	field
	stored *entry
}

// secretOptions returns those of a container that nothing has read yet.
func (t *task) secretOptions(c field) (all []secretOption) {
	for _, option := range c.get("logConfiguration").get("options").children() {
		if option.isWithheld() && !t.taken[option.value] {
			all = append(all, secretOption{option, t.secretName(option, t.sidecarName(c), "logs", option.value.Key)})
		}
	}
	return all
}

// addSecretOptions has a log driver under overrides read its withheld options from secrets. An override grants no right,
// and `holdfast secret set` does not look there. So each is also a variable among the container's secrets.
func (t *task) addSecretOptions(override *entry, secrets *entry, options []secretOption) {
	if override == nil {
		return
	}
	for _, option := range options {
		variable := "LOG_" + strings.ToUpper(notInVariable.ReplaceAllString(option.value.Key, "_"))
		for secrets.has(variable) {
			variable += "_"
		}
		option.note(Changed, "the container also gets it as the variable %s, by which ECS has the right to read it", variable)
		from := *option.stored
		from.key = "ValueFrom"
		if !override.has("SecretOptions") {
			override.add(list("SecretOptions"))
		}
		override.child("SecretOptions").add(mapping("", quoted("Name", option.value.Key), &from))
		secrets.add(mapping(variable, option.stored).of(option.field).whole())
	}
	override.whole()
}

var notInVariable = regexp.MustCompile(`\W+`)

// isGenerated reports whether the entry is a secret that the import has made.
func (e *entry) isGenerated() bool { return len(e.all()) > 0 && e.children[0].generated }
