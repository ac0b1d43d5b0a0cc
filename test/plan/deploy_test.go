package plan

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

const shop = `
app: shop
registry: {region: us-east-1}
services:
  api:
    image: {ecr: shop/api}
    port: 8080
    routes: [{path: /*}]
    scaling: {min: 2, max: 10, cpuPercent: 60}
    env: {LOG_LEVEL: info}
  worker: {image: {ecr: shop/api}, count: 1, env: {QUEUE: slow}}
environments:
  dev:
    region: us-east-1
    infrastructure: {review: {github: {repository: acme/shop, branch: main}}}
`

var (
	dev                   = record.Environment{App: "shop", Name: "dev"}
	api, worker           = dev.Service("api"), dev.Service("worker")
	apiStack, workerStack = api.StackName(), worker.StackName()
	// withVariables changes a variable of each service.
	withVariables = strings.NewReplacer("info", "debug", "slow", "fast").Replace(shop)
)

// A world is the shop with api at v1 and scaled to 7, and a reviewer who has the review role alone.
type world struct {
	*sim.Sim
	t        *testing.T
	reviewer shell
	v1, v2   string
}

func newWorld(t *testing.T) *world { return worldOf(t, shop) }

func worldOf(t *testing.T, config string) *world {
	t.Helper()
	w := &world{Sim: sim.Deployed(t, config), t: t}
	role := sandbox.Caller{ARN: w.Output("shop-dev-release", "ReviewRole")}
	rig.Contains(t, role.ARN, ":role/")
	w.reviewer = shell{t, func() aws.Config { return w.Patient(role) }}
	w.v1, w.v2 = w.Push("shop/api", "v1"), w.Push("shop/api", "v2")
	rig.Equal(t, w.Release(api, "v1").State, record.Succeeded)
	w.Scale(apiStack, 7)
	w.Advance(time.Minute)
	return w
}

var reads = regexp.MustCompile(`:(Get|List|Describe)`)

func (w *world) planOf(exit int, dir string) result {
	w.t.Helper()
	before := len(w.Calls())
	r := w.reviewer.plan(exit, "--env", "dev", "--assembly", dir)
	for _, call := range w.Calls()[before:] {
		if !reads.MatchString(call.Action) || call.Denied {
			w.t.Fatalf("the plan called %s (denied: %t); want only reads that the review role allows", call.Action, call.Denied)
		}
	}
	return r
}

func (w *world) plan(exit int, config string) result {
	w.t.Helper()
	return w.planOf(exit, synth.Config(w.t, config).Dir)
}

// deployment identifies a service's tasks: it changes when they are rolled.
func (w *world) deployment(stack string) string { return *w.Service(stack).Deployments[0].Id }

// override returns the shop's assembly with edits to the template of api, and that template.
func (w *world) override(edits ...string) (dir, body string) {
	w.t.Helper()
	original := synth.Config(w.t, shop)
	dir, body = rig.TempDir(w.t), edit(w.t, original.Stacks[apiStack].Body, edits...)
	rig.Check(w.t, os.CopyFS(filepath.Join(dir, "assembly-dev"), os.DirFS(filepath.Join(original.Dir, "assembly-dev"))))
	for _, name := range []string{"manifest.json", "registry.template.json"} {
		rig.Check(w.t, os.Link(filepath.Join(original.Dir, name), filepath.Join(dir, name)))
	}
	file := rig.Must(filepath.Glob(filepath.Join(dir, "assembly-dev", "*serviceapi*.template.json")))(w.t)[0]
	rig.Check(w.t, os.WriteFile(file, []byte(body), 0o600))
	return dir, body
}

