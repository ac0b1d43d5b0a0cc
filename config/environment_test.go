package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/says"
)

const (
	domain      = "domain: {hostedZone: Z0123456789ABC, zoneName: example.com}"
	certificate = `"arn:aws:acm:us-east-1:111111111111:certificate/0f8fad5b"`
	theirVPC    = "network: {existing: {id: vpc-0123abcd, cidr: 10.9.0.0/16, subnets: [" +
		"{zone: us-east-1a, private: subnet-0000000a, public: subnet-1111111a}, {zone: us-east-1b, private: subnet-0000000b, public: subnet-1111111b}]}}"
	theirListener = `loadBalancer: {existing: {listener: "arn:aws:elasticloadbalancing:us-east-1:111111111111:listener/app/a/1/2", securityGroup: sg-0123abcd}}`
)

// serving gives an environment settings, and one web service for each further text.
func serving(environment string, services ...string) string {
	text := header + "environments: {dev: {region: us-east-1, " + environment + "}}\nservices:\n"
	for i, settings := range services {
		text += fmt.Sprintf("  s%03d: {image: {ecr: shop/api}, port: 80, %s}\n", i, settings)
	}
	return text
}

func numbered(n int, format string) []string {
	var all []string
	for i := range n {
		all = append(all, fmt.Sprintf(format, i+1))
	}
	return all
}

func TestNetworkAndClusterThatAWSWouldRefuse(t *testing.T) {
	theirs := func(old, replacement string) string { return withDev(strings.Replace(theirVPC, old, replacement, 1)) }
	wantEachReportedOnce(t, []mistake{
		{"a zone of another region", withDev("network: {zoneNames: [us-east-1a, eu-west-1b]}"), "is not a zone of the environment's region"},
		{"a zone twice", withDev("network: {zoneNames: [us-east-1a, us-east-1a]}"), "listed twice"},
		{"two numbers of zones", withDev("network: {zones: 3, zoneNames: [us-east-1a, us-east-1b]}"), "remove zones"},
		{"an endpoint's full name", withDev("network: {endpoints: [com.amazonaws.us-east-1.sqs]}"), "as in sqs"},
		{"flow logs on an existing VPC", theirs("{existing", "{flowLogs: true, existing"), "network.flowLogs: this key is only for a VPC that Holdfast creates"},
		{"a subnet for a VPC", theirs("vpc-", "subnet-"), "network.existing.id: " + says.WrongKindOfID("subnet-0123abcd", "vpc")},
		{"no public subnet for the load balancer", theirs(", public: subnet-1111111b", ""), "give every zone a public subnet"},
		{"an existing listener in a new VPC", withDev(theirListener), "name that VPC under network.existing"},
		{"a network load balancer's listener", withDev(theirVPC + ", " + strings.Replace(theirListener, "/app/", "/net/", 1)), "listener/app/"},
		{"a fleet on an existing cluster", withDev("cluster: {existing: {name: main}}, ec2: {}"), "would replace the existing cluster's capacity providers"},
		{"existing instances and a new VPC", withDev("cluster: {existing: {name: main, capacityProvider: fleet}}"), "name that VPC"},
		{"an ARM type for x86", withDev("ec2: {instanceType: c7gn.large}"), "add architecture: arm64"},
		{"an x86 type for ARM", withDev("ec2: {instanceType: g4dn.xlarge, architecture: arm64}"), "has an x86 processor"},
		{"a fleet that cannot reach its least", withDev("ec2: {min: 12}"), "ec2.max: 10 is less than min"},
		{"a disk below the image's size", withDev("ec2: {disk: 8}"), "use 30 to"},
		{"a namespace that hides the domain", withDev(domain + ", namespace: example.com"), "would hide the records"},
	})
}

func TestImageThatTasksWithoutNATCannotPullIsRefused(t *testing.T) {
	const ecr = "111111111111.dkr.ecr.us-east-1.amazonaws.com/team/api"
	closed := withDev("network: {nat: none}")
	with := func(image string) string { return strings.Replace(closed, "{ecr: shop/api}", image, 1) }
	wantEachReportedOnce(t, []mistake{
		{"another registry", with("{repository: ghcr.io/acme/api}"), "image.repository: with nat: none, tasks reach only ECR in us-east-1"},
		{"ECR elsewhere", with("{repository: " + strings.Replace(ecr, "east", "west", 1) + "}"), "could not pull"},
		{"the app's registry elsewhere", strings.Replace(closed, "us-east-1", "eu-west-1", 1), "from the registry in eu-west-1"},
		{"a sidecar", with("{ecr: shop/api}, sidecars: {proxy: {image: \"public.ecr.aws/nginx/nginx:1.27\"}}"), "could not pull public.ecr.aws/nginx/nginx:1.27"},
	})
	parse(t, with("{repository: "+ecr+"}, sidecars: {proxy: {image: \""+ecr+":1\"}}"))
}

