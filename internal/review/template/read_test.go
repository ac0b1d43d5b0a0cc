package template

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/test/harness/says"
)

func TestWrongFilesAreRefusedWithTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	many := "Resources:\n"
	for i := range MaxResources + 1 {
		many += fmt.Sprintf("  R%d: {Type: T}\n", i)
	}
	for cause, text := range map[string]string{
		"has no Resources":          "",
		"holdfast import":           `{"containerDefinitions": []}`,
		"must hold resources":       "Resources: [a]",
		"2: resource A has no Type": "Resources:\n  A: {Properties: {}}",
		says.RepeatedKey("A", 2):    "Resources:\n  A: {Type: T}\n  A: {Type: T}",
		"no comments":               "// mine\n{}",
		"MiB of text":               "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 100) + "]",
		says.JSONEndsEarly:          `{"Resources": {`,
		"2:1: this line is not UTF": "{\"Resources\":\n{\"caf\xe9\": {}}}",
		"nest more than":            `{"a":` + strings.Repeat("[", 500),
		says.ExpandsTooFar:          bomb,
		"more than 1000 resources":  many,
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want %q", err, cause)
		}
	}
}

// An expression is one value in both spellings.
type expression struct{ json, yaml string }

func expressions(depth int) *rapid.Generator[expression] {
	return rapid.Custom(func(t *rapid.T) expression {
		kind := rapid.IntRange(0, min(2+3*depth, 5)).Draw(t, "kind")
		if kind > 2 {
			a, b := expressions(depth-1).Draw(t, "a"), expressions(depth-1).Draw(t, "b")
			form := [][2]string{{"If", `["C", %s, %s]`}, {"Join", `[":", [%s, %s]]`}, {"Sub", `["${A}/${B}", {"A": %s, "B": %s}]`}}[kind-3]
			return expression{
				`{"Fn::` + form[0] + `": ` + fmt.Sprintf(form[1], a.json, b.json) + `}`,
				"!" + form[0] + " " + fmt.Sprintf(form[1], a.yaml, b.yaml),
			}
		}
		if kind == 2 {
			return expression{`{"Fn::GetAtt": ["Owned", "Value"]}`, "!GetAtt Owned.Value"}
		}
		if kind == 1 {
			name := rapid.SampledFrom([]string{"Tag", "Released", "Kept", "Nothing"}).Draw(t, "name")
			return expression{`{"Ref": "` + name + `"}`, "!Ref " + name}
		}
		text, _ := json.Marshal(rapid.StringMatching(`[ -~é]{0,12}`).Draw(t, "text"))
		return expression{string(text), string(text)}
	})
}

func TestShortTagsMeanWhatTheirLongFormsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := expressions(3).Draw(t, "image")
		long, fault := ParseDocument([]byte(`{"Image": ` + e.json + `}`))
		short, shortFault := ParseDocument([]byte("Image: " + e.yaml))
		if fault != nil || shortFault != nil || long.Compact() != short.Compact() {
			t.Fatalf("%s, %v\n%s, %v", long.Compact(), fault, short.Compact(), shortFault)
		}
	})
}

func TestOneBadBranchIsNeverHiddenByAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		other := expressions(2).Draw(t, "other")
		parsed, err := Parse("f", []byte(withImage("!If [D, "+other.yaml+", 'acme/api:1']")))
		if err != nil || !strings.Contains(fmt.Sprint(parsed.Check().Hazards), "literal-image") {
			t.Fatalf("%v: %+v", err, parsed.Check())
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add(withImage(`!If [C, !Sub ['${A}:${Tag}', {A: !FindInMap [Images, !Ref Tag, api]}], !Join [/, [!GetAtt Owned.Value, !Select [0, [a]]]]]`))
	f.Add("Mappings: {a: {b: {c: !FindInMap [a, b, c]}}}\nResources: {T: {Type: 'AWS::ECS::TaskDefinition', Properties: {ContainerDefinitions: [&c {Image: !FindInMap [a, b, c]}, *c]}}}")
	f.Add(`{"Resources": {"S": {"Type": "AWS::ECS::Service", "Condition": "C", "Properties": {"DesiredCount": 1, "ServiceName": "s"}},
"T": {"Type": "AWS::ApplicationAutoScaling::ScalableTarget", "Properties": {"ResourceId": {"Fn::Sub": "service/c/s"}}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse("f", []byte(text))
		if err != nil {
			return
		}
		report := parsed.Check()
		for _, finding := range append(report.Hazards, report.Advice...) {
			if finding.Line < 1 || finding.Why == "" || finding.Fix == "" {
				t.Fatalf("%+v", finding)
			}
		}
	})
}
