// Package sensitive tells which values of a task definition or a manifest are secrets, so that an import writes and
// prints none of them. Nothing marks a secret there, so it goes by a value's name and by its shape.
package sensitive

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/template"
)

// Values are those of a document's single values that are a secret, or hold one.
type Values map[*template.Value]bool

// Find returns the secrets in a document. If one word of a command is secret, all of its words are.
func Find(document *template.Value) Values {
	f := finder{found: Values{}, passwords: map[string]bool{}}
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
	found     Values
	passwords map[string]bool
	// free holds the values in which a user may write anything.
	free []*template.Value
}

var (
	// namedByUsers matches the keys of mappings whose own keys are a user's names for things.
	namedByUsers = regexp.MustCompile(`(?i)(^|\.)(variables|labels|dockerLabels|tags|options|driverOpts|destination)$`)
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
	f.judge(v, byName || inText(v.Text) || looksRandom(name, v.Text))
	if byName {
		f.remember(v.Text)
	}
}

func (f *finder) command(v *template.Value) {
	words := v.Children
	if v.Kind == template.Scalar {
		words = []*template.Value{v}
	}
	var line []string
	for _, word := range words {
		line = append(line, word.String())
	}
	secret := inText(strings.Join(line, " "))
	for _, word := range words {
		f.free = append(f.free, word)
		f.judge(word, secret)
	}
}

func (f *finder) judge(v *template.Value, secret bool) {
	if !secret {
		return
	}
	f.found[v] = true
	for _, m := range urlPassword.FindAllStringSubmatch(v.Text, -1) {
		f.remember(m[1])
	}
}

// commonWord matches a password such as postgres or shop_test, which is also the name of a user or a database.
var commonWord = regexp.MustCompile(`^[A-Za-z][a-z_.-]*$`)

func (f *finder) remember(password string) {
	const shortest = 6 // a shorter one turns up by chance
	if len(password) >= shortest && !commonWord.MatchString(password) && !reference.MatchString(password) {
		f.passwords[password] = true
	}
}
