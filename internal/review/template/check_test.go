package template

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// withImage returns a template whose one container has the image, on line 22.
func withImage(image string) string {
	return `Parameters:
  Tag: {Type: String, Default: v1}
  Account: {Type: String}
  Released: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /shop/image}
  Kept: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /shop/owned}
Mappings:
  Images: {dev: {api: 'acme/api:1'}, prod: {api: '{{resolve:ssm:/shop/image}}'}}
Resources:
  Repository: {Type: 'AWS::ECR::Repository'}
  Owned:
    Type: AWS::SSM::Parameter
    Properties: {Name: /shop/owned, Value: 'acme/api:1'}
  Runner:
    Type: AWS::ECS::Service
    Properties: {TaskDefinition: !Ref Task, DeploymentController: {Type: EXTERNAL}}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      ContainerDefinitions:
        - Name: api
          Essential: true
          Image: ` + image + "\n"
}

func check(t *testing.T, text string) Report {
	t.Helper()
	parsed, err := Parse("stack.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Check()
}

func rules(findings []Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, f.Rule)
	}
	return strings.Join(all, " ")
}

func wantRules(t *testing.T, findings []Finding, want string) {
	t.Helper()
	if got := rules(findings); got != want {
		t.Fatalf("got %q; want %q\n%+v", got, want, findings)
	}
}

func TestImageIsJudgedByWhatPicksItsVersion(t *testing.T) {
	const literal, plain, dynamic, owned = "literal-image", "plain-parameter-image", "dynamic-reference-image", "stack-owned-image-parameter"
	for image, want := range map[string]string{
		`acme/api:1`:                           literal,
		`!Sub '${Account}.example.com/api:1'`:  literal,
		`!Sub '${Repository.RepositoryUri}:1'`: literal,
		`!Sub '${Released}:1'`:                 literal,
		`!FindInMap [Images, dev, api]`:        literal,
		`!If [Live, !Ref Released, nginx]`:     literal,
		`!Select [1, [!Ref Released, nginx]]`:  literal,

		`!Ref Tag`:                              plain,
		`{Ref: Tag}`:                            plain,
		`!Sub ['acme/api:${V}', {V: !Ref Tag}]`: plain,
		`!Join [':', [!ImportValue repo, !Ref Tag]]`:    plain,
		`!Join ['', [!Ref Tag, !Ref 'AWS::NoValue']]`:   plain,
		`'{{resolve:ssm:/shop/image}}'`:                 dynamic,
		`!Sub '{{resolve:ssm:/${Account}/image}}'`:      dynamic,
		`!Join ['', ['{{resolve:', 'ssm:/x', '}}']]`:    dynamic,
		`!FindInMap [Images, !Ref Account, api]`:        dynamic + " " + literal,
		`!GetAtt Owned.Value`:                           owned,
		`!Sub 'acme/api:${Owned.Value}'`:                owned,
		`!Sub '{{resolve:ssm:${Owned}}}'`:               owned,
		`'{{resolve:ssm:/shop/owned:3}}'`:               owned,
		`!Ref Kept`:                                     owned,
		`!Ref Released`:                                 "",
		`!Sub '${Account}.example.com/api:${Released}'`: "",
		`!Sub ['${Tag}', {Tag: !Ref Released}]`:         "",
	} {
		t.Run(image, func(t *testing.T) { wantRules(t, check(t, withImage(image)).Hazards, want) })
	}
}

func TestFindingGivesLineResourceAndCause(t *testing.T) {
	f := check(t, withImage(`!Sub 'acme/api:{{resolve:ssm:/${Tag}}}'`)).Hazards[0]
	if f.Line != 22 || f.Resource != "Task" || !strings.Contains(f.Why, "container api") || !strings.Contains(f.Why, "inside Fn::Sub") || f.Fix == "" {
		t.Fatalf("%+v", f)
	}
}

func TestWhatCannotBeFollowedIsSaidSo(t *testing.T) {
	many := "!Join ['', [" + branching(60) + "c]]"
	for _, image := range []string{"!ImportValue image", "!GetAtt Lookup.Image", "!FindInMap [Elsewhere, a, b]", many} {
		report := check(t, withImage(image))
		wantRules(t, report.Hazards, "")
		wantRules(t, report.Advice, notFollowed)
	}
}

func TestOnlyLanguageExtensionsMakeAnSSMImageStale(t *testing.T) {
	stack := withImage("!Ref Released")
	wantRules(t, check(t, stack+"Transform: AWS::Serverless-2016-10-31").Hazards, "")
	wantRules(t, check(t, stack+"Transform: AWS::LanguageExtensions").Hazards, "transform")
	wantRules(t, check(t, stack+"Transform: [AWS::LanguageExtensions, AWS::Serverless-2016-10-31]").Hazards, "transform")
}

