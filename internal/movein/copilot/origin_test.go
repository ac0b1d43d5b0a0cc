package copilot

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/test/harness/drafted"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// loaded returns the config's one environment as Holdfast reads it, and the report.
func loaded(t *testing.T, files []draft.File) (*config.Environment, string) {
	t.Helper()
	text, report := imported(t, files, draft.Options{})
	environments := must(config.Parse("holdfast.yaml", []byte(text))).Environments
	return slices.Collect(maps.Values(environments))[0], report
}

// workspaceOf writes a workspace with manifests, by their workloads' names.
func workspaceOf(t *testing.T, app string, manifests map[string]string) []draft.File {
	t.Helper()
	folder := t.TempDir()
	must(0, os.WriteFile(filepath.Join(folder, ".workspace"), []byte("application: "+app), 0o600))
	for name, body := range manifests {
		must(0, os.Mkdir(filepath.Join(folder, name), 0o700))
		must(0, os.WriteFile(filepath.Join(folder, name, "manifest.yml"), []byte("name: "+name+"\n"+body), 0o600))
	}
	return filesUnder(folder)
}

func TestEachDefaultOfCopilotIsKeptOrReported(t *testing.T) {
	const probed = "image: {build: ., port: 80, healthcheck: {command: [CMD, ping]}}\ncount: {range: 1-2, cpu_percentage: 50}\n"
	origin := map[string]string{
		"propagateTags": "service", "logs.retentionDays": "30", "probe.interval": "10s", "probe.retries": "2",
		"healthCheck.gracePeriod": "1m0s", "deployment.drain": "1m0s", "scaling.cooldown.in": "2m0s", "scaling.cooldown.out": "1m0s",
	}
	e, report := loaded(t, one(webService, probed+"http: {path: /}\nnetwork: {vpc: {placement: private}}"))
	drafted.WantDefaultsKeptOrReported(t, e.Services["api"], report, origin)
	rig.Alike(t, []any{e.Services["api"].Probe.StartPeriod, e.Network.NAT}, []any{"1s", "perZone"})
	rig.Contains(t, report, "a new family")

	e, _ = loaded(t, one(workerService, probed))
	rig.Alike(t, fmt.Sprint(e.Services["api"].HealthCheck.GracePeriod), "1s")

	e, _ = loaded(t, one(webService, "http: {path: /, deregistration_delay: 0s, healthcheck: {port: 443}}"))
	rig.Alike(t, fmt.Sprint(e.Services["api"].Deployment.Drain, e.Services["api"].Overrides.TargetGroup), "1s map[HealthCheckProtocol:HTTPS]")
}

func TestUnknownImageRefusesNoWorkspace(t *testing.T) {
	for _, unknown := range []string{`""`, `" "`, "null", "<IMAGE>", "${X}", `"{{ image }}"`, "<REPO>:${TAG}", "placeholder"} {
		e, report := loaded(t, one(backendService, fmt.Sprintf("image: {location: %q}\nsidecars:\n  index:\n    essential: true\n    image: %s",
			strings.Trim(unknown, `"`), unknown)))
		rig.Alike(t, []any{e.Services["api"].Image.ECR, len(e.Services["api"].Sidecars)}, []any{"api-api", 0})
		rig.Contains(t, report, "not carried: sidecars.index: the image of index")
	}
}

func TestRoutesNeverBypassAProxyThatIsLeftOut(t *testing.T) {
	const built = "{image: {build: .}}"
	for _, sidecars := range []string{
		`{nginx: {port: 80, image: "${FRONT}", variables: {DB_PASSWORD: hunter2x}}}`,
		"{a: " + built + ", b: " + built + ", c: " + built + ", nginx: {port: 80, image: {build: .}}}",
	} {
		e, report := loaded(t, one(webService, "image: {build: ., port: 8080}\nhttp: {path: /, alias: a.example.com, target_container: nginx}\nsidecars: "+sidecars))
		rig.Alike(t, []any{len(e.Services["api"].Routes), e.Services["api"].Target}, []any{0, ""})
		rig.Contains(t, report, "not carried: http: without nginx, routes would reach the app's port 8080")
		rig.Lacks(t, report, "sidecars.nginx.", "http.alias", "http.healthcheck")
	}
}

