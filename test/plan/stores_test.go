package plan

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

const apiUses = "    uses: {DATABASE_URL: db, REDIS_URL: cache, ORDERS: orders, UPLOADS: uploads}\n"

var (
	// stocked is the shop with a store of each kind.
	stocked = strings.NewReplacer("    env: {LOG_LEVEL: info}\n", apiUses, "env: {QUEUE: slow}", "uses: {DB: db}", "services:", `stores:
  db: {postgres: {version: "17"}}
  cache: {valkey: {}}
  orders: {queue: {}}
  uploads: {bucket: {}}
services:`).Replace(shop)
	protectedStock = stocked + "    protected: true\n"
)

// settings are the keys of each store. The database's come on top of its version, unless they name one.
type settings struct{ db, cache, orders, uploads string }

func (s settings) in(t *testing.T, config string) string {
	t.Helper()
	if !strings.Contains(s.db, "version") {
		s.db = strings.TrimSuffix(`version: "17", `+s.db, ", ")
	}
	return strings.NewReplacer(`version: "17"`, s.db, "valkey: {}", "valkey: {"+s.cache+"}",
		"queue: {}", "queue: {"+s.orders+"}", "bucket: {}", "bucket: {"+s.uploads+"}").Replace(config)
}

// ofStores lists a plan's findings in the stores' stacks, each as its gravity, kind and store.
func (r result) ofStores() string {
	var all []string
	for i, findings := range [][]plan.Finding{r.Dangers, r.Unknown, r.Access, r.Notes} {
		for _, f := range findings {
			if name, isStore := strings.CutPrefix(f.Stack, "shop-dev-store-"); isStore {
				all = append(all, []string{"", "?", "+", "note "}[i]+string(f.Kind)+" "+name)
			}
		}
	}
	return strings.Join(all, ", ")
}

// planEdit plans from one config to another with no account, and checks the findings about the stores.
func planEdit(t *testing.T, exit int, before, after, findings string) result {
	t.Helper()
	p := shell{t: t}.plan(exit, "--base", synth.Config(t, before).Dir, "--assembly", synth.Config(t, after).Dir)
	rig.Equal(t, p.ofStores(), findings)
	return p
}

func TestHarmlessEditsOfStoresHaveNoFinding(t *testing.T) {
	rig.Contains(t, planEdit(t, 0, stocked, stocked, "").text, "No changes.")
	for name, after := range map[string]string{
		"keys": settings{
			"zones: 2, backupDays: 14, maxStorage: 500, overrides: {PreferredMaintenanceWindow: 'sun:03:00-sun:04:00'}",
			"backupDays: 3, replicas: 1, failover: false, parameters: {timeout: '60'}",
			"tries: 3, visibilityTimeout: 1m", "cors: {origins: ['https://example.com']}",
		}.in(t, stocked),
		"tags and alarms": edit(t, stocked+"    tags: {team: a}\n", "{postgres:", "{alarms: true, tags: {a: b}, postgres:",
			"{valkey:", "{alarms: true, valkey:", "{queue:", "{alarms: true, queue:"),
		"a store more":  edit(t, stocked, "stores:\n", "stores:\n  more: {mysql: {}}\n", "{DB: db}", "{DB: db, MORE: more}"),
		"a user less":   edit(t, stocked, apiUses, ""),
		"a subnet more": stocked + "    network: {zones: 3}\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := planEdit(t, 0, stocked, after, "")
			rig.Equal(t, kinds(p.Unknown)+kinds(p.Notes), "")
		})
	}
}

func TestNewUseWidensAccessAndChangesNoStore(t *testing.T) {
	before := edit(t, stocked, "stores:\n", "stores:\n  twin: {postgres: {}}\n")
	p := planEdit(t, 0, before, edit(t, before, "{DB: db}", "{DB: db, TWIN: twin, FILES: {store: uploads, access: read}}"), "")
	rig.Equal(t, strings.Join(p.Stacks, " "), workerStack)
	rig.Equal(t, kinds(p.Access), "iam iam iam security-group")
	rig.Contains(t, p.Access[0].Text, "secretsmanager:GetSecretValue", "(the store twin)")
	rig.Contains(t, p.Access[2].Text, "s3:GetObject", "(the store uploads)")
	rig.Contains(t, p.Access[3].Text, "tcp 5432", "(the store twin)")
}

