package taskdef

import (
	"regexp"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/review/template"
)

// canBeSecret matches the fields that ECS can also read from a secret: a variable, and a container's log option.
var canBeSecret = regexp.MustCompile(
	`(?i)^container(Definitions|Overrides)\[\d+]\.(environment\[\d+]\.value$|logConfiguration\.options\.)`)

// Withhold takes the secrets out of an input before anything else reads it, so that no key and no note can repeat one.
// Those that can become secrets of the config are kept aside.
// Any other is left out, with the command or item that it is in.
func Withhold(f draft.Field, secrets sensitive.Values) {
	var visit func(f, unit draft.Field)
	visit = func(f, unit draft.Field) {
		switch {
		case !secrets.Within(f.Value) || isUnderstood(f) && !namesContainer.MatchString(f.Path):
		case secrets[f.Value] && canBeSecret.MatchString(f.Path):
			f.Withhold()
		case secrets[f.Value] || f.Value.Kind == template.List && f.Value.At(0).Kind == template.Scalar:
			if !isPairIn(f, unit) {
				unit = f
			}
			unit.Drop(draft.SecretLeft)
			unit.Hide()
			for part := range f.Value.Walk() {
				part.Text = ""
			}
		default:
			for _, child := range f.Children() {
				visit(child, f)
			}
		}
	}
	visit(f, f)
}

// isPairIn reports whether the field is the value of a tag or the like, whose name means nothing without it.
func isPairIn(f, parent draft.Field) bool {
	return strings.HasPrefix(strings.ToLower(f.Key()), "value") && strings.HasSuffix(parent.Path, "]")
}

// secretName reads a withheld value, and returns the name of the secret that is to hold it.
func (t *Task) secretName(f draft.Field, parts ...string) *draft.Entry {
	f.MarkRead()
	name := draft.Tagged("ssm", "!Sub", t.Vault.Name(f.Withheld(), parts...))
	name.NewSecret = true
	f.Note(draft.Changed, draft.SecretMoved, name.Value())
	return name
}

// SecretVariable returns the secret that stands for a variable of a container.
func (t *Task) SecretVariable(container, variable draft.Field) *draft.Entry {
	name, value := variable.Get("name").Text(), variable.Get("value")
	value.Path = variable.PathByName()
	stored := t.secretName(value, t.sidecarName(container), name)
	if t.isRegistered() { // in a template, the value may be yet to come
		stored.Key = draft.StoreFor(value.Withheld())
	}
	return draft.Mapping(name, stored).From(variable).Whole()
}

// sidecarName returns "" for the main container.
func (t *Task) sidecarName(container draft.Field) string {
	if container == t.Main {
		return ""
	}
	return t.NewName(NameOf(container))
}

// A secretOption is a log option whose value is withheld, and the name of the parameter that is to hold it.
type secretOption struct {
	draft.Field
	stored *draft.Entry
}

// secretOptions returns those of a container that nothing has read yet.
func (t *Task) secretOptions(c draft.Field) (all []secretOption) {
	for _, option := range c.Get("logConfiguration", "options").Children() {
		if option.IsWithheld() && !option.IsRead() {
			all = append(all, secretOption{option, t.secretName(option, t.sidecarName(c), "logs", option.Key())})
		}
	}
	return all
}

// addSecretOptions has a log driver under overrides read its withheld options from secrets. An override grants no right,
// and `holdfast secret set` does not look there. So each is also a variable among the container's secrets.
func (t *Task) addSecretOptions(override *draft.Entry, secrets *draft.Entry, options []secretOption) {
	if override == nil {
		return
	}
	for _, option := range options {
		variable := "LOG_" + strings.ToUpper(notInVariable.ReplaceAllString(option.Key(), "_"))
		for secrets.Has(variable) {
			variable += "_"
		}
		option.Note(draft.Changed,
			"the container also gets it as the variable %s, by which ECS has the right to read it", variable)
		from := *option.stored
		from.Key = "ValueFrom"
		if !override.Has("SecretOptions") {
			override.Add(draft.List("SecretOptions"))
		}
		override.Child("SecretOptions").Add(draft.Mapping("", draft.Text("Name", option.Key()), &from))
		secrets.Add(draft.Mapping(variable, option.stored).From(option.Field).Whole())
	}
	override.Whole()
}

var notInVariable = regexp.MustCompile(`\W+`)