func TestRuleOpensItsPortOnTheSidecar(t *testing.T) {
	e, _ := loaded(t, one(webService, "http: {path: /, target_container: nginx, target_port: 81}\nsidecars: {nginx: {image: 'nginx:1'}}"))
	container, port := e.Services["api"].Front()
	rig.Alike(t, []any{container, port.Port}, []any{"nginx", 81})
}

func TestNamesThatHoldfastCannotTakeAreShortenedAndFollowed(t *testing.T) {
	long := strings.Repeat("long-", 9)
	fill := strings.NewReplacer("LONG", long).Replace
	e, report := loaded(t, workspaceOf(t, long+"app", map[string]string{
		long + "job": "type: Scheduled Job\nimage: {build: .}\non: {schedule: '@daily'}",
		long + "api": fill(`type: Load Balanced Web Service
image: {build: ., port: 80, depends_on: {app: start}}
http: {path: /, target_container: LONGproxy}
storage: {volumes: {LONGdisk: {path: /d}}}
sidecars:
  app: {image: "a:1"}
  LONGproxy: {image: {build: .}, port: 81, mount_points: [{source_volume: LONGdisk, path: /d}]}`),
		"web": fill(`type: Backend Service
image: {build: ., port: 80}
variables: {API: "http://LONGapi.${COPILOT_ENVIRONMENT_NAME}.${COPILOT_APPLICATION_NAME}.local/v1"}
secrets: {KEY: "/copilot/${COPILOT_APPLICATION_NAME}/${COPILOT_ENVIRONMENT_NAME}/key"}
environments: {qa-service: {count: 2}}`),
	}))
	web := e.Services["web"]
	name := draft.NearestName(long + "api")
	api := e.Services[name]
	rig.Alike(t, []int{len(e.Services), len(api.Sidecars), len(api.Routes), len(api.Mounts)}, []int{3, 2, 1, 1})
	rig.Alike(t, api.Sidecars[api.Target].Mounts[0].Volume, api.Mounts[0].Volume)
	rig.Alike(t, fmt.Sprint(api.After), "map[app-sidecar:start]")
	rig.Alike(t, slices.Contains(web.AllowFrom, name), true)
	rig.Alike(t, web.Env["API"], "http://"+name+"."+e.Namespace+"/v1")
	rig.Alike(t, web.Secrets["KEY"].SSM, "/copilot/"+long+"app/qa-service/key")
	rig.Alike(t, []string{api.Env[serviceVariable], api.Env[envVariable], api.Env[namespaceVariable]}, []string{long + "api", "qa-service", e.Namespace})
	rig.Contains(t, report, "the service is called "+name, "the app is called", "the environment is called qa-svc", "the sidecar is called", "the volume is called")
	rig.Lacks(t, report, "would refuse")
}

func TestVariableFollowsAServiceConnectName(t *testing.T) {
	const connected = "type: Backend Service\nimage: {build: ., port: 80}\nnetwork: {connect: true}\n"
	e, _ := loaded(t, workspaceOf(t, "shop", map[string]string{
		"api": connected, "web": connected + "variables: {A: 'http://api/v1', B: 'api:80', C: api, D: 'http://api.example.com', E: api/v1}",
	}))
	env := e.Services["web"].Env
	rig.Alike(t, []string{env["A"], env["B"], env["C"], env["D"], env["E"]},
		[]string{"http://api.dev.shop.local/v1", "api.dev.shop.local:80", "api", "http://api.example.com", "api/v1"})
}

func TestAppIsRenamedIfADeployWouldOverwriteAStackOfCopilots(t *testing.T) {
	text, report := imported(t, workspaceOf(t, "shop", map[string]string{"edge": "type: Backend Service\nimage: {build: .}"}), draft.Options{})
	rig.Contains(t, text, "app: shop-app\n", "COPILOT_APPLICATION_NAME: shop\n")
	rig.Contains(t, report, "the app is called shop-app")
}

func TestNamespaceTakesTheNewNameOfAnEnvironmentThatDNSWouldRefuse(t *testing.T) {
	e, _ := loaded(t, one(backendService, "environments: {My_Test: {count: 2}}"))
	rig.Alike(t, []string{e.Namespace, e.Services["api"].Env[envVariable]}, []string{"my-test.api.local", "My_Test"})
}