func TestPublicTasksNeedPublicSubnetsAndAddresses(t *testing.T) {
	const public, ec2 = "network: {tasks: public, nat: none}, ec2: {}", "capacity: ec2"
	theirs := func(subnets string) string {
		return withDev("loadBalancer: {enabled: false}, network: {tasks: public, existing: {id: vpc-0123abcd, cidr: 10.9.0.0/16, " +
			"subnets: [{zone: us-east-1a, public: subnet-1111111a}, {zone: us-east-1b" + subnets + "}]}}")
	}
	wantEachReportedOnce(t, []mistake{
		{"another kind of subnet", withDev("network: {tasks: isolated}"), "use one of private, public"},
		{"awsvpc on EC2", serving(public, ec2), "use networkMode: bridge"},
		{"a process on EC2", serving(public, "processes: {mail: {"+ec2+"}}"), "processes.mail.capacity: on EC2 a task in awsvpc mode"},
		{"no public subnet", theirs(""), "public: missing"},
		{"a private subnet in one zone", theirs(", public: subnet-1111111b, private: subnet-0000000b"), "private: missing"},
	})
	wantNoWarning(t, theirs(", public: subnet-1111111b"), serving(public, ec2+", networkMode: bridge",
		`sidecars: {proxy: {image: "nginx:1.27"}}, permissions: [{actions: ["sqs:SendMessage"], resources: ["*"]}]`))
}

func TestEachLoadBalancerHasItsOwnRoutesAndQuotas(t *testing.T) {
	const both, inside = "internalLoadBalancer: {}", "loadBalancer: internal, routes: [{path: /*}]"
	hundred := numbered(100, "routes: [{path: /%d, priority: %[1]d}]")
	parse(t, serving(both, "routes: [{path: /*}]", inside))
	parse(t, serving(both, append(slices.Clone(hundred), inside)...))
	wantEachReportedOnce(t, []mistake{
		{"a clash inside", serving(both, inside, inside), "s000 and s001 both claim /*"},
		{"no internal one", serving("tags: {}", inside), "give it internalLoadBalancer: {enabled: true}"},
		{"no public one", serving("loadBalancer: {enabled: false}", "routes: [{path: /*}]"), "has no public load balancer"},
		{"a side without routes", serving(both, "loadBalancer: internal"), "has no routes"},
		{"too many rules", serving(both, "routes: ["+strings.Join(numbered(101, "{path: /%d, priority: %[1]d}"), ", ")+"]"), "would have 101 rules"},
		{"too many target groups", serving(both, append(slices.Clone(hundred[:99]), hundred[99]+", deployment: {strategy: canary}")...), "past its 100 target groups"},
	})
}

func TestHostThatCannotWorkIsRefused(t *testing.T) {
	const api = "routes: [{host: api.example.com}]"
	wantEachReportedOnce(t, []mistake{
		{"two levels down", serving(domain, "routes: [{host: a.b.example.com}]"), "the certificate covers example.com and *.example.com, not a.b.example.com"},
		{"in another zone", serving(domain, "routes: [{host: example.org}]"), "give loadBalancer.certificate"},
		{"a pattern that DNS lacks", serving(domain, "routes: [{host: api-*.example.com}]"), "DNS has no record"},
		{"on both load balancers", serving(domain+", internalLoadBalancer: {}", api, "loadBalancer: internal, "+api), "also leads to the public"},
		{"in two environments", serving(domain+"}, prod: {region: us-east-1, "+domain, api), "the environment dev has the record for api.example.com"},
	})
	parse(t, serving(domain+", loadBalancer: {certificate: "+certificate+"}", "routes: [{host: a.b.example.com}, {host: example.org}]"))
}

func TestEdgeThatCannotWorkIsRefused(t *testing.T) {
	in := func(region, text string) string { return strings.ReplaceAll(text, "us-east-1", region) }
	wantEachReportedOnce(t, []mistake{
		{"no load balancer", withDev("edge: {}, loadBalancer: {enabled: false}"), "there is none"},
		{"an existing listener", withDev("edge: {}, " + theirVPC + ", " + theirListener), "that Holdfast creates"},
		{"HTTPS to an origin with no name", serving("edge: {}, loadBalancer: {certificate: "+certificate+"}", "routes: [{path: /*}]"), "no route names one"},
		{"a host with no certificate", serving("edge: {}", "routes: [{host: api.example.com}]"), "edge.certificate: missing"},
		{"a domain outside us-east-1", in("eu-west-1", withDev("edge: {}, "+domain)), "needs a certificate from us-east-1 for example.com"},
		{"a regional certificate", in("eu-west-1", withDev("edge: {certificate: "+certificate+"}, "+domain)), "only an ACM certificate from us-east-1"},
		{"a region whose prefix list is unknown", in("eu-south-2", withDev("edge: {}")), "edge.prefixList: missing"},
		{"a static path on a route's", serving("edge: {staticPaths: [/*]}", "routes: [{path: /*}]"), "no request would reach this route"},
		{"a wildcard in the middle", withDev("edge: {staticPaths: [/*/a]}"), "use * only at the end"},
	})
}

func TestEdgeTriesSpecificPathsFirst(t *testing.T) {
	dev := parse(t, serving("edge: {staticPaths: [/*, /api/docs/*]}", `routes: [{path: /api/*}, {path: /api/docs/search}, {path: /*.php}]`)).Environments["dev"]
	want := []config.EdgePath{{Pattern: "/api/docs/search"}, {Pattern: "/api/docs/*", Static: true}, {Pattern: "/api/*"}, {Pattern: "/*.php"}, {Pattern: "/*", Static: true}}
	if got := dev.EdgePaths(); !slices.Equal(got, want) {
		t.Errorf("got %v; want %v", got, want)
	}
}
