package taskdef

import (
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// Unreported returns the values of a task definition that the imported one lacks or has otherwise,
// and that no `changed` line of the report names. The imported one may be in CloudFormation's names.
func Unreported(before, after *template.Value, report string) []string {
	var unreported []string
	var compare func(path string, before, after *template.Value)
	compare = func(path string, before, after *template.Value) {
		if strings.Contains(report, "changed: "+path+": ") {
			return
		}
		if before.Kind == template.Scalar && !alike(before, after) {
			unreported = append(unreported, fmt.Sprintf("%s: %q became %q", path, before.Text, after.Compact()))
		}
		if before.Kind == template.List && len(after.All()) > len(before.Children) {
			unreported = append(unreported, fmt.Sprintf("%s: %s grew to %s", path, before.Compact(), after.Compact()))
		}
		for i, child := range before.Children {
			if before.Kind == template.Map {
				compare(strings.TrimPrefix(path+"."+child.Key, "."), child, get(after, child.Key))
			} else {
				compare(fmt.Sprintf("%s[%d]", path, i), child, counterpart(child, i, after))
			}
		}
	}
	compare("", before, after)
	return unreported
}

func get(v *template.Value, key string) *template.Value {
	if i := slices.IndexFunc(v.All(), func(c *template.Value) bool { return strings.EqualFold(c.Key, key) }); i >= 0 {
		return v.Children[i]
	}
	return nil
}

// counterpart finds a list's item by what names it, or else by its place.
func counterpart(item *template.Value, index int, list *template.Value) *template.Value {
	for _, key := range []string{"containerPort", "containerPortRange", "name"} {
		if name := get(item, key); name != nil {
			i := slices.IndexFunc(list.All(), func(other *template.Value) bool { return alike(name, get(other, key)) })
			return list.At(i)
		}
	}
	return list.At(index)
}

func alike(before, after *template.Value) bool {
	switch key := strings.ToLower(before.Key); {
	case after == nil:
		return before.Text == "false" && key != "essential" || before.Text == "0" && key == "cpu"
	case key == "valuefrom": // a parameter's name may have become its ARN
		return strings.Contains(after.Compact(), before.Text)
	case before.Text == "web":
		return after.Text == "web" && key == "hostname" || after.Text == "app"
	}
	return after.Kind == template.Scalar && before.Text == after.Text
}