func TestVariableThatComesToNameAnotherStoreIsADanger(t *testing.T) {
	withTwin := edit(t, stocked, "stores:\n", "stores:\n  twin: {postgres: {}}\n")
	switched := edit(t, withTwin, "{DB: db}", "{DB: twin}")
	for before, want := range map[string]string{
		stocked:  "DB of worker names the store db today, and would name the store twin, which is new and starts empty.",
		withTwin: "would name the store twin. Nothing copies",
		edit(t, stocked, "uses: {DB: db}", "env: {DB: 'postgres://old'}"): "names something else today",
	} {
		p := planEdit(t, 1, before, switched, "")
		rig.Equal(t, kinds(p.Dangers), "store-switched")
		rig.Contains(t, p.Dangers[0].Text, want)
	}
	planEdit(t, 0, stocked, edit(t, stocked, "{DB: db}", "{DB: {store: db, field: host}}"), "")
}

func TestServiceLeavesTheInstancesBeforeItsStoreShutsThemOut(t *testing.T) {
	before := edit(t, stocked, "uses: {DB: db}", "uses: {DB: db}, capacity: ec2, networkMode: bridge") + "    ec2: {max: 2}\n"
	p := shell{t: t}.plan(1, "--base", synth.Config(t, before).Dir, "--assembly", synth.Config(t, stocked).Dir)
	rig.Contains(t, p.text, "npx cdk deploy --exclusively dev/service-worker && npx cdk deploy --exclusively dev/store-cache dev/store-db")
}

func TestReplacedServerIsOneDanger(t *testing.T) {
	const both = "stateful-replaced cache, stateful-replaced db"
	restored := settings{db: "snapshot: one", cache: "snapshot: one"}
	for _, c := range []struct {
		before, after settings
		says          []string
	}{
		{settings{}, restored, []string{"snapshot is added", "from the snapshot one"}},
		{restored, settings{db: "snapshot: two", cache: "snapshot: two"}, []string{"snapshot changes", "from the snapshot two"}},
		{restored, settings{}, []string{"snapshot is removed", "starts empty"}},
	} {
		p := planEdit(t, 1, c.before.in(t, stocked), c.after.in(t, stocked), both)
		for _, danger := range p.Dangers {
			rig.Contains(t, danger.Text, append(c.says, "after a final snapshot")...)
		}
		wantBothRolled(t, p)
	}

	p := planEdit(t, 1, protectedStock, settings{db: "name: a, user: b, passwordVersion: 2"}.in(t, protectedStock), "stateful-replaced db")
	rig.Contains(t, p.text, "name changes and user changes", "starts empty", "stays in the account")
}

// wantBothRolled wants the deploy to replace the tasks of both services, so that nobody has to restart them.
func wantBothRolled(t *testing.T, p result) {
	t.Helper()
	rig.Equal(t, p.verdicts("api")+", "+p.verdicts("worker"), "stays rolled kept, stays rolled kept")
	for _, danger := range p.Dangers {
		rig.Equal(t, danger.Command, "")
	}
}

func TestServerThatAnOverrideReplacesAsksForARestart(t *testing.T) {
	const key = "overrides: {KmsKeyId: k}"
	p := planEdit(t, 1, stocked, settings{db: key, cache: key}.in(t, stocked), "stateful-replaced cache, stateful-replaced db")
	rig.Contains(t, p.Dangers[0].Text, "KmsKeyId changes", "starts empty", "keep the old address")
	rig.Equal(t, p.Dangers[0].Command, "holdfast restart api --env dev")
	rig.Equal(t, p.Dangers[1].Command, "holdfast restart api worker --env dev")
}

