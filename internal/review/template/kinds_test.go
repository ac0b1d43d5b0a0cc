package template

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	literalRule, plainRule = "literal-image", "plain-parameter-image"
	dynamicRule, ownedRule = "dynamic-reference-image", "stack-owned-image-parameter"
)

// branching returns items for a list, each with two branches of its own.
func branching(n int) (items string) {
	for i := range n {
		items += fmt.Sprintf("!If [C%d, a, b], ", i)
	}
	return items
}

func TestEveryRepositoryWithEveryVersionInEveryForm(t *testing.T) {
	repositories := []string{
		`acme/api`, `'registry.example.com:5000/api'`, `!Ref Account`, `!Ref Released`, `!Ref Kept`, `!GetAtt Owned.Value`,
		`'{{resolve:ssm:/shop/uri}}'`, `'{{resolve:ssm:/shop/owned:2}}'`, `!Sub '{{resolve:ssm:/${Tag}/uri}}'`,
		`'{{resolve:secretsmanager:shop:SecretString:uri}}'`, `!ImportValue 'shop:uri'`, `!GetAtt Repository.RepositoryUri`,
		`!Sub '${Account}:${Tag}/api'`, `!Select [0, !Split [':', !Ref Released]]`, `!FindInMap [Elsewhere, a, b]`,
		`!If [Own, !Ref Account, '{{resolve:ssm:/shop/uri}}']`, "!Join ['', [" + branching(9) + "/api]]",
	}
	versions := map[string]string{
		`v1`: literalRule, `!Ref Tag`: plainRule, `!Ref Released`: "", `!Ref Kept`: ownedRule, `!ImportValue tag`: "",
		`'{{resolve:ssm:/shop/tag}}'`:                          dynamicRule,
		`'{{resolve:secretsmanager:shop}}'`:                    dynamicRule,
		`!If [Live, !Ref Released, v1]`:                        literalRule,
		`!Select [1, !Split [':', !Ref Released]]`:             "",
		`!Select [0, !Split [/, !Sub '${Tag}/${Released}']]`:   plainRule,
		`!Select [0, !Split [/, !Sub '${Released}/${Tag}']]`:   "",
		`!Select [0, !If [A, [!Ref Released, x], [!Ref Tag]]]`: plainRule,
	}
	forms := []string{
		`!Join [':', [%s, %s]]`, `!Join ['', [%s, '@sha256:', %s]]`, `!Sub ['${R}:${V}', {R: %s, V: %s}]`,
		`!Sub ['${R}:${Account}@${V}', {R: %s, V: %s}]`, `!Join ['', [%s, !Sub [':v${V}', {V: %s}]]]`,
		`!Join [':', !Split ['|', !Join ['|', [%s, %s]]]]`, `!Select [1, [nginx, !Join [':', [%s, %s]]]]`,
		`!Select [1, !Split [',', !Sub ['nginx,${R}:${V}', {R: %s, V: %s}]]]`,
	}
	for _, form := range forms {
		for _, repository := range repositories {
			for version, want := range versions {
				image := fmt.Sprintf(form, repository, version)
				if got := rules(check(t, withImage(image)).Hazards); got != want {
					t.Errorf("%s: got %q; want %q", image, got, want)
				}
			}
		}
	}
}

func TestVersionThatIsNotSetOffInTheUsualWay(t *testing.T) {
	const parameters = `Parameters:
  Stage: {Type: String, AllowedValues: [dev, prod]}
  Prefix: {Type: String, Default: 'example.com:5000/'}
  Whole: {Type: String, Default: 'acme/api:1'}
`
	for image, want := range map[string]string{
		`!Sub '${Released}:5000/api'`:                                                 literalRule,
		`!Select [0, !Split [':', !Ref Released]]`:                                    literalRule,
		`!Select [0, !Split [' ', !Ref Released]]`:                                    "",
		`!Sub '{{resolve:ssm:/shop/host}}/${Released}'`:                               "",
		`!Sub '{{resolve:ssm:/shop/uri}}${Released}'`:                                 "",
		`!Select [1, !Split [/, !Sub '${Account}:${Released}']]`:                      "",
		`!Sub '${Prefix}shop-${Released}'`:                                            "",
		`!Sub '${Released}${Account}'`:                                                plainRule,
		`!Sub '${Whole}${Released}'`:                                                  plainRule,
		`!Sub '${Account}-${AWS::Region}'`:                                            plainRule,
		`!Sub 'api:${Released}-${Tag}'`:                                               plainRule,
		`!Sub 'api:${Released}-${Kept}'`:                                              ownedRule,
		`!Sub 'api:${Stage}-${Released}'`:                                             "",
		`!Sub 'api:${Stage}'`:                                                         plainRule,
		`!Join [':', [!Ref Whole, !If [A, !Ref Released, !Ref 'AWS::NoValue']]]`:      plainRule,
		`!Join ['', [!If [A, !Ref Released, api], !If [A, '', !Sub ':${Released}']]]`: "",
	} {
		t.Run(image, func(t *testing.T) {
			wantRules(t, check(t, strings.Replace(withImage(image), "Parameters:\n", parameters, 1)).Hazards, want)
		})
	}
}

