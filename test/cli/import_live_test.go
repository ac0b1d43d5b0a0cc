package cli

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
	"github.com/holdfast/holdfast/workload"
)

const importStore = "import --app shop --cluster main --service store-web store-worker"

// runningStore deploys testdata/running.yaml, with each old text replaced by the new one after it.
func runningStore(t *testing.T, edits ...string) *world {
	w, text := emptyWorld(t), rig.ReadFile(t, "testdata/running.yaml")
	for edit := range slices.Chunk(edits, 2) {
		text = rig.Edit(t, text, edit[0], edit[1])
	}
	w.Deploy("platform", rig.ReadFile(t, "testdata/platform.yaml"))
	w.v1 = w.Push("legacy/api", "v1")
	w.Deploy(oldStack, text)
	t.Cleanup(func() { rig.Equal(t, fmt.Sprint(w.Unsupported()), "[]") })
	return w
}

func importedEnvironment(t *testing.T, result rig.Result) *config.Environment {
	t.Helper()
	return rig.Must(config.Parse("holdfast.yaml", []byte(result.Stdout)))(t).Environments["dev"]
}

func TestRunningServiceDiffersAfterImportOnlyAsReported(t *testing.T) {
	w := runningStore(t)
	var imported rig.Result
	for action := range strings.FieldsSeq(w.callsOf(func() { imported = w.holdfast(0, importStore) })) {
		rig.Equal(t, regexp.MustCompile(`:(Describe|List|Get)`).MatchString(action), true)
		rig.Contains(t, rig.ReadFile(t, "../../docs/cli.md"), "`"+action+"`")
	}
	old := map[string]*ecstypes.Service{}
	for _, s := range w.Services(oldStack) {
		old[*s.ServiceName] = s
	}
	answering := func() string {
		status, service := w.Answer(w.Output("platform", "Listener"), "example.com", "/api/a")
		rig.Equal(t, status, http.StatusOK)
		return service
	}

	w.DeployConfig(imported.Stdout)
	w.meanwhile = func() { rig.Equal(t, answering(), *old["store-web"].ServiceArn) }
	w.holdfast(0, regexp.MustCompile(`holdfast (release store-web .*)`).FindStringSubmatch(imported.Stderr)[1])

	moved := w.Services("shop-dev-service-store-web")
	rig.Equal(t, len(moved), 2)
	for i, name := range []string{"store-web", "store-worker"} {
		before, after := w.TaskDefinition(*old[name].TaskDefinition), w.TaskDefinition(*moved[i].TaskDefinition)
		rig.Equal(t, *after.ContainerDefinitions[0].Image, w.v1)
		rig.Equal(t, unreported(before, after, imported.Stderr, "task definition "+name+":1"), nil)
		own := slices.IndexFunc(moved[i].Tags, func(tag ecstypes.Tag) bool { return *tag.Key == record.EnvironmentTag })
		rig.Equal(t, *moved[i].Tags[own].Value, "shop/dev")
		moved[i].Tags = slices.Delete(moved[i].Tags, own, own+1)
		rig.Equal(t, unreported(old[name], moved[i], imported.Stderr, "service "+name), nil)
	}
	rig.Equal(t, answering(), *old["store-web"].ServiceArn)
	w.Destroy(oldStack)
	rig.Equal(t, answering(), *moved[0].ServiceArn)
	w.WantNothingUnmodelled()
}

// differences collects the paths at which two values differ, as the report writes them but in lower case.
type differences struct {
	path  gocmp.Path
	found map[string]string
}

func (d *differences) PushStep(step gocmp.PathStep) { d.path = append(d.path, step) }
func (d *differences) PopStep()                     { d.path = d.path[:len(d.path)-1] }

func (d *differences) Report(result gocmp.Result) {
	path := ""
	for _, step := range d.path {
		switch step := step.(type) {
		case gocmp.StructField:
			path += "." + step.Name()
		case gocmp.MapIndex:
			path += "." + step.Key().String()
		case gocmp.SliceIndex:
			path += fmt.Sprintf("[%d]", max(step.SplitKeys()))
		}
	}
	if before, after := d.path.Last().Values(); !result.Equal() {
		d.found[strings.ToLower(path[1:])] = fmt.Sprintf("%+v became %+v", before, after)
	}
}

