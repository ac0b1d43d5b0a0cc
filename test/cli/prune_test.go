package cli

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

const (
	prodAccount = "222222222222"
	oldImages   = sandbox.Account + ".dkr.ecr.us-east-1.amazonaws.com/shop/old"

	// twoAccounts keeps its sidecars' images in the repository that api has left.
	twoAccounts = `
app: shop
registry: {account: '` + sandbox.Account + `', region: us-east-1}
services:
  api:
    image: {ecr: shop/api, formerly: [{ecr: shop/old}]}
    count: 1
  nightly:
    image: {ecr: shop/api}
    count: 0
    sidecars: {agent: {image: '` + oldImages + `:agent-1', essential: false}}
    jobs: {report: {schedule: 'cron(0 3 1 1 ? *)', command: [report]}}
environments:
  prod:
    account: '` + prodAccount + `'
    region: eu-west-1
    profile: prod
    promotion: {from: dev, required: true}
` + operator + `  dev:
    account: '` + sandbox.Account + `'
    region: us-east-1
    profile: dev
` + pruningOperator

	pruningOperator = "    infrastructure: {operator: {prune: true, principal: 'arn:aws:iam::" + sandbox.Account + ":root'}}\n"
)

var nightly = dev.Service("nightly")

// An estate is a world of two accounts, and a shell in the config's folder with a profile for each operator role.
type estate struct {
	*world
	prod *rig.Account
}

func newEstate(t *testing.T) estate {
	t.Helper()
	w := newWorld(t, twoAccounts)
	e := estate{w, w.In(prodAccount, "eu-west-1")}
	w.profiles = map[string]sandbox.Caller{
		"dev": {ARN: w.Output("shop-dev-release", "OperatorRole")}, "prod": {ARN: e.prod.Output("shop-prod-release", "OperatorRole")},
		"admin": {}, "prod-admin": {Account: prodAccount},
	}
	w.Push("shop/old", "agent-1")
	t.Chdir(filepath.Dir(rig.WriteFile(t, "holdfast.yaml", twoAccounts)))
	return e
}

// edit changes the file, and deploys nothing.
func (e estate) edit(old, replacement string) {
	rig.Check(e.t, os.WriteFile("holdfast.yaml", []byte(rig.Edit(e.t, twoAccounts, old, replacement)), 0o600))
}

// tags returns a repository's tags, with a dash for each image that has none.
func (w *world) tags(repository string) string {
	var tags []string
	for _, found := range rig.Must(w.ECR.DescribeImages(ctx, &ecr.DescribeImagesInput{RepositoryName: &repository}))(w.t).ImageDetails {
		tags = append(tags, append(found.ImageTags, "-")[0])
	}
	slices.Sort(tags)
	return strings.Join(tags, " ")
}

// pushUntagged pushes a manifest that is told from others by a name, and returns its digest.
func (w *world) pushUntagged(name, more string) string {
	manifest := fmt.Sprintf(`{"schemaVersion":2,"annotations":{"name":%q}%s}`, name, more)
	return *rig.Must(w.ECR.PutImage(ctx, &ecr.PutImageInput{RepositoryName: new("shop/api"), ImageManifest: &manifest}))(w.t).Image.ImageId.ImageDigest
}

// pushSigned pushes an index with one child, a referrer, and a signature by tag, which it returns.
func (w *world) pushSigned(tag string) string {
	index := digest(w.PushManifest("shop/api", tag, `{"schemaVersion":2,"mediaType":"application/vnd.oci.image.index.v1+json","manifests":[{"digest":"`+
		w.pushUntagged(tag, "")+`"}]}`))
	w.pushUntagged("attestation", `,"subject":{"digest":"`+index+`"}`)
	signature := strings.Replace(index, ":", "-", 1) + ".sig"
	w.push(signature)
	return signature
}