func TestTaskDefinitionIsAHazardOnlyIfAServiceUsesIt(t *testing.T) {
	const stack = `Parameters:
  Name: {Type: String}
  Stored: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /shop/task}
Conditions: {On: !Equals [!Ref Name, a], Off: !Not [!Condition On]}
Resources:
  Task:
    Type: AWS::ECS::TaskDefinition
    Condition: On
    Properties: {Family: !Sub '${Name}-api', ContainerDefinitions: [{Name: api, Image: 'acme/api:1'}]}
  Arn: {Type: 'AWS::SSM::Parameter', Properties: {Name: /shop/task, Value: !Ref Task}}
  Picker: {Type: 'Custom::Pick', Properties: {From: !GetAtt Arn.Value}}
  User: {%s}`
	service := func(task string) string {
		return "Type: 'AWS::ECS::Service', Properties: {TaskDefinition: " + task + "}"
	}
	for user, used := range map[string]bool{
		service(`!Ref Task`):                                                       true,
		service(`!GetAtt Task.TaskDefinitionArn`):                                  true,
		service(`!Sub '${Task}'`):                                                  true,
		service(`!If [On, !Ref Task, other]`):                                      true,
		service(`!Select [0, !Split [':', !Select [1, !Split [/, !Ref Task]]]]`):   true,
		service(`!Join ['-', [!Ref Name, api]]`):                                   true,
		service(`!Sub '${Name}-api:7'`):                                            true,
		service(`!Sub 'arn:aws:ecs:${AWS::Region}:1:task-definition/${Name}-api'`): true,
		service(`!GetAtt Picker.Arn`):                                              true,
		service(`!Ref Stored`):                                                     true,
		service(`'{{resolve:ssm:/shop/task}}'`):                                    true,
		"Condition: On, " + service(`!Ref Task`):                                   true,
		"Type: 'AWS::ECS::TaskSet', Properties: {TaskDefinition: !Ref Task}":       true,

		service(`!Sub '${Name}-api-two'`):                                                                         false,
		service(`!Sub ['${Task}', {Task: other}]`):                                                                false,
		"DependsOn: Task, " + service(`!ImportValue task`):                                                        false,
		"Condition: Off, " + service(`!If [On, !Ref Task, other]`):                                                false,
		"Condition: Off, " + service(`!Sub '${Name}-api'`):                                                        false,
		"Type: 'AWS::Scheduler::Schedule', Properties: {Target: {EcsParameters: {TaskDefinitionArn: !Ref Task}}}": false,
	} {
		t.Run(user, func(t *testing.T) {
			report := check(t, fmt.Sprintf(stack, user))
			wantRules(t, report.Hazards, map[bool]string{true: literalRule}[used])
			if advised := strings.Contains(rules(report.Advice), unusedTask); advised == used {
				t.Fatalf("%+v", report.Advice)
			}
		})
	}
}

func TestFixedRevisionOfTheTemplatesOwnFamilyIsNotFollowed(t *testing.T) {
	stack := withImage("!Ref Released") + "      Family: api"
	wantRules(t, check(t, strings.Replace(stack, "!Ref Task", "api", 1)).Advice, "")
	wantRules(t, check(t, strings.Replace(stack, "!Ref Task", "'api:7'", 1)).Advice, notFollowed)
}

func TestImageThatNoServiceCanRunIsNoHazard(t *testing.T) {
	stack := withImage("!If [Live, !Ref Released, placeholder]")
	wantRules(t, check(t, strings.Replace(stack, "  Runner:\n", "  Runner:\n    Condition: Live\n", 1)).Hazards, "")
}