func TestRestartNamesAProcessOnlyIfItsServiceHasNoUse(t *testing.T) {
	before := edit(t, stocked, apiUses, apiUses+"    processes: {mail: {command: [a]}}\n",
		"uses: {DB: db}", "processes: {report: {command: [a], uses: {DB: db}}}")
	p := planEdit(t, 1, before, settings{db: "overrides: {KmsKeyId: k}"}.in(t, before), "stateful-replaced db")
	rig.Equal(t, p.Dangers[0].Command, "holdfast restart api worker/report --env dev")
}

func TestAnotherNameForARestoredDatabaseChangesOnlyItsURL(t *testing.T) {
	before, after := settings{db: "snapshot: one"}, settings{db: "snapshot: one, name: other"}
	p := planEdit(t, 1, before.in(t, stocked), after.in(t, stocked), "connection-changed db")
	wantBothRolled(t, p)
}

func TestNewPasswordIsOneDanger(t *testing.T) {
	for _, config := range []string{stocked, protectedStock} {
		after := settings{db: "passwordVersion: 2", cache: "passwordVersion: 2"}.in(t, config)
		wantBothRolled(t, planEdit(t, 1, config, after, "password-changed cache, password-changed db"))
	}
}

func TestStoreInUseCannotBeReplacedByOneWithOtherExports(t *testing.T) {
	const refused = "stateful-replaced orders, export-in-use orders, stateful-replaced uploads, export-in-use uploads"
	p := planEdit(t, 1, stocked, settings{orders: "fifo: true", uploads: "overrides: {BucketName: abc}"}.in(t, stocked), refused)
	rig.Contains(t, p.Dangers[0].Text, "fifo changes", "deleted with its messages")
	rig.Contains(t, p.Dangers[1].Text, apiStack, "another name")
	rig.Contains(t, p.Dangers[2].Text, "BucketName changes", "stays in the account")

	t.Log("the services cannot be deployed first if they import the new kind's exports")
	p = planEdit(t, 1, stocked, edit(t, stocked, `postgres: {version: "17"}`, "mysql: {}", "queue: {}", "bucket: {}"),
		"stateful-replaced db, export-in-use db, stateful-replaced orders, export-in-use orders")
	rig.Contains(t, p.Dangers[0].Text, "from postgres to mysql", "starts empty", "after a final snapshot")
	rig.Equal(t, p.Dangers[0].Command+p.Dangers[1].Command, "")

	p = planEdit(t, 1, stocked, edit(t, stocked, "queue: {}", "queue: {fifo: true}", ", ORDERS: orders", ""),
		"stateful-replaced orders, export-in-use orders")
	rig.Equal(t, p.Dangers[1].Command, "npx cdk deploy --exclusively dev/service-api")
}

func TestRenamedStoreIsADangerEvenIfItsDataStays(t *testing.T) {
	for config, fate := range map[string]string{stocked: "after a final snapshot", protectedStock: "stays in the account"} {
		after := strings.NewReplacer("  db:", "  main:", ": db", ": main", "  uploads:", "  files:", ": uploads", ": files").Replace(config)
		p := planEdit(t, 1, config, after, "stack-abandoned db, stack-abandoned uploads")
		rig.Contains(t, p.Dangers[0].Text, "api, worker will stop", "store main starts empty", "old name", fate)
		rig.Contains(t, p.Dangers[1].Text, "store files starts empty", "bucket stays")
	}
}

func TestDisabledStoreIsADangerEvenIfNothingUsesIt(t *testing.T) {
	before := edit(t, stocked, apiUses, "")
	p := planEdit(t, 1, before, before+"    stores: {uploads: {enabled: false}}\n", "stack-abandoned uploads")
	rig.Contains(t, p.text, "Delete the stack if")
}