func TestNoChangeIsSaidAndNothingHappens(t *testing.T) {
	w := newWorld(t)
	tasks, p := w.deployment(apiStack), w.plan(0, shop)
	rig.Equal(t, p.verdicts("api"), "stays untouched kept")
	rig.Equal(t, p.verdicts("worker"), "none none none")
	rig.Contains(t, p.text, says.StaysAt(w.v1), "kept at 7", says.NoChanges)

	w.DeployConfig(shop)
	w.WantRunning(apiStack, w.v1, 7)
	rig.Equal(t, w.deployment(apiStack), tasks)
	rig.Equal(t, w.Service(workerStack), nil)
}

func TestReviewRoleLeavesNothingUnknownOnEC2(t *testing.T) {
	config := edit(t, shop, "count: 1", "capacity: ec2, daemon: true", "    infrastructure:", "    ec2: {}\n    infrastructure:")
	w := worldOf(t, config)
	w.Release(worker, "v1")
	p := w.plan(0, config)
	rig.Equal(t, p.verdicts("worker"), "stays untouched kept")
	rig.Contains(t, p.text, says.NoChanges)
}

func TestVariableRollsTheTasksAndKeepsImageAndCount(t *testing.T) {
	w := newWorld(t)
	tasks, p := w.deployment(apiStack), w.plan(0, withVariables)
	rig.Equal(t, p.verdicts("api"), "stays rolled kept")
	rig.Contains(t, p.text, says.RolledBecauseOf("variable LOG_LEVEL")+".", "routine")
	rig.Equal(t, kinds(p.Unknown)+kinds(p.Access)+kinds(p.Notes), "")

	w.DeployConfig(withVariables)
	w.WantRunning(apiStack, p.service("api").Image.To, *p.service("api").Count.To)
	w.WantRunning(apiStack, w.v1, 7)
	rig.Equal(t, w.deployment(apiStack) != tasks, true)
}

func TestScalingBoundsMoveTheCountAndLeaveTheTasks(t *testing.T) {
	w := newWorld(t)
	next := rig.Edit(t, shop, "max: 10", "max: 5")
	tasks, p := w.deployment(apiStack), w.plan(0, next)
	rig.Equal(t, p.verdicts("api"), "stays untouched bounds-changed")
	rig.Contains(t, p.text, "from 2-10 to 2-5", "from 7 to 5")

	w.DeployConfig(next)
	w.WantRunning(apiStack, w.v1, 5)
	rig.Equal(t, w.deployment(apiStack), tasks)
}

const serviceProperty = `"LaunchType": "FARGATE",`

func TestReplacementResetsTheCountAndFailsForANamedService(t *testing.T) {
	w := newWorld(t)
	old := *w.Service(apiStack).ServiceArn
	dir, named := w.override(serviceProperty, serviceProperty+`"ServiceName": "api",`)
	p := w.planOf(1, dir)
	rig.Equal(t, p.verdicts("api"), "stays replaced reset")
	rig.Equal(t, kinds(p.Dangers), "service-replaced")
	rig.Contains(t, p.text, "ServiceName", "reset from 7 to 2")
	rig.Lacks(t, p.text, "will fail")
	w.Deploy(apiStack, named)
	rig.Equal(t, *w.Service(apiStack).ServiceArn != old, true)
	w.WantRunning(apiStack, w.v1, 2)

	dir, again := w.override(serviceProperty, serviceProperty+`"ServiceName": "api", "SchedulingStrategy": "REPLICA",`)
	rig.Contains(t, w.planOf(1, dir).text, "will fail")
	rig.Must(w.StartDeploy(apiStack, again))(t)
	rig.Equal(t, w.Settle(apiStack), "UPDATE_ROLLBACK_COMPLETE")
	rig.Contains(t, w.Failures(apiStack), "custom-named")
}

func TestPendingImageIsNamedAndShipped(t *testing.T) {
	w := newWorld(t)
	w.Down = true
	w.Put(api.Parameter(record.AdmittedImage), w.v2)
	p := w.plan(0, shop)
	rig.Equal(t, p.verdicts("api"), "pending rolled kept")
	rig.Contains(t, p.text, "moves from "+w.v1+" to "+w.v2, "aws ssm put-parameter --name /holdfast/shop/dev/api/admitted-image", "--value "+w.v1)

	w.DeployConfig(shop)
	w.WantRunning(apiStack, w.v2, 7)
}

