package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/text/term"
	"github.com/holdfast/holdfast/workload"
)

// A Store is a database, a cache, a queue or a bucket, in a stack of its own. It has exactly one of the five kinds.
type Store struct {
	// Postgres makes it a PostgreSQL database in RDS; {} will do.
	Postgres *workload.Database
	// Mysql makes it a MySQL database in RDS; {} will do.
	Mysql *workload.Database
	// Valkey makes it a cache in ElastiCache, which Redis clients can use; {} will do.
	Valkey *workload.Cache
	// Queue makes it an SQS queue, with a dead-letter queue; {} will do.
	Queue *workload.Queue
	// Bucket makes it an S3 bucket; {} will do.
	Bucket *workload.Bucket

	// Alarms sends alarms to the environment's alerts topic: on a database's CPU over 90 % or free disk under 5 % of
	// storage, on a cache that is 80 % full, or swaps if it may evict all keys, and on a queue's dead letters. By default
	// false.
	Alarms bool
	// Tags go on the store's resources. They merge over the environment's.
	Tags map[string]string
	// Enabled is false to leave the store out of an environment. By default true.
	Enabled *bool
}

var kindTypes = []reflect.Type{
	reflect.TypeFor[workload.Database](), reflect.TypeFor[workload.Cache](), reflect.TypeFor[workload.Queue](), reflect.TypeFor[workload.Bucket](),
}

func (s *Store) kinds() (all []string) {
	for kind, isSet := range map[workload.Kind]bool{
		workload.Postgres: s.Postgres != nil, workload.MySQL: s.Mysql != nil, workload.Valkey: s.Valkey != nil,
		workload.QueueKind: s.Queue != nil, workload.BucketKind: s.Bucket != nil,
	} {
		if isSet {
			all = append(all, string(kind))
		}
	}
	return distinct(all)
}

// Kind returns the store's kind, or "" unless it has exactly one.
func (s *Store) Kind() workload.Kind {
	if all := s.kinds(); len(all) == 1 {
		return workload.Kind(all[0])
	}
	return ""
}

// CheckKind says why the store has no kind.
func (s *Store) CheckKind() error {
	switch all := s.kinds(); len(all) {
	case 0:
		return errors.New("missing its kind; give it one of postgres, mysql, valkey, queue and bucket, as in {postgres: {}}")
	case 1:
		return nil
	default:
		return fmt.Errorf("a store has one kind, and this has %s; keep one, and set an inherited one to null", strings.Join(all, " and "))
	}
}

// Database returns the settings of either engine, or nil.
func (s *Store) Database() *workload.Database { return cmp.Or(s.Postgres, s.Mysql) }

// Unprotect turns the environment's protection off, for a first deploy. Its stores keep their zones.
func (e *Environment) Unprotect() { e.Protected, e.protectedLater = false, e.Redundant() }

// Redundant reports whether databases and caches span two zones by default.
func (e *Environment) Redundant() bool { return e.Protected || e.protectedLater }

func (c *Config) checkStores(p place, environment string) {
	e := c.Environments[environment]
	longer := slices.DeleteFunc(sortedKeys(c.Environments), func(other string) bool { return !strings.HasPrefix(other, environment+"-") })
	for _, name := range sortedKeys(e.allStores) {
		switch at, s := p.at("stores", name), e.Stores[name]; {
		case c.Stores[name] == nil && len(e.allStores[name].kinds()) == 0 && len(c.Stores) > 0:
			at.addf("there is no shared store of this name, and this one has no kind; %s", choose(name, sortedKeys(c.Stores)))
		case s != nil:
			at.add(record.CheckName(name))
			if guess := c.slipFor(e, name); guess != "" {
				at.warnf("there is no shared store of this name, so this entry creates a new one, which no service uses; did you mean %q?", guess)
			}
			s.check(at, e)
			checkStoreStack(at, environment+"-"+record.StoreStackID(name), longer)
		}
	}
}

// slipFor returns the shared store that an environment's own, unused one may have been meant to change, or "".
func (c *Config) slipFor(e *Environment, name string) string {
	if c.Stores[name] != nil {
		return ""
	}
	guess := term.Nearest(name, sortedKeys(c.Stores))
	for _, s := range e.Services {
		if guess == "" || slices.ContainsFunc(s.StoreUses(), func(use StoreUse) bool { return use.Store == name }) {
			return ""
		}
	}
	return guess
}

// otherNames gives the kind for each name by which people know it.
var otherNames = map[string]string{"redis": "valkey", "elasticache": "valkey", "rds": "postgres or mysql", "sqs": "queue", "s3": "bucket"}

// storeKeyHint returns the fix for a key that a store, or its kind, does not have and may be expected to. For any other it returns "".
func storeKeyHint(owner reflect.Type, key string) string {
	has := func(t reflect.Type) bool { _, ok := fieldFor(t, key); return ok }
	store, isKind := reflect.TypeFor[Store](), slices.Contains(kindTypes, owner)
	switch {
	case owner == store && otherNames[key] != "":
		return "write " + otherNames[key] + " for this kind of store"
	case owner == store && slices.ContainsFunc(kindTypes, has):
		return "this goes under the store's kind, as in {postgres: {storage: 50}}"
	case isKind && has(store):
		return "this goes beside the store's kind, as in {postgres: {}, alarms: true}"
	case isKind && key == "password":
		return "Holdfast generates the password, and uses gives it to the services; remove this"
	}
	return ""
}

// choose is the fix for a name that is none of the known ones.
func choose(name string, known []string) string {
	if guess := term.Nearest(name, known); guess != "" {
		return fmt.Sprintf("did you mean %q?", guess)
	}
	return "use one of " + strings.Join(known, ", ")
}

func (s *Store) check(p place, e *Environment) {
	p.add(s.CheckKind())
	checkTags(p.at("tags"), s.Tags)
	e.checkOwnTags(p.at("tags"), "store", s.Tags)
	kind := s.Kind()
	switch at := p.at(string(kind)); kind {
	case workload.Postgres, workload.MySQL:
		at.addAll(s.Database().Check(kind))
		if kind == workload.MySQL && strings.HasPrefix(s.Mysql.Version, "8.0") {
			at.at("version").warnf("RDS bills Extended Support for MySQL 8.0, which can cost more than the instance; use 8.4 if you can")
		}
	case workload.Valkey:
		at.addAll(s.Valkey.Check(e.Protected))
	case workload.QueueKind:
		at.addAll(s.Queue.Check())
	case workload.BucketKind:
		at.addAll(s.Bucket.Check())
		if s.Alarms {
			p.at("alarms").warnf("a bucket cannot fill up, so it has no alarm; remove this")
		}
	}
	if vpc := e.Network.Existing; kind.IsServer() && vpc != nil && len(vpc.Subnets) > 0 && vpc.Subnets[0].Private == "" {
		p.at(string(kind)).addf("a store is never public, and network.existing lists no private subnet; give each zone one, which needs no NAT")
	}
}

// checkStoreStack refuses a stack whose name, after the app's, could be that of one of some other environments' stacks.
func checkStoreStack(p place, stack string, environments []string) {
	for _, other := range environments {
		if strings.HasPrefix(stack, other+"-") {
			p.addf("the stack of this store could be mistaken for one of the environment %s; rename one of the two", other)
		}
	}
}