func TestStoreCannotLeaveItsVPCOrTheSubnetItRunsIn(t *testing.T) {
	in := func(vpc, subnet string) string {
		return stocked + "    network: {existing: {id: " + vpc + ", cidr: 10.0.0.0/16, subnets: [" +
			"{zone: us-east-1a, public: subnet-0000000a, private: subnet-0000001a}, " +
			"{zone: us-east-1b, public: subnet-0000000b, private: " + subnet + "}]}}\n"
	}
	before := in("vpc-00000001", "subnet-0000001b")
	p := planEdit(t, 1, before, in("vpc-00000002", "subnet-0000002b"), "change-refused cache, change-refused db")
	rig.Contains(t, p.text, "another VPC", "snapshot")
	planEdit(t, 0, before, in("vpc-00000001", "subnet-0000002b"), "?change-refused cache, ?change-refused db")
}

func TestInterruptionOfAStoreIsANote(t *testing.T) {
	const both, database = "note interrupted cache, note interrupted db", "note interrupted db"
	for _, c := range []struct {
		before, after  settings
		findings, says string
	}{
		{settings{}, settings{db: "instanceType: m7g.large", cache: "nodeType: m7g.large"}, both, "db restarts, because of another instance type"},
		{settings{}, settings{db: `version: "18"`, cache: `version: "9.0"`}, both, "major upgrade cannot be undone"},
		{settings{}, settings{db: `version: "17.9"`}, database, "may refuse version 17.9"},
		{settings{db: `version: "17.9"`}, settings{db: `version: "17.10"`}, database, "restarts, because of version 17.10\n"},
		{settings{}, settings{db: "parameters: {max_connections: '50'}"}, database, "may restart, because of the change to its parameters"},
		{settings{db: "backupDays: 0"}, settings{}, database, "turning backups on"},
		{settings{}, settings{db: "instanceType: m7g.large, overrides: {ApplyImmediately: false}"}, database, "maintenance window"},
		{settings{}, settings{db: "storage: 40"}, "note change-refused db", "grown the disk"},
	} {
		rig.Contains(t, planEdit(t, 0, c.before.in(t, stocked), c.after.in(t, stocked), c.findings).text, c.says)
	}
}

func TestLowerVersionOrLessStorageIsRefused(t *testing.T) {
	lower := settings{db: `version: "16"`, cache: `version: "8.0"`}.in(t, stocked)
	rig.Contains(t, planEdit(t, 1, stocked, lower, "change-refused cache, change-refused db").text, "from 17 to 16", "from 8.2 to 8.0")
	rig.Contains(t, planEdit(t, 1, settings{db: "storage: 40"}.in(t, stocked), stocked, "change-refused db").text, "from 40 to 20 GiB")
}

func TestFirstReplicaAndFailoverTakeTwoDeploys(t *testing.T) {
	const unknown = "?change-refused cache"
	halfway, redundant := settings{cache: "replicas: 2, failover: false"}.in(t, stocked), settings{cache: "replicas: 2"}.in(t, stocked)
	for _, ends := range [][2]string{{stocked, redundant}, {redundant, stocked}} {
		rig.Contains(t, planEdit(t, 0, ends[0], ends[1], unknown).text, `"replicas: 2" and "failover: false"`)
		planEdit(t, 0, ends[0], halfway, "")
		planEdit(t, 0, halfway, ends[1], "")
	}
	planEdit(t, 0, stocked, protectedStock, unknown)
}

func TestStoreThatKeepsOrGuardsLessIsADanger(t *testing.T) {
	volatile := settings{cache: "eviction: volatile-lru", uploads: "expireAfterDays: 30"}
	all := settings{cache: "eviction: allkeys-lru", uploads: "expireAfterDays: 7"}
	const expiries = "expiry-added cache, expiry-added uploads"
	for _, c := range []struct {
		before, after settings
		findings      string
	}{
		{settings{}, volatile, expiries},
		{volatile, all, expiries},
		{
			settings{cache: "backupDays: 2"}, settings{"backupDays: 0", "backupDays: 1", "overrides: {MessageRetentionPeriod: 60}", "oldVersionDays: 3"},
			"retention-shortened cache, retention-shortened db, retention-shortened orders, expiry-added uploads, note interrupted db",
		},
		{
			settings{}, settings{db: "parameters: {rds.force_ssl: '0'}", uploads: "overrides: {VersioningConfiguration: {Status: Suspended}}"},
			"protection-removed db, protection-removed uploads, note interrupted db",
		},
	} {
		planEdit(t, 1, c.before.in(t, stocked), c.after.in(t, stocked), c.findings)
	}
	planEdit(t, 0, all.in(t, stocked), volatile.in(t, stocked), "")

	mysql := edit(t, stocked, `postgres: {version: "17"}`, "mysql: {}")
	open := edit(t, mysql, "mysql: {}", "mysql: {parameters: {require_secure_transport: 'OFF'}}")
	rig.Contains(t, planEdit(t, 1, mysql, open, "protection-removed db, note interrupted db").text, "without TLS")
}

