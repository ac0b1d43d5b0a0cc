package templates

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

const (
	// everything is an environment with each part that Holdfast can create.
	everything = `account: "111111111111", protected: true, network: {nat: none, flowLogs: true, endpoints: [sqs]}, cluster: {containerInsights: true},
  ec2: {architecture: arm64}, namespace: shop.internal, internalLoadBalancer: {},
  domain: {hostedZone: Z0123456789ABC, zoneName: example.com}, edge: {staticPaths: [/assets/*]}`
	tenants = `
  api: {image: {ecr: shop/api}, port: 8080, routes: [{host: www.example.com, path: /api/*}, {host: "*.example.com"}]}
  site: {image: {ecr: shop/api}, port: 8080, routes: [{host: WWW.example.com}]}
  back: {image: {ecr: shop/api}, port: 8080, loadBalancer: internal, routes: [{path: /*}], capacity: ec2, architecture: arm64, networkMode: bridge}
`
	endpointType = "AWS::EC2::VPCEndpoint"
	balancerType = "AWS::ElasticLoadBalancingV2::LoadBalancer"
)

// environment synthesizes dev with the settings and services.
func environment(t *testing.T, settings, services string) synth.Assembly {
	t.Helper()
	return synth.Config(t, environmentConfig(t, settings, services))
}

func environmentConfig(t *testing.T, settings, services string) string {
	t.Helper()
	config := rig.Edit(t, dev(services), "dev: {", "dev: {"+settings+", ")
	return rig.Edit(t, config, "registry: {", `registry: {account: "111111111111", `)
}

// resource returns the one whose logical id has the prefix and whose type has the suffix.
func resource(t *testing.T, s synth.Stack, prefix, suffix string) *template.Value {
	t.Helper()
	for _, r := range s.Get("Resources").All() {
		if strings.HasPrefix(r.Key, prefix) && strings.HasSuffix(r.Get("Type").String(), suffix) {
			return r
		}
	}
	t.Fatalf("no %s starts with %s", suffix, prefix)
	return nil
}

func TestFullEnvironmentSharesTheSameStacksWithAnyServicesAndLooksNothingUp(t *testing.T) {
	empty, full := environment(t, everything, ""), environment(t, everything, tenants)
	for _, name := range []string{"shop-dev-network", "shop-dev-cluster"} {
		rig.Equal(t, full.Stacks[name].Body, empty.Stacks[name].Body)
	}
	for _, manifest := range []string{"manifest.json", "assembly-dev/manifest.json"} {
		rig.Lacks(t, rig.ReadFile(t, full.Dir, manifest), `"missing"`)
	}
}

func TestEachZoneLeavesThroughItsOwnNAT(t *testing.T) {
	network := environment(t, "network: {nat: perZone, zoneNames: [us-east-1c, us-east-1d]}", "").Stacks["shop-dev-network"]
	for zone, name := range map[string]string{"1": "us-east-1c", "2": "us-east-1d"} {
		rig.Contains(t, resource(t, network, "Private"+zone, "::Route").Compact(), "NatGatewayId: {Ref: Public"+zone+"Nat")
		rig.Contains(t, resource(t, network, "Private"+zone, "::Subnet").Compact(), name)
	}
}

func TestPublicTasksOfEveryKindHaveAddressesAndTheNetworkCostsNothing(t *testing.T) {
	stacks := environment(t, "network: {tasks: public, nat: none}, ec2: {}", `
  api: {image: {ecr: shop/api}, preRelease: {command: [migrate]}, postRelease: {command: [smoke]}, processes: {mail: {}}, jobs: {tidy: {schedule: "cron(0 3 * * ? *)", command: [tidy]}}}
  back: {image: {ecr: shop/api}, capacity: ec2, networkMode: bridge}
`).Stacks
	rig.Lacks(t, stacks["shop-dev-network"].Body, "NatGateway", "::EIP", `"Interface"`)
	api, cluster := stacks["shop-dev-service-api"], stacks["shop-dev-cluster"]
	rig.Equal(t, strings.Count(all(api, serviceType), "AssignPublicIp: ENABLED"), 2)
	rig.Contains(t, all(api, "AWS::Scheduler::Schedule"), "AssignPublicIp: ENABLED", "Public1Subnet")
	rig.Contains(t, all(api, "AWS::SSM::Parameter"), "publicIp", "Public1Subnet")
	rig.Contains(t, all(cluster, "AWS::EC2::LaunchTemplate"), "AssociatePublicIpAddress: true", "FleetSecurityGroup")
	rig.Lacks(t, api.Body+cluster.Body, "Private1Subnet")
}

