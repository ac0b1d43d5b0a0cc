package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/test/sandbox"
)

// stocked has a store of each kind, and every kind of container that can use one.
const stocked = `
app: shop
registry: {region: us-east-1}
stores:
  db: {postgres: {}}
  cache: {valkey: {}}
  orders: {queue: {}}
  uploads: {bucket: {}}
services:
  api:
    image: {ecr: shop/api}
    count: 1
    uses:
      DATABASE_URL: db
      DB_HOST: {store: db, field: host}
      REDIS_URL: cache
      ORDERS_URL: orders
      UPLOADS: uploads
    preRelease: {command: [app, migrate]}
    postRelease: {command: [app, smoke]}
    jobs: {report: {schedule: "cron(0/10 * * * ? *)", command: [app, report]}}
    processes: {mail: {command: [app, mail]}}
    sidecars:
      pooler: {image: "example.com/pooler:1", uses: {DATABASE_URL: db}}
      agent: {image: "example.com/agent:1"}
  worker:
    image: {ecr: shop/api}
    uses: {NOTHING_ELSE: {store: uploads, access: read}}
environments:
  dev:
    region: us-east-1
` + operator

const (
	plainDatabase, plainCache = "db: {postgres: {}}", "cache: {valkey: {}}"
	plainPlace, workersUses   = "    region: us-east-1\n", "{NOTHING_ELSE: {store: uploads, access: read}}"
)

var storeNames = []string{"db", "cache", "orders", "uploads"}

func storeStack(name string) string { return "shop-dev-" + record.StoreStackID(name) }

// restocked returns the stocked shop with each text replaced by the one after it.
func restocked(t *testing.T, edits ...string) string {
	t.Helper()
	config := stocked
	for pair := range slices.Chunk(edits, 2) {
		config = rig.Edit(t, config, pair[0], pair[1])
	}
	return config
}

func protectedStock(t *testing.T, edits ...string) string {
	return restocked(t, append(edits, plainPlace, plainPlace+"    protected: true\n")...)
}

// stocking returns a deployed config with v1 released to api. No call may be denied.
func stocking(t *testing.T, config string) *world {
	t.Helper()
	w := newWorld(t, config)
	t.Cleanup(w.WantNothingUnmodelled)
	w.holdfast(0, "release api --image v1 --env dev")
	return w
}

func sole[V any](t *testing.T, list []V) V {
	t.Helper()
	rig.Equal(t, len(list), 1)
	return list[0]
}

// storeVariables returns what api's uses should give, going by the stores as they really are.
func (w *world) storeVariables(db, cache sandbox.DataStore) map[string]string {
	url := "postgresql://%s:%s@%s:%d/%s?sslmode=require"
	if db.Engine == "mysql" {
		url = "mysql://%s:%s@%s:%d/%s?ssl-mode=REQUIRED"
	}
	return map[string]string{
		"DATABASE_URL": fmt.Sprintf(url, db.User, db.Password, db.Host, db.Port, db.Name),
		"DB_HOST":      db.Host,
		"REDIS_URL":    fmt.Sprintf("rediss://%s:%s@%s:%d", cache.User, cache.Password, cache.Host, cache.Port),
		"ORDERS_URL":   "https://sqs.us-east-1.amazonaws.com/" + sandbox.Account + "/" + w.Output(storeStack("orders"), record.OutputStoreID),
		"UPLOADS":      w.Resource(storeStack("uploads"), "AWS::S3::Bucket").PhysicalID,
	}
}

func (w *world) wantVariables(task, container string, want map[string]string) {
	w.t.Helper()
	all, got := w.Variables(task, container), map[string]string{}
	for name := range want {
		got[name] = all[name]
	}
	rig.Equal(w.t, got, want)
}

// wantRestartedOn restarts api, and wants its new task to have the logins of these servers.
func (w *world) wantRestartedOn(db, cache sandbox.DataStore) {
	w.t.Helper()
	w.holdfast(0, "restart api --env dev")
	w.wantRunningOn(db, cache)
}

func (w *world) wantRunningOn(db, cache sandbox.DataStore) {
	w.t.Helper()
	task, want := sole(w.t, w.tasks(api)), w.storeVariables(db, cache)
	w.wantVariables(task, "app", want)
	w.wantVariables(task, "pooler", map[string]string{"DATABASE_URL": want["DATABASE_URL"]})
}

