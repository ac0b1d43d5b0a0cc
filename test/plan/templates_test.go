package plan

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

const web = `{
"Parameters": {"Image": {"Type": "AWS::SSM::Parameter::Value<String>", "Default": "/web/image"}, "Size": {"Type": "String"}},
"Conditions": {"Large": {"Fn::Equals": [{"Ref": "Size"}, "large"]}},
"Resources": {
  "Cluster": {"Type": "AWS::ECS::Cluster", "Properties": {"ClusterName": "blue"}},
  "Key": {"Type": "AWS::EC2::Subnet", "Properties": {"CidrBlock": "10.0.0.0/24"}},
  "Table": {"Type": "AWS::DynamoDB::Table", "Properties": {"TableName": {"Fn::Sub": "orders-${Key}"}}},
  "Queue": {"Type": "AWS::SQS::Queue"},
  "Database": {"Type": "AWS::RDS::DBInstance", "Properties": {"Engine": "postgres"}},
  "Widget": {"Type": "Acme::Shop::Widget", "Properties": {"Colour": "red"}},
  "Role": {"Type": "AWS::IAM::Role", "Properties": {"Policies": [{"PolicyDocument": {"Statement": [
    {"Effect": "Allow", "Action": "s3:Get*", "Resource": "arn:aws:s3:::shop/*", "Condition": {"Bool": {"aws:SecureTransport": true}}},
    {"Effect": "Deny", "Action": "s3:DeleteBucket", "Resource": "*"}]}}]}},
  "Group": {"Type": "AWS::EC2::SecurityGroup", "Properties": {"SecurityGroupIngress": [{"CidrIp": "10.0.0.0/16", "IpProtocol": "tcp", "FromPort": 80, "ToPort": 90}]}},
  "Task": {"Type": "AWS::ECS::TaskDefinition", "Metadata": {"Holdfast": {"ImageParameter": "/web/image", "Container": "app"}},
    "Properties": {"ContainerDefinitions": [{"Name": "app", "Image": {"Ref": "Image"}, "Environment": [{"Name": "MODE", "Value": "calm"}]}]}},
  "Web": {"Type": "AWS::ECS::Service", "Properties": {"Cluster": {"Ref": "Cluster"}, "TaskDefinition": {"Ref": "Task"}, "DesiredCount": 2}}
}}`

func TestEachChangeToATemplateIsJudged(t *testing.T) {
	for name, c := range map[string]struct {
		edits                  []string
		dangers, unknown, says string
	}{
		"a replacement follows Sub to a table": {[]string{"10.0.0.0/24", "10.0.1.0/24"}, "stateful-replaced", "",
			"deleted " + says.WithItsData},
		"a replacement follows Ref to a service":       {[]string{"blue", "green"}, "service-replaced", "", "a change to Cluster"},
		"a new logical id replaces a service":          {[]string{`"Web"`, `"Site"`}, "service-replaced", "", "from Web to Site"},
		"a deleted queue loses data":                   {[]string{`"Queue": {"Type": "AWS::SQS::Queue"},`, ""}, "stateful-deleted", "", "Queue"},
		"a false condition deletes":                    {[]string{`"AWS::SQS::Queue"`, `"AWS::SQS::Queue", "Condition": "Large"`, `{"Ref": "Size"}`, `"small"`}, "stateful-deleted", "", "Queue"},
		"an undecided condition is unknown":            {[]string{`"AWS::SQS::Queue"`, `"AWS::SQS::Queue", "Condition": "Large"`}, "", "stateful-may-be-replaced", "cannot be decided"},
		"a conditional replacement is unknown":         {[]string{"postgres", "mysql"}, "", "stateful-may-be-replaced", "Engine"},
		"a type with no schema is unknown":             {[]string{`"red"`, `"pink"`}, "", "may-be-replaced", "no schema"},
		"a value that cannot be resolved is unknown":   {[]string{`"blue"`, `{"Ref": "Size"}`}, "", "service-may-be-replaced may-be-replaced", "cannot be resolved"},
		"a transform is unknown":                       {[]string{`"Conditions"`, `"Transform": "Macro", "Conditions"`}, "", "transform", "Image: unknown"},
		"a renamed image parameter is a danger":        {[]string{"/web/image", "/site/image", "/web/image", "/site/image"}, "image-parameter-renamed", "", "/site/image"},
		"a count that the template changes is no harm": {[]string{`"DesiredCount": 2`, `"DesiredCount": 3`}, "", "", "changes from 2 to 3"},
		"another way to write a value is no change": {[]string{`{"Fn::Sub": "orders-${Key}"}`, `{"Fn::Join": ["-", ["orders", {"Ref": "Key"}]]}`}, "", "",
			says.NoChanges},
	} {
		t.Run(name, func(t *testing.T) {
			p := edited(t, min(len(c.dangers), 1), web, c.edits...)
			rig.Equal(t, kinds(p.Dangers), c.dangers)
			rig.Equal(t, strings.HasPrefix(kinds(p.Unknown), c.unknown) && (c.unknown == "") == (len(p.Unknown) == 0), true)
			rig.Contains(t, p.text, c.says)
		})
	}
}