func TestTasksWithoutNATReachAWSThroughEndpoints(t *testing.T) {
	network := environment(t, everything, tenants).Stacks["shop-dev-network"]
	rig.Lacks(t, network.Body, "NatGateway")
	for _, name := range []string{"s3", "ecr.api", "ecr.dkr", "logs", "ssm", "ssmmessages", "secretsmanager", "ecs", "ecs-agent", "ecs-telemetry", "sqs"} {
		rig.Contains(t, all(network, endpointType), "com.amazonaws.us-east-1."+name+",")
	}
	rig.Contains(t, resource(t, network, "Endpointslogs", endpointType).Compact(), "PrivateDnsEnabled: true", "Private1Subnet", "Private2Subnet")
	rig.Contains(t, network.Props(t, "AWS::EC2::SecurityGroup").Get("SecurityGroupIngress").Compact(), "10.0.0.0/16", "FromPort: 443")
}

func TestEndpointsInChinaHaveTheirOwnNames(t *testing.T) {
	network := synth.Config(t, "app: shop\nenvironments: {dev: {region: cn-north-1, network: {nat: none, endpoints: [sqs]}}}").Stacks["shop-dev-network"]
	for name, prefix := range map[string]string{"ecr.api": "cn.com", "ecr.dkr": "cn.com", "sqs": "cn.com", "logs": "com", "ssm": "com", "s3": "com"} {
		rig.Contains(t, all(network, endpointType), "ServiceName: "+prefix+".amazonaws.cn-north-1."+name+",")
	}
}

func TestProtectedEnvironmentRefusesDeletionAndKeepsItsData(t *testing.T) {
	assembly := environment(t, everything, tenants)
	manifest := rig.ReadFile(t, assembly.Dir, "assembly-dev/manifest.json")
	rig.Equal(t, strings.Count(manifest, `"terminationProtection": true`), len(assembly.Stacks)-1) // all but the registry
	for _, balancer := range assembly.Stacks["shop-dev-cluster"].Resources(balancerType) {
		rig.Contains(t, balancer.Compact(), "{Key: deletion_protection.enabled, Value: true}")
	}
	rig.Contains(t, assembly.Stacks["shop-dev-network"].One(t, "AWS::Logs::LogGroup").Compact(), "DeletionPolicy: Retain")
	rig.Contains(t, assembly.Stacks["shop-dev-edge"].One(t, "AWS::S3::Bucket").Compact(), "DeletionPolicy: Retain")
}

func TestFleetKeepsItsCredentialsAndItsSize(t *testing.T) {
	stacks := environment(t, everything, tenants).Stacks
	cluster := stacks["shop-dev-cluster"]
	rig.Contains(t, cluster.Props(t, "AWS::EC2::LaunchTemplate").Compact(),
		"HttpTokens: required", "HttpPutResponseHopLimit: 1", "ECS_AWSVPC_BLOCK_IMDS=true", "ECS_CLUSTER=", "Encrypted: true", "t4g.medium")
	rig.Contains(t, cluster.Get("Parameters").Compact(), "amazon-linux-2023/arm64")
	rig.Lacks(t, stacks["shop-dev-service-back"].Body, "optimized-ami")
	rig.Equal(t, cluster.Props(t, "AWS::AutoScaling::AutoScalingGroup").Get("DesiredCapacity"), nil)
	rig.Contains(t, cluster.Props(t, "AWS::ECS::ClusterCapacityProviderAssociations").Compact(), "FARGATE, FARGATE_SPOT, {Ref: FleetProvider")
	rig.Contains(t, cluster.Props(t, "AWS::ECS::Cluster").Compact(), "{Name: containerInsights, Value: enabled}")
}

func TestNothingHoldsTheCapacityProviderWhenItsStackIsDestroyed(t *testing.T) {
	stacks := environment(t, everything, tenants).Stacks
	cluster := stacks["shop-dev-cluster"]
	rig.Contains(t, strings.Join(stacks["shop-dev-service-back"].DependsOn, " "), "dev/cluster") // so it goes first
	rig.Contains(t, cluster.Props(t, "AWS::ECS::CapacityProvider").Compact(), "ManagedTerminationProtection: DISABLED", "ManagedDraining: ENABLED", "Status: ENABLED")
	rig.Lacks(t, cluster.Body, `"NewInstancesProtectedFromScaleIn": true`, "AWS::Lambda::Function")
	rig.Equal(t, cluster.Props(t, "AWS::ECS::ClusterCapacityProviderAssociations").Get("DefaultCapacityProviderStrategy").Compact(), "[]")
}