// recentTasks returns those of api's cluster that run or have stopped.
func (w *world) recentTasks() []types.Task {
	in := &ecs.DescribeTasksInput{Cluster: w.Service(api.StackName()).ClusterArn}
	for _, status := range []types.DesiredStatus{types.DesiredStatusRunning, types.DesiredStatusStopped} {
		in.Tasks = append(in.Tasks, rig.Must(w.ECS.ListTasks(ctx, &ecs.ListTasksInput{Cluster: in.Cluster, DesiredStatus: status}))(w.t).TaskArns...)
	}
	return rig.Must(w.ECS.DescribeTasks(ctx, in))(w.t).Tasks
}

func (w *world) commandOf(task types.Task) string {
	if task.Overrides != nil {
		for _, override := range task.Overrides.ContainerOverrides {
			if len(override.Command) > 0 {
				return strings.Join(override.Command, " ")
			}
		}
	}
	return strings.Join(w.TaskDefinition(*task.TaskDefinitionArn).ContainerDefinitions[0].Command, " ")
}

func TestEveryContainerThatUsesAStoreGetsItsRealLogin(t *testing.T) {
	for name, edits := range map[string][]string{
		"Fargate": nil,
		"MySQL":   {plainDatabase, "db: {mysql: {name: shop, user: owner}}"},
		"EC2 in bridge mode": {
			"    count: 1\n", "    count: 1\n    capacity: ec2\n    networkMode: bridge\n", plainPlace, plainPlace + "    ec2: {}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := stocking(t, restocked(t, edits...))
			rig.Contains(t, *w.Stack(api.StackName()).RoleARN, "shop-dev-release-")
			w.asOperator().holdfast(0, "run api --env dev -- app backfill")
			w.Advance(12 * time.Minute)

			want, commands := w.storeVariables(sole(t, w.Databases()), sole(t, w.Caches())), []string{}
			for _, task := range w.recentTasks() {
				if task.StartedAt == nil && task.StoppedAt == nil { // a job that has only just been launched
					continue
				}
				commands = append(commands, w.commandOf(task))
				w.wantVariables(*task.TaskArn, "app", want)
			}
			slices.Sort(commands)
			rig.Equal(t, slices.Compact(commands), []string{"", "app backfill", "app mail", "app migrate", "app report", "app smoke"})

			main := sole(t, w.tasks(api))
			w.wantVariables(main, "pooler", map[string]string{"DATABASE_URL": want["DATABASE_URL"], "REDIS_URL": ""})
			w.wantVariables(main, "agent", map[string]string{"DATABASE_URL": ""})
		})
	}
}

func TestTaskRoleMayDoWhatAccessSaysAndNoMore(t *testing.T) {
	const send, receive = "sqs:SendMessage ", "sqs:ReceiveMessage sqs:DeleteMessage sqs:ChangeMessageVisibility "
	const read, write = "s3:ListBucket s3:GetObject ", "s3:PutObject s3:DeleteObject s3:AbortMultipartUpload "
	const never = "sqs:PurgeQueue sqs:DeleteQueue sqs:SetQueueAttributes s3:DeleteObjectVersion s3:PutBucketAcl s3:DeleteBucket " +
		"s3:PutBucketPolicy s3:PutBucketVersioning s3:PutLifecycleConfiguration secretsmanager:GetSecretValue"
	for uses, want := range map[string]string{
		"{A: orders, B: uploads, C: db}":                                          send + receive + read + write,
		"{A: {store: orders, access: send}, B: {store: uploads, access: read}}":   send + read,
		"{A: {store: orders, access: receive}}":                                   receive,
		"{A: {store: orders, access: send}, B: {store: orders, access: receive}}": send + receive,
	} {
		t.Run(uses, func(t *testing.T) {
			w := newWorld(t, restocked(t, workersUses, uses))
			w.holdfast(0, "release worker --image v1 --env dev")
			definition := w.TaskDefinition(*w.Service(worker.StackName()).TaskDefinition)
			queues, bucket := "arn:aws:sqs:us-east-1:"+sandbox.Account+":", "arn:aws:s3:::"+w.Output(storeStack("uploads"), record.OutputStoreID)
			allowed := func(role string, resources ...string) (actions string) {
				for action := range strings.FieldsSeq(send + receive + read + write + never) {
					if slices.ContainsFunc(resources, func(resource string) bool { return w.Allows(role, action, resource) }) {
						actions += action + " "
					}
				}
				return actions
			}
			queue, deadLetters := w.Output(storeStack("orders"), record.OutputStoreID), w.Output(storeStack("orders"), record.OutputDeadLetters)
			secrets := []string{w.Output(storeStack("db"), record.OutputStoreSecret), w.Output(storeStack("cache"), record.OutputStoreSecret)}
			rig.Equal(t, allowed(*definition.TaskRoleArn, append(secrets, queues+queue, bucket, bucket+"/a/key")...), want)
			rig.Equal(t, allowed(*definition.TaskRoleArn, queues+path.Base(deadLetters), bucket+"-other", bucket+"-other/key"), "")
			rig.Equal(t, allowed(*definition.ExecutionRoleArn, secrets[1], queues+queue, bucket+"/a/key"), "")
		})
	}
}

