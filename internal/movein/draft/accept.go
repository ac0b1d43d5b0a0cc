package draft

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/config"
)

// A refusal is a problem of the config, and the entry that it is about.
type refusal struct {
	config.Problem
	entry *Entry
}

func (r refusal) asError() error {
	return fmt.Errorf("the config would not be valid: %s: %s", r.Key, r.Message)
}

// WriteAccepted takes out of a config whatever Holdfast refuses, and returns the rest as YAML.
// What goes is reported at its origin. It fails if an entry without an origin would have to go.
func WriteAccepted(root *Entry) ([]byte, error) {
	for {
		root.dropUnmetNeeds()
		text, refusals, err := validate(root)
		if len(refusals) == 0 {
			root.recordWritten()
			return text, err
		}
		for _, r := range refusals {
			dropped := r.dropCauses(root)
			if !dropped {
				dropped = r.entry.dropRefused(r.Message)
			}
			if !dropped {
				return nil, r.asError()
			}
		}
	}
}

// Write returns a config as YAML. It fails if Holdfast refuses any of it.
func Write(root *Entry) ([]byte, error) {
	text, refusals, err := validate(root)
	if len(refusals) > 0 {
		return nil, refusals[0].asError()
	}
	return text, err
}

// namesSecret matches the keys that say where a secret is. What is refused there may be the secret itself.
var namesSecret = regexp.MustCompile(
	`(?i)\.(secrets\..+\.(ssm|secretsManager|field)|credentials|credentialsParameter|valueFrom)$`)

// QuotedText matches text in double quotes, which may hold a password that no message should repeat.
var QuotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?`)

// validate writes the config as it stands, and returns what Holdfast refuses in it.
func validate(root *Entry) ([]byte, []refusal, error) {
	var text bytes.Buffer
	index, encoder := map[string]*Entry{}, yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root.toYAML("", index)), encoder.Close())
	if err != nil {
		return nil, nil, err
	}
	_, err = config.Parse(config.DefaultFile, text.Bytes())
	problems, _ := errors.AsType[config.Problems](err)
	var refusals []refusal
	for _, problem := range problems {
		key := problem.Key
		for index[key] == nil { // the key is one that is missing
			key = key[:max(strings.LastIndexAny(key, ".["), 0)]
		}
		if namesSecret.MatchString(problem.Key) {
			problem.Message = QuotedText.ReplaceAllString(problem.Message, "the value")
		}
		refusals = append(refusals, refusal{problem, index[key]})
	}
	return text.Bytes(), refusals, err
}

// groupsOfSettings lists the mappings whose keys each mean something without the others.
var groupsOfSettings = []string{"deployment", "healthCheck", "placement"}

// dropCauses takes out of a refused group of settings only those that cause the refusal, and reports whether that
// settles it. It finds them by putting the settings back one at a time.
func (r refusal) dropCauses(root *Entry) bool {
	group := r.entry
	if !group.IsMapping() || !slices.Contains(groupsOfSettings, group.Key) {
		return false
	}
	isOfGroup := func(other refusal) bool { return other.entry == group }
	all, causes := group.Children, map[*Entry]string{}
	group.Children = nil
	for _, setting := range all {
		group.Add(setting)
		_, refusals, _ := validate(root)
		i := slices.IndexFunc(refusals, isOfGroup)
		if i >= 0 && !setting.vital && setting.HasOrigin() {
			causes[setting] = refusals[i].Message
			group.Remove(setting)
		}
	}
	group.Children = slices.Clone(all)
	for _, setting := range all {
		if why, refused := causes[setting]; refused {
			setting.dropRefused(why)
		}
	}
	// An earlier removal may have mended the group.
	_, refusals, _ := validate(root)
	return len(causes) > 0 || !slices.ContainsFunc(refusals, isOfGroup)
}

// dropRefused takes a refused entry out, with whatever cannot stand without it, and
// reports whether it could: only what came from a field can go.
func (e *Entry) dropRefused(why string) bool {
	for e.vital {
		e = e.Parent
	}
	if !e.HasOrigin() {
		return false
	}
	if !slices.Contains(e.Parent.Children, e) { // an earlier refusal has taken it out
		return true
	}
	e.Parent.Remove(e)
	e.lose()
	e.Origin.Note(Dropped, "Holdfast would refuse it: %s", why)
	e.Origin.Source.refused[e.Origin.Value] = true
	e.reportParts(e.Origin.writtenPath())
	for _, heir := range e.heirs {
		if heir.Source != nil {
			heir.Source.refused[heir.Value] = true
			heir.Note(Dropped, "the process shares it with its service, where Holdfast would refuse it: %s", why)
		}
	}
	return true
}

// reportParts names what a dropped entry held from outside the field that has been named.
func (e *Entry) reportParts(named string) {
	for _, part := range e.Children {
		if part.HasOrigin() && !strings.HasPrefix(part.Origin.writtenPath(), named) {
			part.Origin.Note(Dropped, "it goes with %s", named)
		} else {
			part.reportParts(named)
		}
	}
}

// dropUnmetNeeds takes out the entries that need a field which is not carried.
func (e *Entry) dropUnmetNeeds() {
	isUnmet := func(n need) bool { return !n.Given() || n.Source.refused[n.Value] }
	for _, child := range slices.Clone(e.Children) {
		if i := slices.IndexFunc(child.needs, isUnmet); i >= 0 {
			e.Remove(child)
			child.lose()
			if why := child.needs[i].why; why != "" {
				child.Origin.Note(Dropped, "%s", why)
			}
		}
		child.dropUnmetNeeds()
	}
}
