package plan

import (
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/review/template"
)

// redeploying lists the properties of a service, besides its task definition, whose change starts new tasks.
var redeploying = []string{
	"CapacityProviderStrategy", "ForceNewDeployment", "LaunchType", "LoadBalancers", "NetworkConfiguration",
	"PlatformVersion", "ServiceConnectConfiguration", "ServiceRegistries", "VolumeConfigurations", "VpcLatticeConfigurations",
}

func (v *service) tasks() Tasks {
	c := v.resource
	t := Tasks{NewRevision: slices.Contains(c.changed, "TaskDefinition")}
	rolling := func(properties []string) []string {
		return slices.DeleteFunc(slices.Clone(properties), func(name string) bool { return !slices.Contains(redeploying, name) })
	}
	if t.NewRevision {
		if t.Because = v.taskSettings(differs); len(t.Because) == 0 {
			t.Because = []string{"a change to the TaskDefinition property"}
		}
	}
	t.Because = append(t.Because, rolling(c.changed)...)
	unsure := rolling(c.unsure)
	if slices.Contains(c.unsure, "TaskDefinition") {
		unsure = append(unsure, "the task definition")
		unsure = append(unsure, v.taskSettings(mayDiffer)...)
	}
	if own := v.deployed.PhysicalIDs[v.was.id]; own != "" && own != v.running.TaskDefinition && !t.NewRevision {
		const revert = "a return to the stack's task definition from one set outside CloudFormation"
		if v.written() == differs {
			t.Because = append(t.Because, revert)
		} else if v.written() == mayDiffer {
			unsure = append(unsure, revert)
		}
	}

	switch {
	case c.action == created:
		return Tasks{Outcome: outcome(Created, "started, because the ECS service is created")}
	case c.action == replaced:
		t.Outcome = outcome(Replaced, "replaced, because the ECS service is replaced")
	case len(t.Because) > 0:
		t.Outcome = outcome(Rolled, "rolled because of %s", strings.Join(t.Because, ", "))
	case len(unsure) > 0 || c.action == mayReplace:
		t.Outcome = outcome(Unknown, "unknown: the tasks roll if one of these changes, and the plan cannot resolve them: %s", strings.Join(slices.Concat(unsure, c.unsure), ", "))
	case len(c.changed) > 0:
		t.Outcome = outcome(Untouched, "untouched. The ECS service is updated in place (%s)", strings.Join(c.changed, ", "))
	default:
		t.Outcome = outcome(Untouched, "untouched")
	}
	if t.NewRevision {
		t.Text += `. A diff shows the task definition as "replaced". That only means a new revision, which is routine`
	}
	return t
}

// taskSettings names the settings of the task definition that compare as given. It
// leaves their values to the diff, since a variable may hold what a comment should not.
func (v *service) taskSettings(want likeness) (names []string) {
	each := func(a, b *value, visit func(key string, a, b *value)) {
		for _, key := range keys(a, b) {
			if compare(a.Get(key), b.Get(key)) >= want {
				visit(key, a.Get(key), b.Get(key))
			}
		}
	}
	add := func(name string, a, b *value) {
		if compare(a, b) == want {
			names = append(names, name)
		}
	}
	each(v.was.properties, v.will.properties, func(key string, a, b *value) {
		if key != "ContainerDefinitions" {
			add(key, a, b)
			return
		}
		each(byName(a), byName(b), func(container string, a, b *value) {
			if a == nil || b == nil {
				add("container "+container, a, b)
				return
			}
			of := " of " + container
			if container == v.will.container.Get("Name").String() {
				of = ""
			}
			each(a, b, func(key string, a, b *value) {
				noun, count := map[string]string{"Environment": "variable ", "Secrets": "secret "}[key], len(names)
				if noun != "" {
					each(byName(a), byName(b), func(name string, a, b *value) { add(noun+name+of, a, b) })
				}
				if key == "DockerLabels" {
					each(a, b, func(label string, a, b *value) {
						if variable, ok := strings.CutPrefix(label, awsname.StoreLabel); ok {
							add("the store behind "+variable+of, a, b)
						}
					})
				}
				if len(names) == count {
					add(key+of, a, b)
				}
			})
		})
	})
	return names
}

// byName turns a list of things with a Name into a map.
func byName(list *value) *value {
	named := &value{kind: template.Map}
	for _, item := range list.All() {
		named.children = append(named.children, item.under(item.Get("Name").String()))
	}
	return named
}
