package templates

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"

	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/stacks"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
	"github.com/holdfast/holdfast/workload"
)

const (
	databaseType = "AWS::RDS::DBInstance"
	cacheType    = "AWS::ElastiCache::ReplicationGroup"
	secretType   = "AWS::SecretsManager::Secret"
	alarmType    = "AWS::CloudWatch::Alarm"

	plainStores = "db: {postgres: {}}, my: {mysql: {}}, cache: {valkey: {}}, orders: {queue: {}}, uploads: {bucket: {}}"
	tunedStores = `
  db: {alarms: true, tags: {Backup: daily}, postgres: {version: "17.9", instanceType: db.m7g.large, storage: 600, zones: 2, backupDays: 0,
    parameters: {work_mem: 8192}, overrides: {EnablePerformanceInsights: true, DBInstanceClass: db.m99g.large}}},
  my: {mysql: {snapshot: before-the-move, name: shop, user: owner, maxStorage: 20, parameters: {a: "${AWS::Region}"},
    overrides: {KmsKeyId: "arn:aws:kms:us-east-1:111111111111:key/a"}}},
  cache: {alarms: true, valkey: {version: "9.0", replicas: 2, eviction: allkeys-lru, snapshot: last, passwordVersion: 2}},
  jobs: {alarms: true, valkey: {replicas: 1, failover: false, nodeType: r6gd.xlarge}},
  orders: {alarms: true, queue: {fifo: true, visibilityTimeout: 5m, tries: 3, overrides: {KmsMasterKeyId: alias/own}}},
  uploads: {bucket: {expireAfterDays: 30, cors: {origins: ["https://*.example.com"]},
    overrides: {LifecycleConfiguration: {Rules: [{Id: tmp, Prefix: tmp/, Status: Enabled, ExpirationInDays: 1}]}}}}`
	users = `
  web: {image: {ecr: shop/web}, uses: {URL: db, HOST: {store: db, field: host}, FILES: {store: uploads, access: read}, OUT: {store: orders, access: send}},
    sidecars: {pool: {uses: {CACHE: cache}}}, processes: {mail: {uses: {HOST: null}}}},
  worker: {image: {ecr: shop/web}, uses: {FILES: uploads, IN: {store: orders, access: receive, field: name}},
    scaling: {max: 5, queue: {store: orders, messagesPerTask: 10}}},
  a: {image: {ecr: shop/web}, capacity: ec2, networkMode: bridge, uses: {URL: db}},
  b: {image: {ecr: shop/web}, capacity: ec2, networkMode: host, uses: {URL: db}}`
	withInstances = "ec2: {max: 2}"
)

func storesConfig(stores, services, environment string) string {
	return fmt.Sprintf("app: shop\nregistry: {region: us-east-1}\nstores: {%s}\nservices: {%s}\nenvironments: {dev: {region: us-east-1, %s}}\n", stores, services, environment)
}

// storeStacks returns the stacks of such a config by their ids.
func storeStacks(t *testing.T, stores, services, environment string) map[string]synth.Stack {
	all := map[string]synth.Stack{}
	for name, stack := range synth.Config(t, storesConfig(stores, services, environment)).Stacks {
		all[strings.TrimPrefix(name, "shop-dev-")] = stack
	}
	return all
}

func TestStoresWithNoSettingsAreSmallPrivateAndEncrypted(t *testing.T) {
	s := storeStacks(t, plainStores, "", withInstances)
	for store, tls := range map[string]string{"store-db": "rds.force_ssl: 1", "store-my": "require_secure_transport: 1"} {
		rig.Contains(t, s[store].Props(t, databaseType).Compact(), "db.t4g.micro", "MultiAZ: false", "PubliclyAccessible: false",
			"StorageEncrypted: true", "BackupRetentionPeriod: 7", "AllocatedStorage: 20", "MaxAllocatedStorage: 1000", "{{resolve:secretsmanager:")
		rig.Contains(t, s[store].Props(t, "AWS::RDS::DBParameterGroup").Compact(), tls)
	}
	rig.Contains(t, s["store-cache"].Props(t, cacheType).Compact(), "cache.t4g.micro", "NumCacheClusters: 1", "ClusterMode: disabled",
		"AtRestEncryptionEnabled: true", "TransitEncryptionEnabled: true", "{{resolve:secretsmanager:")
	rig.Contains(t, s["store-cache"].Body, "noeviction", "rediss://default:")
	rig.Contains(t, all(s["store-orders"], "AWS::SQS::Queue"), "maxReceiveCount: 5", "SqsManagedSseEnabled: true")
	bucket := s["store-uploads"].Props(t, "AWS::S3::Bucket").Compact()
	rig.Contains(t, bucket, "RestrictPublicBuckets: true", "VersioningConfiguration: {Status: Enabled}", "AES256")
	rig.Lacks(t, bucket, "Expiration")
	rig.Contains(t, all(s["store-orders"], "AWS::SQS::QueuePolicy")+all(s["store-uploads"], "AWS::S3::BucketPolicy"), "aws:SecureTransport")
}

