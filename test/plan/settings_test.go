package plan

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// deployments identifies the tasks of a stack's service and its processes.
func (w *world) deployments(stack string) (ids []string) {
	for _, s := range w.Services(stack) {
		ids = append(ids, *s.Deployments[0].Id)
	}
	return ids
}

func TestSettingThatIsTakenOutIsTurnedOffOrADanger(t *testing.T) {
	const alarms = "deployment: {rollbackAlarms: [mine]}"
	before := edit(t, shop, "    port: 8080\n", "    port: 8080\n    "+alarms+"\n    processes: {mail: {"+alarms+"}}\n",
		"    infrastructure:", "    cluster: {containerInsights: true}\n    infrastructure:")
	after := edit(t, shop, "    port: 8080\n", "    port: 8080\n    propagateTags: none\n    processes: {mail: {propagateTags: none}}\n")
	w := worldOf(t, before)
	tasks, p := w.deployments(apiStack), w.plan(1, after)
	onPaper := shell{t: t}.plan(1, "--base", synth.Config(t, before).Dir, "--assembly", synth.Config(t, after).Dir)

	w.DeployConfig(after)
	rig.Contains(t, fmt.Sprint(w.Resource("shop-dev-cluster", "AWS::ECS::Cluster").Properties["ClusterSettings"]), "disabled")
	rig.Equal(t, w.deployments(apiStack), tasks)
	for _, s := range w.Services(apiStack) {
		rig.Equal(t, s.DeploymentConfiguration.Alarms.Enable, false)
		rig.Equal(t, s.PropagateTags, ecstypes.PropagateTagsService)
	}

	rig.Equal(t, kinds(p.Dangers)+", "+kinds(onPaper.Dangers), "setting-stays setting-stays, setting-stays setting-stays")
	rig.Contains(t, onPaper.text, "PropagateTags for api/mail", "--propagate-tags NONE")
	for _, f := range p.Dangers {
		words := strings.Fields(f.Command)
		rig.Equal(t, []string{words[2], words[3], words[5], words[7]}, []string{"update-service", "--cluster", "--service", "--propagate-tags"})
		rig.Must(w.ECS.UpdateService(t.Context(), &ecs.UpdateServiceInput{Cluster: &words[4], Service: &words[6], PropagateTags: ecstypes.PropagateTags(words[8])}))(t)
	}
	rig.Equal(t, w.Release(api, "v2").State, record.Succeeded)
	for _, s := range w.Services(apiStack) {
		rig.Equal(t, s.PropagateTags, ecstypes.PropagateTagsNone)
	}
}

func TestOnlyASettingThatWouldStayOnIsADanger(t *testing.T) {
	const count = `"DesiredCount": 2`
	for _, c := range [][3]string{
		{`"CapacityProviderStrategy": [{"CapacityProvider": "FARGATE_SPOT"}]`, count, "serviceName"},
		{`"CapacityProviderStrategy": [{"CapacityProvider": "FARGATE_SPOT"}]`, `"CapacityProviderStrategy": []`, ""},
		{`"PlacementConstraints": []`, count, ""},
		{`"PlacementConstraints": [{"Type": "distinctInstance"}]`, count, "empty list"},
		{`"ServiceConnectConfiguration": {"Enabled": true}`, count, "namespace"},
		{`"ServiceConnectConfiguration": {"Enabled": false}`, count, ""},
		{`"DeploymentConfiguration": {"Alarms": {"Enable": true}}`, count, "Enable: false"},
		{`"AvailabilityZoneRebalancing": "ENABLED"`, count, ""},
	} {
		p := edited(t, min(len(c[2]), 1), edit(t, web, count, c[0]), c[0], c[1])
		rig.Equal(t, kinds(p.Dangers), strings.Repeat("setting-stays", min(len(c[2]), 1)))
		rig.Contains(t, p.text, c[2])
	}
	p := edited(t, 0, edit(t, web, count, `"AvailabilityZoneRebalancing": "DISABLED"`), `"AvailabilityZoneRebalancing": "DISABLED"`, count)
	rig.Equal(t, kinds(p.Notes), "setting-stays")

	const insights = `"ClusterSettings": [{"Name": "containerInsights", "Value": "disabled"}], `
	withInsights := edit(t, web, `"ClusterName"`, insights+`"ClusterName"`)
	rig.Equal(t, kinds(edited(t, 1, withInsights, insights, "").Dangers), "cluster-setting-removed")
	rig.Equal(t, kinds(edited(t, 0, web, `"ClusterName"`, insights+`"ClusterName"`).Notes), "insights-turned-off")
}

func TestLoadBalancerAttributeThatIsLeftOutIsSaidToStay(t *testing.T) {
	const patient = `{"Key": "idle_timeout.timeout_seconds", "Value": "90"}`
	const before = `{"Resources": {"Balancer": {"Type": "AWS::ElasticLoadBalancingV2::LoadBalancer", "Properties": {"LoadBalancerAttributes": [` + patient + `]}}}}`
	rig.Contains(t, edited(t, 0, before, patient, "").text, "keeps it at 90. Set it to 60 instead")
	rig.Equal(t, kinds(edited(t, 0, before, `"90"`, `"60"`).Notes), "")
}

