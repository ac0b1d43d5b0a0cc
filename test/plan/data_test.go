package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/synth"
)

// holding returns a template with one resource, R, beside one that never changes.
func holding(typeName, attributes, properties string) string {
	return fmt.Sprintf(`{"Parameters": {"Open": {"Type": "String"}}, "Conditions": {"Never": {"Fn::Equals": [1, 2]}},
	"Resources": {"Fixed": {"Type": "AWS::Lambda::Function"}, "R": {"Type": %q, %s "Properties": {%s}}}}`, typeName, attributes, properties)
}

const emptied = `{"Resources": {"Fixed": {"Type": "AWS::Lambda::Function"}}}`

// between plans the change from one template to another, which must have just these dangers.
func between(t *testing.T, before, after, dangers string) result {
	t.Helper()
	p := shell{t: t}.plan(min(len(dangers), 1), "--base", assemble(t, before), "--assembly", assemble(t, after))
	rig.Equal(t, kinds(p.Dangers), dangers)
	return p
}

func TestTypeHoldsDataUnlessItIsKnownNotTo(t *testing.T) {
	for _, typeName := range strings.Fields(`AWS::MemoryDB::Cluster AWS::DSQL::Cluster AWS::MSK::Cluster AWS::MSK::ServerlessCluster
		AWS::ElastiCache::ServerlessCache AWS::S3Tables::TableBucket AWS::S3Tables::Table AWS::Route53::HostedZone AWS::EC2::Instance
		AWS::Events::Archive AWS::CloudFront::KeyValueStore AWS::ApiGateway::ApiKey AWS::Timestream::Table AWS::Future::Store
		MongoDB::Atlas::Cluster Custom::Schema AWS::CloudFormation::CustomResource AWS::CloudFormation::Stack`) {
		t.Run(typeName, func(t *testing.T) {
			before := holding(typeName, "", "")
			between(t, before, emptied, "stateful-deleted")
			between(t, before, holding(typeName, `"Condition": "Never",`, ""), "stateful-deleted")
			between(t, before, rig.Edit(t, before, `"R"`, `"Renamed"`), "stateful-deleted")
			rig.Equal(t, kinds(between(t, holding(typeName, `"DeletionPolicy": "Retain",`, ""), emptied, "").Notes), "retained")
		})
	}
}

func TestReplacingWhatMayHoldDataIsADanger(t *testing.T) {
	for typeName, name := range map[string]string{
		"AWS::MemoryDB::Cluster": "ClusterName", "AWS::MSK::Cluster": "ClusterName", "AWS::Route53::HostedZone": "Name",
		"AWS::ElastiCache::ServerlessCache": "ServerlessCacheName", "AWS::S3Tables::TableBucket": "TableBucketName",
	} {
		between(t, holding(typeName, "", `"`+name+`": "a"`), holding(typeName, "", `"`+name+`": "b"`), "stateful-replaced")
	}
}

func TestDeletingWhatHoldsNoDataIsNoDanger(t *testing.T) {
	for _, typeName := range strings.Fields(`AWS::CDK::Metadata AWS::Lambda::Version AWS::Lambda::LayerVersion AWS::ApiGateway::Deployment
		AWS::IAM::ManagedPolicy AWS::CloudWatch::Dashboard AWS::SNS::Subscription AWS::RDS::DBParameterGroup AWS::EFS::MountTarget
		AWS::KMS::Alias AWS::Logs::MetricFilter AWS::ElasticLoadBalancingV2::ListenerCertificate Custom::LogRetention`) {
		rig.Equal(t, kinds(between(t, holding(typeName, "", ""), emptied, "").Unknown), "")
	}
}

func TestPropertyCanMakeATypeHoldData(t *testing.T) {
	for typeName, property := range map[string]string{
		"AWS::SNS::Topic":                 `"ArchivePolicy": {"MessageRetentionPeriod": 7}`,
		"Custom::LogRetention":            `"RemovalPolicy": "destroy"`,
		"Custom::CDKBucketDeployment":     `"RetainOnDelete": false`,
		"AWS::Lambda::EventSourceMapping": `"StartingPosition": "LATEST"`,
		"AWS::Pipes::Pipe":                `"SourceParameters": {"KinesisStreamParameters": {"StartingPosition": "LATEST"}}`,
	} {
		between(t, holding(typeName, "", ""), emptied, "")
		between(t, holding(typeName, "", property), emptied, "stateful-deleted")
	}
}