func TestOutOfBandImageIsResetOnlyByAChangeToTheService(t *testing.T) {
	w := newWorld(t)
	w.ShipThroughECS(apiStack, w.v2)
	w.Advance(time.Minute)
	p := w.plan(0, shop)
	rig.Equal(t, p.verdicts("api")+" "+kinds(p.Drift), "stays untouched kept image")
	w.DeployConfig(shop)
	w.WantRunning(apiStack, w.v2, 7)

	dir, body := w.override(`"MaximumPercent": 200`, `"MaximumPercent": 150`)
	p = w.planOf(1, dir)
	rig.Equal(t, p.verdicts("api")+kinds(p.Drift), "reset rolled kept")
	rig.Contains(t, p.text, "moves from "+w.v2+" to "+w.v1, "outside CloudFormation")
	w.Deploy(apiStack, body)
	w.WantRunning(apiStack, w.v1, 7)
}

// CloudFormation passes a stack's tags on to its service, and so sends the template's task definition again.
func TestNewStackTagResetsAnOutOfBandImage(t *testing.T) {
	w := newWorld(t)
	w.ShipThroughECS(apiStack, w.v2)
	w.Advance(time.Minute)
	dir, _ := w.override()
	manifest := filepath.Join(dir, "assembly-dev", "manifest.json")
	name := `"stackName": "` + apiStack + `"`
	rig.Check(t, os.WriteFile(manifest, []byte(rig.Edit(t, rig.ReadFile(t, manifest), name, name+`, "tags": {"team": "web"}`)), 0o600))
	rig.Equal(t, w.planOf(1, dir).verdicts("api"), "reset rolled kept")
}

func TestCommandOfThePlanPreventsTheReset(t *testing.T) {
	w := newWorld(t)
	w.ShipThroughECS(apiStack, w.v2)
	w.Advance(time.Minute)
	rig.Equal(t, w.plan(1, withVariables).service("api").Image.Prevent, "holdfast release api --image "+w.v2+" --env dev")
	w.Release(api, w.v2)
	rig.Equal(t, w.plan(0, withVariables).verdicts("api"), "stays rolled kept")
	w.DeployConfig(withVariables)
	w.WantRunning(apiStack, w.v2, 7)
}

func TestUpgradeThatDropsTheScalingRoleLeavesScaling(t *testing.T) {
	w := newWorld(t)
	target := synth.Config(t, shop).Stacks[apiStack].One(t, "AWS::ApplicationAutoScaling::ScalableTarget")
	roleARN := regexp.MustCompile(`(?s)"RoleARN": \{.*?ECSService"\s*\]\s*\]\s*\}`).FindString(synth.Config(t, shop).Stacks[apiStack].Body)
	_, older := w.override(roleARN, `"RoleARN": {"Fn::GetAtt": ["ScalingRole", "Arn"]}`, `"`+target.Key+`": {`,
		`"ScalingRole": {"Type": "AWS::IAM::Role", "Properties": {"AssumeRolePolicyDocument": {"Statement": [
			{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "application-autoscaling.amazonaws.com"}}]}}}, "`+target.Key+`": {`)
	w.Deploy(apiStack, older)
	resources := func() int { return len(w.Resources(*w.Stack(apiStack).StackId)) }
	tasks, scaled, before := w.deployment(apiStack), w.Resource(apiStack, "AWS::ApplicationAutoScaling::ScalableTarget").PhysicalID, resources()

	p := w.plan(0, shop)
	rig.Equal(t, p.verdicts("api")+kinds(p.Unknown), "stays untouched kept")
	rig.Contains(t, p.text, "ScalingRole is deleted", "scaling is unaffected")
	w.DeployConfig(shop)
	w.WantRunning(apiStack, w.v1, 7)
	rig.Equal(t, w.deployment(apiStack), tasks)
	rig.Equal(t, w.Resource(apiStack, "AWS::ApplicationAutoScaling::ScalableTarget").PhysicalID, scaled)
	rig.Equal(t, resources(), before-1)
}

