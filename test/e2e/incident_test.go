package e2e

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/sandbox"
)

const incidentConfig = `
app: shop
registry: {region: us-east-1}
services:
  api: {image: {ecr: shop/api}, port: 8080, routes: [{path: /*}], count: 2}
environments:
  dev:
    region: us-east-1
    pipelines: {ci: {services: [api], github: {repository: acme/shop, branch: main}}}
`

func TestIncidentIsFrozenRolledBackAndFixed(t *testing.T) {
	t.Parallel()
	s := rig.Serve(t)
	s.CDK("deploy", "registry", "dev/*", "--app", rig.Build(t, "."), "--output", t.TempDir(), "--require-approval", "never", "--concurrency", "4",
		"--context", "config="+rig.WriteFile(t, "holdfast.yaml", incidentConfig))
	stack := record.Environment{App: "shop", Name: "dev"}.Service("api").StackName()

	as := func(caller sandbox.Caller) func(exit int, line string, parts ...string) {
		keys := s.Credentials(caller)
		return func(exit int, line string, parts ...string) {
			t.Helper()
			cmd := s.Command(rig.Build(t, "./cmd/holdfast"), append(strings.Fields(line), "--env", "dev")...)
			cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, "HOLDFAST_APP=shop", "PATH=", "AWS_ACCESS_KEY_ID="+keys.AccessKeyID)
			result := rig.Run(t, cmd)
			t.Logf("$ holdfast %s\n%s%s", line, result.Stderr, result.Stdout)
			rig.Equal(t, result.Exit, exit)
			rig.Contains(t, result.Output(), parts...)
		}
	}
	pipeline := as(sandbox.Caller{ARN: s.Output("shop-dev-release", "PipelineRoleCi")})
	onCall := as(sandbox.Caller{ARN: "arn:aws:iam::" + sandbox.Account + ":user/on-call"})
	good, bad, fix := s.Push("shop/api", "good"), s.Push("shop/api", "bad"), s.Push("shop/api", "fix")

	pipeline(0, "release api --image good")
	pipeline(0, "release api --image bad") // it passes its health checks
	s.WantRunning(stack, bad, 2)

	onCall(0, "freeze api --wait --reason wrong-prices")
	onCall(0, "rollback api", good)
	s.WantRunning(stack, good, 2)

	pipeline(1, "release api --image bad", "rejected", "user/on-call", "wrong-prices")
	onCall(0, "status api", says.FrozenBy("arn:aws:"), "wrong-prices")
	before := *s.Service(stack).Deployments[0].Id
	onCall(0, "restart api", says.Restarted)
	rig.Equal(t, *s.Service(stack).Deployments[0].Id == before, false)
	s.WantRunning(stack, good, 2)

	onCall(0, "unfreeze api")
	pipeline(0, "release api --image fix")
	s.WantRunning(stack, fix, 2)
	onCall(0, "status", "5 succeeded")
	s.WantNothingUnmodelled()
}