func TestReplacementOfAServiceConnectServiceIsSaidToFail(t *testing.T) {
	connected := rig.Edit(t, web, `"DesiredCount": 2`, `"ServiceConnectConfiguration": {"Enabled": true}`)
	rig.Contains(t, edited(t, 1, connected, "blue", "green").text, "will fail", "Turn Service Connect off first")
	rig.Contains(t, edited(t, 1, web, "blue", "green").text, "starts a new service, and then deletes the old one")
}

func TestLosingTheRegistryCredentialsIsADanger(t *testing.T) {
	const credentials = `"RepositoryCredentials": {"CredentialsParameter": "login"}, `
	p := edited(t, 1, rig.Edit(t, web, `"Environment"`, credentials+`"Environment"`), credentials, "")
	rig.Equal(t, kinds(p.Dangers), "pull-grant-lost")
	rig.Contains(t, p.text, "loses the credentials")
}

func TestStackDeployedAsYAMLIsComparedByMeaning(t *testing.T) {
	s := sim.New(t, sim.Options{})
	s.Deploy("one", `
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: blue}}
Outputs:
  Out:
    Value: {Fn::GetAtt: [Cluster, Arn]}
    Export: {Name: {Fn::Sub: "${AWS::StackName}-cluster"}}
`)
	admin := shell{t, func() aws.Config { return s.Patient(sandbox.Caller{}) }}
	rig.Contains(t, admin.plan(0, "--app", "shop", "--env", "dev", "--assembly", assemble(t, producer)).text, says.NoChanges)
}

const (
	producer = `{"Resources": {"Cluster": {"Type": "AWS::ECS::Cluster", "Properties": {"ClusterName": "blue"}}},
		"Outputs": {"Out": {"Value": {"Fn::GetAtt": ["Cluster", "Arn"]}, "Export": {"Name": {"Fn::Sub": "${AWS::StackName}-cluster"}}}}}`
	consumer = `{"Resources": {"Logs": {"Type": "AWS::SQS::Queue", "Properties": {"QueueName": {"Fn::Select": [1, {"Fn::Split": ["/", {"Fn::ImportValue": "one-cluster"}]}]}}}}}`
)

func TestReplacementFollowsAnExportIntoAnotherStack(t *testing.T) {
	p := shell{t: t}.plan(1, "--base", assemble(t, producer, consumer), "--assembly", assemble(t, rig.Edit(t, producer, "blue", "green"), consumer))
	rig.Equal(t, kinds(p.Dangers), "export-in-use stateful-replaced")
}

func TestExportThatAStackOutsideTheAppUsesCannotChange(t *testing.T) {
	s := sim.New(t, sim.Options{})
	s.Deploy("one", producer)
	admin, next := shell{t, func() aws.Config { return s.Patient(sandbox.Caller{}) }}, rig.Edit(t, producer, "blue", "green")
	args := []string{"--app", "shop", "--env", "dev", "--assembly", assemble(t, next)}
	rig.Equal(t, kinds(admin.plan(0, args...).Notes), "replaced")

	s.Deploy("stranger", consumer)
	rig.Contains(t, admin.plan(1, args...).text, "one-cluster changes while in use by stranger")
	rig.Must(s.StartDeploy("one", next))(t)
	rig.Equal(t, s.Settle("one"), "UPDATE_ROLLBACK_COMPLETE")
}

