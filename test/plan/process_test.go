package plan

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// withProcesses is the shop with a canary api that has two processes.
var withProcesses = strings.Replace(shop, "    env: {LOG_LEVEL: info}\n", `    env: {LOG_LEVEL: info}
    deployment: {strategy: canary, rollbackErrorPercent: 5}
    processes: {bulk: {command: [bulk]}, mail: {command: [mail]}}
`, 1)

func TestEachProcessIsJudgedUnderItsOwnName(t *testing.T) {
	against := func(exit int, edits ...string) result {
		return shell{t: t}.plan(exit, "--base", synth.Config(t, withProcesses).Dir, "--assembly", synth.Config(t, edit(t, withProcesses, edits...)).Dir)
	}
	p := against(1, "mail: {command: [mail]}", "post: {command: [mail]}", "[bulk]", "[bulk, fast]")
	rig.Equal(t, p.Services[0].Name, "api")
	rig.Equal(t, kinds(p.Dangers)+kinds(p.Unknown), "service-deleted")
	for name, want := range map[string]string{
		"api": "stays untouched kept", "api/bulk": "stays rolled kept", "api/mail": "removed removed removed", "api/post": "created created created",
	} {
		rig.Equal(t, p.verdicts(name), want)
	}

	const admin = "admin: {port: 80, routes: [{path: /admin/*}]}, mail:"
	p = against(1, "mail:", admin)
	rig.Equal(t, kinds(p.Dangers), "route-before-release")
	rig.Contains(t, p.text, "the route /admin/* of api/admin", says.UntilHealthy)
	against(0, "mail:", edit(t, admin, "/*", "/*, priority: 50000"))
}

func TestDangerOfAWholeServiceIsReportedOnce(t *testing.T) {
	same := edit(t, withProcesses, "    deployment: {strategy: canary, rollbackErrorPercent: 5}\n", "")
	w := worldOf(t, same)

	moved := w.plan(1, edit(t, same, "image: {ecr: shop/api}\n", "image: {repository: ghcr.io/acme/api}\n"))
	rig.Equal(t, strings.Count(kinds(moved.Dangers), "pull-grant-lost"), 1)

	w.Request(api, "v2")
	p := w.plan(1, same)
	rig.Equal(t, strings.Count(kinds(p.Dangers), "release-in-progress"), 1)
	rig.Lacks(t, p.text, "status api/")
}

func TestImageParameterOfSeveralProcessesIsOneDanger(t *testing.T) {
	const mail = `"MailTask": {"Type": "AWS::ECS::TaskDefinition", "Metadata": {"Holdfast": {"ImageParameter": "/web/image", "Container": "app", "Process": "mail"}},
    "Properties": {"ContainerDefinitions": [{"Name": "app", "Image": {"Ref": "Image"}}]}},
  "Mail": {"Type": "AWS::ECS::Service", "Properties": {"TaskDefinition": {"Ref": "MailTask"}}}, "Web":`
	before := edit(t, web, `"Web":`, mail)
	p := shell{t: t}.plan(1, "--base", assemble(t, before), "--assembly", assemble(t, strings.ReplaceAll(before, "/web/image", "/site/image")))
	rig.Equal(t, kinds(p.Dangers), "image-parameter-renamed")
}
