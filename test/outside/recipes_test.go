//go:build outside

package outside

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

var (
	devAPI  = record.Environment{App: "shop", Name: "dev"}.Service("api")
	prodAPI = record.Environment{App: "shop", Name: "prod"}.Service("api")
)

const recipesConfig = `
app: shop
registry: {region: us-east-1}
services:
  api: {image: {ecr: shop/api}, port: 8080, routes: [{path: /*}], count: 2}
  web: {image: {ecr: shop/api}, postRelease: {command: [smoke]}, processes: {mail: {command: [jobs]}}}
environments:
  dev:
    region: us-east-1
    pipelines: {ci: {services: [api, web], github: {repository: acme/shop, environment: dev}}}
    infrastructure:
      review: {github: {repository: acme/infra, pullRequests: true}}
      deploy: {github: {repository: acme/infra, environment: dev}}
  staging:
    region: us-east-1
    promotion: {from: dev}
  prod:
    region: us-east-1
    promotion: {from: staging}
`

// deployed is a sandbox that holds recipesConfig, with a folder to work in that holds its cdk.out.
type deployed struct {
	*rig.Served
	folder string
}

func TestRecipesRunWithTheRealAWSCommand(t *testing.T) {
	tool(t, "aws")
	d := deployed{rig.Serve(t), t.TempDir()}
	for name, target := range map[string]string{"holdfast": rig.Build(t, "./cmd/holdfast"), "cdk": rig.CDKProgram(t)} {
		rig.Check(t, os.Symlink(target, filepath.Join(d.folder, name)))
	}
	d.Env = append(d.Env, "CDK_VALIDATION=false", "HOLDFAST_APP=shop", "POLL_SECONDS=1", "TIMEOUT_SECONDS=90", "PATH="+d.folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	d.CDK("deploy", "**", "--app", rig.Build(t, "."), "--output", filepath.Join(d.folder, "cdk.out"), "--require-approval", "never", "--concurrency", "4",
		"--context", "config="+rig.WriteFile(t, "holdfast.yaml", recipesConfig))

	t.Run("the release script tells a pipeline the truth", d.releaseScriptTellsTheTruth)
	t.Run("the release script writes a set", d.releaseScriptWritesASet)
	t.Run("the deploy role is enough for the deploy", d.deployRoleIsEnough)
	t.Run("the review role is enough for the review", d.reviewRoleIsEnough)
	t.Run("the manual's lines run", d.manualLinesRun)
}

// run runs a command under the role in an output of dev's release stack or, given none, as the administrator.
func (d deployed) run(t *testing.T, role string, words ...string) rig.Result {
	t.Helper()
	keys := d.Credentials(sandbox.Caller{ARN: d.Output("shop-dev-release", role)})
	cmd := d.Command("env", words...) // which looks in the command's PATH, not the test's
	cmd.Dir, cmd.Env = d.folder, append(cmd.Env, "AWS_ACCESS_KEY_ID="+keys.AccessKeyID)
	return rig.Run(t, cmd)
}

func wantExit(t *testing.T, result rig.Result, exit int, parts ...string) {
	t.Helper()
	if result.Exit != exit {
		t.Fatalf("exit %d; want %d:\n%s", result.Exit, exit, result.Output())
	}
	rig.Contains(t, result.Output(), parts...)
}

func (d deployed) releaseScriptTellsTheTruth(t *testing.T) {
	account := rig.NewAccount(t, d.Sandbox, d.Caller)
	release := func(env, service, image string) rig.Result {
		return d.run(t, "PipelineRoleCi", "sh", exampleScript("release.sh"), "shop", env, service, image)
	}
	good := account.Push("shop/api", "good")
	wantExit(t, release("dev", "api", "good"), 0, "release 1 succeeded: "+good)
	account.WantRunning(devAPI.StackName(), good, 2)

	account.Push("shop/api", "crash")
	wantExit(t, release("dev", "api", "crash"), 1, "release 2 failed", says.Exited(1))
	account.WantRunning(devAPI.StackName(), good, 2)

	// The next request is release 1 again, and the history holds an earlier release 1 that succeeded.
	wantExit(t, d.run(t, "", "aws", "ssm", "delete-parameter", "--name", devAPI.Parameter(record.DesiredImage)), 0)
	wantExit(t, release("dev", "api", "unpushed"), 1, "release 1 rejected", "does not exist")

	wantExit(t, release("dev", "apj", "good"), 2, "is not deployed")
	wantExit(t, release("prod", "api", "good"), 2, "not authorized")
}

func (d deployed) releaseScriptWritesASet(t *testing.T) {
	account := rig.NewAccount(t, d.Sandbox, d.Caller)
	release := func(image string) rig.Result {
		return d.run(t, "PipelineRoleCi", "sh", exampleScript("release.sh"), "shop", "dev", "api", "web", "api", image)
	}
	both := account.Push("shop/api", "both")
	wantExit(t, release("both"), 0, "api: release 2 succeeded: "+both, "web: release 1 succeeded: "+both)
	account.Push("shop/api", "failon-smoke")
	wantExit(t, release("failon-smoke"), 1, "api: release 3 failed: "+says.SetFailedIn("web"), "web: release 2 failed")
	account.WantRunning(devAPI.StackName(), both, 2)
	wantExit(t, release(`both","intent":"rollback`), 2, "is no image")

	name := devAPI.Environment.Roster()
	roster := account.Get(name)
	account.Put(name, record.Roster{Services: []string{"api", "web"}, Level: record.LevelSets - 1}.Encode())
	wantExit(t, release("both"), 2, "would release each service alone")
	account.Put(name, roster)
}

func (d deployed) deployRoleIsEnough(t *testing.T) {
	const file = "deploy-environment.yml"
	account := rig.NewAccount(t, d.Sandbox, d.Caller)
	image := account.Push("shop/api", "with-the-deploy")
	inputs := strings.NewReplacer("$ENVIRONMENT", "dev", "$SERVICE", "api", "$IMAGE", image)
	commands := commandsIn(file, inputs.Replace(workflowScripts(t)[file]), "holdfast")
	ship := slices.IndexFunc(commands, func(c quotedCommand) bool { return slices.Contains(c.words, "--image") })
	wantExit(t, d.run(t, "DeployRole", commands[ship].words...), 0, "Deployed "+devAPI.StackName())
	account.WantRunning(devAPI.StackName(), image, 2)
}

func (d deployed) reviewRoleIsEnough(t *testing.T) {
	commands := commandsIn("review.yml", strings.ReplaceAll(workflowScripts(t)["review.yml"], "$ENVIRONMENT", "dev"), "npx", "holdfast")
	only := func(word string) []string {
		return commands[slices.IndexFunc(commands, func(c quotedCommand) bool { return slices.Contains(c.words, word) })].words
	}
	wantExit(t, d.run(t, "ReviewRole", append(only("diff")[1:], "--no-notices")...), 0, "Number of stacks with differences: 0")
	plan := d.run(t, "ReviewRole", only("plan")...)
	wantExit(t, plan, 0)
	if plan.Stdout == "" {
		t.Fatalf("there is nothing to comment with:\n%s", plan.Stderr)
	}
}