// unreported compares field by field, and returns each difference that no line about the place names.
func unreported[V any](before, after V, report, place string) (missing []string) {
	d := &differences{found: map[string]string{}}
	gocmp.Equal(before, after, gocmp.Reporter(d), cmpopts.EquateEmpty(),
		gocmp.FilterPath(func(p gocmp.Path) bool { return strings.HasSuffix(p.String(), "noSmithyDocumentSerde") }, gocmp.Ignore()),
		gocmp.Transformer("withDefaults", func(c ecstypes.DeploymentConfiguration) ecstypes.DeploymentConfiguration {
			c.Strategy, c.Alarms = cmp.Or(c.Strategy, ecstypes.DeploymentStrategyRolling), cmp.Or(c.Alarms, &ecstypes.DeploymentAlarms{})
			return c
		}),
		cmpopts.SortSlices(func(a, b ecstypes.PortMapping) bool { return *a.ContainerPort < *b.ContainerPort }),
		cmpopts.IgnoreFields(ecstypes.TaskDefinition{}, "TaskDefinitionArn", "Revision", "RegisteredAt"),
		cmpopts.IgnoreFields(ecstypes.Service{}, "ServiceArn", "CreatedAt", "Deployments", "Events", "TaskDefinition"))
	// The report names a default by its key in the config.
	report = strings.ReplaceAll(report, "default: architecture:", "default: runtimePlatform:")
	subjects := regexp.MustCompile(`(?m)^`+place+`: (?:changed|not carried|default): (\S+): `).FindAllStringSubmatch(strings.ToLower(report), -1)
	for path, how := range d.found {
		if !slices.ContainsFunc(subjects, func(m []string) bool {
			return path == m[1] || strings.HasPrefix(path, m[1]+".") || strings.HasPrefix(path, m[1]+"[")
		}) {
			missing = append(missing, path+": "+how)
		}
	}
	slices.Sort(missing)
	return missing
}

func TestImportCarriesWhatSurroundsARunningService(t *testing.T) {
	w := runningStore(t)
	imported := w.holdfast(0, importStore)
	env := importedEnvironment(t, imported)
	web := env.Services["store-web"]
	rig.Equal(t, web.Routes, []workload.Route{{Path: "/api/*", Priority: 22}})
	rig.Equal(t, web.HealthCheck, workload.HealthCheck{
		Path: "/up", Codes: "200-299", Interval: 30 * time.Second, Timeout: 5 * time.Second, HealthyAfter: 5, UnhealthyAfter: 2, GracePeriod: 90 * time.Second,
	})
	rig.Equal(t, fmt.Sprint(web.Port, web.Stickiness, web.Deployment.Drain, web.Overrides.TargetGroup),
		"8080 24h0m0s 45s map[TargetGroupAttributes:[map[Key:load_balancing.algorithm.type Value:least_outstanding_requests]]]")
	rig.Equal(t, web.Scaling, &workload.Scaling{
		Min: new(2), Max: 9, CPUPercent: 60, Cooldown: workload.Cooldown{In: 300 * time.Second, Out: 30 * time.Second},
		Schedules: map[string]workload.Bounds{"morning": {When: workload.When{Schedule: "cron(0 8 * * ? *)", TimeZone: "Europe/Paris"}, Min: new(4)}},
	})
	rig.Equal(t, web.Jobs, map[string]workload.Job{"nightly": {
		When: workload.When{Schedule: "cron(0 3 * * ? *)"}, Command: []string{"store", "report"}, Env: map[string]string{"TO": "ops"},
	}})
	rig.Equal(t, web.Processes["worker"].Jobs, map[string]workload.Job{"weekly": {
		When: workload.When{Schedule: "cron(0 5 ? * MON *)", TimeZone: "Asia/Tokyo"}, Command: []string{"store", "sweep"},
	}})
	rig.Equal(t, env.Network.Existing, &config.ExistingVPC{ID: "vpc-0123abcd", CIDR: "10.0.0.0/8", Subnets: []config.ZoneSubnets{
		{Zone: "us-east-1a", Private: "subnet-0000000a"}, {Zone: "us-east-1b", Private: "subnet-0000000b"},
	}})
	rig.Equal(t, env.LoadBalancer.Existing, &config.ExistingListener{Listener: w.Output("platform", "Listener"), SecurityGroup: "sg-0000000d"})
	rig.Contains(t, imported.Stdout, `cidr: "10.0.0.0/8" # fill in`)
	rig.Contains(t, rig.Must(config.Parse("holdfast.yaml", []byte(imported.Stdout)))(t).Warnings().Error(), "cidr: 10.0.0.0/8 is a stand-in")
	rig.Contains(t, imported.Stderr, "rename them in holdfast.yaml now", "# store-web/worker")
	rig.Contains(t, w.holdfast(2, importStore, "absent").Stderr, "aws ecs list-services --cluster ")
	rig.Contains(t, imported.Stderr, "steps is not the first target", "not carried: FlexibleTimeWindow", "--vpc-ids vpc-0123abcd",
		"aws events disable-rule --name nightly", "the schedule default/weekly", "store-web: /api/* from priority 22 to 19")
	rig.Lacks(t, imported.Stderr, "a job has those of its service")
}

