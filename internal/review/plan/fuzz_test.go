package plan

import (
	"testing"

	"github.com/holdfast/holdfast/internal/review/assembly"
)

func FuzzAnyTwoTemplatesGiveAPlan(f *testing.F) {
	const template = `{"Conditions": {"C": {"Fn::Not": [{"Fn::Equals": [{"Ref": "P"}, "x"]}]}}, "Parameters": {"P": {"Type": "CommaDelimitedList"}},
	"Outputs": {"O": {"Value": {"Fn::ImportValue": "e"}, "Export": {"Name": "e"}}}, "Resources": {
	"T": {"Type": "AWS::ECS::TaskDefinition", "Properties": {"ContainerDefinitions": [{"Name": "a", "Image": {"Fn::Sub": ["${v}${S.Name}", {"v": 1}]}}]}},
	"S": {"Type": "AWS::ECS::Service", "Condition": "C", "Properties": {"TaskDefinition": {"Ref": "T"}, "DesiredCount": {"Fn::If": ["C", 1, 2]}}},
	"A": {"Type": "AWS::ApplicationAutoScaling::ScalableTarget", "Properties": {"ResourceId": {"Fn::Join": ["", [{"Fn::GetAtt": "S.Name"}]]}}}}}`
	f.Add(template, template)
	f.Add(template, `{"Resources": {"S": 1, "T": {"Properties": {"Fn::Select": []}}}}`)
	f.Add(`{"Resources": {"S": {"Type": "AWS::ECS::Service", "Properties": {"Ref": "AWS::NoValue"}}}}`, template)
	f.Fuzz(func(t *testing.T, before, after string) {
		a, errA := assembly.ParseTemplate([]byte(before))
		b, errB := assembly.ParseTemplate([]byte(after))
		if errA != nil || errB != nil {
			return
		}
		for _, s := range Compute(Input{Before: []assembly.Stack{{Template: a}}, After: []assembly.Stack{{Template: b}}}).Services {
			if s.Image.Verdict == "" || s.Tasks.Verdict == "" || s.Count.Verdict == "" {
				t.Fatalf("a verdict is missing: %+v", s)
			}
		}
	})
}