func TestEachContainerThatMayBeTheAppIsJudged(t *testing.T) {
	const stack = `Parameters:
  Tag: {Type: String}
  Url: {Type: String, Default: nginx}
  Released: {Type: 'AWS::SSM::Parameter::Value<String>'}
Resources:
  Service:
    Type: AWS::ECS::Service
    Properties: {TaskDefinition: !Ref Task, LoadBalancers: [{ContainerName: %s}]}
  Task:
    Type: AWS::ECS::TaskDefinition
    Properties: {ContainerDefinitions: [%s]}`
	const (
		port, plain, fixed = ", PortMappings: [{ContainerPort: 80}]", ", Image: !Ref Tag", ", Image: 'acme/x:1'"
		released           = ", Image: !Ref Released"
		front              = "{Name: front" + released + port + ", Memory: 512}"
	)
	for name, c := range map[string]struct {
		balanced, containers string
		blamed               []string
	}{
		"behind a proxy with an ordinary name": {"front", front + ", {Name: shop" + plain + "}", []string{"shop"}},
		"with a port of its own":               {"front", front + ", {Name: shop" + plain + port + "}", []string{"shop"}},
		"with a written image":                 {"front", front + ", {Name: shop" + fixed + "}", []string{"shop"}},
		"smaller than the proxy":               {"front", front + ", {Name: shop, Memory: 64" + plain + "}", []string{"shop"}},
		"waiting for the proxy": {
			"front", front + ", {Name: shop, DependsOn: [{ContainerName: front}]" + plain + port + "}", []string{"shop"},
		},
		"called an agent":          {"front", front + ", {Name: travel-agent" + plain + "}", []string{"travel-agent"}},
		"with nginx as a default":  {"front", front + ", {Name: shop, Image: !Ref Url}", []string{"shop"}},
		"stock in one branch only": {"front", front + ", {Name: shop, Image: !If [A, 'acme/x:1', acme/redis]}", []string{"shop"}},
		"two behind the proxy":     {"front", front + ", {Name: a" + plain + "}, {Name: b" + plain + port + "}", []string{"a", "b"}},
		"with no load balancer":    {"none", front + ", {Name: shop" + plain + "}", []string{"shop"}},
		"not essential, with the requests": {
			"shop", front + ", {Name: shop, Essential: false" + plain + port + "}", []string{"shop"},
		},
		"mounting files, with the requests": {
			"shop", front + ", {Name: shop, VolumesFrom: [{SourceContainer: front}]" + fixed + port + "}", []string{"shop"},
		},
		"a proxy with only a helper behind it": {
			"api-proxy", "{Name: api-proxy" + plain + port + "}, {Name: log-agent" + released + "}", []string{"api-proxy"},
		},
		"stock, with only a helper behind it": {
			"site", "{Name: site, Image: !Sub 'nginx:${Tag}'" + port + "}, {Name: log-agent" + released + "}", []string{"site"},
		},
		"with a web server in its image": {"front", front + ", {Name: shop, Image: !Sub 'acme/php-nginx:${Tag}'}", []string{"shop"}},
		"called a helper, with the requests": {
			"redis-admin", front + ", {Name: redis-admin" + fixed + port + "}", []string{"redis-admin"},
		},
		"alone in its branch":                              {"front", "!If [A, " + front + ", {Name: shop, Memory: 64" + fixed + "}]", []string{"shop"}},
		"called the app, with every other sign against it": {"front", front + ", {Name: app, Memory: 64" + fixed + "}", []string{"app"}},
		"called the app, and not essential":                {"front", front + ", {Name: app, Essential: false" + plain + "}", []string{"app"}},
		"called a helper's worker":                         {"front", front + ", {Name: redis-worker" + plain + "}", []string{"redis-worker"}},
		"with a web server in its image, and the requests": {
			"shop", "{Name: shop, Image: !Sub 'acme/shop-nginx:${Tag}'" + port + "}, {Name: cron" + released + "}", []string{"shop"},
		},

		"waiting for the app":       {"front", front + ", {Name: wait-for-api, Essential: false" + plain + "}", nil},
		"a stock database":          {"front", front + ", {Name: db, Image: 'postgres:16'}", nil},
		"a stock tunnel":            {"front", front + ", {Name: tunnel, Image: 'cloudflare/cloudflared:2024.1'}", nil},
		"a stock proxy's app":       {"front", front + ", {Name: nginx-app, Image: 'nginx:1'}", nil},
		"every sign against it":     {"front", front + ", {Name: tidy, Memory: 64" + fixed + "}", nil},
		"called a sidecar":          {"front", front + ", {Name: tidy-sidecar, Memory: 4096" + plain + "}", nil},
		"an agent for the logs":     {"front", front + ", {Name: log-agent" + plain + "}", nil},
		"a proxy with the requests": {"proxy", "{Name: proxy" + plain + port + "}, {Name: shop" + released + "}", nil},
	} {
		t.Run(name, func(t *testing.T) {
			var blamed []string
			for _, f := range check(t, fmt.Sprintf(stack, c.balanced, c.containers)).Hazards {
				blamed = append(blamed, strings.Fields(strings.TrimPrefix(f.Why, "the image of container "))[0])
			}
			if !slices.Equal(blamed, c.blamed) {
				t.Fatalf("got %q; want %q", blamed, c.blamed)
			}
		})
	}
}