func TestFixedCountIsResetOnlyByAChangeToTheService(t *testing.T) {
	w := newWorld(t)
	w.Release(worker, "v1")
	w.Scale(workerStack, 4)
	rig.Equal(t, kinds(w.plan(0, shop).Drift), "count")
	w.DeployConfig(shop)
	w.WantRunning(workerStack, w.v1, 4)

	rig.Contains(t, w.plan(1, withVariables).service("worker").Count.Text, "reset from 4 to 1")
	w.DeployConfig(withVariables)
	w.WantRunning(workerStack, w.v1, 1)
}

func TestNoneUnderARunningServiceIsADanger(t *testing.T) {
	w := newWorld(t)
	w.Down = true
	w.DeleteParameter(api.Parameter(record.AdmittedImage))
	rig.Equal(t, kinds(w.plan(1, shop).Dangers), "image-parameter-missing")
	w.Put(api.Parameter(record.AdmittedImage), record.NoImage)
	p := w.plan(1, shop)
	rig.Equal(t, kinds(p.Dangers)+" "+p.verdicts("api"), "image-parameter-none removed removed removed")
	w.DeployConfig(shop)
	rig.Equal(t, w.Service(apiStack), nil)
}

func TestReleaseInProgressIsADanger(t *testing.T) {
	w := newWorld(t)
	id := w.Request(api, "v2")
	rig.Contains(t, kinds(w.plan(1, shop).Dangers), "release-in-progress")
	w.Until(func() bool { return w.Stack(apiStack).StackStatus == "UPDATE_IN_PROGRESS" }, func() string { return "the rollout" })
	p := w.plan(1, shop)
	rig.Equal(t, kinds(p.Dangers), "stack-busy release-in-progress")
	rig.Equal(t, kinds(p.Drift)+string(p.service("api").Image.Verdict), "unknown")
	w.Await(api, id)
	w.Advance(time.Minute)
	rig.Contains(t, w.plan(0, shop).text, says.StaysAt(w.v2), says.NoChanges)
}

func TestMovedRepositoryAndDroppedServiceAreDangers(t *testing.T) {
	w := newWorld(t)
	next := edit(t, shop, "  worker: {image: {ecr: shop/api}, count: 1, env: {QUEUE: slow}}\n", "", "image: {ecr: shop/api}", "image: {repository: ghcr.io/acme/api}")
	p := w.plan(1, next)
	rig.Equal(t, kinds(p.Dangers), "stack-abandoned pull-grant-lost")
	rig.Equal(t, kinds(p.Unknown), "")
	rig.Contains(t, p.text, "delete-stack --stack-name "+workerStack, "runs "+w.v1+", and loses the right to pull it")
	onPaper := shell{t: t}.plan(1, "--base", synth.Config(t, shop).Dir, "--assembly", synth.Config(t, next).Dir)
	rig.Equal(t, kinds(onPaper.Dangers), "pull-grant-lost stack-abandoned")
}

func TestFirstDeployCreatesNoService(t *testing.T) {
	s := sim.New(t, sim.Options{})
	p := shell{t, func() aws.Config { return s.Patient(sandbox.Caller{}) }}.plan(0, "--env", "dev", "--assembly", synth.Config(t, shop).Dir)
	rig.Equal(t, p.verdicts("api")+kinds(p.Unknown), "none none none")
	s.DeployConfig(shop)
	rig.Equal(t, s.Service(apiStack), nil)
}

