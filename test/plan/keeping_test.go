package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

const shorter = "retention-shortened"

// filled returns a template whose resource has these properties, with the value in place of their %s.
func filled(typeName, properties, value string) string {
	return holding("AWS::"+typeName, "", fmt.Sprintf(properties, value))
}

const (
	snapshots = `"PolicyDetails": {"Schedules": [{"Name": "a", %s}]}`
	backups   = `"BackupPlan": {"BackupPlanRule": [{"RuleName": "r", "ScheduleExpression": "%s"}]}`
)

func interval(n int, unit string) string {
	return fmt.Sprintf(`{"Interval": %d, "IntervalUnit": %q}`, n, unit)
}

func TestFewerBackupsCopiesOrDaysAreADangerAndMoreAreNot(t *testing.T) {
	const lock = `"ObjectLockConfiguration": {"Rule": {"DefaultRetention": {"Mode": "GOVERNANCE", %s}}}`
	const replicate = `"ReplicationConfiguration": {"Rules": [%s]}`
	const dlm, bucket = "DLM::LifecyclePolicy", "S3::Bucket"
	keep, create := fmt.Sprintf(snapshots, `"RetainRule": %s`), fmt.Sprintf(snapshots, `"CreateRule": %s`)
	copies := fmt.Sprintf(snapshots, `"CrossRegionCopyRules": [{"Target": "a"}%s]`)
	rule := func(status, rest string) string {
		return `{"Status": "` + status + `", "Destination": {"Bucket": "b"}` + rest + `}`
	}
	all, west := rule("Enabled", ""), `{"Region": "eu-west-1"}`
	for _, c := range []struct{ typeName, properties, more, less, kind string }{
		{dlm, keep, interval(1, "YEARS"), interval(1, "DAYS"), shorter},
		{dlm, keep, interval(1, "YEARS"), interval(30, "DAYS"), shorter},
		{dlm, keep, `{"Count": 7}`, `{"Count": 2}`, shorter},
		{dlm, create, interval(1, "HOURS"), interval(24, "HOURS"), shorter},
		{dlm, create, interval(24, "HOURS"), `{"CronExpression": "cron(0 0 ? * SUN *)"}`, shorter},
		{dlm, copies, `, {"Target": "b"}`, "", shorter},
		{dlm, fmt.Sprintf(copies, `, {"TargetRegion": "b", "RetainRule": %s}`), interval(1, "MONTHS"), interval(2, "WEEKS"), shorter},
		{dlm, `"CreateInterval": %s`, "1", "7", shorter},
		{bucket, lock, `"Years": 7`, `"Days": 30`, shorter},
		{bucket, replicate, all, rule("Disabled", ""), shorter},
		{bucket, replicate, all, rule("Enabled", `, "Prefix": "a/"`), shorter},
		{bucket, replicate, rule("Enabled", `, "Filter": {"Prefix": "a/"}`),
			rule("Enabled", `, "Filter": {"And": {"Prefix": "a/", "TagFilters": [{"Key": "k", "Value": "v"}]}}`), shorter},
		{bucket, replicate, all + "," + rig.Edit(t, all, `"b"`, `"c"`), all, shorter},
		{"ECR::ReplicationConfiguration", replicate, `{"Destinations": [{"Region": "a"}, ` + west + `]}`, `{"Destinations": [` + west + `]}`, shorter},
		{"EFS::FileSystem", "%s", `"ReplicationConfiguration": {"Destinations": [` + west + `]}`, "", shorter},
		{"SecretsManager::Secret", "%s", `"ReplicaRegions": [` + west + `]`, "", "stateful-deleted"},
		{"SecurityLake::DataLake", `"ReplicationConfiguration": {"Regions": [%s]}`, `"a", "b"`, `"b"`, shorter},
		{"Backup::BackupPlan", backups, "cron(0 * * * ? *)", "cron(0 0 1 1 ? *)", shorter},
		{"Backup::BackupPlan", backups, "cron(0 5 ? * * *)", "cron(0 5 ? * MON-FRI *)", shorter},
		{"Backup::BackupPlan", backups, "cron(0 0/6 * * ? *)", "cron(0 3,15 * * ? *)", shorter},
		{"Backup::BackupPlan", backups, "cron(0 5 ? * FRI-MON *)", "cron(0 5 ? * 1#2 *)", shorter},
		{"Backup::BackupPlan", backups, "rate(12 hours)", "cron(0 5 L * ? *)", shorter},
		{"KMS::Key", `"Enabled": %s`, "true", "false", "protection-removed"},
		{"BedrockAgentCore::Memory", `"EventExpiryDuration": %s`, "365", "7", shorter},
		{"IoTAnalytics::Datastore", `"RetentionPeriod": {%s}`, `"NumberOfDays": 365`, `"NumberOfDays": 1`, shorter},
		{"IoTAnalytics::Channel", `"RetentionPeriod": {%s}`, `"Unlimited": true`, `"NumberOfDays": 365`, shorter},
		{"CustomerProfiles::Domain", `"DefaultExpirationDays": %s`, "365", "1", shorter},
	} {
		t.Run(c.typeName+" "+c.less, func(t *testing.T) {
			more, less := filled(c.typeName, c.properties, c.more), filled(c.typeName, c.properties, c.less)
			rig.Lacks(t, kinds(between(t, more, less, c.kind).Unknown), shorter)
			rig.Lacks(t, kinds(between(t, less, more, "").Unknown), shorter)
		})
	}
}

