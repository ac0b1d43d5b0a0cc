package released

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/examples/own-stack/mailer"
	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/stacks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// If this test fails, an upgrade would replace or delete a user's resource, or break a stack that imports from it.
func TestUpgradeReplacesNothing(t *testing.T) {
	eachRelease(t, func(t *testing.T, r pins) {
		for _, path := range r.glob(t, "configs/*.yaml") {
			name := strings.TrimSuffix(filepath.Base(path), ".yaml")
			t.Run(name, func(t *testing.T) {
				r.wantStacksKept(t, name, func(app awscdk.App) {
					all := stacks.New(app, rig.Must(config.Parse(path, []byte(rig.ReadFile(t, path))))(t))
					if name == "database" {
						addData(all.Environments["prod"])
					}
				})
			})
		}
		t.Run("own-stack", func(t *testing.T) { r.wantStacksKept(t, "own-stack", mailer.NewStack) })
	})
}

func (r pins) wantStacksKept(t *testing.T, name string, build func(awscdk.App)) {
	assembly := synth.App(t, func(app awscdk.App) {
		app.Node().SetContext(new("@aws-cdk/core:annotationsInValidationReport"), false) // a warning stops no user
		build(app)
	})
	var today []string
	for name, stack := range assembly.Stacks {
		today = append(today, fmt.Sprintf("%s stack = aws://%s/%s", name, stack.Account, stack.Region))
		for _, line := range identities(stack.Value) {
			today = append(today, name+" "+line)
		}
	}
	stored := r.wantKept(t, "stacks/"+name+".txt", today)

	// A released resource is also replaced when it gains a replacing property.
	had := func(prefix string) bool {
		return slices.ContainsFunc(stored, func(line string) bool { return strings.HasPrefix(line, prefix) })
	}
	for _, line := range today {
		words := strings.Fields(line)
		resource := strings.Join(words[:3], " ")
		if words[1] == "resource" && had(resource+" Type = ") && !had(resource+" "+words[3]+" = ") && !isAnnouncedReplacement(line) {
			t.Errorf("newly set on a released resource: %s", line)
		}
	}

	// A deployed custom resource has only the attributes of its last answer, and the released controller gave none.
	for name, stack := range assembly.Stacks {
		for _, r := range stack.Get("Resources").All() {
			if had(name+" resource "+r.Key+` Type = "Custom::Holdfast`) && strings.Contains(stack.Compact(), "GetAtt: ["+r.Key+",") {
				t.Errorf("%s reads an attribute of %s, which an upgrade may not find; get it from a new resource", name, r.Key)
			}
		}
	}
}

// identities returns a line for each thing in a template that must not change once it is deployed.
func identities(body *template.Value) (found []string) {
	add := func(section string, owner *template.Value, name string, value *template.Value) {
		if value != nil {
			found = append(found, fmt.Sprintf("%s %s %s = %q", section, owner.Key, name, value.Compact()))
		}
	}
	for _, r := range body.Get("Resources").All() {
		add("resource", r, "Type", r.Get("Type"))
		add("resource", r, "Condition", r.Get("Condition"))
		for _, path := range replacing(r.Get("Type").String()) {
			add("resource", r, "/"+path, valueAt(r.Get("Properties"), strings.Split(path, "/")))
		}
	}
	for _, p := range body.Get("Parameters").All() {
		add("parameter", p, "Type", p.Get("Type"))
		add("parameter", p, "Default", p.Get("Default"))
	}
	for _, o := range body.Get("Outputs").All() {
		found = append(found, "output "+o.Key)
		if export := o.Get("Export", "Name"); export != nil {
			add("output", o, "Export", export)
			add("output", o, "Value", o.Get("Value")) // CloudFormation refuses to change one that is imported
		}
	}
	return found
}

// replacing returns the properties whose change replaces a resource, or may.
func replacing(resourceType string) []string {
	if resourceType == "AWS::ECS::TaskDefinition" {
		return []string{"Family"} // any other change only makes a new revision
	}
	facts, _ := schema.Lookup(resourceType)
	return slices.Concat(facts.Replacing, facts.Conditional)
}

// valueAt follows a path, in which * stands for each item of a list.
func valueAt(v *template.Value, path []string) *template.Value {
	if len(path) == 0 || v == nil {
		return v
	}
	if path[0] != "*" {
		return valueAt(v.Get(path[0]), path[1:])
	}
	items := &template.Value{Kind: template.List}
	for _, item := range v.All() {
		if value := valueAt(item, path[1:]); value != nil {
			items.Children = append(items.Children, value)
		}
	}
	if len(items.Children) == 0 {
		return nil
	}
	return items
}
