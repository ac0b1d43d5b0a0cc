package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ecr/types"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/stacks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// withoutProd is twoAccounts as a branch might have it.
var withoutProd = twoAccounts[:strings.Index(twoAccounts, "  prod:")] + twoAccounts[strings.Index(twoAccounts, "  dev:\n"):]

// twoRegions names no account, and its operator role may not prune.
const twoRegions = `
app: shop
registry: {region: us-east-1}
services:
  api: {image: {ecr: shop/api}}
environments:
  dev:
    region: us-east-1
` + operator + `  prod: {region: eu-west-1}
`

var namedRegistry = strings.Replace(twoRegions, "registry: {", "registry: {account: '"+sandbox.Account+"', ", 1)

// applyAll leaves only what an environment needs.
const applyAll = "prune --keep 0 --keep-pulled 0 --apply "

func (w *world) configure(text string) {
	rig.Check(w.t, os.WriteFile("holdfast.yaml", []byte(text), 0o600))
}

// prodAloneRunsV1 returns an estate in which nothing that dev knows of speaks for v1.
func prodAloneRunsV1(t *testing.T) estate {
	e := newEstate(t)
	e.Release(api, "v1")
	rig.Equal(t, e.prod.Release(prodAPI, "v1").State, record.Succeeded)
	e.Destroy(api.StackName())
	for _, name := range rig.Must(e.Store.List(ctx, api.Path()))(t) {
		e.DeleteParameter(name)
	}
	e.Advance(time.Minute)
	return e
}

func (w *world) pruneRefuses(flags string, want ...string) {
	w.t.Helper()
	before := w.tags("shop/api")
	rig.Contains(w.t, w.holdfast(2, applyAll+flags).Stderr, append(want, says.NothingDeleted)...)
	rig.Equal(w.t, w.tags("shop/api"), before)
}

func TestPruneRefusesAConfigThatHidesProd(t *testing.T) {
	e := prodAloneRunsV1(t)
	const where = "the environment prod, in eu-west-1 of account " + prodAccount
	e.configure(withoutProd)
	e.pruneRefuses("", where, "--not-deployed prod")
	e.pruneRefuses("--profile admin", where)
	e.pruneRefuses("--not-deployed prd", `"prd"`, "dev, prod")

	e.edit("region: eu-west-1\n    profile: prod", "region: eu-west-2\n    profile: prod-admin")
	rig.Contains(t, e.holdfast(0, applyAll).Stdout, "Read: prod, in eu-west-1", "eu-west-2 of account "+prodAccount+" (nothing is deployed)")
	rig.Equal(t, e.tags("shop/api"), "v1")
	e.edit("'"+prodAccount+"'\n    region: eu-west-1\n    profile: prod", "'"+sandbox.Account+"'\n    region: eu-west-1\n    profile: admin")
	e.pruneRefuses("", where)

	// Nor does the registry forget prod when it is deployed from such a config. And prod can come back.
	e.Deploy("shop-registry", synth.Config(t, withoutProd).Stacks["shop-registry"].Body)
	e.configure(withoutProd)
	e.pruneRefuses("", where)
	e.Deploy("shop-registry", synth.Config(t, twoAccounts).Stacks["shop-registry"].Body)
	e.configure(twoAccounts)
	e.holdfast(0, applyAll)
	rig.Equal(t, e.tags("shop/api"), "v1")
}

func TestPruneReadsARecordedEnvironmentThatItsCredentialsReach(t *testing.T) {
	const account = "account: '" + sandbox.Account + "'"
	for name, text := range map[string]string{
		"the config lacks it":           rig.Edit(t, twoRegions, "  prod: {region: eu-west-1}\n", ""),
		"the config has another region": strings.NewReplacer("region: eu-west-1", "region: eu-west-2, "+account, "registry: {", "registry: {"+account+", ").Replace(twoRegions),
		"its service has left the app":  rig.Edit(t, twoRegions, "  api: {", "  web: {"),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, twoRegions)
			rig.Equal(t, w.In("", "eu-west-1").Release(prodAPI, "v1").State, record.Succeeded)
			t.Chdir(t.TempDir())
			w.configure(text)
			w.holdfast(0, applyAll)
			w.holdfast(0, applyAll+"--not-deployed prod") // which is untrue
			rig.Equal(t, w.tags("shop/api"), "v1")
			w.asOperator().pruneRefuses("--not-deployed prod", "it is deployed there") // dev's role sees only the names
		})
	}
}

