package template

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	readFromSSM = "take the image from a parameter of type AWS::SSM::Parameter::Value<String>, which the pipeline writes and no stack owns; or move the service in with `holdfast import`"
	// languageExtensions resolves parameters when the template is processed, and not again.
	languageExtensions = "AWS::LanguageExtensions"
	notFollowed        = "not-followed"
)

var dynamicReference = regexp.MustCompile(`\{\{resolve:ssm(?:-secure)?:(.*?)(?::\d+)?\}\}([^}]|$)`)

// version returns the pieces of an image that pick which one runs: those after the
// last slash, colon or @ that the template itself writes.
func (r reading) version() reading {
	for i, p := range slices.Backward(r) {
		if p.origin == fromText && strings.ContainsAny(p.text, "/:@") {
			return r[i:]
		}
	}
	return r
}

func (r reading) first(o origin) (piece, bool) {
	if i := slices.IndexFunc(r, func(p piece) bool { return p.origin == o }); i >= 0 {
		return r[i], true
	}
	return piece{}, false
}

// imageFindings judges each way in which a container's image can turn out.
func (t Template) imageFindings(task, container *Value) []Finding {
	var findings []Finding
	for _, r := range t.readings(container.Get("Image"), task) {
		if f, found := t.judgeImage(task, container, r); found && !slices.ContainsFunc(findings, func(g Finding) bool { return g.Rule == f.Rule }) {
			findings = append(findings, f)
		}
	}
	return findings
}

func (t Template) judgeImage(task, container *Value, r reading) (Finding, bool) {
	image, version := container.Get("Image"), r.version()
	finding := func(rule, why, fix string) (Finding, bool) {
		return Finding{rule, image.Line, task.Key, "the image of container " + t.nameOf(container) + " " + why, fix}, true
	}
	if m := dynamicReference.FindStringSubmatch(r.String()); m != nil {
		if owner := t.ownerOf(m[1]); owner != nil {
			return ownedParameter(owner, m[1]), true
		}
		if function, _ := image.Function(); len(r) > 1 {
			return finding("dynamic-reference-image", "comes through {{resolve:ssm}} inside "+function+`, where a new value gives "No changes" and then ships with some later, unrelated update`, readFromSSM)
		}
		return finding("dynamic-reference-image", "comes through {{resolve:ssm}}, so the stack does not record which image it deployed, and an update may or may not pick up a new one", readFromSSM)
	}
	if p, ok := version.first(fromOwnedParameter); ok {
		owner := t.Get("Resources", p.name)
		return ownedParameter(owner, t.nameOf(owner.Get("Properties"))), true
	}
	if p, ok := version.first(fromSSM); ok {
		return t.judgeSSMImage(task, t.Get("Parameters", p.name))
	}
	if p, ok := version.first(fromPlainParameter); ok {
		return finding("plain-parameter-image", "comes from the plain parameter "+p.name+", so a deploy that changes the service puts back the value last given to the stack, whatever a pipeline has shipped since", readFromSSM)
	}
	if p, ok := version.first(fromUnknown); ok {
		return finding(notFollowed, "comes from "+p.name+", which cannot be judged from this file", "make sure that it always gives the image that was last released")
	}
	return finding("literal-image", fmt.Sprintf("is written in the template (%s), so a deploy that changes the service puts it back, whatever a pipeline has shipped since", r), readFromSSM)
}

// judgeSSMImage finds what undoes an image that is read in the right way.
func (t Template) judgeSSMImage(task, parameter *Value) (Finding, bool) {
	name := parameter.Get("Default").String()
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
