package constructs

import (
	"cmp"
	"maps"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsec2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsrds"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/workload"
)

// DatabaseProps describe a [Database]. Only the Vpc is required.
type DatabaseProps struct {
	ServerProps
	// Engine is workload.Postgres, the default, or workload.MySQL.
	Engine workload.Kind
	// Database is the version, size, backups and the like.
	workload.Database
}

// A Database is an encrypted RDS instance in private subnets, which takes only TLS and has a generated password.
type Database struct {
	base.Construct
	Server
	// Instance is the CDK's instance.
	Instance awsrds.DatabaseInstanceBase

	settings workload.Database
}

// NewDatabase adds a database to a stack.
func NewDatabase(scope base.Construct, id string, props *DatabaseProps) *Database {
	p := orZero(props)
	kind := cmp.Or(p.Engine, workload.Postgres)
	d := &Database{Server: newServer(kind)}
	base.NewConstruct_Override(d, scope, &id)
	if kind != workload.Postgres && kind != workload.MySQL {
		fail(d, "Engine: %q is not a database's; use workload.Postgres or workload.MySQL", kind)
	}
	d.settings = p.WithDefaults(kind, p.Protected)
	d.build(d, p.ServerProps, d.settings.PasswordVersion, mistakesOf(d.settings.Check(kind)))

	d.Instance = d.newInstance(p.ServerProps)
	overrides := maps.Clone(p.Overrides)
	if p.Snapshot != "" {
		delete(overrides, "KmsKeyId") // it keeps the snapshot's key
	}
	addOverride(d.Instance, schema.Database, overrides)
	scheme, query := "postgresql", "sslmode=require"
	if kind == workload.MySQL {
		scheme, query = "mysql", "ssl-mode=REQUIRED"
	}
	d.login = loginOf(d.settings.PasswordVersion, p.Snapshot)
	if usual := (workload.Database{}).WithDefaults(kind, p.Protected); d.settings.Name != usual.Name || d.settings.User != usual.User {
		d.login = strings.TrimSpace(d.login + " " + d.settings.User + "/" + d.settings.Name)
	}
	d.publish(scheme, d.settings.User, *d.Instance.DbInstanceEndpointAddress(), d.settings.Name, query)
	return d
}

// engine also returns the parameter that makes it refuse a connection without TLS.
func (d *Database) engine() (engine awsrds.IInstanceEngine, requiresTLS string) {
	version, major := &d.settings.Version, jsii.String(d.settings.MajorVersion(d.kind))
	if d.kind == workload.MySQL {
		return awsrds.DatabaseInstanceEngine_Mysql(&awsrds.MySqlInstanceEngineProps{Version: awsrds.MysqlEngineVersion_Of(version, major)}), "require_secure_transport"
	}
	return awsrds.DatabaseInstanceEngine_Postgres(&awsrds.PostgresInstanceEngineProps{Version: awsrds.PostgresEngineVersion_Of(version, major, nil)}), "rds.force_ssl"
}

func (d *Database) newInstance(p ServerProps) awsrds.DatabaseInstance {
	s := d.settings
	engine, requiresTLS := d.engine()
	followsMinors := s.Version == s.MajorVersion(d.kind) // a template that names one would be wrong once RDS had moved on
	instance := awsrds.NewDatabaseInstance(d, jsii.String("Instance"), &awsrds.DatabaseInstanceProps{
		Engine: engine, InstanceType: awsec2.NewInstanceType(jsii.String(strings.TrimPrefix(s.InstanceType, "db."))),
		ParameterGroup: awsrds.NewParameterGroup(d, jsii.String("Parameters"), &awsrds.ParameterGroupProps{
			Engine: engine, Parameters: stringMap(merged(map[string]string{requiresTLS: "1"}, s.Parameters)), RemovalPolicy: d.parts,
		}),
		AutoMinorVersionUpgrade: &followsMinors, AllowMajorVersionUpgrade: jsii.Bool(true),

		Vpc: p.Vpc, SecurityGroups: &[]awsec2.ISecurityGroup{d.SecurityGroup}, PubliclyAccessible: jsii.Bool(false), MultiAz: jsii.Bool(s.Zones == 2),
		SubnetGroup: awsrds.NewSubnetGroup(d, jsii.String("Subnets"), &awsrds.SubnetGroupProps{
			Description: jsii.String("The subnets of a Holdfast store"), Vpc: p.Vpc, VpcSubnets: d.subnets, RemovalPolicy: d.parts,
		}),
		Credentials: awsrds.Credentials_FromPassword(&s.User, d.password), DatabaseName: &s.Name,

		StorageType: awsrds.StorageType_GP3, StorageEncrypted: jsii.Bool(true),
		AllocatedStorage: jsii.Number(s.Storage), MaxAllocatedStorage: only(s.MaxStorage > s.Storage, jsii.Number(s.MaxStorage)),
		BackupRetention: awscdk.Duration_Days(optionalNumber(s.BackupDays)), DeleteAutomatedBackups: jsii.Bool(false),
		DeletionProtection: &p.Protected, RemovalPolicy: removal(p.Protected, awscdk.RemovalPolicy_SNAPSHOT),
	})
	resource := instance.Node().DefaultChild().(awsrds.CfnDBInstance)
	acknowledge(instance, "E9006", "RDS takes a major version alone, and versions that are newer than the validator's list.")
	if followsMinors { // which cfn-lint takes for an unknown or a retired version
		resource.AddMetadata(jsii.String("cfn-lint"), map[string]map[string][]string{"config": {"ignore_checks": {"E3691", "W3691"}}})
	}
	if s.Overrides["DBInstanceClass"] != nil {
		for _, rule := range []string{"E3025", "E3062"} {
			acknowledge(instance, rule, "The override is for a size that is newer than the validator's list.")
		}
	}
	if s.Snapshot != "" {
		// The snapshot decides these three. CloudFormation sets the password once it has restored it.
		resource.SetDbSnapshotIdentifier(&s.Snapshot)
		for _, property := range []string{"DBName", "MasterUsername", "StorageEncrypted"} {
			resource.AddPropertyDeletionOverride(&property)
		}
	}
	return instance
}

// AddAlarms adds alarms on a disk that is nearly full and on CPU above 90 %, and sends them to a topic.
func (d *Database) AddAlarms(topic awssns.ITopic) {
	lowStorage := awscloudwatch.NewAlarm(d, jsii.String("LowStorage"), &awscloudwatch.AlarmProps{
		AlarmDescription: jsii.String("The database's disk is nearly full. Raise maxStorage, or storage."),
		Metric:           d.Instance.MetricFreeStorageSpace(&awscloudwatch.MetricOptions{Statistic: jsii.String("Minimum")}),
		// RDS grows a disk once a tenth of it is free, so half of that means that it has not.
		Threshold: jsii.Number(float64(d.settings.Storage) * (1 << 30) / 20), EvaluationPeriods: jsii.Number(3),
		ComparisonOperator: awscloudwatch.ComparisonOperator_LESS_THAN_THRESHOLD, TreatMissingData: awscloudwatch.TreatMissingData_NOT_BREACHING,
	})
	highCPU := newAlarm(d, "HighCpu", "The database has used over 90 % of its CPU for 15 minutes.", d.Instance.MetricCPUUtilization(nil), 90, 3)
	notify(topic, lowStorage, highCPU)
}