func TestPruneLeavesWhatEveryEnvironmentCanNeed(t *testing.T) {
	e := newEstate(t)
	e.pushSigned("unused")
	signature := e.pushSigned("signed")
	for i := range 120 {
		e.push(fmt.Sprint("build-", i))
	}
	for _, tag := range []string{"crash", "drifted", "one-off-hangtask", "job", "asked-1", "asked-2"} {
		e.push(tag)
	}
	e.Push("shop/old", "agent-0")
	e.Push("shop/old", "agent-2")
	rig.Must(e.ECR.CreateRepository(ctx, &ecr.CreateRepositoryInput{RepositoryName: new("shop/other")}))(t)
	e.Push("shop/other", "theirs")
	former := e.Push("shop/old", "former")
	rig.Check(t, e.Store.Append(ctx, api, record.Release{ID: record.NewID(0, e.Now()), State: record.Succeeded, Image: former, Intent: record.Adoption}))
	for _, tag := range []string{"v1", "crash", "signed", "v2"} {
		e.Release(api, tag)
	}
	rig.Equal(t, e.prod.Release(prodAPI, "v1").State, record.Succeeded)
	e.Release(nightly, "job")

	e.ShipThroughECS(api.StackName(), strings.Replace(e.v1, "@"+digest(e.v1), ":one-off-hangtask", 1))
	service := e.Service(api.StackName())
	rig.Must(e.ECS.RunTask(ctx, &ecs.RunTaskInput{
		Cluster: service.ClusterArn, TaskDefinition: service.TaskDefinition, NetworkConfiguration: service.NetworkConfiguration, LaunchType: "FARGATE",
	}))(t)
	e.ShipThroughECS(api.StackName(), strings.Replace(e.v1, "@"+digest(e.v1), ":drifted", 1))
	e.Scale(api.StackName(), 0)
	e.Advance(5 * time.Minute)
	e.push("newest")
	e.Push("shop/old", "newest")
	e.Down = true
	e.prod.Request(prodAPI, "asked-1")
	e.prod.Request(prodAPI, "asked-2")
	e.edit("agent-1", "agent-2")

	var listed rig.Result
	rig.Lacks(t, fmt.Sprint(e.actionsOf(func() { listed = e.holdfast(0, "prune --keep-pulled 0 --keep 1") })), "Delete")
	rig.Contains(t, listed.Output(), "shop/api: would delete 126 of 138 images", "build-119", "agent-0", "--apply")
	rig.Contains(t, e.holdfast(0, "prune --keep-pulled 0 --keep 1 --json").Stdout, `"why": "api in dev can roll back to it"`, `"why": "asked for by api in prod"`)
	rig.Contains(t, e.holdfast(0, "prune --keep-pulled 0 --keep 1 --apply").Stdout, "shop/api: deleted 126 of 138 images")
	rig.Equal(t, e.tags("shop/api"), "- - asked-1 asked-2 drifted job newest one-off-hangtask "+signature+" signed v1 v2")
	rig.Equal(t, e.tags("shop/old"), "agent-1 agent-2 former newest")
	rig.Equal(t, e.tags("shop/other"), "theirs")
	e.WantNothingUnmodelled()

	e.Down = false
	e.holdfast(0, "rollback api --env dev --profile admin")
	e.holdfast(0, "promote api --from dev --to prod --profile prod-admin")
	rig.Equal(t, e.prod.Status(prodAPI).Good, e.Status(api).Good)
}

// actionsOf returns what anyone calls during do.
func (w *world) actionsOf(do func()) (actions []string) {
	before := len(w.Calls())
	do()
	for _, call := range w.Calls()[before:] {
		actions = append(actions, call.Action)
	}
	return actions
}

func TestPruneLooksAgainBeforeItDeletes(t *testing.T) {
	e := newEstate(t)
	e.edit("agent-1", "agent-2") // so only the stacks that wait for their first release name agent-1
	e.once(func() {
		e.Request(api, "v2")
		e.push("late")
	})
	type plan struct {
		Delete []struct {
			Digest  string
			Deleted bool
		}
	}
	deleted := decode[[]plan](t, e.holdfast(0, "prune --keep 0 --apply --json"))[0].Delete
	rig.Equal(t, [2]bool{deleted[0].Deleted, deleted[1].Deleted}, [2]bool{true, true})
	rig.Equal(t, [2]string{e.tags("shop/api"), e.tags("shop/old")}, [2]string{"late v2", "agent-1"})
}