func TestWeakerDeletionPolicyIsADanger(t *testing.T) {
	const weaker = "deletion-policy-weakened"
	for _, attribute := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
		with := func(policy string) string {
			if policy != "" {
				policy = fmt.Sprintf("%q: %q,", attribute, policy)
			}
			return holding("AWS::EC2::Volume", policy, "")
		}
		for _, c := range [][3]string{
			{"Retain", "Delete", weaker}, {"Retain", "", weaker}, {"Retain", "Snapshot", weaker}, {"Snapshot", "Delete", weaker},
			{"RetainExceptOnCreate", "Delete", weaker}, {"Retain", "RetainExceptOnCreate", ""}, {"", "Delete", ""}, {"Delete", "Retain", ""},
		} {
			between(t, with(c[0]), with(c[1]), c[2])
		}
	}

	t.Log("a database is snapshotted by default")
	const cluster = "AWS::RDS::DBCluster"
	between(t, holding(cluster, "", ""), holding(cluster, `"DeletionPolicy": "Delete",`, ""), weaker)
	between(t, holding(cluster, `"DeletionPolicy": "Snapshot",`, ""), holding(cluster, "", ""), "")
	rig.Contains(t, between(t, holding(cluster, "", ""), emptied, "stateful-deleted").text, "after a snapshot")

	t.Log("the policy goes in the deploy that turns the condition false")
	between(t, holding(cluster, `"DeletionPolicy": "Retain",`, ""), holding(cluster, `"Condition": "Never",`, ""), "stateful-deleted")
}