func TestImportSparesARulesOtherTargets(t *testing.T) {
	w := runningStore(t, "  Weekly:\n", `        - {Id: mail, Arn: "arn:aws:sns:us-east-1:123456789012:mail"}`+"\n  Weekly:\n")
	report := w.holdfast(0, importStore).Stderr
	rig.Contains(t, report, "aws events remove-targets --rule nightly --ids task")
	rig.Lacks(t, report, "disable-rule")
}

func TestRuleThatNoRouteCanSayKeepsItsTargetGroup(t *testing.T) {
	w := runningStore(t, "{Field: path-pattern, PathPatternConfig: {Values: [/api/*]}}", "{Field: source-ip, SourceIpConfig: {Values: [10.0.0.0/8]}}")
	imported := w.holdfast(0, importStore)
	web := importedEnvironment(t, imported).Services["store-web"]
	rig.Equal(t, web.Routes, nil)
	rig.Equal(t, web.TargetGroup, w.Resource(oldStack, "AWS::ElasticLoadBalancingV2::TargetGroup").PhysicalID)
	rig.Contains(t, imported.Stderr, "the rule 20 on port 80 matches by source-ip")
}

func TestCanaryIsCarriedAndItsOldRuleMovesInPlaceOfItsRoute(t *testing.T) {
	w := runningStore(t, "MinimumHealthyPercent: 50, MaximumPercent: 150",
		"Strategy: CANARY, BakeTimeInMinutes: 7, CanaryConfiguration: {CanaryPercent: 20, CanaryBakeTimeInMinutes: 3}")
	imported := w.holdfast(0, importStore)
	rig.Equal(t, importedEnvironment(t, imported).Services["store-web"].Deployment,
		workload.Deployment{Strategy: workload.Canary, StepPercent: 20, StepTime: 3 * time.Minute, BakeTime: 7 * time.Minute, Drain: 45 * time.Second})
	rig.Contains(t, imported.Stderr, "aws elbv2 set-rule-priorities --rule-priorities RuleArn=arn:", ",Priority=23 ", "`terraform apply`")
}

