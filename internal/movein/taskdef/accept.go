package taskdef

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
	entry *entry
}

// accepted writes the config, less whatever Holdfast refuses in it.
func accepted(root *entry) ([]byte, error) {
	for {
		root.prune()
		text, refusals, err := judge(root)
		if len(refusals) == 0 {
			return text, err
		}
		for _, r := range refusals {
			if !r.narrow(root) && !r.entry.remove(r.Message) {
				return nil, fmt.Errorf("the config would not be valid: %s: %s", r.Key, r.Message)
			}
		}
	}
}

// namesSecret matches the keys that say where a secret is. What is refused there may be the secret itself.
var namesSecret = regexp.MustCompile(`(?i)\.(secrets\..+\.(ssm|secretsManager|field)|credentials|credentialsParameter|valueFrom)$`)

// judge writes the config as it stands, and returns what Holdfast refuses in it.
func judge(root *entry) (_ []byte, refusals []refusal, _ error) {
	var text bytes.Buffer
	index, encoder := map[string]*entry{}, yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root.build("", index)), encoder.Close()); err != nil {
		return nil, nil, err
	}
	_, err := config.Parse(config.DefaultFile, text.Bytes())
	problems, _ := errors.AsType[config.Problems](err)
	for _, problem := range problems {
		key := problem.Key
		for index[key] == nil { // the key is one that is missing
			key = key[:max(strings.LastIndexAny(key, ".["), 0)]
		}
		if namesSecret.MatchString(problem.Key) {
			problem.Message = quotedText.ReplaceAllString(problem.Message, "the value")
		}
		refusals = append(refusals, refusal{problem, index[key]})
	}
	return text.Bytes(), refusals, err
}

// groupsOfSettings lists the mappings whose keys each mean something without the others.
var groupsOfSettings = []string{"deployment", "healthCheck", "placement"}

// narrow takes out of a refused group of settings only those that cause the refusal, and reports whether it took any.
// It finds them by putting the settings back one at a time.
func (r refusal) narrow(root *entry) bool {
	group := r.entry
	if !group.isMapping() || !slices.Contains(groupsOfSettings, group.key) {
		return false
	}
	all, causes := group.children, map[*entry]string{}
	group.children = nil
	for _, setting := range all {
		group.add(setting)
		_, refusals, _ := judge(root)
		i := slices.IndexFunc(refusals, func(other refusal) bool { return other.entry == group })
		if i >= 0 && !setting.vital && setting.from.source != nil {
			causes[setting], group.children = refusals[i].Message, group.children[:len(group.children)-1]
		}
	}
	group.children = slices.Clone(all)
	for _, setting := range all {
		if why, refused := causes[setting]; refused {
			setting.remove(why)
		}
	}
	// If it is refused no longer, an earlier removal has mended it.
	_, refusals, _ := judge(root)
	return len(causes) > 0 || !slices.ContainsFunc(refusals, func(other refusal) bool { return other.entry == group })
}

// remove takes a refused entry out, with whatever cannot stand without it, and
// reports whether it could: only what came from a field can go.
func (e *entry) remove(why string) bool {
	for e.vital {
		e = e.parent
	}
	if e.from.source == nil {
		return false
	}
	if slices.Contains(e.parent.children, e) {
		e.parent.takeOut(e)
		e.from.note(Dropped, "Holdfast would refuse it: %s", why)
		e.from.source.refused = append(e.from.source.refused, e.from.value)
		e.reportParts(e.from.path)
		for _, heir := range e.heirs {
			if heir.source != nil {
				heir.note(Dropped, "the process shares it with its service, where Holdfast would refuse it: %s", why)
			}
		}
	}
	return true
}

// reportParts names what a removed entry held from outside the field that has been named.
func (e *entry) reportParts(named string) {
	for _, part := range e.children {
		if part.from.source != nil && !strings.HasPrefix(part.from.path, named) {
			part.from.note(Dropped, "it goes with %s", named)
		} else {
			part.reportParts(named)
		}
	}
}

// prune takes out the entries that need a field which is not carried.
func (e *entry) prune() {
	e.children = slices.DeleteFunc(e.children, func(child *entry) bool {
		i := slices.IndexFunc(child.needs, func(n need) bool { return n.empty() || slices.Contains(n.source.refused, n.value) })
		if i >= 0 && child.from.value != child.needs[i].value {
			child.from.note(Dropped, "%s", child.needs[i].why)
		}
		child.prune()
		return i >= 0
	})
}
