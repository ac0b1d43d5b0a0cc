package draft

import (
	"math"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Each of these makes an entry under a key. An item of a list needs no key, and takes "".

// Mapping returns a mapping, which is left out while it is empty.
func Mapping(key string, children ...*Entry) *Entry {
	return (&Entry{Key: key, node: yaml.Node{Kind: yaml.MappingNode}}).Add(children...)
}

// InlineMapping returns a mapping that is written on one line, even if it is empty.
func InlineMapping(key string, children ...*Entry) *Entry {
	e := Mapping(key, children...).KeptEmpty()
	e.node.Style = yaml.FlowStyle
	return e
}

// List returns a list, which is left out while it is empty.
func List(key string, items ...*Entry) *Entry {
	return (&Entry{Key: key, node: yaml.Node{Kind: yaml.SequenceNode}}).Add(items...)
}

// InlineList returns a list that is written on one line, or nil if it has no items.
func InlineList(key string, items ...*Entry) *Entry {
	e := List(key, items...)
	e.node.Style = yaml.FlowStyle
	return If(len(e.Children) > 0, e)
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

// Text returns text, in quotes if it needs them.
func Text(key, text string) *Entry { return &Entry{Key: key, node: textNode(text)} }

// Tagged returns text after a tag, such as !Sub.
func Tagged(key, tag, text string) *Entry {
	return &Entry{Key: key, node: yaml.Node{Kind: yaml.ScalarNode, Tag: tag, Value: text, Style: yaml.DoubleQuotedStyle}}
}

// Bare returns a value that is written without quotes, such as false, null or 30s.
func Bare(key, text string) *Entry {
	return &Entry{Key: key, node: yaml.Node{Kind: yaml.ScalarNode, Value: text}}
}

// Number returns a number, even if it is 0.
func Number(key string, n int) *Entry { return Bare(key, strconv.Itoa(n)) }

// NonZero returns a number, or nil for 0.
func NonZero(key string, n int) *Entry { return If(n != 0, Number(key, n)) }

// Seconds returns a length of time, or nil for 0.
func Seconds(key string, n int) *Entry { return If(n != 0, Bare(key, strconv.Itoa(n)+"s")) }

// Flag returns a switch that is on, or nil.
func Flag(key string, on bool) *Entry { return If(on, Bare(key, "true")) }

// If returns the entry if it is wanted, or else nil.
func If(wanted bool, e *Entry) *Entry {
	if !wanted {
		return nil
	}
	return e
}

// Copy carries the field's text, unless that is empty.
func (f Field) Copy(key string) *Entry {
	text := f.Text()
	return If(text != "", Text(key, text).From(f))
}

// CopyBare carries a number or a switch as it is written, with any unit after it. Holdfast then judges it.
func (f Field) CopyBare(key, unit string) *Entry {
	text := f.Text()
	return If(text != "", Bare(key, text+unit).From(f))
}

// CopyChoice carries a value under the name that a table gives it. One that the table lacks stays unread,
// and one that it maps to "" is Holdfast's default.
func (f Field) CopyChoice(key string, names map[string]string) *Entry {
	name, known := names[f.Peek()]
	if known {
		f.MarkRead()
	}
	return If(name != "", Text(key, name).From(f))
}

// CopyRounded carries a number that may have a fraction in AWS, and has none in Holdfast.
func (f Field) CopyRounded(key string) *Entry {
	exact, err := strconv.ParseFloat(f.Text(), 64)
	if err != nil {
		return nil
	}
	whole := max(1, math.Round(exact))
	if whole != exact {
		f.Note(Changed, "%s is rounded to %.0f, since %s is a whole number", f.Peek(), whole, key)
	}
	return Bare(key, strconv.FormatFloat(whole, 'f', 0, 64)).From(f)
}

// CopyWords carries items of the field as a list that stands or goes as one, such as a command.
func (f Field) CopyWords(key string, items []Field) *Entry {
	words := List(key).From(f)
	for _, item := range items {
		words.Add(Text("", item.Text()))
	}
	return words.Whole()
}

// A Converter returns what a field becomes under a key, or nil.
type Converter func(key string, f Field) *Entry

// ConvertEntries carries a mapping with the same keys, and their values converted.
func (f Field) ConvertEntries(key string, convert Converter) *Entry {
	converted := Mapping(key).From(f)
	for _, entry := range f.Entries() {
		converted.Add(convert(entry.Key(), entry))
	}
	return converted
}

// ConvertItems carries a list with the same items, converted, on one line. It returns nil if none is left.
func (f Field) ConvertItems(key string, convert Converter) *Entry {
	var items []*Entry
	for _, item := range f.Items() {
		items = append(items, convert("", item))
	}
	return InlineList(key, items...).From(f)
}