func TestDefaultActionIsGuardedBeforeItsRouteIsDeployed(t *testing.T) {
	w := runningStore(t, "Actions: [{Type: forward, TargetGroupArn: !Ref Group}]", `Actions: [{Type: fixed-response}]
  Inside:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties: {Scheme: internal, SecurityGroups: [sg-0000000f]}
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties: {LoadBalancerArn: !Ref Inside, Port: 80, DefaultActions: [{Type: forward, TargetGroupArn: !Ref Group}]}`,
		"DependsOn: Rule", "DependsOn: Listener")
	imported := w.holdfast(0, importStore)
	web := importedEnvironment(t, imported).Services["store-web"]
	rig.Equal(t, web.Routes, []workload.Route{{Path: "/*", Priority: 50000}})
	rig.Equal(t, web.LoadBalancer, config.Internal)
	before, after, _ := strings.Cut(imported.Stderr, "npx cdk deploy")
	rig.Contains(t, before, "aws elbv2 create-rule", "--priority 49999")
	rig.Contains(t, after, "aws elbv2 delete-rule")
}

func TestServicesWithTheirOwnTaskRolesStayApart(t *testing.T) {
	w := runningStore(t, "TaskRoleArn: !GetAtt Role.Arn\n      ContainerDefinitions:\n        - Name: worker", "ContainerDefinitions:\n        - Name: worker")
	imported := w.holdfast(0, importStore)
	rig.Equal(t, len(importedEnvironment(t, imported).Services), 2)
	rig.Contains(t, imported.Stderr, "not a process of store-web, since processes share their taskRole", "holdfast release store-worker")
}

func TestServiceOnInstancesGetsAValidConfigAndTheLinesToFill(t *testing.T) {
	w := runningStore(t,
		"\"2048\"\n      NetworkMode: awsvpc\n      RequiresCompatibilities: [FARGATE]", "\"2048\"",
		"NetworkConfiguration: {AwsvpcConfiguration: {AssignPublicIp: DISABLED, Subnets: [subnet-0000000a, subnet-0000000b], SecurityGroups: [sg-0000000e]}}",
		"PlacementStrategies: [{Type: binpack, Field: MEMORY}]",
		"CapacityProviderStrategy: [{CapacityProvider: FARGATE, Base: 1, Weight: 1}, {CapacityProvider: FARGATE_SPOT, Weight: 3}]", "LaunchType: EC2")
	imported := w.holdfast(0, "import --cluster main --service store-worker")
	worker := importedEnvironment(t, imported).Services["store-worker"]
	rig.Equal(t, fmt.Sprint(worker.Capacity, " ", worker.NetworkMode, " ", worker.Placement.Strategies[0].Binpack, " ", *worker.Count), "ec2 bridge memory 3")
	rig.Contains(t, imported.Stderr, "# id: replace vpc-00000000 with the VPC's id\n     aws ec2 describe-subnets", "capacityProvider: replace unknown", "private: replace subnet-00000001")
}

func TestImportNamesEachRightThatItLacksAndGoesOn(t *testing.T) {
	w := runningStore(t, "{RoleName: store,",
		`{Policies: [{PolicyName: p, PolicyDocument: {Statement: [{Effect: Allow, Action: "ecs:Describe*", Resource: "*"}]}}], RoleName: store,`)
	w.caller = sandbox.Caller{ARN: "arn:aws:iam::123456789012:role/store"}
	imported := w.holdfast(0, importStore)
	rig.Equal(t, *importedEnvironment(t, imported).Services["store-web"].Count, 2)
	for _, action := range []string{
		"ecs:ListTasks", "application-autoscaling:DescribeScalableTargets", "elasticloadbalancing:DescribeTargetGroups",
		"events:ListRuleNamesByTarget", "scheduler:ListSchedules",
	} {
		rig.Equal(t, strings.Count(imported.Stderr, "the credentials lack "+action), 1)
	}
}

func TestImportOfWhatDoesNotRunGivesTheCause(t *testing.T) {
	w := runningStore(t)
	for line, want := range map[string]string{
		"import --cluster main":                                     "give both --cluster and --service",
		"import --cluster other --service store-web":                `us-east-1 has no cluster "other"`,
		"import --cluster main --service store-web,absent":          `no active service "absent"`,
		"import --cluster main --service store-web --image a:1":     "leave it out",
		"import --cluster main --service store-web --container php": "--container php names no main container",
	} {
		result := w.holdfast(2, line)
		rig.Contains(t, result.Stderr, want)
		rig.Equal(t, result.Stdout, "")
	}
}
