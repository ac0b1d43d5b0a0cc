// Package sensitive tells which values of a task definition or a manifest are secrets, so that an import writes and
// prints none of them. Nothing marks a secret there, so it goes by a value's name and by its shape.
package sensitive

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// Values are those of a document's single values that are a secret, or hold one.
type Values map[*template.Value]bool

// Find returns the secrets in a document. If one word of a command is secret, all of its words are.
func Find(document *template.Value) Values { return find(document, false) }

// FindInTemplate is Find for a document in which each ${NAME} is yet to be filled in. A variable that gets a password
// in that way is a secret too.
func FindInTemplate(document *template.Value) Values { return find(document, true) }

func find(document *template.Value, isTemplate bool) Values {
	f := finder{found: Values{}, passwords: map[string]bool{}, isTemplate: isTemplate}
	f.visit(document, "")
	// A password that is known by its name in one place is as secret where it is repeated.
	passwords := slices.Collect(maps.Keys(f.passwords))
	for _, v := range f.free {
		if slices.ContainsFunc(passwords, func(password string) bool { return strings.Contains(v.Text, password) }) {
			f.found[v] = true
		}
	}
	return f.found
}

// Within reports whether any part of a value is secret.
func (found Values) Within(v *template.Value) bool {
	for part := range v.Walk() {
		if found[part] {
			return true
		}
	}
	return false
}

type finder struct {
	found      Values
	passwords  map[string]bool
	isTemplate bool
	// free holds the values in which a user may write anything.
	free []*template.Value
}

var (
	// namedByUsers matches the keys of mappings whose own keys are a user's names for things.
	namedByUsers = regexp.MustCompile(`(?i)(^|\.)(variables|labels|dockerLabels|tags|options|driverOpts|destination)$`)
	holdsSources = regexp.MustCompile(`(?i)^(secrets|secretOptions)$`)
	isCommand    = regexp.MustCompile(`(?i)(^|\.)(command|entryPoint)$`)
)

// visit takes the key that the value has, or the path that says where it is to go.
func (f *finder) visit(v *template.Value, key string) {
	switch {
	case v == nil:
	case isCommand.MatchString(key) && v.Kind != template.Map:
		f.command(v)
	case v.Kind == template.Scalar:
		f.judge(v, inText(v.Text))
	default:
		if holdsSources.MatchString(key) {
			f.sources(v, !strings.EqualFold(key, "secrets"))
		}
		name, value := pairIn(v)
		for _, child := range v.Children {
			switch {
			case child == value && child.Kind == template.Scalar && !isCommand.MatchString(name):
				f.named(name, child)
			case child == value:
				f.visit(child, name)
			case v.Kind == template.Map && child.Kind == template.Scalar && namedByUsers.MatchString(key):
				f.named(child.Key, child)
			default:
				f.visit(child, child.Key)
			}
		}
	}
}

// pairIn returns the parts of a variable, a tag or a rule of Copilot's that sets a property.
func pairIn(v *template.Value) (name string, value *template.Value) {
	for _, child := range v.Children {
		switch strings.ToLower(child.Key) {
		case "name", "key", "path":
			name = child.String()
		case "value":
			value = child
		}
	}
	if name == "" {
		return "", nil
	}
	return name, value
}

func (f *finder) named(name string, v *template.Value) {
	f.free = append(f.free, v)
	byName := isSecretName(name, v.Text)
	text, filledWithSecret := v.Text, false
	if f.isTemplate {
		text, filledWithSecret = filledIn(text)
	}
	if strings.EqualFold(name, "header") { // Fluent Bit has a space between a header's name and its value
		text = strings.Replace(text, " ", ": ", 1)
	}
	f.judge(v, byName || filledWithSecret || inText(text) || looksRandom(name, text))
	if byName {
		f.remember(v.Text)
	}
}

var (
	firstCommand = regexp.MustCompile(`^(?s:.)?[^;&|\n]*`)
	// asArgument takes out what a shell would read a meaning into.
	asArgument = strings.NewReplacer(`"`, "", "'", "", ";", "!", "&", "!", "|", "!")
)

func (f *finder) command(v *template.Value) {
	words := v.Children
	if v.Kind == template.Scalar {
		words = []*template.Value{v}
	}
	// A word may be a script, so each is searched by itself. Then they are searched as the arguments of one program.
	var line []string
	secret := false
	for _, word := range words {
		text := withoutShellReferences(word.String())
		secret = secret || inText(text)
		line = append(line, asArgument.Replace(firstCommand.FindString(text)))
	}
	secret = secret || len(words) > 1 && inText(strings.Join(line, " "))
	for _, word := range words {
		f.free = append(f.free, word)
		f.judge(word, secret)
	}
}

var (
	// source matches what can say where a secret is: a name, an ARN or a template's placeholder.
	source = oneOf(`[\w./-]* arn:\S+ .*(?:\$\{|\{\{).* <.+>`)
	// jumble matches a single word that mixes cases and digits as a name does not.
	jumble = oneOf(`[a-z\d]*[A-Z][A-Za-z\d]*\d[a-z][A-Za-z\d]* [a-z\d]*\d[a-z]+[A-Z][A-Za-z\d]*`)
)

// sources finds the passwords that stand where a container says where its secrets are. The config's own checks refuse
// the malformed sources of variables, but do not see those of a log driver under overrides.
func (f *finder) sources(all *template.Value, ofLogDriver bool) {
	for v := range all.Walk() {
		isValueFrom := strings.EqualFold(v.Key, "valueFrom")
		isSource := isValueFrom || all.Kind == template.Map
		f.judge(v, isSource && jumble.MatchString(v.Text) && !IsName(v.Text) ||
			isValueFrom && ofLogDriver && !source.MatchString(v.Text))
	}
}

func (f *finder) judge(v *template.Value, secret bool) {
	if !secret {
		return
	}
	f.found[v] = true
	for _, password := range urlPassword.passwordsIn(v.Text) {
		f.remember(password)
	}
}

// commonWord matches a password such as postgres or shop_test, which is also the name of a user or a database.
var commonWord = regexp.MustCompile(`^[A-Za-z][a-z_.-]*$`)

func (f *finder) remember(password string) {
	const shortest = 6 // a shorter one turns up by chance
	isReference := onlyReferences.MatchString(withoutReferences(withoutShellReferences(password)))
	if len(password) >= shortest && !commonWord.MatchString(password) && !isReference {
		f.passwords[password] = true
	}
}
