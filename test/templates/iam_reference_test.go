//go:build outside

package templates

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/iamref"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// guarded has the rights that the other configs lack: roles, promotion, other accounts and a private registry.
const guarded = `
app: shop
registry: {account: "111111111111", region: us-east-1}
services:
  api: {image: {ecr: shop/api}, exec: true, preRelease: {command: [migrate]},
    secrets: {KEY: {secretsManager: shop/key}, URL: {ssm: /shop/url, kmsKey: "arn:aws:kms:us-east-1:222222222222:key/1"}}}
  tool: {image: {repository: ghcr.io/acme/tool, credentials: shop/ghcr}}
environments:
  dev: {account: "222222222222", createGithubProvider: true, ` + roles + `}
  prod: {account: "333333333333", promotion: {from: dev, required: true}, ` + roles + `}
`

// unlisted holds what is granted though the reference does not allow it, as a pattern for "STACK: FAULT", and why.
var unlisted = map[string]string{
	`-cluster: ecs:Poll takes none of \[\S+:task-set/\S+\]`: "ECS's developer guide asks for this, for Service Connect.",
	`-service-\w+: ssm:DescribeParameters takes none of`:    "The CDK adds it to each grant of a secret. ECS does not call it.",
	`no condition key [\w.]+\.com:(aud|sub)$`:               "Every OIDC provider has these two keys, and the reference lists only some providers' others.",
}

func TestPoliciesFollowAWSsServiceReference(t *testing.T) {
	reference, unused, statements := iamref.Open(t), maps.Clone(unlisted), 0
	for _, assembly := range []synth.Assembly{
		synth.Config(t, kinds), synth.Config(t, application), synth.Config(t, guarded), synth.Config(t, previewed+previews),
		environment(t, everything, tenants),
		environment(t, options, optionServices), synth.Config(t, storesConfig(plainStores, users, withInstances)),
	} {
		for name, stack := range assembly.Stacks {
			for part := range stack.Walk() {
				for _, statement := range part.Get("Statement").All() {
					if statement.Get("Effect") == nil { // a web ACL has statements too
						continue
					}
					statements++
					for _, fault := range reference.Check(readStatement(sampler{assembly, stack}, statement)) {
						if excuse := excuseFor(name + ": " + fault); excuse != "" {
							delete(unused, excuse)
						} else {
							t.Errorf("%s, line %d: %s", name, statement.Line, fault)
						}
					}
				}
			}
		}
	}
	t.Logf("checked %d statements", statements)
	rig.Equal(t, unused, map[string]string{})
}

func excuseFor(fault string) string {
	for pattern := range unlisted {
		if regexp.MustCompile(pattern).MatchString(fault) {
			return pattern
		}
	}
	return ""
}

func TestReferenceFindsEachKindOfMistakeInAPolicy(t *testing.T) {
	const task, bus = "arn:aws:ecs:us-east-1:1:task/main/*", "arn:aws:events:us-east-1:1:event-bus/default"
	reference := iamref.Open(t)
	for _, c := range []struct{ action, resource, operator, key, want string }{
		{"ecs:StopTask", task, "ArnLike", "ecs:cluster", ""},
		{"ecs:StopTasks", task, "", "", "there is no action ecs:StopTasks"},
		{"esc:StopTask", task, "", "", "there is no action esc:StopTask"},
		{"ecs:RunTask", task, "", "", "ecs:RunTask takes none of"},
		{"ssm:DescribeParameters", "arn:aws:ssm:us-east-1:1:parameter/a", "", "", "ssm:DescribeParameters takes none of"},
		{"iam:PassRole", "arn:aws:iam:us-east-1:1:role/a", "", "", "iam:PassRole takes none of"},
		{"ecs:StopTask", task, "ArnLike", "ecs:service", "ecs:StopTask has no condition key ecs:service"},
		{"ecs:StopTask", task, "Bool", "aws:SecureTransfer", "ecs:StopTask has no condition key aws:SecureTransfer"},
		{"events:PutEvents", bus, "StringEquals", "events:source", "events:source is a list"},
	} {
		s := iamref.Statement{Actions: []string{c.action}, Resources: []string{c.resource}}
		if c.key != "" {
			s.Conditions = []iamref.Condition{{Operator: c.operator, Key: c.key}}
		}
		if got := strings.Join(reference.Check(s), "\n"); !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%v: got %q; want %q", s, got, c.want)
		}
	}
}