func TestKeepingLessIsADanger(t *testing.T) {
	const shorter, unprotected = "retention-shortened", "protection-removed"
	const attribute = `"LoadBalancerAttributes": [{"Key": "other", "Value": "true"}, {"Key": "deletion_protection.enabled", "Value": %s}]`
	const recovery = `"PointInTimeRecoverySpecification": {"PointInTimeRecoveryEnabled": %s}`
	const rule = `"BackupPlan": {"BackupPlanRule": [{"RuleName": "daily", "Lifecycle": {"DeleteAfterDays": %s}}]}`
	// Each has a property, a value that keeps more and one that keeps less, and which of the two AWS's default is like.
	for _, c := range []struct{ typeName, property, more, less, usual, kind string }{
		{"Logs::LogGroup", `"RetentionInDays": %s`, "90", "7", "forever", shorter},
		{"RDS::DBInstance", `"BackupRetentionPeriod": %s`, "14", "1", "less", shorter},
		{"RDS::DBInstance", `"BackupRetentionPeriod": %s`, "1", "0", "more", shorter},
		{"RDS::DBCluster", `"BackupRetentionPeriod": %s`, `"14"`, `"7"`, "less", shorter},
		{"RDS::DBCluster", `"BacktrackWindow": %s`, "3600", "0", "less", shorter},
		{"DocDB::DBCluster", `"BackupRetentionPeriod": %s`, "7", "1", "less", shorter},
		{"ElastiCache::ServerlessCache", `"SnapshotRetentionLimit": %s`, "7", "0", "less", shorter},
		{"MemoryDB::Cluster", `"SnapshotRetentionLimit": %s`, "7", "1", "less", shorter},
		{"Redshift::Cluster", `"ManualSnapshotRetentionPeriod": %s`, "-1", "365", "more", shorter},
		{"SQS::Queue", `"MessageRetentionPeriod": %s`, "1209600", "345600", "less", shorter},
		{"SQS::Queue", `"MessageRetentionPeriod": %s`, "345600", "60", "more", shorter},
		{"Kinesis::Stream", `"RetentionPeriodHours": %s`, "48", "24", "less", shorter},
		{"Events::Archive", `"RetentionDays": %s`, "0", "30", "more", shorter},
		{"KMS::Key", `"PendingWindowInDays": %s`, "30", "7", "more", shorter},
		{"DynamoDB::Table", `"PointInTimeRecoverySpecification": {"RecoveryPeriodInDays": %s}`, "35", "7", "more", shorter},
		{"Backup::BackupPlan", rule, "35", "7", "", shorter},
		{"RDS::DBInstance", `"DeletionProtection": %s`, "true", "false", "less", unprotected},
		{"RDS::DBInstance", `"DeleteAutomatedBackups": %s`, "false", "true", "less", unprotected},
		{"DynamoDB::Table", `"DeletionProtectionEnabled": %s`, "true", "false", "less", unprotected},
		{"DynamoDB::Table", recovery, "true", "false", "less", unprotected},
		{"DSQL::Cluster", `"DeletionProtectionEnabled": %s`, "true", "false", "", unprotected},
		{"Cognito::UserPool", `"DeletionProtection": %s`, `"ACTIVE"`, `"INACTIVE"`, "less", unprotected},
		{"VerifiedPermissions::PolicyStore", `"DeletionProtection": {"Mode": %s}`, `"ENABLED"`, `"DISABLED"`, "less", unprotected},
		{"AutoScaling::AutoScalingGroup", `"DeletionProtection": %s`, `"prevent-all-deletion"`, `"prevent-force-deletion"`, "less", unprotected},
		{"NetworkFirewall::Firewall", `"DeleteProtection": %s`, "true", "false", "", unprotected},
		{"QLDB::Ledger", `"DeletionProtection": %s`, "true", "false", "more", unprotected},
		{"EC2::Instance", `"DisableApiTermination": %s`, "true", "false", "less", unprotected},
		{"ElasticLoadBalancingV2::LoadBalancer", attribute, `"true"`, `"false"`, "less", unprotected},
		{"S3::Bucket", `"VersioningConfiguration": {"Status": %s}`, `"Enabled"`, `"Suspended"`, "less", unprotected},
		{"EFS::FileSystem", `"BackupPolicy": {"Status": %s}`, `"ENABLED"`, `"DISABLED"`, "less", unprotected},
		{"S3Tables::Table", `"SnapshotManagement": {"Status": %s}`, `"disabled"`, `"enabled"`, "less", "expiry-added"},
		{"ECR::Repository", `"EmptyOnDelete": %s`, "false", "true", "more", unprotected},
	} {
		t.Run(c.typeName+" "+c.more, func(t *testing.T) {
			with := func(value string) string { return holding("AWS::"+c.typeName, "", fmt.Sprintf(c.property, value)) }
			more, less, unset := with(c.more), with(c.less), holding("AWS::"+c.typeName, "", "")
			rig.Contains(t, between(t, more, less, c.kind).text, "R (AWS::"+c.typeName+")", strings.Trim(c.less, `"`))
			between(t, less, more, "")
			if c.usual != "forever" {
				between(t, unset, more, "")
			}
			switch c.usual {
			case "more", "forever":
				between(t, unset, less, c.kind)
				between(t, more, unset, "")
			case "less":
				between(t, more, unset, c.kind)
				between(t, unset, less, "")
			default:
				between(t, more, unset, c.kind)
			}
			rig.Contains(t, kinds(between(t, more, with(`{"Ref": "Open"}`), "").Unknown), c.kind)
		})
	}
}

func TestThirdPartyDeletionProtectionIsKnownByItsName(t *testing.T) {
	before := holding("MongoDB::Atlas::Cluster", "", `"TerminationProtectionEnabled": true`)
	between(t, before, rig.Edit(t, before, "true", "false"), "protection-removed")
}

func TestRemovedReplicaIsADangerAndANewOrderIsNot(t *testing.T) {
	const east, west = `{"Region": "us-east-1", "DeletionProtectionEnabled": true}`, `{"Region": "us-west-2"}`
	table := func(replicas string) string {
		return holding("AWS::DynamoDB::GlobalTable", "", `"Replicas": [`+replicas+`]`)
	}
	between(t, table(east+","+west), table(west+","+east), "")
	between(t, table(east+","+west), table(west+`, {"Region": "us-east-1"}`), "protection-removed")
	rig.Contains(t, between(t, table(east+","+west), table(east), "stateful-deleted").text, "us-west-2")
}