func TestEachKeyOfAStoreReachesItsResource(t *testing.T) {
	s := storeStacks(t, tunedStores, "", withInstances)
	rig.Contains(t, s["store-db"].Props(t, databaseType).Compact(), "EngineVersion: 17.9", "AutoMinorVersionUpgrade: false", "db.m99g.large", "MultiAZ: true",
		"AllocatedStorage: 600", "MaxAllocatedStorage: 1200", "BackupRetentionPeriod: 0", "EnablePerformanceInsights: true", "{Key: Backup, Value: daily}")
	rig.Contains(t, s["store-db"].Props(t, "AWS::RDS::DBParameterGroup").Compact(), "postgres17", "rds.force_ssl: 1", "work_mem: 8192")

	restored := s["store-my"].Props(t, databaseType).Compact()
	rig.Contains(t, restored, "DBSnapshotIdentifier: before-the-move", "MasterUserPassword")
	rig.Lacks(t, restored, "DBName", "MasterUsername", "StorageEncrypted", "KmsKeyId", "MaxAllocatedStorage")
	rig.Contains(t, s["store-my"].Body, "mysql://owner:", ":3306/shop?ssl-mode=REQUIRED")

	rig.Contains(t, s["store-cache"].Props(t, cacheType).Compact(), "NumCacheClusters: 3", "MultiAZEnabled: true", "SnapshotName: last")
	rig.Contains(t, s["store-cache"].Body, "valkey9", "allkeys-lru", "/password/2")
	rig.Contains(t, s["store-jobs"].Props(t, cacheType).Compact(), "NumCacheClusters: 2", "AutomaticFailoverEnabled: false", "DataTieringEnabled: true")
	queues := all(s["store-orders"], "AWS::SQS::Queue")
	rig.Contains(t, queues, "VisibilityTimeout: 300", "maxReceiveCount: 3")
	rig.Equal(t, strings.Count(queues, "FifoQueue: true"), 2)
	rig.Equal(t, strings.Count(queues, "SqsManagedSseEnabled"), 1)
	rig.Contains(t, s["store-uploads"].Props(t, "AWS::S3::Bucket").Compact(), "ExpirationInDays: 30", "NoncurrentDays: 30", "Prefix: tmp/", "https://*.example.com")
}

func TestAlarmsOfStoresGoToTheAlertsTopic(t *testing.T) {
	s := storeStacks(t, tunedStores, "", withInstances)
	for store, metrics := range map[string][]string{
		"db": {"FreeStorageSpace", "CPUUtilization"}, "my": nil, "cache": {"SwapUsage"},
		"jobs": {"DatabaseMemoryUsagePercentage"}, "orders": {"ApproximateNumberOfMessagesVisible"},
	} {
		alarms := s["store-"+store].Resources(alarmType)
		rig.Equal(t, len(alarms), len(metrics))
		for i, alarm := range alarms {
			rig.Contains(t, alarm.Compact(), "MetricName: "+metrics[i], "ControllerAlerts")
		}
	}
	rig.Contains(t, all(s["store-orders"], alarmType), "QueueDeadLetters")
	rig.Contains(t, all(s["store-jobs"], alarmType), "-001", "-006")
}

func TestNoEditChangesHowAPasswordIsMade(t *testing.T) {
	recipe := func(s synth.Stack) string {
		password := s.Resources(secretType)[0]
		return password.Key + password.Get("Properties", "GenerateSecretString").Compact()
	}
	// Deployed stores have exactly this. Any other text would give each of them a new password in its secret alone.
	const want = "PostgresPasswordFAB6E666{ExcludePunctuation: true, PasswordLength: 32}"
	rig.Equal(t, recipe(storeStacks(t, plainStores, "", withInstances)["store-db"]), want)
	rig.Equal(t, recipe(storeStacks(t, tunedStores, "", withInstances)["store-db"]), want)
}

func TestUsersChangeNothingInTheStacksThatTheyShare(t *testing.T) {
	alone, used := storeStacks(t, plainStores, "", withInstances), storeStacks(t, plainStores, users, withInstances)
	for _, id := range []string{"store-db", "store-cache", "store-orders", "store-uploads", "network", "cluster"} {
		rig.Equal(t, used[id].Body, alone[id].Body)
	}
}