func TestNoEditChangesAStoresLogin(t *testing.T) {
	w := stocking(t, stocked)
	db, cache := sole(t, w.Databases()), sole(t, w.Caches())
	for _, config := range []string{
		restocked(t, plainDatabase, "db: {postgres: {}, tags: {Team: data}}", plainCache, "cache: {valkey: {}, tags: {Team: data}}"),
		restocked(t,
			plainDatabase, `db: {postgres: {instanceType: m7g.large, parameters: {work_mem: "8192"}}, alarms: true}`,
			plainCache, `cache: {valkey: {nodeType: m7g.large, replicas: 1, parameters: {timeout: "60"}}, alarms: true}`),
		protectedStock(t),
		stocked,
	} {
		w.DeployConfig(config)
		w.wantRestartedOn(db, cache)
		w.wantRestartedOn(sole(t, w.Databases()), sole(t, w.Caches()))
	}
	rig.Equal(t, sole(t, w.Databases()), db)
	rig.Equal(t, sole(t, w.Caches()), cache)
}

func TestAnotherUserLeavesTheStoresStacksAlone(t *testing.T) {
	w := stocking(t, stocked)
	w.DeployConfig(restocked(t, workersUses, "{A: db, B: cache, C: {store: orders, field: name}, D: uploads}"))
	w.holdfast(0, "release worker --image v1 --env dev")
	w.wantVariables(w.tasks(worker)[0], "app", map[string]string{"A": w.Variables(sole(t, w.tasks(api)), "app")["DATABASE_URL"]})
	for _, name := range storeNames {
		rig.Equal(t, w.Stack(storeStack(name)).StackStatus, "CREATE_COMPLETE")
	}
}

func TestPasswordVersionChangesTheServerAndItsURLTogether(t *testing.T) {
	w := stocking(t, stocked)
	db, cache := sole(t, w.Databases()), sole(t, w.Caches())
	second := restocked(t, plainDatabase, "db: {postgres: {passwordVersion: 2}}", plainCache, "cache: {valkey: {passwordVersion: 2}}")

	for _, name := range []string{"db", "cache"} { // the server has its new password by the time that this fails
		w.FailResource(func(_, id, _ string, op sandbox.Operation) error {
			if strings.Contains(id, "Connection") && op == sandbox.Update {
				return errors.New("made to fail")
			}
			return nil
		})
		rig.Equal(t, w.tryStore(name, second), "UPDATE_ROLLBACK_COMPLETE")
	}
	w.FailResource(nil)
	rig.Equal(t, append(w.Databases(), w.Caches()...), []sandbox.DataStore{db, cache})
	w.wantRestartedOn(db, cache)

	w.DeployConfig(second)
	newDB, newCache := sole(t, w.Databases()), sole(t, w.Caches())
	rig.Equal(t, []string{newDB.ID, newCache.ID}, []string{db.ID, cache.ID})
	rig.Lacks(t, newDB.Password+" "+newCache.Password, db.Password, cache.Password)
	w.wantRunningOn(newDB, newCache)
}

// tryStore deploys one store's stack from a config, and returns the status in which it ends.
func (w *world) tryStore(name, config string) string {
	w.t.Helper()
	rig.Must(w.StartDeploy(storeStack(name), synth.Config(w.t, config).Stacks[storeStack(name)].Body))(w.t)
	return w.Settle(storeStack(name))
}

var restoring = []string{plainDatabase, "db: {postgres: {snapshot: monday}}", plainCache, "cache: {valkey: {snapshot: tuesday}}"}

// restore takes a snapshot of each server and deploys the config that names them. It returns the servers from before.
func (w *world) restore(config string) (db, cache sandbox.DataStore) {
	db, cache = sole(w.t, w.Databases()), sole(w.t, w.Caches())
	rig.Check(w.t, errors.Join(w.TakeSnapshot(db.ID, "monday"), w.TakeSnapshot(cache.ID, "tuesday")))
	w.DeployConfig(config)
	return db, cache
}

// finalSnapshots returns the servers of which CloudFormation has left a snapshot.
func (w *world) finalSnapshots() (of []sandbox.DataStore) {
	for _, snapshot := range w.Snapshots() {
		if strings.HasPrefix(snapshot.ID, "shop-dev-") {
			of = append(of, snapshot.Of)
		}
	}
	slices.SortFunc(of, func(a, b sandbox.DataStore) int { return strings.Compare(a.Engine, b.Engine) })
	return of
}