func TestNewOrShorterExpiryIsADanger(t *testing.T) {
	bucket := func(rules ...string) string {
		return holding("AWS::S3::Bucket", "", `"LifecycleConfiguration": {"Rules": [{"Status": "Enabled", `+
			strings.Join(rules, `}, {"Status": "Enabled", `)+`}]}`)
	}
	repository := func(selections ...string) string {
		var rules []string
		for i, selection := range selections {
			rules = append(rules, fmt.Sprintf(`{"rulePriority": %d, "selection": {%s}, "action": {"type": "expire"}}`, i+1, selection))
		}
		policy := `{"rules": [` + strings.Join(rules, ",") + `]}`
		return holding("AWS::ECR::Repository", "", fmt.Sprintf(`"LifecyclePolicy": {"LifecyclePolicyText": %q}`, policy))
	}
	table := func(attribute, enabled string) string {
		return holding("AWS::DynamoDB::Table", "", `"TimeToLiveSpecification": {"AttributeName": "`+attribute+`", "Enabled": `+enabled+`}`)
	}
	const month, logs = `"ExpirationInDays": 30`, `"Prefix": "logs/", "ExpirationInDays": 30`
	const last = `"tagStatus": "any", "countType": "imageCountMoreThan", "countNumber": `
	const releases = `"tagStatus": "tagged", "tagPrefixList": ["v"], "countType": "imageCountMoreThan", "countNumber": 900`
	for name, c := range map[string][2]string{ // the second deletes more
		"a first rule":      {holding("AWS::S3::Bucket", "", ""), bucket(month)},
		"fewer days":        {bucket(month), bucket(`"ExpirationInDays": 7`)},
		"a wider prefix":    {bucket(logs), bucket(month)},
		"a second rule":     {bucket(logs), bucket(`"Prefix": "tmp/", `+month, logs)},
		"no tag filter":     {bucket(`"TagFilters": [{"Key": "a", "Value": "b"}], ` + month), bucket(month)},
		"no size filter":    {bucket(`"ObjectSizeGreaterThan": 100, ` + month), bucket(month)},
		"an enabled rule":   {rig.Edit(t, bucket(month), "Enabled", "Disabled"), bucket(month)},
		"old versions":      {bucket(month), bucket(month + `, "NoncurrentVersionExpiration": {"NoncurrentDays": 90}`)},
		"fewer versions":    {bucket(`"NoncurrentVersionExpiration": {"NoncurrentDays": 9, "NewerNoncurrentVersions": 3}`), bucket(`"NoncurrentVersionExpirationInDays": 9`)},
		"an earlier date":   {bucket(`"ExpirationDate": "2031-01-01T00:00:00Z"`), bucket(`"ExpirationDate": "2030-01-01T00:00:00Z"`)},
		"a first policy":    {holding("AWS::ECR::Repository", "", ""), repository(last + "50")},
		"fewer images":      {repository(last + "50"), repository(last + "5")},
		"a time to live":    {holding("AWS::DynamoDB::Table", "", ""), table("expires", "true")},
		"a disabled expiry": {table("expires", "false"), table("expires", "true")},
	} {
		t.Run(name, func(t *testing.T) {
			between(t, c[0], c[1], "expiry-added")
			between(t, c[1], c[0], "")
		})
	}
	between(t, table("expires", "true"), table("created", "true"), "expiry-added")
	between(t, repository(releases, last+"50"), repository(last+"50"), "expiry-added") // the first rule kept releases from the second
	between(t, bucket(month), bucket(`"Id": "named", `+month, `"AbortIncompleteMultipartUpload": {"DaysAfterInitiation": 1}`), "")
	between(t, emptied, bucket(month), "")
	rig.Contains(t, kinds(between(t, bucket(month), bucket(`"ExpirationInDays": {"Ref": "Open"}`), "").Unknown), "expiry-added")
}

func TestCustomResourceThatDeletesFromWhatExistsIsADanger(t *testing.T) {
	for _, c := range [][3]string{
		{"Custom::S3AutoDeleteObjects", `"BucketName": {"Ref": "Fixed"}`, "protection-removed"},
		{"Custom::ECRAutoDeleteImages", `"RepositoryName": {"Ref": "Fixed"}`, "protection-removed"},
		{"Custom::LogRetention", `"LogGroupName": {"Fn::Sub": "/aws/lambda/${Fixed}"}, "RetentionInDays": 7`, "expiry-added"},
		{"Custom::CDKBucketDeployment", `"DestinationBucketName": {"Ref": "Fixed"}, "Prune": true`, "expiry-added"},
	} {
		between(t, emptied, holding(c[0], "", c[1]), c[2])
		between(t, emptied, strings.ReplaceAll(holding(c[0], "", c[1]), "Fixed", "New"), "")
	}
}

