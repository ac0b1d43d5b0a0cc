package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/setting"
	"github.com/holdfast/holdfast/workload"
)

var update = flag.Bool("update", false, "rewrite the schema and the key reference")

// The schema and the reference are both drawn from the types, their comments and their tags.
func TestSchemaAndReferenceAreCurrent(t *testing.T) {
	g := &generator{t: t, comments: fieldComments(t), definitions: map[string]*schema{}, headings: map[string]string{}}
	g.schemaOf(reflect.TypeFor[Config](), "")
	root := *g.definitions["config.Config"]
	delete(g.definitions, "config.Config")
	root.Dialect, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", "holdfast.yaml", g.definitions
	root.Required, root.Patterns = []string{"app", "environments"}, map[string]*schema{"^x-": {Description: "Ignored. A place for YAML anchors."}}
	text, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	reference := "# Keys of holdfast.yaml\n\nGenerated from the Go types by `make generate`. " +
		"[Configuration](configuration.md) says how the file is read.\n" + strings.Join(g.sections, "") + inheritanceSection()
	for file, want := range map[string]string{
		"../holdfast.schema.json": string(text) + "\n",
		"../docs/keys.md":         reference,
	} {
		if *update {
			err = os.WriteFile(file, []byte(want), 0o644)
		}
		if got, _ := os.ReadFile(file); err != nil || string(got) != want {
			t.Errorf("%s is out of date (%v); run `make generate`", file, err)
		}
	}
}

type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	AllOf       []*schema          `json:"allOf,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []*string          `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterns    map[string]*schema `json:"patternProperties,omitempty"`
	Additional  json.RawMessage    `json:"additionalProperties,omitempty"`
	Definitions map[string]*schema `json:"definitions,omitempty"`
}

type generator struct {
	t           *testing.T
	comments    map[string]string // by package.Type.Field
	definitions map[string]*schema
	headings    map[string]string // of the section in which each type is first met
	sections    []string
}

// schemaOf returns a type's schema, and its name for people. Null is allowed throughout: it removes an inherited key.
func (g *generator) schemaOf(t reflect.Type, key string) (*schema, string) {
	of := func(types ...string) []string { return append(types, "null") }
	if enum, ok := reflect.TypeAssert[workload.Enum](reflect.Zero(t)); ok && t.Kind() == reflect.String {
		s := &schema{}
		for _, value := range enum.Values() {
			s.Enum = append(s.Enum, &value)
		}
		s.Enum = append(s.Enum, nil)
		return s, "`" + strings.Join(enum.Values(), "`, `") + "`"
	}
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return &schema{Type: of("string"), Pattern: `^(\d+(\.\d+)?(ms|s|m|h))+$`}, "time"
	case t == reflect.TypeFor[workload.Properties]():
		return &schema{Type: of("object")}, "[properties](configuration.md#overrides)"
	case t == reflect.TypeFor[Secret]():
		return g.schemaOf(reflect.TypeFor[workload.Secret](), key)
	case t.Kind() == reflect.Pointer:
		return g.schemaOf(t.Elem(), key)
	case t.Kind() == reflect.Slice:
		item, name := g.schemaOf(t.Elem(), key+"[]")
		return &schema{Type: of("array"), Items: item}, "list of " + name
	case t.Kind() == reflect.Map:
		value, name := g.schemaOf(t.Elem(), key+".NAME")
		text, _ := json.Marshal(value)
		return &schema{Type: of("object"), Additional: text}, "map of " + name
	case t.Kind() == reflect.Int:
		return &schema{Type: of("integer", "string"), Pattern: `^-?\d+$`}, "number"
	case t.Kind() == reflect.Bool:
		return &schema{Type: of("boolean")}, "true or false"
	case t.Kind() == reflect.String:
		return &schema{Type: of("string", "number", "boolean")}, "text"
	}
	if g.definitions[t.String()] == nil {
		g.define(t, key)
	}
	anchor := strings.ToLower(strings.NewReplacer(".", "", "[]", "").Replace(g.headings[t.String()]))
	keys, link := &schema{Ref: "#/definitions/" + t.String()}, "[keys](#"+anchor+")"
	if slices.Contains(shorthands, t) {
		single, name := g.schemaOf(t.Field(0).Type, key)
		return &schema{AnyOf: []*schema{single, keys}}, name + " or " + link
	}
	return &schema{AllOf: []*schema{keys}}, link
}

func (g *generator) define(t reflect.Type, key string) {
	s := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Additional: json.RawMessage("false")}
	g.definitions[t.String()], g.headings[t.String()] = s, key
	section, text := len(g.sections), "\n## "+key+"\n"
	if key == "" {
		text = ""
	}
	g.sections = append(g.sections, "")
	text += "\n| Key | Value | Meaning |\n|---|---|---|\n"
	for _, field := range fieldsOf(t) {
		owner := t
		if len(field.Index) > 1 {
			owner = t.FieldByIndex(field.Index[:len(field.Index)-1]).Type
		}
		comment, documented := strings.CutPrefix(g.comments[owner.String()+"."+field.Name], field.Name+" ")
		if !documented {
			g.t.Errorf("%s.%s needs a comment that starts with its name", owner, field.Name)
			continue
		}
		comment = strings.TrimPrefix(strings.TrimPrefix(comment, "is "), "are ")
		if t == reflect.TypeFor[Service]() && field.Name == "Processes" {
			comment += " Each takes a service's keys, except " + keysRefusedToProcesses() + "."
		}
		property, name := g.schemaOf(field.Type, strings.TrimPrefix(key+"."+setting.Key(field.Name), "."))
		if t == reflect.TypeFor[Sidecar]() && field.Name == "Image" {
			source, keys := g.schemaOf(reflect.TypeFor[Source](), key+".image")
			property, name = &schema{AnyOf: []*schema{property, source}}, name+" or "+keys
		}
		property.Description = comment
		s.Properties[setting.Key(field.Name)] = property
		text += fmt.Sprintf("| `%s` | %s | %s |\n", setting.Key(field.Name), name, strings.NewReplacer("*", `\*`, "|", `\|`).Replace(comment))
	}
	g.sections[section] = text
}

func fieldComments(t *testing.T) map[string]string {
	comments := map[string]string{}
	for _, folder := range []string{"../config", "../workload"} {
		files, _ := filepath.Glob(folder + "/*.go")
		for _, file := range files {
			parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(parsed) {
				spec, ok := node.(*ast.TypeSpec)
				if !ok {
					continue
				}
				if fields, ok := spec.Type.(*ast.StructType); ok {
					for _, field := range fields.Fields.List {
						for _, name := range field.Names {
							comments[path.Base(folder)+"."+spec.Name.Name+"."+name.Name] = strings.Join(strings.Fields(field.Doc.Text()), " ")
						}
					}
				}
			}
		}
	}
	return comments
}
