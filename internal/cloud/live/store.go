package live

import (
	"context"
	"path"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Store is a database, a cache, a queue or a bucket, as its stack shows it. What the stack has yet to make is "".
type Store struct {
	Stack Stack
	// ID is AWS's name for it, and Secret the ARN of the secret from which services read how to reach it.
	Kind, ID, Secret string
	// Foreign is set if the stack only has a name like a store's, as those of the environment dev-store do in dev.
	Foreign bool
}

// StoreNames returns the name of each store that the environment may have, going by the names of the stacks.
func (r *Reader) StoreNames(ctx context.Context, env record.Environment) (names []string, err error) {
	stacks, err := r.StackNames(ctx, env.StoreStackName(""))
	for _, stack := range stacks {
		if name := env.StoreIn(stack); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

// Store reads one of an environment's stores. The stack of one that is not deployed has no Status.
func (r *Reader) Store(ctx context.Context, env record.Environment, name string) (Store, error) {
	stack, err := r.Stack(ctx, env.StoreStackName(name))
	s := Store{Stack: stack}
	if err != nil || stack.Absent() && stack.Description == "" {
		return s, err
	}
	if s.Foreign = stack.Description != record.StoreDescription(name); s.Foreign {
		return s, nil
	}
	s.Kind, s.ID = stack.Outputs[record.OutputStoreKind], stack.Outputs[record.OutputStoreID]
	s.Secret = stack.Outputs[record.OutputStoreSecret]
	if s.Kind != "" {
		return s, nil
	}
	return s, r.eachResource(ctx, stack.ID, s.learn) // a stack shows no outputs while it is busy
}

// storeData has, by kind, the type of the resource with a store's data, and the start of its logical id.
var storeData = map[string]struct{ resourceType, logical string }{
	"postgres": {"AWS::RDS::DBInstance", "Postgres"},
	"mysql":    {"AWS::RDS::DBInstance", "Mysql"},
	"valkey":   {"AWS::ElastiCache::ReplicationGroup", "Valkey"},
	"queue":    {"AWS::SQS::Queue", "QueueMessages"},
	"bucket":   {"AWS::S3::Bucket", "Bucket"},
}

// learn takes from one of the stack's resources what the outputs would say.
func (s *Store) learn(logical, resourceType, physical string) {
	for kind, data := range storeData {
		if !strings.HasPrefix(logical, awsname.Pascal(kind)) {
			continue
		}
		s.Kind = kind
		if resourceType == data.resourceType && strings.HasPrefix(logical, data.logical) && physical != "" {
			s.ID = path.Base(physical) // a queue's is its URL
		}
	}
	if s.Kind != "" && strings.HasPrefix(logical, awsname.Pascal(s.Kind)+"Connection") { // the other secret is the password
		s.Secret = physical
	}
}
