package released

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/harness/synth"
)

var operated = strings.Replace(shopWith(
	"postRelease: {command: [app, smoke]}",
	"secrets: {DB_URL: {ssm: /shop/dev/db-url}, KEY: {secretsManager: shop/dev/keys, field: api}}",
	`jobs: {report: {schedule: "cron(0 * * * ? *)", timeZone: Europe/Paris, command: [app, report]}}`,
	`processes: {mail: {command: [app, mail], scaling: {min: 1, max: 4, cpuPercent: 60}, `+
		`secrets: {TOKEN: {secretsManager: shop/dev/token}}, jobs: {digest: {schedule: "cron(30 * * * ? *)", command: [app, digest]}}}}`,
), "environments:", "  worker: {image: {ecr: shop/api}}\nenvironments:", 1)

// dayToDayAnswers is the transcript of the verbs that work on processes, jobs, secrets, deploys and the whole app.
func dayToDayAnswers(t *testing.T) (lines []string) {
	t.Run("day to day", func(t *testing.T) {
		tr := &transcript{world: newWorld(t, sim.Options{}, synth.Config(t, operated))}
		tr.withSecrets()
		tr.deploying()
		tr.scaling()
		tr.cancelling()
		tr.running()
		tr.overTheWholeApp()
		lines = tr.lines
	})
	return lines
}

func (tr *transcript) withSecrets() {
	tr.note("scale, before any release", "scale api --env dev --count 2")
	tr.do(releaseV1, "release worker --env dev --image v1")
	tr.note("secret, no verb", "secret")
	tr.note("secret list, missing", "secret list api --env dev --json")
	tr.stdin = "value\n"
	tr.note("secret set", "secret set api DB_URL --env dev")
	tr.note("secret set, process", "secret set api/mail TOKEN --env dev --restart")
	tr.note("secret set, field", "secret set api KEY --env dev")
	tr.note("secret set, unknown", "secret set api ABSENT --env dev")
	tr.stdin = ""
	tr.note("secret list", "secret list api/mail --env dev --json")
	tr.note("secret list, none", "secret list worker --env dev --json")
	tr.createSecret("shop/dev/keys")
}

func (tr *transcript) createSecret(name string) {
	in := &secretsmanager.CreateSecretInput{Name: &name, SecretString: new(`{"api": "value"}`)}
	rig.Must(secretsmanager.NewFromConfig(tr.person).CreateSecret(tr.t.Context(), in))(tr.t)
}

func (tr *transcript) deploying() {
	tr.note("deploy, no terminal", tr.deployLine(operated, "after"))
	tr.note("deploy, unknown service", tr.deployLine(operated, "after")+" --yes --image absent=v2")
	tr.note("deploy, put back", tr.deployLine(operated, "after")+" --yes --json --image api=failon-smoke")
	tr.note("deploy", tr.deployLine(operated, "after")+" --yes --json")
	tr.note("deploy, no change", tr.deployLine(operated, "after")+" --yes --json")
	tr.note("deploy, image", tr.deployLine(operated, "before")+" --yes --json --image api=v2 --note why")

	tr.ShipThroughECS(apiStack, tr.images["v3"])
	tr.Advance(time.Minute)
	tr.note("deploy, reset", tr.deployLine(operated, "after")+" --yes --json")
	tr.note("deploy, allowed reset", tr.deployLine(operated, "after")+" --yes --allow image-reset")
}

func (tr *transcript) scaling() {
	tr.note("scale", "scale api --env dev --json --count 3 --for 1h --reason why")
	tr.note("scale, process", "scale api/mail --env dev --json --min 2 --max 3")
	tr.note("scale, bounds of a fixed count", "scale api --env dev --min 2")
	tr.note("scale, unknown process", "scale api/absent --env dev --count 2")
	tr.Advance(3 * time.Minute)
	tr.note("status, processes", "status api --env dev --json")
	tr.note("scale, reset", "scale api --env dev --json --reset")
	tr.Advance(3 * time.Minute)
	tr.note("restart, processes", "restart api --env dev --json")
	tr.note("restart, several", "restart api worker --env dev --json")
	tr.note("release, process", "release api/mail --env dev --image v1")
}

func (tr *transcript) cancelling() {
	tr.note("cancel, nothing", "cancel api --env dev")
	tr.do(request + "hangtask")
	tr.Advance(time.Minute)
	tr.note("cancel", "cancel api --env dev --json --note why")
	tr.note("release, failed smoke test", "release api --env dev --json --image failon-smoke")
	tr.note("history, of every kind", "history api --env dev --json")
}

func (tr *transcript) running() {
	tr.do("release api --env dev --image failon-report")
	tr.note("run", "run api/mail --env dev --json -- app backfill")
	tr.note("run, failed job", "run api --env dev --json --job report")
	tr.note("run, no command", "run api --env dev")
	tr.note("tasks", "tasks api --env dev --json")
	tr.Advance(65 * time.Minute)
	tr.note("jobs", "jobs api --env dev --json")
	tr.note("logs, job", "logs api --env dev --json --job report")
	tr.note("status, failed job", "status api --env dev --json")
}

func (tr *transcript) overTheWholeApp() {
	tr.note("prune, no config", "prune")
	tr.t.Chdir(filepath.Dir(rig.WriteFile(tr.t, "holdfast.yaml", operated)))
	tr.note("status, everywhere", "status --json")
	tr.note("prune", "prune --json --keep 0")
	tr.note("prune, applied", "prune --json --keep 0 --apply")
}
