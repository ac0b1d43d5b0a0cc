package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/schema"
)

// A Database is the settings of an RDS instance. The zero value is the smallest one.
type Database struct {
	// Version is the engine's major version, whose minor versions RDS then installs by itself, with a restart in its
	// weekly maintenance window. A full one, such as 17.9, stays as it is. By default 18 for PostgreSQL, and 8.4 for
	// MySQL.
	Version string
	// InstanceType is the instance's size, such as m7g.large. By default t4g.micro.
	InstanceType string
	// Storage is the disk's size at the start, in GiB. It can be raised above the size to which RDS has grown the disk,
	// and never lowered. By default 20.
	Storage int
	// MaxStorage is the size up to which RDS grows the disk, in GiB. The value of storage turns that off. By default 1000, or twice storage if that is more.
	MaxStorage int
	// Zones is 2 for a standby in another availability zone, which doubles the price. By default 1, or 2 in a protected environment.
	Zones int
	// BackupDays is how far back the database can be restored, up to 35 days. By default 7.
	BackupDays *int
	// Parameters are the engine's settings, such as log_min_duration_statement. By default only TLS is set, to be required.
	Parameters map[string]string
	// Snapshot is the name or ARN of an RDS snapshot to start from, whose major version must be that of version. Adding, changing or removing it replaces the database. By default it starts empty.
	Snapshot string
	// Name is the name of the database within the instance. With a snapshot, give the one that it has. By default app.
	Name string
	// User is the name of the master user. With a snapshot, give the one that it has. By default app.
	User string
	// PasswordVersion gives the database a new password whenever it changes. By default 1.
	PasswordVersion int
	// Overrides are properties of the AWS::RDS::DBInstance, for what has no key of its own.
	Overrides Properties
}

// An engine is what differs between PostgreSQL and MySQL.
type engine struct {
	// version has the major version as its first group.
	version                  *regexp.Regexp
	usual, examples          string
	longestName, longestUser int
	reserved                 []string
}

// The usual versions never change, since that would upgrade every database that names none.
var engines = map[Kind]engine{
	Postgres: {regexp.MustCompile(`^(1[4-9]|[2-9]\d)(\.\d{1,2})?$`), "18", `14 or later, as in "17" or "17.9"`, 63, 63,
		[]string{"admin", "database", "default", "public", "rdsadmin", "template0", "template1", "user"}},
	MySQL: {regexp.MustCompile(`^((?:[89]|[1-9]\d)\.\d{1,2})(\.\d{1,2})?$`), "8.4", `8.0 or later, as in "8.4" or "8.4.8"`, 64, 16,
		[]string{"database", "default", "information_schema", "mysql", "performance_schema", "rdsadmin", "sys"}},
}

const mostStorage = 65536

// WithDefaults returns the settings of a PostgreSQL or MySQL database with the defaults filled in.
func (d Database) WithDefaults(kind Kind, protected bool) Database {
	d.Version, d.InstanceType = cmp.Or(d.Version, engines[kind].usual), cmp.Or(d.InstanceType, "t4g.micro")
	d.Storage = cmp.Or(d.Storage, 20)
	if d.MaxStorage == 0 {
		if d.MaxStorage = min(max(1000, 2*d.Storage), mostStorage); d.MaxStorage < d.leastGrowth() {
			d.MaxStorage = d.Storage
		}
	}
	if protected {
		d.Zones = cmp.Or(d.Zones, 2)
	}
	d.Zones, d.BackupDays, d.PasswordVersion = cmp.Or(d.Zones, 1), cmp.Or(d.BackupDays, new(7)), cmp.Or(d.PasswordVersion, 1)
	d.Name, d.User = cmp.Or(d.Name, "app"), cmp.Or(d.User, "app")
	return d
}

// leastGrowth returns the lowest limit that RDS takes: a tenth above the disk's size.
func (d Database) leastGrowth() int { return (d.Storage*11 + 9) / 10 }

// MajorVersion returns that of settings which have their defaults and have passed their check.
func (d Database) MajorVersion(kind Kind) string {
	return engines[kind].version.FindStringSubmatch(d.Version)[1]
}

var (
	identifier   = regexp.MustCompile(`^[A-Za-z]\w*$`)
	snapshotName = regexp.MustCompile(`^(arn:[a-z-]+:rds:[a-z0-9-]+:\d{12}:snapshot:)?(rds:|awsbackup:)?[A-Za-z](-?[A-Za-z0-9]){0,254}$`)
)

// Check returns every problem in the settings of a PostgreSQL or MySQL database.
func (d Database) Check(kind Kind) []Problem {
	r, e := newReport(), engines[kind]
	d = d.WithDefaults(kind, false)
	if !e.version.MatchString(d.Version) {
		r.at("Version").addf("%q is not a version that RDS supports; use %s", d.Version, e.examples)
	}
	r.at("InstanceType").offered("db.", d.InstanceType, "DBInstanceClass")
	r.at("Storage").between(d.Storage, 20, mostStorage)
	if d.MaxStorage != d.Storage && (d.MaxStorage < d.leastGrowth() || d.MaxStorage > mostStorage) {
		r.at("MaxStorage").addf("RDS takes a limit from a tenth above storage up to %d; use at least %d, or %d for a disk that does not grow",
			mostStorage, d.leastGrowth(), d.Storage)
	}
	r.at("Zones").between(d.Zones, 1, 2)
	r.at("BackupDays").between(*d.BackupDays, 0, 35)
	r.checkServer(d.PasswordVersion, d.Parameters)
	if strings.Contains(d.Snapshot, ":cluster-snapshot:") {
		r.at("Snapshot").addf("this is a cluster's snapshot, and a store restores only an instance's; copy the data with the engine's dump tool")
	} else if d.Snapshot != "" && !snapshotName.MatchString(d.Snapshot) && !isToken(d.Snapshot) {
		r.at("Snapshot").addf("%q is not a snapshot; give its name or ARN, as `aws rds describe-db-snapshots` prints it", d.Snapshot)
	}
	e.checkIdentifier(r.at("Name"), d.Name, e.longestName)
	e.checkIdentifier(r.at("User"), d.User, e.longestUser)
	d.Overrides.check(r.at("Overrides"), schema.Database)
	return *r.problems
}

// checkIdentifier also sees to it that a name needs no escaping in a URL or in JSON.
func (e engine) checkIdentifier(r report, name string, longest int) {
	if !identifier.MatchString(name) || len(name) > longest {
		r.addf("RDS does not take %q; start with a letter, and use up to %d letters, digits and underscores", name, longest)
	} else if slices.Contains(e.reserved, strings.ToLower(name)) {
		r.addf("the engine reserves the name %q; choose another", name)
	}
}