func TestOnlyAccessThatWidensIsListed(t *testing.T) {
	for _, c := range [][3]string{
		{"s3:Get*", "s3:GetObject", ""},
		{"shop/*", "shop/public/*", ""},
		{"10.0.0.0/16", "10.0.4.0/24", ""},
		{`"ToPort": 90`, `"ToPort": 85`, ""},
		{`"s3:Get*"`, `["s3:Get*", "s3:PutObject", "s3:ListBucket"]`, "${Role} may s3:PutObject, s3:ListBucket on arn:aws:s3:::shop/*, given"},
		{"arn:aws:s3:::shop/*", "*", "${Role} may s3:Get* on *"},
		{`"Action": "s3:Get*"`, `"NotAction": "s3:Get*"`, "may all but s3:Get*"},
		{`, "Condition": {"Bool": {"aws:SecureTransport": true}}`, "", "${Role} may s3:Get* on arn:aws:s3:::shop/*"},
		{"s3:DeleteBucket", "s3:DeleteObject", "is no longer denied s3:DeleteBucket"},
		{`"Policies"`, `"ManagedPolicyArns": ["arn:aws:iam::aws:policy/AdministratorAccess"], "Policies"`, "AdministratorAccess"},
		{`"Policies"`, `"AssumeRolePolicyDocument": {"Statement": {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}}, "Policies"`, "anyone may sts:AssumeRole on ${Role}"},
		{"10.0.0.0/16", "0.0.0.0/0", "${Group} lets tcp 80-90 in from 0.0.0.0/0"},
		{`"ToPort": 90`, `"ToPort": 443`, "tcp 80-443"},
	} {
		p := edited(t, 0, web, c[0], c[1])
		rig.Equal(t, len(p.Access), min(len(c[2]), 1))
		rig.Contains(t, p.text, c[2])
	}
}

func TestValuesFromTemplatesStayText(t *testing.T) {
	const name = "X\\u001b[2J\\n# Safe\\r <img src=x> [a](http://example.com) @team `` | **b**"
	args := []string{"plan", "--base", assemble(t, web), "--assembly", assemble(t, rig.Edit(t, web, "MODE", name))}
	for _, format := range []string{"--format=text", "--format=markdown", "--json"} {
		out := shell{t: t}.holdfast(0, append(args, format)...).Stdout
		rig.Contains(t, out, "@team")
		rig.Lacks(t, out, "\x1b", "\r", "\n# Safe")
		if format == "--format=markdown" {
			outsideCode := regexp.MustCompile("``` .*? ```|`[^`\n]+`").ReplaceAllString(out, "")
			rig.Lacks(t, outsideCode, "<", "[", "@", "http", "`", "|", "**b")
			rig.Contains(t, outsideCode, "### Web in one", "- **Tasks**: rolled")
		}
	}
}

func TestCircularTemplateEnds(t *testing.T) {
	p := edited(t, 0, web, `"blue"`, `{"Ref": "Web"}`, `{"Ref": "Size"}, "large"`, `{"Fn::If": ["Large", 1, 2]}, 1`, `"AWS::SQS::Queue"`, `"AWS::SQS::Queue", "Condition": "Large"`)
	rig.Contains(t, kinds(p.Unknown), "service-may-be-replaced")
}

func TestBadInputExitsWithTwoAndTheCause(t *testing.T) {
	good := assemble(t, web)
	manifest := func(text string) string { return filepath.Dir(rig.WriteFile(t, "manifest.json", text)) }
	lost := assemble(t, web)
	rig.Check(t, os.Remove(filepath.Join(lost, "one.json")))
	nested := func(folder string) string {
		return manifest(`{"version": "1", "artifacts": {"a": {"type": "cdk:cloud-assembly", "properties": {"directoryName": "` + folder + `"}}}}`)
	}
	for dir, cause := range map[string]string{
		filepath.Join(good, "absent"):   "does not exist",
		filepath.Join(good, "one.json"): "is a file",
		rig.TempDir(t):                  "no manifest.json",
		manifest("[1]"):                 "not the manifest",
		manifest(`{"name": "site"}`):    "no version",
		manifest(`{"version": "1"}`):    "no stack",
		nested("."):                     "twice",
		nested(".."):                    "not inside",
		lost:                            "one.json: no such file",
		assemble(t, `{"Resources": `):   says.JSONEndsEarly,
		assemble(t, `{"family": "a"}`):  "not a CloudFormation template",
	} {
		rig.Contains(t, shell{t: t}.holdfast(2, "plan", "--assembly", dir, "--base", good).Stderr, cause)
		rig.Contains(t, shell{t: t}.holdfast(2, "plan", "--assembly", good, "--base", dir).Stderr, cause)
	}
	rig.Contains(t, shell{t: t}.holdfast(2, "plan").Stderr, "--env", "--base")
	rig.Contains(t, shell{t: t}.holdfast(2, "plan", "--env", "dev", "--base", good).Stderr, "either")
	rig.Contains(t, shell{t: t}.holdfast(2, "plan", "--base", good, "--format", "html").Stderr, "markdown")
}