func TestUsesGivesTheVariableTheRuleAndNoMoreRightsThanAsked(t *testing.T) {
	s := storeStacks(t, plainStores, users, withInstances)
	web, worker := s["service-web"], s["service-worker"]
	task := func(process string) string {
		return web.Get("Resources", specOf(t, web).Of(process).TaskDefinitionID).Compact()
	}
	rig.Contains(t, task(""), ":url::", ":host::", "Name: CACHE", "Name: FILES", "Name: OUT")
	rig.Contains(t, task("mail"), ":url::", "Name: CACHE", "Name: FILES", "Name: OUT")
	rig.Lacks(t, task("mail"), ":host::")

	rules := web.Resources(ingressType)
	rig.Equal(t, len(rules), 2)
	rig.Contains(t, all(web, ingressType), "ToPort: 5432", "ToPort: 6379")
	for _, waiter := range append(web.Resources(serviceType), web.Get("Resources", string(record.FirstGate))) {
		rig.Contains(t, waiter.Get("DependsOn").Compact(), rules[0].Key, rules[1].Key)
	}

	rig.Contains(t, all(web, policyType), "secretsmanager:GetSecretValue", "s3:GetObject", "sqs:SendMessage")
	rig.Lacks(t, all(web, policyType), "s3:PutObject", "s3:DeleteObject", "sqs:ReceiveMessage")
	rig.Contains(t, all(worker, policyType), "s3:PutObject", "s3:DeleteObject", "sqs:DeleteMessage")
	rig.Lacks(t, all(worker, policyType), "secretsmanager", "s3:DeleteObjectVersion", "s3:DeleteObject*", "sqs:SendMessage")
	rig.Contains(t, all(worker, "AWS::ApplicationAutoScaling::ScalingPolicy"), "shop-dev-store-orders:")
	rig.Equal(t, len(worker.Resources(ingressType)), 0)

	// EC2 would keep one of the rules of two services on the same instances, and either could delete it.
	rig.Equal(t, len(s["service-a"].Resources(ingressType))+len(s["service-b"].Resources(ingressType)), 0)
	rig.Contains(t, s["store-db"].Props(t, ingressType).Get("SourceSecurityGroupId").Compact(), "FleetSecurityGroup")
}

func TestWhatStaysOfADeletedOrReplacedStore(t *testing.T) {
	policies := func(s synth.Stack, resourceType string) (found string) {
		for _, r := range s.Resources(resourceType) {
			found += r.Get("DeletionPolicy").String() + "/" + r.Get("UpdateReplacePolicy").String()
		}
		return found
	}
	const stays = "RetainExceptOnCreate/Retain"
	s := storeStacks(t, plainStores, "", withInstances)
	rig.Equal(t, policies(s["store-db"], databaseType), "Snapshot/Snapshot")
	rig.Equal(t, policies(s["store-cache"], cacheType), "Snapshot/Snapshot")
	rig.Equal(t, policies(s["store-uploads"], "AWS::S3::Bucket")+policies(s["store-uploads"], "AWS::S3::BucketPolicy"), stays+stays)

	for id, stack := range storeStacks(t, plainStores, "", "protected: true") {
		for _, r := range stack.Get("Resources").All() {
			want := stays
			if r.Get("Properties", "GenerateSecretString") != nil {
				want = "RetainExceptOnCreate/Delete" // only a new password replaces it
			}
			if strings.HasPrefix(id, "store-") && r.Get("Type").String() != "AWS::CDK::Metadata" {
				rig.Equal(t, r.Key+" "+r.Get("DeletionPolicy").String()+"/"+r.Get("UpdateReplacePolicy").String(), r.Key+" "+want)
			}
		}
	}
}

func TestProtectedStoresSpanTwoZonesFromTheirFirstDeploy(t *testing.T) {
	text := storesConfig(plainStores, "", "protected: true")
	t.Setenv("CDK_CONTEXT_JSON", `{"config": "`+rig.WriteFile(t, "holdfast.yaml", text)+`", "protected": "false"}`)
	cfg := rig.Must(stacks.LoadConfig())(t)
	t.Setenv("CDK_CONTEXT_JSON", "{}") // before Node may start and copy it
	for protection, assembly := range map[bool]synth.Assembly{true: synth.Config(t, text), false: synth.App(t, func(app awscdk.App) { stacks.New(app, cfg) })} {
		rig.Contains(t, assembly.Stacks["shop-dev-store-db"].Props(t, databaseType).Compact(), "MultiAZ: true", fmt.Sprint("DeletionProtection: ", protection))
		rig.Contains(t, assembly.Stacks["shop-dev-store-cache"].Props(t, cacheType).Compact(), "NumCacheClusters: 2", "MultiAZEnabled: true")
	}
}