func TestNotDeployedExcusesOnlyWhatShowsNoSignOfLife(t *testing.T) {
	e := prodAloneRunsV1(t)
	e.network = func(r *http.Request, send sender) (*http.Response, error) {
		if strings.HasSuffix(r.Header.Get("X-Amz-Target"), ".DescribeParameters") && strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			return deny()
		}
		return send(r)
	}
	e.pruneRefuses("--not-deployed prod", "it is deployed there")
	e.network = func(r *http.Request, send sender) (*http.Response, error) {
		if strings.HasPrefix(r.Header.Get("X-Amz-Target"), "AmazonSSM") && strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/") {
			return nil, errors.New("no route")
		}
		return send(r)
	}
	e.pruneRefuses("--not-deployed prod", "no route")
	e.network = nil

	// The flag is for the place that prod has left, so it must not cover for the place where it is.
	e.edit("region: eu-west-1\n    profile: prod", "region: eu-west-2\n    profile: expired")
	e.pruneRefuses("--not-deployed prod", "in eu-west-2", "no profile expired")

	e.Deploy("shop-registry", synth.Config(t, withoutProd).Stacks["shop-registry"].Body)
	e.configure(withoutProd)
	result := e.holdfast(0, applyAll+"--not-deployed prod")
	rig.Contains(t, result.Stdout, "Not read: prod")
	rig.Equal(t, e.tags("shop/api"), "")

	// The command that it prints ends the need for the flag.
	_, command, _ := strings.Cut(result.Stderr, "aws ssm delete-parameter --name ")
	e.DeleteParameter(strings.Fields(command)[0])
	e.Advance(time.Minute)
	e.holdfast(0, applyAll)
}

func TestPruneTakesNoEmptyAccountForThatOfAnEnvironmentThatNamedNone(t *testing.T) {
	w := newWorld(t, rig.Edit(t, namedRegistry, "  prod: {region: eu-west-1}\n", ""))
	w.Deploy("shop-registry", synth.Config(t, namedRegistry).Stacks["shop-registry"].Body)
	t.Chdir(t.TempDir())
	w.configure(rig.Edit(t, namedRegistry, "eu-west-1", "eu-west-1, account: '"+sandbox.Account+"'"))
	w.pruneRefuses("", says.EnvironmentNotFound, "--not-deployed prod")
	w.holdfast(0, applyAll+"--not-deployed prod")
}

func TestRegistryCanNameItsAccountAndDropItAgain(t *testing.T) {
	w := newWorld(t, twoRegions)
	for _, text := range []string{namedRegistry, twoRegions} {
		w.Deploy("shop-registry", synth.Config(t, text).Stacks["shop-registry"].Body)
	}
}

func TestPruneNamesTheEnvironmentsThatItRead(t *testing.T) {
	e := newEstate(t)
	rig.Contains(t, e.holdfast(0, "prune").Stdout,
		"Read: dev, in us-east-1 of account "+sandbox.Account, "Read: prod, in eu-west-1 of account "+prodAccount)
	type plan struct {
		Environments []struct {
			Name, Account, Region string
			Read                  bool
		}
	}
	rig.Equal(t, fmt.Sprint(decode[[]plan](t, e.holdfast(0, "prune --json"))[0].Environments),
		"[{dev "+sandbox.Account+" us-east-1 true} {prod "+prodAccount+" eu-west-1 true}]")
}

func TestPruneRefusesARegistryThatRecordsNoEnvironments(t *testing.T) {
	e := newEstate(t)
	type resource struct {
		Type           string
		DeletionPolicy string
		Properties     json.RawMessage
	}
	earlier := rig.Decode[struct{ Resources map[string]resource }](t, synth.Config(t, twoAccounts).Stacks["shop-registry"].Body)
	maps.DeleteFunc(earlier.Resources, func(_ string, r resource) bool { return r.Type != "AWS::ECR::Repository" })
	e.Deploy("shop-registry", string(rig.Must(json.Marshal(earlier))(t)))
	e.pruneRefuses("", "records no environments", "cdk deploy registry")
	e.pruneRefuses("--not-deployed prod", "records no environments")
}

func TestRegistryOfOneSelectedEnvironmentRecordsAll(t *testing.T) {
	cfg := rig.Must(config.Parse("holdfast.yaml", []byte(twoAccounts)))(t)
	rig.Check(t, cfg.Select("dev"))
	body := synth.App(t, func(app awscdk.App) { stacks.New(app, cfg) }).Stacks["shop-registry"].Body
	rig.Contains(t, body, "/prod/"+prodAccount+"/eu-west-1/")
	rig.Equal(t, body, synth.Config(t, twoAccounts).Stacks["shop-registry"].Body)
}