func TestPeriodsAreComparedAcrossUnitsOrElseUnknown(t *testing.T) {
	keep := fmt.Sprintf(snapshots, `"RetainRule": %s`)
	for _, c := range []struct{ typeName, properties, a, b, unknown string }{
		{"DLM::LifecyclePolicy", keep, interval(12, "MONTHS"), interval(1, "YEARS"), ""},
		{"DLM::LifecyclePolicy", keep, interval(30, "DAYS"), `{"Count": 7}`, shorter},
		{"Backup::BackupPlan", backups, "cron(0 5 ? * * *)", "cron(30 2 * * ? *)", ""},
		{"Backup::BackupPlan", backups, "cron(0 5 ? * * *)", "cron(0 5 ? * * 2031)", shorter},
		{"Backup::BackupPlan", backups, "cron(0 5 ? * * *)", "cron(0/0 99-5 ? * * *)", shorter},
	} {
		a, b := filled(c.typeName, c.properties, c.a), filled(c.typeName, c.properties, c.b)
		rig.Equal(t, kinds(between(t, a, b, "").Unknown), c.unknown)
		rig.Equal(t, kinds(between(t, b, a, "").Unknown), c.unknown)
	}
}

func TestCopiesThatCannotBeResolvedAreUnknown(t *testing.T) {
	for _, c := range [][4]string{
		{"S3::Bucket", `"ReplicationConfiguration": {"Rules": [{"Destination": {"Bucket": "b"}, "Status": %s}]}`, `"Enabled"`, shorter},
		{"SecretsManager::Secret", `"ReplicaRegions": %s`, `[{"Region": "a"}]`, "stateful-deleted"},
	} {
		rig.Contains(t, kinds(between(t, filled(c[0], c[1], c[2]), filled(c[0], c[1], `{"Ref": "Open"}`), "").Unknown), c[3])
	}
}

