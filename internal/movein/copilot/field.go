package copilot

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/sensitive"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

// A reading is one pass over a manifest, for one environment.
type reading struct {
	*report
	*manifest
	dealtWith map[*template.Value]bool
}

// A field is a value of a manifest, which may be absent. Reading it marks it, and sweep names what is left unmarked.
type field struct {
	*reading
	value *template.Value
	path  string
}

func (r *report) read(m *manifest, document *template.Value) field {
	return field{&reading{r, m, map[*template.Value]bool{}}, document, ""}
}

func (f field) at(names ...string) field {
	return field{f.reading, f.value.Get(names...), strings.TrimPrefix(f.path+"."+strings.Join(names, "."), ".")}
}

func (f field) given() bool { return f.value != nil }

func (f field) is(kind template.Kind) bool { return f.given() && f.value.Kind == kind }

func (f field) key() string { return f.value.Key }

// entries returns what a mapping holds.
func (f field) entries() (all []field) {
	if f.wants(template.Map, "keys and values") {
		for _, child := range f.value.Children {
			all = append(all, field{f.reading, child, strings.TrimPrefix(f.path+"."+child.Key, ".")})
		}
	}
	return all
}

// items returns what a list holds. Anything else stands for a list of one.
func (f field) items() (all []field) {
	if f.given() && !f.is(template.List) {
		return []field{f}
	}
	for i, child := range f.value.All() {
		all = append(all, field{f.reading, child, fmt.Sprintf("%s[%d]", f.path, i)})
	}
	return all
}

func (f field) wants(kind template.Kind, shape string) bool {
	if f.given() && !f.is(kind) {
		f.fail("Copilot wants %s here; correct the manifest", shape)
	}
	return f.is(kind)
}

// pattern reads text. It is not ok if the field is absent. Nor is it for a secret or a variable of the shell, which is reported.
func (f field) pattern() (pattern string, ok bool) {
	if !f.wants(template.Scalar, "a single value") {
		return "", false
	}
	if f.isSecret() {
		f.leave(taskdef.SecretLeft)
		return "", false
	}
	f.mark()
	pattern, unknown := toPattern(f.value.Text, f.appPattern)
	if slices.ContainsFunc(unknown, sensitive.IsName) {
		f.leave(taskdef.SecretLeft)
		return "", false
	}
	if len(unknown) > 0 {
		f.leave("Copilot filled %s from the shell; write the value in holdfast.yaml", strings.Join(unknown, " and "))
		return "", false
	}
	return pattern, true
}

func (f field) word() string {
	pattern, _ := f.pattern()
	return strings.TrimSpace(pattern)
}

func (f field) text() *yaml.Node {
	pattern, ok := f.pattern()
	return when(ok, f.gives(text(pattern)))
}

// textOrImport also reads {from_cfn: EXPORT}.
func (f field) textOrImport() *yaml.Node {
	if export := f.at("from_cfn"); export.given() {
		name, ok := export.pattern()
		return when(ok, f.gives(tagged("!ImportValue", name)))
	}
	return f.text()
}

// each returns a mapping with the same keys, and their values converted.
func (f field) each(convert func(field) *yaml.Node) *yaml.Node {
	m := mapping(nil)
	for _, entry := range f.entries() {
		extend(m, keys{{entry.key(), convert(entry)}})
	}
	return f.gives(m)
}

// all returns a list with the same items, converted.
func (f field) all(convert func(field) *yaml.Node) *yaml.Node {
	var items []*yaml.Node
	for _, item := range f.items() {
		items = append(items, convert(item))
	}
	return f.gives(list(items...))
}

// parsed reads a value that is not text, or returns the fallback if there is none.
func parsed[T int | bool | time.Duration](f field, fallback T, parse func(string) (T, error), want string) T {
	written := f.word()
	if written == "" {
		return fallback
	}
	value, err := parse(written)
	if err != nil {
		f.fail("%q is not %s", f.value.Text, want)
	}
	return value
}

