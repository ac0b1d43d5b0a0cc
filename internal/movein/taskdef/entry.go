package taskdef

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An entry is a value of the config, which remembers the field that it came from.
// A nil entry is one with nothing to say, and is left out wherever it is added.
type entry struct {
	key      string
	node     yaml.Node // without its content
	children []*entry
	parent   *entry
	from     field
	// vital marks an entry without which its parent would mean something else.
	vital bool
	// meaningful marks a mapping that says something even when it is empty.
	meaningful bool
	// generated marks the name of a secret that the import has made.
	generated bool
	// needs are what the entry would be wrong without.
	needs []need
	// heirs are the fields of processes that inherit the entry, and so lose it if it is refused.
	heirs []field
}

func mapping(key string, children ...*entry) *entry {
	return (&entry{key: key, node: yaml.Node{Kind: yaml.MappingNode}}).add(children...)
}

func list(key string, children ...*entry) *entry {
	return (&entry{key: key, node: yaml.Node{Kind: yaml.SequenceNode}}).add(children...)
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z_/][\w./-]*$`)
	keyword   = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// textNode quotes whatever any reader of YAML might take for something other than text.
func textNode(text string) yaml.Node {
	n := yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if !plainText.MatchString(text) || keyword.MatchString(text) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func quoted(key, text string) *entry { return &entry{key: key, node: textNode(text)} }

func bare(key, text string) *entry {
	return &entry{key: key, node: yaml.Node{Kind: yaml.ScalarNode, Value: text}}
}

func number(key string, n int) *entry { return only(n != 0, bare(key, strconv.Itoa(n))) }

func seconds(key string, n int) *entry { return only(n != 0, bare(key, strconv.Itoa(n)+"s")) }

func flag(key string, set bool) *entry { return only(set, bare(key, "true")) }

func copied(key string, f field) *entry { return only(f.text() != "", quoted(key, f.peek()).of(f)) }

// choice carries a value by its name in a table. One that the table lacks stays unread, and one that it maps to "" is the default.
func (f field) choice(key string, names map[string]string) *entry {
	name, known := names[f.peek()]
	if known {
		f.take()
	}
	return only(name != "", quoted(key, name).of(f))
}

// verbatim carries a number, zero included, with a unit after it. Holdfast then judges it.
func (f field) verbatim(key, unit string) *entry {
	return only(f.text() != "", bare(key, f.peek()+unit).of(f))
}

// rounded carries a number that may have a fraction in AWS, and has none in Holdfast.
func (f field) rounded(key string) *entry {
	exact, err := strconv.ParseFloat(f.text(), 64)
	if err != nil {
		return nil
	}
	whole := max(1, math.Round(exact))
	if whole != exact {
		f.note(Changed, "%s is rounded to %.0f, since %s is a whole number", f.peek(), whole, key)
	}
	return bare(key, strconv.FormatFloat(whole, 'f', 0, 64)).of(f)
}

// words copies a command, which is carried whole or not at all.
func words(key string, from field, items []field) *entry {
	command := list(key).of(from)
	for _, item := range items {
		command.add(quoted("", item.text()))
	}
	return command.whole()
}

func only(wanted bool, e *entry) *entry {
	if !wanted {
		return nil
	}
	return e
}

// unless leaves out a value that is Holdfast's default.
func (e *entry) unless(usual string) *entry { return only(e != nil && e.node.Value != usual, e) }

func (e *entry) add(children ...*entry) *entry {
	for _, child := range children {
		if child != nil {
			child.parent, e.children = e, append(e.children, child)
		}
	}
	return e
}

func (e *entry) of(f field) *entry {
	if e != nil {
		e.from = f
	}
	return e
}

func (e *entry) needed() *entry {
	if e != nil {
		e.vital = true
	}
	return e
}

// whole makes everything in an entry vital, and writes it on one line.
func (e *entry) whole() *entry {
	e.node.Style |= yaml.FlowStyle
	for _, child := range e.children {
		child.needed().whole()
	}
	return e
}

// A need is a field that must be carried, and what to say if it is not.
type need struct {
	field
	why string
}

// needing has the entry taken out unless a field is carried too.
func (e *entry) needing(f field, why string) *entry {
	if e != nil {
		e.needs = append(e.needs, need{f, why})
	}
	return e
}

func (e *entry) keptEmpty() *entry {
	e.meaningful = true
	return e
}

// child returns the entry under a key, or nil.
func (e *entry) child(key string) *entry {
	for _, child := range e.all() {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (e *entry) has(key string) bool { return e.child(key) != nil }

func (e *entry) all() []*entry {
	if e == nil {
		return nil
	}
	return e.children
}

func (e *entry) at(path []string) *entry {
	for _, key := range path {
		e = e.child(key)
	}
	return e
}

func (e *entry) isMapping() bool { return e.node.Kind == yaml.MappingNode }

// flat returns a text that two entries share if they say the same, and "" for one that says nothing.
func (e *entry) flat() string {
	if e == nil {
		return ""
	} else if e.node.Kind == yaml.ScalarNode {
		return fmt.Sprintf("%q", e.node.Value)
	}
	var parts []string
	for _, child := range e.children {
		if text := child.flat(); text != "" {
			parts = append(parts, fmt.Sprintf("%q:%s", child.key, text))
		}
	}
	if e.isMapping() {
		slices.Sort(parts)
	}
	if len(parts) == 0 && !e.meaningful {
		return ""
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// takeOut removes a child, if the entry has it.
func (e *entry) takeOut(child *entry) {
	e.children = slices.DeleteFunc(e.children, func(c *entry) bool { return c == child })
}

// merge adds an entry. Where its key is taken, two mappings merge, and any other value replaces the earlier one.
func (e *entry) merge(child *entry) {
	switch earlier := e.child(child.key); {
	case earlier == nil:
		e.add(child)
	case earlier.isMapping() && child.isMapping():
		for _, part := range child.children {
			earlier.merge(part)
		}
	default:
		child.parent, e.children[slices.Index(e.children, earlier)] = e, child
	}
}

// put adds an entry in place of any earlier one with its key.
func (e *entry) put(child *entry) {
	if child == nil {
		return
	}
	if earlier := e.child(child.key); earlier != nil {
		earlier.from.drop("%s is set again further on, and the later one is kept", child.key)
		e.takeOut(earlier)
	}
	e.add(child)
}

// build returns the entry as YAML, or nil if it is empty. It files each entry under the key by which config reports it.
func (e *entry) build(key string, index map[string]*entry) *yaml.Node {
	n := e.node
	for _, child := range e.children {
		if n.Kind == yaml.SequenceNode {
			n.Content = append(n.Content, child.build(fmt.Sprintf("%s[%d]", key, len(n.Content)), index))
		} else if value := child.build(strings.TrimPrefix(key+"."+child.key, "."), index); value != nil {
			n.Content = append(n.Content, new(textNode(child.key)), value)
		}
	}
	if n.Kind != yaml.ScalarNode && len(n.Content) == 0 && !e.meaningful && (e.parent == nil || e.parent.node.Kind != yaml.SequenceNode) {
		return nil
	}
	index[key] = e
	return &n
}
