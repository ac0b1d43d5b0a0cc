package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// elsewhere is where the SDK's chain leads, and nothing is deployed.
var elsewhere = sandbox.Caller{Account: "222222222222", Region: "eu-west-1"}

// withFile moves to a folder with a config, in a shell whose profile work leads to the right account and the wrong region.
func (w *world) withFile(config string) {
	w.profiles = map[string]sandbox.Caller{"work": {ARN: w.caller.ARN, Region: elsewhere.Region}, "other": elsewhere}
	w.caller = elsewhere
	w.besideConfig(config)
}

func TestRegionAndProfileComeFromTheFileUnlessSomethingElseSays(t *testing.T) {
	const status, mismatch = "history api --env dev", "these credentials are for the account 222222222222, and holdfast.yaml puts dev in " + sandbox.Account
	config := rig.Edit(t, shop, "registry: {", "registry: {account: '"+sandbox.Account+"', ") + "    account: '" + sandbox.Account + "'\n    profile: work\n"
	w := released(t, "v1")
	w.withFile(config)
	rig.Equal(t, w.holdfast(0, status).Stderr, "")
	rig.Contains(t, w.holdfast(2, status+" --region eu-west-1").Stderr, "in eu-west-1")
	rig.Contains(t, w.holdfast(2, status+" --profile other").Stderr, mismatch)
	for _, name := range []string{"AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_FULL_URI"} {
		w.variables = map[string]string{name: "set"}
		rig.Contains(t, w.holdfast(2, status).Stderr, mismatch)
	}

	w.variables = map[string]string{"HOLDFAST_APP": "shop"}
	for _, c := range []struct{ old, replacement, want string }{
		{"app: shop", "app: blog", "in eu-west-1"},
		{"count: 2", "count: [", "in eu-west-1"},
		{"profile: work", "profile: absent", "the AWS profile absent, which holdfast.yaml names"},
	} {
		rig.Check(t, os.WriteFile("holdfast.yaml", []byte(rig.Edit(t, config, c.old, c.replacement)), 0o600))
		said := w.holdfast(2, status).Stderr
		rig.Contains(t, said, c.want)
		rig.Lacks(t, said, mismatch)
	}
}

func TestPromoteReadsTheSourceWithItsOwnProfile(t *testing.T) {
	w := newWorld(t, oneAccount)
	w.holdfast(0, "release api --env dev --image v1")
	profiles := func(dev string) string {
		return rig.Edit(t, rig.Edit(t, oneAccount, "  dev:\n", "  dev:\n    profile: "+dev+"\n"), "  prod:\n", "  prod:\n    profile: work\n")
	}
	w.withFile(profiles("other"))
	w.holdfast(2, "promote api --from dev --to prod")
	w.holdfast(0, "promote api --from dev --to prod --profile work")
	w.withFile(profiles("work"))
	w.holdfast(0, "promote api --from dev --to prod")
}

func TestDeployHandsTheFilesProfileToCDK(t *testing.T) {
	d := newDeployment(t)
	d.withFile(deployable + "    profile: work\n")
	d.holdfast(0, "deploy --env dev --yes --assembly", d.folder)
	rig.Contains(t, strings.Join(d.cdk.Runs[0], " "), "--profile work")
	removes := func(variable string) bool {
		return strings.HasPrefix(variable, "CDK_") && strings.HasSuffix(variable, "=")
	}
	rig.Equal(t, slices.DeleteFunc(d.cdk.Env(), removes), []string{"AWS_REGION=us-east-1"})
}

func TestEnvironmentOfTheSameNameInAnotherAccountIsLeftAlone(t *testing.T) {
	w := released(t, "v1")
	w.besideConfig(rig.Edit(t, shop, "registry: {", "registry: {account: '222222222222', ") + "    account: '222222222222'\n")
	for _, line := range []string{"release api --image v2", "rollback api", "scale api --count 0", "freeze --reason sale", "status"} {
		rig.Equal(t, w.callsOf(func() {
			rig.Contains(t, w.holdfast(2, line+" --env dev").Stderr, sandbox.Account, "222222222222", "--profile")
		}), "sts:GetCallerIdentity")
	}
}