func readStatement(s sampler, v *template.Value) iamref.Statement {
	statement := iamref.Statement{Actions: append(v.Get("Action").Strings(), v.Get("NotAction").Strings()...)}
	if resources := v.Get("Resource"); resources != nil {
		statement.Resources = s.list(resources)
	}
	for _, operator := range v.Get("Condition").All() {
		for _, key := range operator.All() {
			statement.Conditions = append(statement.Conditions, iamref.Condition{Operator: operator.Key, Key: key.Key})
		}
	}
	return statement
}

// A sampler gives what CloudFormation fills in a value of the right shape.
type sampler struct {
	assembly synth.Assembly
	stack    synth.Stack
}

// samples holds them by pseudo parameter, by type for a Ref, and by type and attribute.
var samples = map[string]string{
	"AWS::Partition":                          "aws",
	"AWS::ECR::Repository.Arn":                "arn:aws:ecr:r:1:repository/x",
	"AWS::ECS::Cluster.Arn":                   "arn:aws:ecs:r:1:cluster/x",
	"AWS::ECS::TaskDefinition":                "arn:aws:ecs:r:1:task-definition/x:1",
	"AWS::IAM::Role.Arn":                      "arn:aws:iam::1:role/x",
	"AWS::Logs::LogGroup.Arn":                 "arn:aws:logs:r:1:log-group:x:*",
	"AWS::S3::Bucket.Arn":                     "arn:aws:s3:::x",
	"AWS::SNS::Topic":                         "arn:aws:sns:r:1:x",
	"AWS::SQS::Queue.Arn":                     "arn:aws:sqs:r:1:x",
	"AWS::SecretsManager::Secret":             "arn:aws:secretsmanager:r:1:secret:x",
	"Custom::HoldfastFormerRoles.FormerRoles": "arn:aws:iam::1:role/x",
	"AWS::Lambda::Function.Arn":               "arn:aws:lambda:r:1:function:x",
}

func (s sampler) list(v *template.Value) (texts []string) {
	if function, arg := v.Function(); function == "Fn::Split" {
		return strings.Split(s.text(arg.At(1)), arg.At(0).String())
	}
	if v.Kind != template.List {
		return []string{s.text(v)}
	}
	for _, item := range v.All() {
		texts = append(texts, s.text(item))
	}
	return texts
}

func (s sampler) text(v *template.Value) string {
	key := ""
	switch function, arg := v.Function(); function {
	case "":
		return v.String()
	case "Fn::Join":
		return strings.Join(s.list(arg.At(1)), arg.At(0).String())
	case "Fn::Select":
		i, _ := strconv.Atoi(arg.At(0).String())
		return append(s.list(arg.At(1)), slices.Repeat([]string{"x"}, i)...)[i]
	case "Fn::ImportValue":
		for _, stack := range s.assembly.Stacks {
			for _, output := range stack.Get("Outputs").All() {
				if output.Get("Export", "Name").Compact() == arg.Compact() {
					return sampler{s.assembly, stack}.text(output.Get("Value"))
				}
			}
		}
	case "Ref":
		key = cmp.Or(s.stack.Get("Resources", arg.Text, "Type").String(), arg.Text)
	case "Fn::GetAtt":
		key = s.stack.Get("Resources", arg.At(0).String(), "Type").String() + "." + arg.At(1).String()
	}
	return cmp.Or(samples[key], "<"+strings.ReplaceAll(key, ":", "")+">")
}