func TestRetentionOfAnyStoreIsKnownByItsName(t *testing.T) {
	const one, two = `{"Name": "a", "RetentionDays": 9}`, `{"Name": "b", "RetentionDays": 1}`
	const worm = `"SnaplockConfiguration": {"RetentionPeriod": {"DefaultRetention": {%s}}}`
	for _, c := range []struct{ properties, before, after, danger, unknown string }{
		{`"RetentionDays": %s`, "30", "7", shorter, ""},
		{`"RetentionDays": %s`, "7", "30", "", shorter},
		{`"RetentionDays": %s`, "7", "-1", "", shorter},
		{"%s", `"ExpiryDays": 7`, "", "", shorter},
		{"%s", "", `"ExpiryDays": 7`, "", shorter},
		{`"Retention": {"Period": "%s"}`, "PERMANENT", "THREE_MONTHS", "", shorter},
		{worm, `"Type": "YEARS", "Value": 1`, `"Type": "DAYS", "Value": 30`, shorter, ""},
		{worm, `"Type": "YEARS", "Value": 1`, `"Type": "DAYS", "Value": 1`, shorter, ""},
		{worm, `"Type": "DAYS", "Value": 30`, `"Type": "YEARS", "Value": 1`, "", shorter},
		{`"Topics": [%s]`, one + "," + two, two + "," + one, "", ""},
		{`"Topics": [%s]`, one + "," + two, two + "," + rig.Edit(t, one, "9", "3"), shorter, ""},
		{`"Tags": {"Retention": %s}`, "30", "7", "", ""},
		{`"RetentionDays": 7, "Size": %s`, "30", "7", "", ""},
	} {
		t.Run(c.before+" to "+c.after, func(t *testing.T) {
			p := between(t, filled("Future::Store", c.properties, c.before), filled("Future::Store", c.properties, c.after), c.danger)
			rig.Equal(t, strings.TrimSpace(strings.TrimPrefix(kinds(p.Unknown), "may-be-replaced")), c.unknown)
		})
	}
	const cookie = `"LBCookieStickinessPolicy": [{"CookieExpirationPeriod": %s}]` // of a type that holds no data
	between(t, filled("ElasticLoadBalancing::LoadBalancer", cookie, "60"), filled("ElasticLoadBalancing::LoadBalancer", cookie, "9"), "")
}

func TestSecretThatIsGeneratedAgainIsADanger(t *testing.T) {
	const secret, recipe = "SecretsManager::Secret", `"GenerateSecretString": {"PasswordLength": %s}`
	between(t, filled(secret, recipe, "30"), filled(secret, recipe, "40"), "stateful-replaced")
	between(t, filled(secret, recipe, "30"), filled(secret, recipe+`, "Description": "a"`, "30"), "")
}

func TestInstanceOfAClusterHoldsNoData(t *testing.T) {
	for _, service := range []string{"RDS", "DocDB", "Neptune"} {
		t.Run(service, func(t *testing.T) {
			with := func(instances ...string) string {
				all := `"Cluster": {"Type": "AWS::` + service + `::DBCluster"}`
				for _, id := range instances {
					all += fmt.Sprintf(`, %q: {"Type": "AWS::%s::DBInstance", "Properties": {"DBClusterIdentifier": {"Ref": "Cluster"}}}`, id, service)
				}
				return `{"Resources": {` + all + `}}`
			}
			p := between(t, with("Writer", "Reader"), with("Writer"), "")
			rig.Equal(t, kinds(p.Notes), "instance-removed")
			last := between(t, with("Writer"), with(), "stateful-deleted")
			rig.Contains(t, last.text, "no instance")
			rig.Lacks(t, p.text+last.text, says.WithItsData)
			rig.Equal(t, between(t, with("Writer"), emptied, "stateful-deleted").Dangers[0].Resource, "Cluster")
		})
	}
	between(t, holding("AWS::RDS::DBInstance", "", ""), emptied, "stateful-deleted")
}

func TestDeletionOfDataNamesTheFlagThatAllowsIt(t *testing.T) {
	p := between(t, holding("AWS::Logs::LogGroup", "", ""), emptied, "stateful-deleted")
	rig.Contains(t, p.Dangers[0].Text, "Retain", "--allow stateful-deleted")
}

func TestWeakerPolicyOfWhatHoldsNoDataSaysNothingOfData(t *testing.T) {
	const role = "AWS::IAM::Role"
	p := between(t, holding(role, `"DeletionPolicy": "Retain",`, ""), holding(role, "", ""), "deletion-policy-weakened")
	rig.Lacks(t, p.Dangers[0].Text, "data")
}
