package cli

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// withAsia adds an environment in prod's account, which may already pull from the registry.
var withAsia = strings.Replace(twoAccounts, "environments:\n",
	"environments:\n  asia: {account: '"+prodAccount+"', region: ap-south-1, profile: prod-admin}\n", 1)

// deployIn returns the command that deploys an environment of prod's account.
func (e estate) deployIn(config, env, region string) string {
	e.configure(config)
	e.cdk.Account = e.In(prodAccount, region)
	return "deploy --yes --profile prod-admin --env " + env + " --assembly " + synth.Config(e.t, config).Copy(e.t)
}

func (e estate) denyTags() {
	e.network = func(r *http.Request, send sender) (*http.Response, error) {
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".ListTagsForResource") {
			return deny()
		}
		return send(r)
	}
}

func TestDeployCreatesNoEnvironmentThatTheRegistryDoesNotRecord(t *testing.T) {
	e := newEstate(t)
	deploy := e.deployIn(withAsia, "asia", "ap-south-1")
	rig.Contains(t, e.holdfast(2, deploy).Stderr, "does not record asia", "account "+sandbox.Account, "npx cdk deploy registry")
	e.denyTags() // as the policy of an earlier registry does
	rig.Contains(t, e.holdfast(2, deploy).Stderr, "ecr:ListTagsForResource", "npx cdk deploy registry")
	rig.Equal(t, len(e.cdk.Runs), 0)

	e.network = nil
	registry := synth.Config(t, withAsia).Stacks["shop-registry"].Body
	rig.Contains(t, registry, "ecr:ListTagsForResource") // the sandbox does not judge a repository's policy
	e.Deploy("shop-registry", registry)
	e.holdfast(0, deploy)
	asia := record.Environment{App: "shop", Name: "asia"}
	rig.Equal(t, e.cdk.Account.Release(asia.Service("api"), "v1").State, record.Succeeded)
	e.configure(twoAccounts)
	e.pruneRefuses("", "the environment asia")
}

func TestPruneFindsAnEnvironmentThatPlainCDKCreatedUnrecorded(t *testing.T) {
	e := newEstate(t)
	asia, assembly := e.In(prodAccount, "ap-south-1"), synth.Config(t, withAsia)
	for _, name := range assembly.Order {
		if strings.HasPrefix(name, "shop-asia-") {
			asia.Deploy(name, assembly.Stacks[name].Body)
		}
	}
	e.push("in-asia")
	rig.Equal(t, asia.Release(record.Environment{App: "shop", Name: "asia"}.Service("api"), "in-asia").State, record.Succeeded)
	e.push("newest")
	e.Advance(time.Minute)

	e.pruneRefuses("", "the environment asia") // prod's operator may not read it
	e.profiles["prod"] = e.profiles["prod-admin"]
	rig.Contains(t, e.holdfast(0, "prune --apply --keep 1 --keep-pulled 0").Output(), "asia, in ap-south-1")
	rig.Contains(t, e.tags("shop/api"), "in-asia")
}

func TestDeployTakesAnEnvironmentThatHasMovedForANewOne(t *testing.T) {
	e := newEstate(t)
	moved := rig.Edit(t, twoAccounts, "region: eu-west-1", "region: eu-west-2")
	rig.Contains(t, e.holdfast(2, e.deployIn(moved, "prod", "eu-west-2")).Stderr, "does not record prod")
}

func TestDeployOfAnEnvironmentThatExistsNeedsNothingOfTheRegistry(t *testing.T) {
	e := newEstate(t)
	e.denyTags()
	e.holdfast(0, e.deployIn(rig.Edit(t, twoAccounts, "count: 1", "count: 2"), "prod", "eu-west-1"))
}

func TestFirstDeployMakesNoControllerIfItsRegistryFails(t *testing.T) {
	d := firstDeployment(t)
	d.failResources("::Repository")
	d.deploy(1, "--yes")
	rig.Equal(t, d.Stack(dev.StackName("release")).StackStatus, "")
}

func TestPruneRefusesUntilTheRegistryRecordsADeployedEnvironment(t *testing.T) {
	e := newEstate(t)
	e.configure(withAsia)
	e.holdfast(0, "prune") // nothing is deployed there yet
	for _, stack := range []string{"network", "cluster", "release"} {
		e.In(prodAccount, "ap-south-1").Deploy("shop-asia-"+stack, synth.Config(t, withAsia).Stacks["shop-asia-"+stack].Body)
	}
	e.Advance(time.Minute)
	e.pruneRefuses("", "does not record asia", "npx cdk deploy registry")
	e.Deploy("shop-registry", synth.Config(t, withAsia).Stacks["shop-registry"].Body)
	e.holdfast(0, applyAll)
}

func TestPruneIgnoresADeploysHoldThatHasRunOut(t *testing.T) {
	e := newEstate(t)
	rig.Check(t, e.Store.SetPause(ctx, dev, record.Pause{ID: "other", Services: []string{"api"}, Lease: record.InSeconds(5 * time.Minute)}))
	e.Advance(10 * time.Second)
	e.Down = true
	e.pruneRefuses("", says.DeployHidesImages("api"))
	e.Advance(time.Hour)
	e.holdfast(0, applyAll)
}