func TestStoresFitEachNetwork(t *testing.T) {
	const existing = `network: {tasks: public, existing: {id: vpc-0123abcd, cidr: 10.0.0.0/16, subnets: [
  {zone: us-east-1a, public: subnet-00000001, private: subnet-0000000a}, {zone: us-east-1b, public: subnet-00000002, private: subnet-0000000b}]}}`
	subnets := func(s map[string]synth.Stack) string {
		return s["store-db"].Props(t, "AWS::RDS::DBSubnetGroup").Get("SubnetIds").Compact() +
			s["store-cache"].Props(t, "AWS::ElastiCache::SubnetGroup").Get("SubnetIds").Compact()
	}
	rig.Equal(t, subnets(storeStacks(t, plainStores, "", existing)), strings.Repeat("[subnet-0000000a, subnet-0000000b]", 2))

	public := storeStacks(t, plainStores, "", "network: {tasks: public, nat: none}")
	rig.Equal(t, strings.Count(subnets(public), "Private"), 4)
	rig.Lacks(t, public["network"].Body, ".sqs")

	isolated := storeStacks(t, plainStores+", more: {queue: {}}", "", "network: {nat: none}")
	rig.Contains(t, isolated["network"].Body, ".secretsmanager", ".s3")
	rig.Equal(t, strings.Count(isolated["network"].Body, `.sqs"`), 1)
}

func TestUseInGoReachesProcessesOfBeforeAndAfter(t *testing.T) {
	stack := ownStack(t, func(o own) {
		database := constructs.NewDatabase(o.stack, "Db", &constructs.DatabaseProps{ServerProps: constructs.ServerProps{Vpc: o.props.Cluster.Vpc()}})
		o.props.Uses = map[string]constructs.Use{"FILES": {Store: constructs.NewBucket(o.stack, "Files", nil)}}
		service := o.service()
		before := service.AddProcess("before", nil)
		service.Use("DATABASE_URL", constructs.Use{Store: database})
		before.Use("ONLY_HERE", constructs.Use{Store: constructs.NewQueue(o.stack, "Orders", nil)})
		service.AddProcess("after", nil)
	})
	for variable, want := range map[string]int{"FILES": 3, "DATABASE_URL": 3, "ONLY_HERE": 1} {
		rig.Equal(t, strings.Count(all(stack, taskType), "Name: "+variable), want)
	}
	rig.Equal(t, len(stack.Resources(ingressType)), 1)
}

func TestStoreOrUseThatCannotWorkIsRefusedInGo(t *testing.T) {
	queue := func(o own) constructs.Use { return constructs.Use{Store: constructs.NewQueue(o.stack, "Orders", nil)} }
	for want, build := range map[string]func(own){
		"Vpc: missing": func(o own) { constructs.NewCache(o.stack, "Cache", nil) },
		"never public": func(o own) {
			where := constructs.ServerProps{Vpc: o.props.Cluster.Vpc(), Subnets: &awsec2.SubnetSelection{SubnetType: awsec2.SubnetType_PUBLIC}}
			constructs.NewDatabase(o.stack, "Db", &constructs.DatabaseProps{ServerProps: where})
		},
		"Tries: -1": func(o own) {
			constructs.NewQueue(o.stack, "Q", &constructs.QueueProps{Queue: workload.Queue{Tries: -1}})
		},
		"Uses.A.Store: miss": func(o own) { o.service().Use("A", constructs.Use{}) },
		"Uses.A.Access":      func(o own) { o.service().Use("A", constructs.Use{Store: queue(o).Store, Access: workload.Read}) },
		"A is also under env": func(o own) {
			o.props.Env = map[string]string{"A": "a"}
			o.service().Use("A", queue(o))
		},
		"names a store already": func(o own) {
			o.props.Uses = map[string]constructs.Use{"A": queue(o)}
			o.service().Use("A", o.props.Uses["A"])
		},
	} {
		t.Run(want, func(t *testing.T) { rig.Contains(t, fmt.Sprint(tryOwn(t, build)), want) })
	}
}

func TestStoreLabelHasOnlyCharactersThatECSTakes(t *testing.T) {
	s := storeStacks(t, "db: {postgres: {passwordVersion: 2}}",
		`web: {image: {ecr: shop/web}, uses: {"Db:Url": db, Db/Url: db, DB_URL: db, db.url: db}}`, "")
	var labels []string
	for _, label := range s["service-web"].Props(t, "AWS::ECS::TaskDefinition").Get("ContainerDefinitions").Children[0].Get("DockerLabels").All() {
		labels = append(labels, strings.TrimPrefix(label.Key, "holdfast.uses."))
	}
	slices.Sort(labels)
	rig.Equal(t, strings.Join(labels, " "), "DB_URL Db-2fUrl Db-3aUrl db.url")
}