func TestCleanerThatEmptiesABucketWhichStaysIsADanger(t *testing.T) {
	const tag = `{"Key": "aws-cdk:auto-delete-objects", "Value": "true"}`
	const bucket = `"Bucket": {"Type": "AWS::S3::Bucket", "Properties": {"Tags": [` + tag + `]}}`
	const cleaner = `"Old": {"Type": "Custom::S3AutoDeleteObjects", "Properties": {"BucketName": {"Ref": "Bucket"}}}`
	before, alone := `{"Resources": {`+bucket+`, `+cleaner+`}}`, `{"Resources": {`+bucket+`}}`
	rig.Contains(t, between(t, before, alone, "stateful-deleted").text, "empties Bucket")
	between(t, before, rig.Edit(t, alone, tag, ""), "") // without the tag, it leaves the bucket alone

	deployment := func(prune string) string { return holding("Custom::CDKBucketDeployment", "", `"Prune": `+prune) }
	between(t, deployment("false"), deployment("true"), "expiry-added")
}

func TestBackupsThatAreOnByDefaultCanBeTurnedOff(t *testing.T) {
	const oneZone, off = `"AvailabilityZoneName": "us-east-1a"`, `"BackupPolicy": {"Status": "DISABLED"}`
	files := func(properties string) string { return holding("AWS::EFS::FileSystem", "", properties) }
	between(t, files(oneZone), files(oneZone+", "+off), "protection-removed")
	between(t, files(""), files(off), "")
}

func TestShorterLogsAndNoProtectionInAConfigAreDangers(t *testing.T) {
	protected := synth.Config(t, edit(t, shop, "    infrastructure:", "    protected: true\n    infrastructure:"))
	p := shell{t: t}.plan(1, "--base", protected.Dir, "--assembly", synth.Config(t, shop).Dir)
	rig.Contains(t, dangersOf(p), "protection-removed shop-dev-network", "protection-removed "+apiStack)
	rig.Contains(t, p.text, "termination protection", "deletion_protection.enabled", "Changes in shop-dev-cluster, shop-dev-network")
	shell{t: t}.plan(0, "--base", synth.Config(t, shop).Dir, "--assembly", protected.Dir)

	shorter := synth.Config(t, edit(t, shop, "count: 1,", "count: 1, logs: {retentionDays: 1},"))
	args := []string{"--base", synth.Config(t, shop).Dir, "--assembly", shorter.Dir}
	rig.Equal(t, dangersOf(shell{t: t}.plan(1, args...)), "retention-shortened "+workerStack)
	rig.Contains(t, shell{t: t}.holdfast(1, append(args, "plan", "--format", "markdown")...).Stdout, "### Dangers", "RetentionInDays")
}

func TestDeployStopsAtLostProtectionUnlessItIsAllowed(t *testing.T) {
	w := newWorld(t)
	w.protect(workerStack, true)
	next := synth.Config(t, edit(t, shop, "count: 1,", "count: 1, logs: {retentionDays: 1},"))
	admin, args := administrator(t, w.Sim), []string{"deploy", "--env", "dev", "--assembly", next.Dir}
	const allowed = "protection-removed,retention-shortened"
	rig.Contains(t, admin.holdfast(1, args...).Stderr, "--allow "+allowed)
	asked := admin.holdfast(2, append(args, "--allow", allowed)...).Stderr
	rig.Contains(t, asked, "--yes")
	rig.Lacks(t, asked, "Warning")
}

func TestRemovedJobMigrationAndSmokeTestAreNoted(t *testing.T) {
	const job = `{schedule: "rate(5 minutes)", command: [report]}`
	with := func(settings string) string {
		return synth.Config(t, edit(t, shop, "    port: 8080\n", "    port: 8080\n"+settings)).Dir
	}
	before := with("    preRelease: {command: [migrate]}\n    postRelease: {command: [smoke]}\n    jobs: {report: " + job + "}\n" +
		"    processes: {mail: {jobs: {digest: " + job + "}}}\n")
	after := with("    processes: {mail: {}}\n")
	p := shell{t: t}.plan(0, "--base", before, "--assembly", after)
	rig.Equal(t, kinds(p.Notes), "job-removed job-removed migration-removed smoke-test-removed")
	rig.Contains(t, p.text, "the job report of api ", "the job digest of api/mail ", "the migration of api ")
	rig.Equal(t, kinds(shell{t: t}.plan(0, "--base", after, "--assembly", before).Notes), "")
}
