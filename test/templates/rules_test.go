package templates

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/stacks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

const (
	ownFleet = "ec2: {}, internalLoadBalancer: {}"
	// teamFleet has one group for both load balancers.
	teamFleet = `network: {existing: {id: vpc-0123abcd, cidr: 10.9.0.0/16,
    subnets: [{zone: us-east-1a, private: subnet-0000000a}, {zone: us-east-1b, private: subnet-0000000b}]}},
  cluster: {existing: {name: main, capacityProvider: fleet, securityGroup: sg-0000000c}},
  loadBalancer: {existing: {listener: "arn:aws:elasticloadbalancing:us-east-1:111111111111:listener/app/main/50dc6c495c0c9188/f2f7dc8efc522ab2", securityGroup: sg-0000000d}},
  internalLoadBalancer: {existing: {listener: "arn:aws:elasticloadbalancing:us-east-1:111111111111:listener/app/back/60dc6c495c0c9188/f2f7dc8efc522ab2", securityGroup: sg-0000000d}}`
	neighbours = `
  a: {image: {ecr: shop/api}, capacity: ec2, networkMode: bridge, port: 80, routes: [{path: /a/*}],
    volumes: &files {one: &efs {efs: {fileSystem: fs-01234567, securityGroup: sg-0000000e}}, two: *efs}}
  b: {image: {ecr: shop/api}, capacity: ec2, networkMode: bridge, port: 81, routes: [{path: /b/*}], deployment: {strategy: canary}}
  c: {image: {ecr: shop/api}, port: 80, allowFrom: [a, b, d], volumes: *files}
  d: {image: {ecr: shop/api}, capacity: ec2, networkMode: host, port: 90, routes: [{path: /d/*}]}
  e: {image: {ecr: shop/api}, capacity: ec2, networkMode: host, port: 90, routes: [{path: /*}], loadBalancer: internal}
`
)

// ingressOwners returns the resources that ask for each inbound rule, as EC2 tells rules apart.
func ingressOwners(assembly synth.Assembly) map[string][]string {
	exports, owners := map[string]string{}, map[string][]string{}
	identify := func(stack string, v *template.Value) string {
		if id := cmp.Or(v.Get("Ref"), v.Get("Fn::GetAtt").At(0)); id != nil {
			return stack + "/" + id.String()
		}
		return cmp.Or(exports[v.Get("Fn::ImportValue").String()], v.Compact())
	}
	for _, name := range assembly.Order {
		stack := assembly.Stacks[name]
		for _, output := range stack.Get("Outputs").All() {
			if export := output.Get("Export", "Name"); export != nil {
				exports[export.String()] = identify(name, output.Get("Value"))
			}
		}
		add := func(owner, group string, r *template.Value) {
			peer := identify(name, cmp.Or(r.Get("SourceSecurityGroupId"), r.Get("SourcePrefixListId"), r.Get("CidrIp")))
			rule := fmt.Sprintf("%s from %s on %s %s-%s", group, peer, r.Get("IpProtocol"), r.Get("FromPort"), r.Get("ToPort"))
			owners[rule] = append(owners[rule], name+"/"+owner)
		}
		for _, r := range stack.Resources(ingressType) {
			add(r.Key, identify(name, r.Get("Properties", "GroupId")), r.Get("Properties"))
		}
		for _, group := range stack.Resources("AWS::EC2::SecurityGroup") {
			for _, r := range group.Get("Properties", "SecurityGroupIngress").All() {
				add(group.Key, name+"/"+group.Key, r)
			}
		}
	}
	return owners
}

// EC2 keeps one copy of a rule. A second owner would fail to add it, or take it from the first when it goes.
func TestEverySecurityGroupRuleHasOneOwner(t *testing.T) {
	for name, assembly := range map[string]synth.Assembly{
		"own fleet": environment(t, ownFleet, neighbours), "existing cluster": environment(t, teamFleet, neighbours),
		"everything": environment(t, everything, tenants), "kinds": synth.Config(t, kinds),
	} {
		for rule, owners := range ingressOwners(assembly) {
			if len(owners) > 1 {
				t.Errorf("%s: %s belongs to %v", name, rule, owners)
			}
		}
	}
}

func TestLoadBalancersReachTheInstancesWhicheverServiceIsDeployed(t *testing.T) {
	stacks := environment(t, ownFleet, neighbours).Stacks
	for side, group := range map[string]string{"public": "PublicSecurityGroup", "internal": "InternalSecurityGroup"} {
		rig.Contains(t, resource(t, stacks["shop-dev-cluster"], "Instancesfrom"+side, ingressType).Compact(),
			"GroupId: {Fn::GetAtt: [FleetSecurityGroup", "SourceSecurityGroupId: {Fn::GetAtt: ["+group, "FromPort: 0", "ToPort: 65535")
	}
	for _, name := range []string{"b", "d", "e"} {
		rig.Equal(t, all(stacks["shop-dev-service-"+name], ingressType), "[]")
	}
	rig.Contains(t, stacks["shop-dev-service-a"].Props(t, ingressType).Compact(), "GroupId: sg-0000000e", "FleetSecurityGroup", "FromPort: 2049")
}

func TestCallersOnTheInstancesShareARuleThatOutlastsAnyOfThem(t *testing.T) {
	callee := environment(t, ownFleet, neighbours).Stacks["shop-dev-service-c"]
	rig.Contains(t, resource(t, callee, "Allow", ingressType).Compact(), "FleetSecurityGroup", "FromPort: 80")
	rig.Equal(t, environment(t, ownFleet, rig.Edit(t, neighbours, "[a, b, d]", "[d]")).Stacks["shop-dev-service-c"].Body, callee.Body)
}

// CloudFormation creates before it deletes, so under a new logical id the rule would collide with itself.
func TestRenamingAVolumeKeepsItsFileSystemsRule(t *testing.T) {
	rule := func(services string) string {
		return environment(t, ownFleet, services).Stacks["shop-dev-service-a"].Resources(ingressType)[0].Key
	}
	rig.Equal(t, rule(rig.Edit(t, neighbours, "{one: &efs", "{assets: &efs")), rule(neighbours))
}

func TestFileSystemsGroupMayBeMadeInTheSameApp(t *testing.T) {
	stack := ownStack(t, func(o own) {
		group := awsec2.NewSecurityGroup(o.stack, str("Files"), &awsec2.SecurityGroupProps{Vpc: o.props.Cluster.Vpc()})
		o.props.Volumes = map[string]workload.Volume{"files": {EFS: &workload.EFS{FileSystem: "fs-01234567", SecurityGroup: *group.SecurityGroupId()}}}
		o.service()
	})
	rig.Contains(t, stack.Props(t, ingressType).Compact(), "GroupId: {Fn::GetAtt: [Files", "FromPort: 2049")
}

func TestAppCanStillOpenAPortOfABridgeService(t *testing.T) {
	text := rig.Edit(t, dev(rig.Edit(t, web, "port:", "capacity: ec2, networkMode: bridge, port:")), "dev: {", "dev: {ec2: {}, ")
	cfg := rig.Must(config.Parse("holdfast.yaml", []byte(text)))(t)
	api := synth.App(t, func(app awscdk.App) {
		stacks.New(app, cfg).Environments["dev"].Services["api"].Service.Connections().AllowFrom(awsec2.Peer_Ipv4(str("10.1.0.0/16")), awsec2.Port_HTTP(), nil)
	}).Stacks["shop-dev-service-api"]
	rig.Contains(t, api.Props(t, ingressType).Compact(), "CidrIp: 10.1.0.0/16", "FleetSecurityGroup")
}