func TestInternalLoadBalancerServesOnlyTheVPC(t *testing.T) {
	stacks := environment(t, everything, tenants).Stacks
	cluster, back := stacks["shop-dev-cluster"], stacks["shop-dev-service-back"]
	rig.Contains(t, resource(t, cluster, "Internal", balancerType).Compact(), "Scheme: internal", "Private1Subnet")
	rig.Lacks(t, resource(t, cluster, "Internal", "::SecurityGroup").Compact(), "0.0.0.0/0")
	rig.Contains(t, back.Props(t, ruleType).Get("ListenerArn").Compact(), "InternalLoadBalancerListener")
	rig.Contains(t, resource(t, cluster, "Instancesfrominternal", ingressType).Compact(), "FleetSecurityGroup", "InternalSecurityGroup")
	rig.Equal(t, back.Get("Outputs", "Url", "Value").String(), "https://internal.example.com/")
}

func TestServicesThatShareAHostShareItsRecord(t *testing.T) {
	targets := map[string]string{}
	records := environment(t, everything, tenants).Stacks["shop-dev-dns"].Resources("AWS::Route53::RecordSet")
	for _, r := range records {
		targets[r.Get("Properties", "Name").String()] = r.Get("Properties", "AliasTarget").Compact()
	}
	rig.Equal(t, len(records), 3)
	rig.Contains(t, targets["www.example.com."], "shop-dev-edge:")
	rig.Contains(t, targets["*.example.com."], "shop-dev-edge:")
	rig.Contains(t, targets["internal.example.com."], "InternalLoadBalancer")
}

func TestWhatATeamHasIsNamedAndNotCreated(t *testing.T) {
	const listener = "arn:aws:elasticloadbalancing:us-east-1:111111111111:listener/app/main/50dc6c495c0c9188/f2f7dc8efc522ab2"
	stacks := environment(t, `network: {existing: {id: vpc-0123abcd, cidr: 10.9.0.0/16,
    subnets: [{zone: us-east-1a, private: subnet-0000000a}, {zone: us-east-1b, private: subnet-0000000b}]}},
  cluster: {existing: {name: main, capacityProvider: fleet, securityGroup: sg-0000000c}},
  loadBalancer: {existing: {listener: "`+listener+`", securityGroup: sg-0000000d, url: "https://shop.example.com"}}`,
		web+"  old: {image: {ecr: shop/api}, port: 80, routes: [{path: /old}], capacity: ec2, networkMode: bridge}\n").Stacks
	rig.Equal(t, stacks["shop-dev-network"].Body, "")
	rig.Equal(t, len(stacks["shop-dev-cluster"].Get("Resources").All()), 1) // the rule below
	api, old := stacks["shop-dev-service-api"], stacks["shop-dev-service-old"]
	rig.Contains(t, api.Props(t, serviceType).Compact(), "Cluster: main", "[subnet-0000000a, subnet-0000000b]")
	rig.Equal(t, api.Props(t, ruleType).Get("ListenerArn").String(), listener)
	rig.Equal(t, api.Get("Outputs", "Url", "Value").String(), "https://shop.example.com/api/")
	rig.Contains(t, old.Props(t, serviceType).Compact(), "CapacityProvider: fleet")
	rig.Contains(t, stacks["shop-dev-cluster"].Props(t, ingressType).Compact(), "GroupId: sg-0000000c", "SourceSecurityGroupId: sg-0000000d")
}

func TestEnvironmentOfWorkersHasNoLoadBalancer(t *testing.T) {
	cluster := environment(t, "loadBalancer: {enabled: false}", "  worker: {image: {ecr: shop/api}}\n").Stacks["shop-dev-cluster"]
	rig.Lacks(t, cluster.Body, "ElasticLoadBalancing", "SecurityGroup")
}

func TestPinnedMachineImageStaysAtEveryDeploy(t *testing.T) {
	cluster := environment(t, "ec2: {ami: ami-0123456789abcdef0}", "").Stacks["shop-dev-cluster"]
	rig.Contains(t, cluster.Props(t, "AWS::EC2::LaunchTemplate").Compact(), "ImageId: ami-0123456789abcdef0")
	rig.Lacks(t, cluster.Body, "optimized-ami")
}