func TestNewServiceNameDropsACapacityProvider(t *testing.T) {
	const spot = `"CapacityProviderStrategy": [{"CapacityProvider": "FARGATE_SPOT"}]`
	s := sim.New(t, sim.Options{})
	before := `{"Resources": {"Cluster": {"Type": "AWS::ECS::Cluster"},
		"Task": {"Type": "AWS::ECS::TaskDefinition", "Properties": {"ContainerDefinitions": [{"Name": "app", "Image": "app:v1"}]}},
		"Web": {"Type": "AWS::ECS::Service", "Properties": {"Cluster": {"Ref": "Cluster"}, "TaskDefinition": {"Ref": "Task"}, ` + spot + `}}}}`
	rig.Equal(t, kinds(edited(t, 1, before, spot, `"ServiceName": "web"`).Dangers), "service-replaced")
	s.Deploy("one", before)
	s.Deploy("one", edit(t, before, spot, `"DesiredCount": 1`))
	rig.Equal(t, len(s.Service("one").CapacityProviderStrategy), 1)
	s.Deploy("one", edit(t, before, spot, `"ServiceName": "web"`))
	rig.Equal(t, len(s.Service("one").CapacityProviderStrategy), 0)
}

// logins names, for each container that runs an image in a stack, the secret with which ECS pulls it, or "none".
func (w *world) logins(stack string) (names []string) {
	for _, s := range w.Services(stack) {
		for _, c := range w.TaskDefinition(*s.TaskDefinition).ContainerDefinitions {
			login := "none"
			if c.RepositoryCredentials != nil {
				_, login, _ = strings.Cut(*c.RepositoryCredentials.CredentialsParameter, ":secret:")
			}
			names = append(names, login)
		}
	}
	return names
}

func TestCredentialsFollowTheImageFromOneRepositoryToAnother(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	private := func(login string) string {
		repository := strings.TrimPrefix(server.URL, "http://") + "/acme/" + login
		rig.Check(t, remote.Write(rig.Must(name.ParseReference(repository+":v1"))(t), empty.Image))
		return fmt.Sprintf("repository: '%s', credentials: %s", repository, login)
	}
	const inECR = "ecr: shop/api"
	first, second := private("first"), private("second")
	open, _, _ := strings.Cut(private("open"), ", credentials")
	moves := []struct{ service, from, to, was, will string }{
		{"inward", first, inECR, "first", "none"}, {"outward", inECR, first, "none", "first"},
		{"across", first, second, "first", "second"}, {"closed", open, first, "none", "first"},
	}
	before, after := shop, shop
	for _, m := range moves {
		const line = "  %s: {image: {%s}, preRelease: {command: [migrate]}, sidecars: {twin: {}}, processes: {mail: {}}}\n  worker:"
		before = edit(t, before, "  worker:", fmt.Sprintf(line, m.service, m.from))
		after = edit(t, after, "  worker:", fmt.Sprintf(line, m.service, m.to+", formerly: [{"+m.from+"}]"))
	}
	w := worldOf(t, before)
	for _, login := range []string{"first", "second"} {
		rig.Must(secretsmanager.NewFromConfig(w.Config(sandbox.Caller{})).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{
			Name: &login, SecretString: aws.String(`{"username": "a", "password": "b"}`),
		}))(t)
	}
	for _, m := range moves {
		rig.Equal(t, w.Release(dev.Service(m.service), "v1").State, record.Succeeded)
	}
	wantLogins := func(stack, login string) {
		t.Helper()
		logins := w.logins(stack)
		rig.Equal(t, len(logins) >= 3, true) // the main container, its twin and the process's
		rig.Equal(t, strings.Join(logins, ""), strings.Repeat(login, len(logins)))
	}

	p := w.plan(0, after)
	shell{t: t}.plan(0, "--base", synth.Config(t, before).Dir, "--assembly", synth.Config(t, after).Dir)
	w.DeployConfig(after)
	for _, m := range moves {
		service, stack := dev.Service(m.service), stackOf(m.service)
		rig.Equal(t, p.verdicts(m.service), "stays untouched kept")
		wantLogins(stack, m.was)
		if m.was != "none" {
			policies := synth.Config(t, after).Stacks[stack].Resources("AWS::IAM::Policy")
			rig.Contains(t, (&template.Value{Kind: template.List, Children: policies}).Compact(), ":secret:"+m.was+"-??????")
		}

		former := w.Status(service).Good
		rig.Equal(t, w.Release(service, "v1").State, record.Succeeded)
		wantLogins(stack, m.will)
		migration := w.TaskDefinition(service.PreReleaseFamily()).ContainerDefinitions[0].RepositoryCredentials
		rig.Equal(t, migration == nil && m.will == "none" || migration != nil && strings.HasSuffix(*migration.CredentialsParameter, m.will), true)

		rig.Equal(t, w.Release(service, record.Request{Image: former, Intent: record.Rollback}.Encode()).State, record.Succeeded)
		wantLogins(stack, m.was)
	}

	t.Log("without formerly, the image that runs again is out of reach")
	rig.Contains(t, w.plan(1, edit(t, after, ", formerly: [{"+inECR+"}]", "")).danger(t, "pull-grant-lost", "outward").Text, "ECS refuses")
}
