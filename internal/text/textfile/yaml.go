package textfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a document once its aliases are expanded.
const (
	MaxDepth = 100
	MaxNodes = 500_000
	maxText  = 2 * MaxBytes
)

// StandIn is the comment that marks a value which its reader has yet to replace.
const StandIn = "fill in"

// A SyntaxError is a fault in a document's form, at a place in the file.
type SyntaxError struct {
	Line, Column int
	Message      string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

// ParseYAML returns the tree of one YAML or JSON document, with aliases and merge
// keys expanded so that callers meet only mappings, sequences and scalars. Every
// node keeps the place where it was written. An empty document gives an empty
// mapping. The tree is nil unless the faults are only repeated keys.
func ParseYAML(text []byte) (*yaml.Node, []*SyntaxError) {
	if fault := CheckUTF8(text); fault != nil {
		return nil, []*SyntaxError{fault}
	}
	lines := &lineReader{text: text}
	documents, err := parse(lines)
	switch {
	case err != nil:
		return nil, []*SyntaxError{{lineOf(err, text[:lines.read]), 1, explain(err)}}
	case len(documents) == 0:
		return &yaml.Node{Kind: yaml.MappingNode, Line: 1, Column: 1}, nil
	case len(documents) > 1:
		second := documents[1]
		return nil, []*SyntaxError{{second.Line, second.Column, "a second YAML document starts here; keep one document in the file"}}
	}
	var e expander
	root := e.expand(documents[0], 0)
	if e.fatal != nil {
		return nil, []*SyntaxError{e.fatal}
	}
	return root, e.faults
}

// parse returns the documents that are not empty. It stops at the second, which is one too many.
func parse(text io.Reader) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(text)
	for len(documents) < 2 {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if content := document.Content[0]; !IsNull(content) {
			documents = append(documents, content)
		}
	}
	return documents, nil
}

// IsNull reports whether a node is an empty value, "~" or "null".
func IsNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// IsEmpty reports whether a node is null because nothing is written.
func IsEmpty(n *yaml.Node) bool { return IsNull(n) && n.Value == "" && n.Style&yaml.TaggedStyle == 0 }

// Hidden returns the key whose value a merge key would have brought in place of a null, or nil.
func Hidden(null *yaml.Node) *yaml.Node { return null.Alias }

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// explain adds the likely fix to the parser's message.
func explain(fault error) string {
	message := parserPrefix.ReplaceAllString(fault.Error(), "")
	advice := "check the indentation, and quote a value that holds ': ' or starts with one of * & ! { [ % @"
	switch {
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		advice = "indent with spaces, not tabs, and quote a value that starts with @, % or `"
	case strings.Contains(message, "control characters"):
		advice = "remove them, or save the file as UTF-8"
	}
	return "not valid YAML: " + message + "; " + advice
}

type expander struct {
	nodes  int
	text   int // bytes
	faults []*SyntaxError
	fatal  *SyntaxError
}

func (e *expander) expand(n *yaml.Node, depth int) *yaml.Node {
	e.text += len(n.Value)
	e.nodes++
	switch {
	case e.fatal != nil:
	case depth > MaxDepth:
		e.fatal = &SyntaxError{n.Line, n.Column, fmt.Sprintf("values nest more than %d deep; look for an alias inside its own anchor", MaxDepth)}
	case e.nodes > MaxNodes:
		e.fatal = &SyntaxError{n.Line, n.Column, fmt.Sprintf("the document expands to more than %d values; use fewer nested aliases", MaxNodes)}
	case e.text > maxText:
		e.fatal = &SyntaxError{n.Line, n.Column, fmt.Sprintf("the document expands to more than %d MiB of text; use fewer aliases", maxText>>20)}
	case n.Kind == yaml.AliasNode:
		return e.expand(n.Alias, depth+1)
	case n.Kind != yaml.ScalarNode:
		expanded := *n
		expanded.Content = make([]*yaml.Node, len(n.Content))
		for i, child := range n.Content {
			expanded.Content[i] = e.expand(child, depth+1)
		}
		if n.Kind == yaml.MappingNode && e.fatal == nil {
			expanded.Content = e.flatten(expanded.Content)
		}
		return &expanded
	}
	return n
}

// flatten replaces merge keys by the entries that they bring. A key written in
// the mapping itself wins, then the earliest merged one.
func (e *expander) flatten(pairs []*yaml.Node) []*yaml.Node {
	var flat, sources []*yaml.Node
	places := map[string]int{} // of the keys in flat
	for i := 0; i < len(pairs); i += 2 {
		key, value := pairs[i], pairs[i+1]
		switch first, repeated := places[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			e.fatal = &SyntaxError{key.Line, key.Column, "a key must be plain text; quote a value that starts with {"}
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		case key.ShortTag() == "!!merge":
			sources = append(sources, value)
		case repeated:
			e.faults = append(e.faults, &SyntaxError{key.Line, key.Column, fmt.Sprintf("%q is already set on line %d; keep one of the two", key.Value, flat[first].Line)})
		default:
			places[key.Value] = len(flat)
			flat = append(flat, key, value)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			e.fatal = &SyntaxError{source.Line, source.Column, "<< merges mappings only; point it at the anchor of a mapping"}
			break
		}
		for i := 0; i < len(source.Content); i += 2 {
			key, value := source.Content[i], source.Content[i+1]
			first, taken := places[key.Value]
			if !taken {
				places[key.Value] = len(flat)
				flat = append(flat, key, value)
			} else if IsNull(flat[first+1]) && !IsNull(value) {
				null := *flat[first+1] // other places may share the node
				null.Alias = key       // a scalar has no other use for the field
				flat[first+1] = &null
			}
		}
	}
	return flat
}