func TestFixedSidecarIsOnlyAdvice(t *testing.T) {
	for _, sidecar := range []string{
		"{Name: logs, Image: 'acme/logs:1', FirelensConfiguration: {Type: fluentbit}}",
		"{Name: setup, Image: 'acme/setup:1', Essential: false}",
		"{Name: proxy, Image: 'nginx:1', PortMappings: [{ContainerPort: 80}]}",
		"!If [Traced, {Name: xray, Image: amazon/aws-xray-daemon}, !Ref 'AWS::NoValue']",
	} {
		report := check(t, withImage("!Ref Released")+"        - "+sidecar)
		wantRules(t, report.Hazards, "")
		wantRules(t, report.Advice, "fixed-sidecar-image")
	}
}

func TestCountIsAHazardOnlyWhileTheServiceScales(t *testing.T) {
	const hazard = "count-on-scaled-service"
	for _, c := range []struct{ count, id, want string }{
		{"2", "!Sub 'service/c/${Service.Name}'", hazard},
		{"2", "!Join [/, [service, c, !Ref Tag]]", hazard},
		{"2", "service/c/v1", hazard},
		{"2", "service/c/other", ""},
		{"2", "table/v1", ""},
		{"!Ref 'AWS::NoValue'", "service/c/v1", ""},
		{"!If [Scales, !Ref 'AWS::NoValue', 2]", "service/c/v1", ""},
		{"!If [Fixed, 2, !Ref 'AWS::NoValue']", "service/c/v1", ""},
		{"!If [Scales, 2, !Ref 'AWS::NoValue']", "service/c/v1", hazard},
	} {
		t.Run(c.count+" "+c.id, func(t *testing.T) {
			report := check(t, withImage("!Ref Released")+fmt.Sprintf(`  Service:
    Type: AWS::ECS::Service
    Properties: {TaskDefinition: !Ref Task, ServiceName: !Ref Tag, DesiredCount: %s}
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Condition: Scales
    Properties: {ResourceId: %s}
Conditions:
  Scales: !Equals [!Ref Tag, v1]
  Fixed: !Not [!Condition Scales]`, c.count, c.id))
			wantRules(t, report.Hazards, c.want)
			wantRules(t, report.Advice, "no-circuit-breaker named-service")
		})
	}
}

func TestResourcesInALoopAreChecked(t *testing.T) {
	report := check(t, `Resources:
  Fn::ForEach::Tasks:
    - Name
    - [a, b]
    - Service${Name}:
        Type: AWS::ECS::Service
        Properties: {TaskDefinition: {Ref: !Sub 'Task${Name}'}}
      Task${Name}:
        Type: AWS::ECS::TaskDefinition
        Properties: {ContainerDefinitions: [{Name: app, Image: !Sub 'acme/${Name}:1'}]}`)
	wantRules(t, report.Hazards, "literal-image")
	if !slices.ContainsFunc(report.Advice, func(f Finding) bool { return f.Rule == notFollowed }) {
		t.Fatal("the loop is not named")
	}
}

func TestProxyBehindTheLoadBalancerHidesNoHazard(t *testing.T) {
	for _, proxy := range []string{"Name: nginx", "Name: front, VolumesFrom: [{SourceContainer: api}]"} {
		name, _, _ := strings.Cut(proxy[len("Name: "):], ",")
		report := check(t, withImage("!Ref Tag")+"        - {"+proxy+`, Image: !Ref Released, PortMappings: [{ContainerPort: 80}]}
  Service:
    Type: AWS::ECS::Service
    Properties: {TaskDefinition: !Ref Task, LoadBalancers: [{ContainerName: `+name+`}]}`)
		wantRules(t, report.Hazards, "plain-parameter-image")
	}
}

func TestMeshProxyOrHelperFromAParameterIsNoHazard(t *testing.T) {
	const port = ", Image: !Ref Tag, PortMappings: [{ContainerPort: 9901}]}"
	for _, sidecar := range []string{
		"{Name: mesh" + port + "\n      ProxyConfiguration: {ContainerName: mesh}",
		"{Name: mesh, Environment: [{Name: APPMESH_RESOURCE_ARN, Value: x}]" + port,
		"{Name: envoy" + port,
		"{Name: xray-daemon" + port,
	} {
		report := check(t, withImage("!Ref Released")+"        - "+sidecar)
		wantRules(t, report.Hazards, "")
		wantRules(t, report.Advice, "fixed-sidecar-image")
	}
	wantRules(t, check(t, withImage("public.ecr.aws/appmesh/aws-appmesh-envoy:v1")).Hazards, "")
}

func TestCountThatIsLookedUpAtEachDeployIsNotFollowed(t *testing.T) {
	stack := withImage("!Ref Released") + `  Live: {Type: 'Custom::Count'}
  Service:
    Type: AWS::ECS::Service
    Properties: {DesiredCount: %s, DeploymentController: {Type: EXTERNAL}}
  Target:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties: {ResourceId: !Sub 'service/c/${Service.Name}'}`
	report := check(t, fmt.Sprintf(stack, "!GetAtt Live.Count"))
	wantRules(t, report.Hazards, "")
	wantRules(t, report.Advice, notFollowed)
	for _, count := range []string{"!If [New, 2, !GetAtt Live.Count]", "!ImportValue count"} {
		wantRules(t, check(t, fmt.Sprintf(stack, count)).Hazards, "count-on-scaled-service")
	}
}