func TestFirstDeployOfAProtectedStackIsToldToLeaveProtectionOff(t *testing.T) {
	s := sim.New(t, sim.Options{})
	planOf := func(config string) result {
		return administrator(t, s).plan(0, "--env", "dev", "--assembly", synth.Config(t, config).Dir)
	}
	protected := edit(t, shop, "    infrastructure:", "    protected: true\n    infrastructure:")
	p := planOf(protected)
	rig.Equal(t, kinds(p.Notes), "protected-first-deploy")
	rig.Contains(t, p.Notes[0].Text, "shop-dev-network", apiStack, "-c protected=false")
	rig.Equal(t, kinds(planOf(shop).Notes), "")

	s.DeployConfig(shop)
	rig.Lacks(t, planOf(protected).text, "protected=false")
}

func TestManualExplainsEachKindOfDanger(t *testing.T) {
	_, dangers, _ := strings.Cut(string(rig.Must(os.ReadFile("../../docs/deploying.md"))(t)), "\n## Dangers\n")
	dangers, _, _ = strings.Cut(dangers, "\n## ")
	firstCells := strings.Join(regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(dangers, -1), "")
	var explained []plan.Kind
	for _, word := range regexp.MustCompile(`[a-z-]+`).FindAllString(firstCells, -1) {
		explained = append(explained, plan.Kind(word))
	}
	slices.Sort(explained)
	if !slices.Equal(explained, plan.DangerKinds) {
		t.Errorf("give each danger one row under Dangers in docs/deploying.md; it has\n%v\nand the kinds are\n%v", explained, plan.DangerKinds)
	}
}

func TestStackOfAnotherRegionIsUnknown(t *testing.T) {
	w := newWorld(t)
	dir, _ := w.override()
	manifest := filepath.Join(dir, "manifest.json")
	moved := rig.Edit(t, rig.ReadFile(t, manifest), "unknown-account/us-east-1", "unknown-account/eu-west-1")
	rig.Check(t, os.Remove(manifest))
	rig.Check(t, os.WriteFile(manifest, []byte(moved), 0o600))
	p := w.planOf(0, dir)
	rig.Contains(t, p.text, "shop-registry: not compared", "eu-west-1")
	rig.Lacks(t, p.text, says.NoChanges)

	elsewhere := shell{t, func() aws.Config { return w.Patient(sandbox.Caller{Region: "eu-west-1"}) }}
	rig.Contains(t, elsewhere.holdfast(2, "plan", "--env", "dev", "--assembly", dir).Stderr, "--region")
	rig.Contains(t, w.reviewer.holdfast(2, "plan", "--env", "deb", "--assembly", dir).Stderr, "It has: dev")
}

func TestBaseClaimsNothingOfWhatRuns(t *testing.T) {
	p := shell{t: t}.plan(0, "--base", synth.Config(t, shop).Dir, "--assembly", synth.Config(t, withVariables).Dir)
	rig.Equal(t, p.verdicts("api")+kinds(p.Unknown), "stays rolled kept")
	rig.Contains(t, p.text, "what runs is not known", "variable LOG_LEVEL")
	rig.Equal(t, p.Live || p.service("api").Image.From != "" || p.service("api").Count.From != nil, false)
}

func TestRewritingTheRuleOfAShiftingServiceIsADanger(t *testing.T) {
	shifting := rig.Edit(t, shop, "    port: 8080\n", "    port: 8080\n    deployment: {strategy: canary}\n")
	for _, next := range []string{shop, rig.Edit(t, shifting, "path: /*", "path: /api/*")} {
		p := shell{t: t}.plan(1, "--base", synth.Config(t, shifting).Dir, "--assembly", synth.Config(t, next).Dir)
		rig.Equal(t, kinds(p.Dangers), "weighted-rule-rewritten")
	}
	shell{t: t}.plan(0, "--base", synth.Config(t, shop).Dir, "--assembly", synth.Config(t, shifting).Dir)
}