func TestPruneSparesTheSidecarThatAnUpdateMayRollBackTo(t *testing.T) {
	e := newEstate(t)
	e.Release(nightly, "v1")
	e.prod.Destroy("shop-prod-service-nightly")
	e.Push("shop/old", "agent-2")
	e.edit("agent-1", "agent-2")
	e.FailResource(func(_, _, kind string, op sandbox.Operation) error {
		if kind == "AWS::Scheduler::Schedule" && op == sandbox.Update {
			return errors.New("made to fail")
		}
		return nil
	})
	body := synth.Config(t, twoAccounts).Stacks[nightly.StackName()].Body
	rig.Must(e.StartDeploy(nightly.StackName(), strings.ReplaceAll(body, "agent-1", "agent-2")))(t)
	e.Until(func() bool {
		rig.Lacks(t, e.holdfast(0, "prune --keep 0 --keep-pulled 0").Stdout, "agent-")
		return e.Stack(nightly.StackName()).StackStatus == "UPDATE_ROLLBACK_COMPLETE"
	}, func() string { return "the rollback" })
	e.WantNothingUnmodelled()
}

func TestPruneDeletesNothingUnlessItReadsEveryEnvironment(t *testing.T) {
	e := newEstate(t)
	refused := func(flags string, want ...string) {
		t.Helper()
		result := e.holdfast(2, "prune --keep 0 --apply "+flags)
		rig.Contains(t, result.Stderr, append(want, says.NothingDeleted)...)
		rig.Equal(t, [2]string{result.Stdout, e.tags("shop/api")}, [2]string{"", "v1 v2 v3"})
	}
	refused("--profile admin", "the environment prod", "puts prod in "+prodAccount)
	refused("--registry-profile prod", "the registry", "--registry-profile")
	e.once(func() {
		e.network = func(r *http.Request, send sender) (*http.Response, error) {
			if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
				return nil, errors.New("no route")
			}
			return send(r)
		}
	})
	refused("", "the environment prod", "no route")
	e.network = nil

	preview := record.Environment{App: "shop", Name: "preview"}.Service("api").Parameter(record.SpecRecord)
	e.Put(preview, "{}")
	refused("", "the environment preview", says.Denied("ssm:GetParameters"))
	e.DeleteParameter(preview)

	e.edit("    account: '"+prodAccount+"'\n    region: eu-west-1\n    profile: prod\n    promotion: {from: dev, required: true}\n", "    region: eu-west-1\n    profile: admin\n")
	refused("", "the environment prod", says.EnvironmentNotFound)
	e.edit("count: 1", "count: [")
	refused("", "holdfast validate")
	e.edit("app: shop", "app: blog")
	refused("", "the environments of blog")

	e.edit("count: 1", "count: 2")
	rig.Check(t, e.Store.SetPause(ctx, dev, record.Pause{ID: "a", Services: []string{"api"}, Lease: 600}))
	e.Advance(time.Minute)
	refused("", says.DeployHidesImages("api"))
	rig.Contains(t, e.holdfast(2, "prune --keep -1").Stderr, "is negative")
}

func TestPruneThatStopsHalfwaySaysWhatIsGone(t *testing.T) {
	w := newEstate(t)
	w.pushSigned("signed")
	deletions := 0
	w.network = func(r *http.Request, send sender) (*http.Response, error) {
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".BatchDeleteImage") {
			if deletions++; deletions > 1 {
				return deny()
			}
		}
		return send(r)
	}
	rig.Contains(t, w.holdfast(2, "prune --keep 0 --apply").Output(), "deleted 4 of 7 images",
		says.Denied("ecr:BatchDeleteImage"))
	w.network = nil
	w.Advance(2 * time.Hour)
	w.holdfast(0, "prune --keep 0 --apply")
	rig.Equal(t, w.tags("shop/api"), "")
}