func TestLiftingProtectionSpeaksOfEachStoreAndNotOfItsParts(t *testing.T) {
	p := planEdit(t, 1, protectedStock, stocked, "protection-removed cache, deletion-policy-weakened cache, "+
		"protection-removed db, deletion-policy-weakened db, protection-removed db, "+
		"protection-removed orders, deletion-policy-weakened orders, protection-removed uploads, ?change-refused cache")
	rig.Contains(t, p.text, "the database is deleted after a final snapshot", "the queue is deleted with its messages")
}

func TestOtherResourcesOfAStoresStackKeepTheirFindings(t *testing.T) {
	body := func(s settings) string {
		return synth.Config(t, s.in(t, stocked)).Stacks["shop-dev-store-db"].Body
	}
	before := edit(t, body(settings{}), `"Resources": {`, `"Resources": {"Mine": {"Type": "AWS::SecretsManager::Secret"},`)
	rig.Equal(t, between(t, before, body(settings{db: "passwordVersion: 2"}), "password-changed stateful-deleted").Dangers[1].Resource, "Mine")

	t.Log("a store's own password is no exception to the rule on generated secrets")
	p := edited(t, 1, body(settings{}), `"PasswordLength": 32`, `"PasswordLength": 30`)
	rig.Equal(t, kinds(p.Dangers), "stateful-replaced")
	rig.Contains(t, p.text, "GenerateSecretString")
}

func TestConditionalPropertyOfAServerIsSettledWhereAWSSaysHow(t *testing.T) {
	const database, cache = "AWS::RDS::DBInstance", "AWS::ElastiCache::ReplicationGroup"
	const replaced, open = "stateful-replaced", "stateful-may-be-replaced"
	for _, c := range []struct{ typeName, before, after, dangers, unknown string }{
		{database, `"MultiAZ": false, "AutoMinorVersionUpgrade": true`, `"MultiAZ": true, "StorageType": "gp3"`, "", ""},
		{database, `"AvailabilityZone": "a"`, `"AvailabilityZone": "b"`, replaced, ""},
		{database, `"AvailabilityZone": "a"`, `"MultiAZ": true`, "", ""},
		{database, ``, `"PerformanceInsightsKMSKeyId": "a"`, "", ""},
		{database, `"PerformanceInsightsKMSKeyId": "a"`, `"PerformanceInsightsKMSKeyId": "b"`, replaced, ""},
		{database, ``, `"SourceDBInstanceIdentifier": "a"`, replaced, ""},
		{database, `"DBSnapshotIdentifier": "a"`, ``, "", open},
		{database, `"DBSnapshotIdentifier": "a"`, `"DBSnapshotIdentifier": {"Ref": "Open"}`, "", open},
		{cache, ``, `"AuthToken": "a"`, replaced, ""},
		{cache, `"AuthToken": "a"`, `"AuthToken": "b"`, "password-changed", ""},
		{cache, `"AuthToken": "a"`, ``, "", open},
	} {
		p := between(t, holding(c.typeName, "", c.before), holding(c.typeName, "", c.after), c.dangers)
		rig.Equal(t, kinds(p.Unknown), c.unknown)
	}
}

func TestNewUserOfAnUnchangedStoreIsRolledOnlyForItsSecret(t *testing.T) {
	p := planEdit(t, 0, edit(t, stocked, "{DB: db}", "{}"), stocked, "")
	rig.Contains(t, p.text, "rolled because of secret DB.")
}
