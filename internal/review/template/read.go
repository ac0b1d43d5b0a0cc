package template

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/text/textfile"
)

// MaxResources is twice CloudFormation's own limit. It bounds the rules that compare resources in pairs.
const MaxResources = 1000

// Load reads a template file.
func Load(path string) (Template, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Template{}, err
	}
	return Parse(path, text)
}

// Parse is [Load] for text that is already in memory. The name is used in messages.
func Parse(name string, text []byte) (Template, error) {
	v, fault := ParseDocument(text)
	if fault != nil {
		return Template{}, fmt.Errorf("%s:%w", name, fault)
	}
	if body := v.Get("TemplateBody"); body.Get("Resources") != nil {
		v = body
	}
	t := Template{v}
	switch resources := v.Get("Resources"); {
	case v.Get("containerDefinitions") != nil || v.Get("taskDefinition") != nil:
		return Template{}, fmt.Errorf("%s: this is a task definition, not a CloudFormation template; give it to `holdfast import`", name)
	case v.Get("TemplateBody") != nil:
		return Template{}, fmt.Errorf("%s: the template is quoted inside get-template's output; run that again with --query TemplateBody --output text", name)
	case resources == nil:
		return Template{}, fmt.Errorf("%s: this is not a CloudFormation template, since it has no Resources; give a template in JSON or YAML", name)
	case resources.Kind != Map:
		return Template{}, fmt.Errorf("%s:%d: Resources must hold resources by logical id; check its indentation", name, resources.Line)
	}
	resources := declared(v.Get("Resources"))
	if len(resources) > MaxResources {
		return Template{}, fmt.Errorf("%s: the template has more than %d resources, and CloudFormation takes 500; split it", name, MaxResources)
	}
	for _, r := range resources {
		if r.Get("Type").String() == "" && !strings.HasPrefix(r.Key, "Fn::") && !isExpandedLater(r) {
			return Template{}, fmt.Errorf("%s:%d: resource %s has no Type; check its indentation", name, r.Line, r.Key)
		}
	}
	return t, nil
}

// isExpandedLater reports whether a macro or a packaging tool fills the value in.
func isExpandedLater(v *Value) bool {
	function, _ := v.Function()
	return function != "" || v.Get("Type") != nil && v.Get("Type").Kind == Map
}

// declared returns the resources of a section, with the body of each Fn::ForEach once.
func declared(section *Value) []*Value {
	var resources []*Value
	for _, r := range section.All() {
		if strings.HasPrefix(r.Key, "Fn::ForEach::") {
			resources = append(resources, declared(r.At(2))...)
		} else {
			resources = append(resources, r)
		}
	}
	return resources
}

var startsAsJSON = regexp.MustCompile(`^\s*(\{|\[\s*\{\s*"|//|/\*)`)

// ParseDocument reads JSON or YAML. A short tag such as !Ref becomes the function that it stands for.
func ParseDocument(text []byte) (*Value, *textfile.SyntaxError) {
	if startsAsJSON.Match(text) {
		return ParseJSON(text)
	}
	node, faults := textfile.ParseYAML(text)
	if len(faults) > 0 {
		return nil, faults[0]
	}
	return fromYAML(node), nil
}

func fromYAML(n *yaml.Node) *Value {
	if textfile.IsNull(n) {
		return nil
	}
	v := &Value{Line: n.Line}
	switch n.Kind {
	case yaml.SequenceNode:
		v.Kind = List
		for _, item := range n.Content {
			if child := fromYAML(item); child != nil {
				v.Children = append(v.Children, child)
			}
		}
	case yaml.MappingNode:
		v.Kind = Map
		for i := 0; i < len(n.Content); i += 2 {
			if child := fromYAML(n.Content[i+1]); child != nil {
				child.Key, child.Line = n.Content[i].Value, n.Content[i].Line
				v.Children = append(v.Children, child)
			}
		}
	default:
		v.Text = n.Value
	}
	return withTag(v, n.Tag)
}

func withTag(v *Value, tag string) *Value {
	name, short := strings.CutPrefix(tag, "!")
	if !short || name == "" || name[0] == '!' {
		return v
	}
	if id, attribute, ok := strings.Cut(v.Text, "."); ok && name == "GetAtt" {
		v = &Value{Kind: List, Line: v.Line, Children: []*Value{{Text: id, Line: v.Line}, {Text: attribute, Line: v.Line}}}
	}
	if v.Key = name; name != "Ref" && name != "Condition" {
		v.Key = "Fn::" + name
	}
	return &Value{Kind: Map, Line: v.Line, Children: []*Value{v}}
}
