package template

import (
	"fmt"
	"slices"
	"strings"
)

const (
	readFromSSM = "take the image from a parameter of type AWS::SSM::Parameter::Value<String>, which the pipeline writes and no stack owns; or move the service in with `holdfast import`"
	// languageExtensions resolves parameters when the template is processed, and not again.
	languageExtensions = "AWS::LanguageExtensions"
	notFollowed        = "not-followed"
	unusedTask         = "unused-task-definition"
)

// imageFindings judges each way in which a container's image can turn out. It gives one finding for each rule.
func (t Template) imageFindings(task, container *Value, images []reading) []Finding {
	var findings []Finding
	for _, r := range images {
		f, found := t.judgeImage(task, container, r)
		if found && !slices.ContainsFunc(findings, func(g Finding) bool { return g.Rule == f.Rule }) {
			findings = append(findings, f)
		}
	}
	return findings
}

// judgeImage finds the gravest fault in the pieces that pick the version. One that is read rightly excuses no other.
func (t Template) judgeImage(task, container *Value, r reading) (Finding, bool) {
	const putsBack = ", so a deploy that changes the service puts %s, whatever a pipeline has shipped since"
	image, version := container.Get("Image"), r.version()
	finding := func(rule, why, fix string) (Finding, bool) {
		return Finding{rule, image.Line, task.Key, "the image of container " + t.nameOf(container) + " " + why, fix}, true
	}
	if p, ok := version.first(fromDynamic); ok {
		if owner := t.ownerOf(p.name); owner != nil {
			return ownedParameter(owner, p.name), true
		}
		return finding("dynamic-reference-image", whyNotDynamic(image, p), readFromSSM)
	}
	if p, ok := version.first(fromOwnedParameter); ok {
		owner := t.Get("Resources", p.name)
		return ownedParameter(owner, t.nameOf(owner.Get("Properties"))), true
	}
	_, released := version.first(fromSSM)
	for _, p := range version {
		// Beside a released version, one of a few fixed values names a variant, such as the environment's.
		variant := released && t.Get("Parameters", p.name, "AllowedValues") != nil
		if p.origin == fromPlainParameter && !variant {
			return finding("plain-parameter-image",
				"comes from the plain parameter "+p.name+fmt.Sprintf(putsBack, "back the value last given to the stack"), readFromSSM)
		}
	}
	for _, p := range version {
		if f, found := t.judgeSSMImage(task, p); found {
			return f, true
		}
	}
	if p, ok := version.first(fromUnknown); ok {
		return finding(notFollowed, "comes from "+p.name+", which cannot be judged from this file",
			"make sure that it always gives the image that was last released")
	}
	if released {
		return Finding{}, false
	}
	why := "is written in the template (%s)"
	if slices.ContainsFunc(r, piece.isOutside) {
		why = "has its version written in the template (%s)"
	}
	return finding("literal-image", fmt.Sprintf(why+putsBack, r, "it back"), readFromSSM)
}

func whyNotDynamic(image *Value, reference piece) string {
	service, _, _ := strings.Cut(strings.TrimPrefix(reference.text, "{{resolve:"), ":")
	through := "comes through {{resolve:" + service + "}}"
	if function, _ := image.Function(); function == "Fn::Sub" || function == "Fn::Join" {
		return through + " inside " + function +
			`, where a new value gives "No changes" and then ships with some later, unrelated update`
	}
	return through + ", so the stack does not record which image it deployed, and an update may or may not pick up a new one"
}

// judgeSSMImage finds what undoes a piece that is read in the right way.
func (t Template) judgeSSMImage(task *Value, p piece) (Finding, bool) {
	if p.origin != fromSSM {
		return Finding{}, false
	}
	name := t.Get("Parameters", p.name, "Default").String()
	if owner := t.ownerOf(name); owner != nil {
		return ownedParameter(owner, name), true
	}
	transform := t.Get("Transform")
	for v := range transform.Walk() {
		if v.Text == languageExtensions {
			return staleTransform(transform.Line, task.Key, "the "+languageExtensions+" transform"), true
		}
	}
	return Finding{}, false
}

// ownerOf returns the resource that owns the SSM parameter with a name, as a reading spells it.
func (t Template) ownerOf(name string) *Value {
	for _, r := range t.Resources(ParameterType) {
		if name == "${"+r.Key+"}" || name != "" && slices.Contains(t.spellings(r.Get("Properties", "Name"), r), name) {
			return r
		}
	}
	return nil
}

// nameOf spells the Name of a container or of a resource's properties, for a message.
func (t Template) nameOf(v *Value) string {
	return append(t.spellings(v.Get("Name")), "(unnamed)")[0]
}

func ownedParameter(resource *Value, name string) Finding {
	return Finding{
		"stack-owned-image-parameter", resource.Line, resource.Key,
		"this resource owns " + name + ", and any change to it, even a tag, writes the template's value over the released image",
		"remove the resource (retain it first if it is deployed); let Holdfast's controller create the parameter, or create it once with `aws ssm put-parameter`",
	}
}

func staleTransform(line int, resource, transform string) Finding {
	return Finding{
		"transform", line, resource,
		"the template has " + transform + ", and a transformed template can keep the image that the parameter held earlier",
		"move what needs it to another stack; the CDK adds " + languageExtensions + " by itself for Fn.toJsonString, Fn.len and findInMap with a default",
	}
}