func TestSnapshotReplacesAServerAndLeavesOneOfTheOld(t *testing.T) {
	w := stocking(t, stocked)
	oldDB, oldCache := w.restore(restocked(t, restoring...))
	db, cache := sole(t, w.Databases()), sole(t, w.Caches())
	rig.Equal(t, []string{db.RestoredFrom, cache.RestoredFrom}, []string{"monday", "tuesday"})
	rig.Lacks(t, db.Host+" "+cache.Host, oldDB.Host, oldCache.Host)
	rig.Equal(t, w.finalSnapshots(), []sandbox.DataStore{oldDB, oldCache})
	w.wantRunningOn(db, cache)
}

func TestRestoreInAProtectedEnvironmentKeepsTheOldServers(t *testing.T) {
	w := stocking(t, protectedStock(t))
	oldDB, oldCache := w.restore(protectedStock(t, restoring...))
	rig.Equal(t, []sandbox.DataStore{w.Databases()[0], w.Caches()[0]}, []sandbox.DataStore{oldDB, oldCache})
	w.wantRunningOn(sole(t, w.Databases()[1:]), sole(t, w.Caches()[1:]))
}

func TestMissingSnapshotLosesNothing(t *testing.T) {
	w := stocking(t, stocked)
	db, cache := sole(t, w.Databases()), sole(t, w.Caches())
	for _, name := range []string{"db", "cache"} {
		rig.Equal(t, w.tryStore(name, restocked(t, restoring...)), "UPDATE_ROLLBACK_COMPLETE")
	}
	rig.Equal(t, append(w.Databases(), w.Caches()...), []sandbox.DataStore{db, cache})
	w.wantRestartedOn(db, cache)
}

func TestDeletedStacksLeaveTheData(t *testing.T) {
	for name, config := range map[string]string{"unprotected": stocked, "protected": protectedStock(t)} {
		t.Run(name, func(t *testing.T) {
			w := stocking(t, config)
			servers := append(w.Databases(), w.Caches()...)
			variables, dbSecret := w.storeVariables(servers[0], servers[1]), w.Output(storeStack("db"), record.OutputStoreSecret)
			for _, stack := range []string{api.StackName(), worker.StackName()} {
				w.Destroy(stack)
			}
			for _, store := range storeNames {
				w.Destroy(storeStack(store))
			}

			rig.Contains(t, strings.Join(w.Buckets(), " "), variables["UPLOADS"])
			admin := w.Config(sandbox.Caller{})
			_, sendErr := sqs.NewFromConfig(admin).SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: new(variables["ORDERS_URL"]), MessageBody: new("order")})
			secret, readErr := secretsmanager.NewFromConfig(admin).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &dbSecret})
			if name == "protected" {
				rig.Equal(t, append(w.Databases(), w.Caches()...), servers)
				rig.Check(t, errors.Join(sendErr, readErr))
				rig.Contains(t, *secret.SecretString, variables["DATABASE_URL"])
			} else {
				rig.Equal(t, len(w.Databases())+len(w.Caches()), 0)
				rig.Equal(t, w.finalSnapshots(), servers)
				rig.Refused(t, sendErr, "QueueDoesNotExist")
				rig.Refused(t, readErr, "ResourceNotFoundException")
			}

			for _, store := range storeNames { // nothing that has stayed is in the way
				rig.Equal(t, w.tryStore(store, config), "CREATE_COMPLETE")
			}
		})
	}
}

func TestChangeOfKindFailsWhileInUseAndLosesNothing(t *testing.T) {
	w := stocking(t, stocked)
	db, cache := sole(t, w.Databases()), sole(t, w.Caches())
	changed := restocked(t, plainDatabase, "db: {mysql: {}}", plainCache, "cache: {postgres: {}}", "orders: {queue: {}}", "orders: {bucket: {}}")
	for _, name := range []string{"db", "cache", "orders"} {
		rig.Equal(t, w.tryStore(name, changed), "UPDATE_ROLLBACK_COMPLETE")
		events := rig.Must(w.CFN.DescribeStackEvents(ctx, &cloudformation.DescribeStackEventsInput{StackName: new(storeStack(name))}))(t)
		rig.Contains(t, string(rig.Must(json.Marshal(events))(t)), "in use by "+api.StackName())
	}
	rig.Equal(t, append(w.Databases(), w.Caches()...), []sandbox.DataStore{db, cache})
	w.wantRestartedOn(db, cache)
}