func (f field) number(fallback int) int {
	return parsed(f, fallback, func(s string) (int, error) {
		n, err := strconv.ParseUint(s, 10, 24)
		return int(n), err
	}, "a whole number that fits here; write digits alone")
}

// yesNo holds the words of YAML 1.1 that Copilot takes for a switch.
var yesNo = map[string]string{"y": "true", "yes": "true", "on": "true", "n": "false", "no": "false", "off": "false"}

func (f field) flag(fallback bool) bool {
	return parsed(f, fallback, func(s string) (bool, error) {
		s = strings.ToLower(s)
		return strconv.ParseBool(cmp.Or(yesNo[s], s))
	}, "a boolean; write true or false")
}

// enabled reads a field that is either a switch, or the settings of something that is on.
func (f field) enabled() bool { return f.is(template.Map) || f.flag(false) }

func (f field) duration(fallback time.Duration) time.Duration {
	return parsed(f, fallback, time.ParseDuration, "a time; write it with its unit, as in 30s")
}

// integer carries a number, or else Copilot's default. Zero is left out.
func (f field) integer(fallback int) *yaml.Node {
	n := f.number(fallback)
	if n == 0 && f.value.String() == "0" {
		f.note(taskdef.Changed, "0 is replaced by Holdfast's default")
	}
	return when(n != 0, f.gives(integer(n)))
}

// time carries a duration, or else Copilot's default. Zero is left out.
func (f field) time(fallback time.Duration) *yaml.Node {
	d := f.duration(fallback)
	if d == 0 && strings.HasPrefix(f.value.String(), "0") {
		f.note(taskdef.Changed, "%s is replaced by Holdfast's default", f.value.Text)
	}
	short := strings.Replace(strings.Replace(d.String(), "m0s", "m", 1), "h0m", "h", 1)
	return when(d != 0, f.gives(word(short)))
}

func (f field) mark() { f.dealtWith[f.value] = true }

func (f field) origin() taskdef.Origin {
	if !f.given() {
		return taskdef.Origin{Place: f.file, Subject: f.path}
	}
	return taskdef.Origin{Place: fmt.Sprintf("%s:%d", f.file, f.value.Line), Subject: cmp.Or(f.paths[f.value], f.path)}
}

// gives records that a value of the config came from the field, so that it is reported there if Holdfast refuses it.
func (f field) gives(n *yaml.Node) *yaml.Node {
	if n != nil {
		f.origins[n] = f.origin()
	}
	return n
}

// givesWhole is gives for a value that must stand or go as one.
func (f field) givesWhole(n *yaml.Node) *yaml.Node {
	if n != nil {
		for _, part := range n.Content {
			delete(f.origins, f.givesWhole(part))
		}
	}
	return f.gives(n)
}

func (f field) note(kind taskdef.Kind, format string, args ...any) {
	f.add(kind, f.origin(), fmt.Sprintf(format, args...))
}

// leave names a field that stays behind, with all that it holds.
func (f field) leave(format string, args ...any) {
	if f.mark(); f.given() {
		f.note(taskdef.Dropped, format, args...)
	}
}

func (f field) fail(format string, args ...any) {
	at := f.origin()
	f.fault = cmp.Or(f.fault, fmt.Errorf("%s: %s: %s", at.Place, at.Subject, fmt.Sprintf(format, args...)))
}

// sweep names whatever nobody has read.
func (f field) sweep() {
	advice := adviceFor(f.path)
	switch {
	case !f.given() || f.dealtWith[f.value]:
	case advice != "" && f.untouched() || f.is(template.Scalar):
		f.leave("%s", cmp.Or(advice, "import knows no equivalent of this key; if you need it, look in docs/keys.md and docs/overrides.md"))
	case f.is(template.Map):
		for _, entry := range f.entries() {
			entry.sweep()
		}
	default:
		for _, item := range f.items() {
			item.sweep()
		}
	}
}

func (f field) untouched() bool {
	return !slices.ContainsFunc(slices.Collect(f.value.Walk()), func(v *template.Value) bool { return f.dealtWith[v] })
}