func TestOnlyARoleWithPruneDeletesImages(t *testing.T) {
	w := newWorld(t, twoRegions).asOperator()
	t.Chdir(t.TempDir())
	w.profiles = map[string]sandbox.Caller{"admin": {}}
	w.configure(rig.Edit(t, twoRegions, "eu-west-1}", "eu-west-1, profile: admin}"))
	rig.Contains(t, w.holdfast(0, "prune --keep 0").Stdout, "would delete 3 of 3")
	rig.Contains(t, w.holdfast(2, "prune --keep 0 --apply").Stderr, "prune: true", "--registry-profile")
	rig.Equal(t, w.tags("shop/api"), "v1 v2 v3")
	for name, stack := range synth.Config(t, twoAccounts).Stacks {
		rig.Equal(t, strings.Contains(stack.Body, "ecr:BatchDeleteImage"), name == "shop-dev-release")
		rig.Lacks(t, stack.Body, "ecr:*", "ecr:Delete", "ecr:PutLifecyclePolicy", "ecr:PutImageTagMutability",
			"ecr:SetRepositoryPolicy", "ecr:UpdateImageStorageClass", `"MUTABLE"`)
	}

	// Among the environments of the registry's account, it takes the credentials of the one that has the key.
	w.configure(rig.Edit(t, twoRegions, "eu-west-1}",
		"eu-west-1, profile: admin, infrastructure: {operator: {prune: true, principal: 'arn:aws:iam::"+sandbox.Account+":root'}}}"))
	w.holdfast(0, "prune --keep 0 --apply")
}

func TestPruneSparesWhatWasPulledLately(t *testing.T) {
	e := newEstate(t)
	e.pushSigned("unused")
	signature := e.pushSigned("pulled")
	child := digest(e.pushUntagged("of two", ""))
	e.PushManifest("shop/api", "two", `{"schemaVersion":2,"mediaType":"application/vnd.oci.image.index.v1+json","manifests":[{"digest":"`+
		child+`"},{"digest":"`+e.pushUntagged("other CPU", "")+`"}]}`)
	e.Advance(2 * time.Hour)
	pull := func(id types.ImageIdentifier) string {
		out := rig.Must(e.ECR.BatchGetImage(ctx, &ecr.BatchGetImageInput{RepositoryName: new("shop/api"), ImageIds: []types.ImageIdentifier{id}}))(t)
		return *out.Images[0].ImageManifest
	}
	pull(types.ImageIdentifier{ImageTag: new("v2")})
	index := rig.Decode[struct{ Manifests []struct{ Digest string } }](t, pull(types.ImageIdentifier{ImageTag: new("pulled")}))
	pull(types.ImageIdentifier{ImageDigest: &index.Manifests[0].Digest})
	pull(types.ImageIdentifier{ImageDigest: &child})

	e.holdfast(0, "prune --keep 0") // ECR counts its own reads of the indexes as pulls
	e.holdfast(0, "prune --keep 0 --apply")
	rig.Equal(t, e.tags("shop/api"), "- - - - pulled "+signature+" two v2")
	rig.Contains(t, e.holdfast(2, "prune --keep-pulled -1").Stderr, "is negative")
}

func TestPruneSparesAnArchivedIndexWithItsChildren(t *testing.T) {
	e := newEstate(t)
	signature := e.pushSigned("archived")
	move := func(class types.TargetStorageClass) {
		rig.Must(e.ECR.UpdateImageStorageClass(ctx, &ecr.UpdateImageStorageClassInput{
			RepositoryName: new("shop/api"), ImageId: &types.ImageIdentifier{ImageTag: new("archived")}, TargetStorageClass: class,
		}))(t)
	}
	move(types.TargetStorageClassArchive)
	e.Advance(time.Minute)
	e.pushSigned("later")
	e.Advance(2 * time.Hour)
	result := e.holdfast(0, "prune --keep 0 --apply")
	rig.Equal(t, e.tags("shop/api"), "- - "+signature+" v1 v2 v3") // any of those could be its child
	rig.Contains(t, result.Stderr, "archived index")

	move(types.TargetStorageClassStandard)
	e.holdfast(0, "prune --keep 0 --apply")
	rig.Equal(t, e.tags("shop/api"), "- - archived "+signature)
}
