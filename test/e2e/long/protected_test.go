package long

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

const protectedConfig = `
app: shop
registry: {region: us-east-1}
services:
  api: {image: {ecr: shop/api}, port: 8080, routes: [{path: /*}]}
environments:
  prod: {region: us-east-1, protected: true}
`

func TestProtectedEnvironmentComesUpAfterAFailedFirstDeploy(t *testing.T) {
	t.Parallel()
	s, temporary := rig.Serve(t), t.TempDir()
	deploy := func(exit int) {
		t.Helper()
		cmd := s.Command(rig.Build(t, "./cmd/holdfast"), "deploy", "--env", "prod", "--yes", "-c", "config="+rig.WriteFile(t, "holdfast.yaml", protectedConfig))
		cmd.Env = append(cmd.Env, "CDK_APP="+rig.Build(t, "."), "TMPDIR="+temporary)
		result := rig.Run(t, cmd)
		t.Log(result.Output())
		rig.Equal(t, result.Exit, exit)
		rig.Equal(t, rig.Must(filepath.Glob(filepath.Join(temporary, "holdfast-deploy-*")))(t), nil)
	}
	s.FailResource(func(_, _, kind string, _ sandbox.Operation) error {
		if kind == "AWS::ElasticLoadBalancingV2::Listener" {
			return errors.New("the certificate is not valid")
		}
		return nil
	})
	deploy(1)
	rig.Equal(t, s.Stack("shop-prod-cluster").StackStatus, "ROLLBACK_COMPLETE")

	s.FailResource(nil)
	deploy(0)
	for _, stack := range []string{"network", "cluster", "release", "service-api"} {
		rig.Equal(t, *s.Stack("shop-prod-" + stack).EnableTerminationProtection, true)
	}
	balancer := s.Resource("shop-prod-cluster", "AWS::ElasticLoadBalancingV2::LoadBalancer")
	rig.Contains(t, fmt.Sprint(balancer.Properties), "Key:deletion_protection.enabled Value:true")
}
