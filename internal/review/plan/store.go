package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/internal/text/term"
)

const (
	databaseType = "AWS::RDS::DBInstance"
	cacheType    = "AWS::ElastiCache::ReplicationGroup"
	queueType    = "AWS::SQS::Queue"
	secretType   = "AWS::SecretsManager::Secret"
)

var (
	// storeNouns names the resource that holds a store's data, by its type.
	storeNouns = map[string]string{databaseType: "database", cacheType: "cache", queueType: "queue", "AWS::S3::Bucket": "bucket"}

	parameterGroupTypes = []string{"AWS::RDS::DBParameterGroup", "AWS::ElastiCache::ParameterGroup"}
	subnetGroupTypes    = []string{"AWS::RDS::DBSubnetGroup", "AWS::ElastiCache::SubnetGroup"}
)

// A store is what one version of a stack has of a database, a cache, a queue or a bucket from the config.
// The plan speaks of it as a whole. Any other resource in its stack is judged as usual.
type store struct {
	name, kind string
	// Logical ids: the resource with the data, the secret that services read, and all that comes and goes with the first.
	id, connection string
	parts          []string
}

// findStore returns nil unless the template has the outputs of a store's stack.
func (v *version) findStore() *store {
	inOutput := func(key string) string {
		for _, r := range v.Get("Resources").All() {
			if template.RefersTo(v.Get("Outputs", key), r.Key) {
				return r.Key
			}
		}
		return ""
	}
	kind := v.Get("Outputs", record.OutputStoreKind, "Value").String()
	main := v.Get("Resources", inOutput(record.OutputStoreID))
	if kind == "" || storeNouns[main.Get("Type").String()] == "" {
		return nil
	}
	found := &store{name: v.Name, kind: kind, id: main.Key, connection: inOutput(record.OutputStoreSecret)}
	// The description ends in the store's name. The stack's name alone does not show where that begins.
	description := v.Get("Description").String()
	if name := description[strings.LastIndex(description, " ")+1:]; strings.HasSuffix(v.Name, record.StoreStackID(name)) {
		found.name = name
	}
	used := slices.Concat(parameterGroupTypes, subnetGroupTypes, []string{securityGroupType, secretType, queueType})
	deadLetters := inOutput(record.OutputDeadLetters)
	for _, r := range v.Get("Resources").All() {
		typeName := r.Get("Type").String()
		isPolicy := (typeName == "AWS::SQS::QueuePolicy" || typeName == "AWS::S3::BucketPolicy") &&
			(template.RefersTo(r, main.Key) || template.RefersTo(r, deadLetters))
		if isPolicy || r.Key == found.connection || slices.Contains(used, typeName) && template.RefersTo(main, r.Key) {
			found.parts = append(found.parts, r.Key)
		}
	}
	return found
}

func (t *store) String() string { return "the store " + t.name }

func (t *store) hasPart(id string) bool { return t != nil && slices.Contains(t.parts, id) }

func (t *store) includes(id string) bool { return t != nil && (id == t.id || t.hasPart(id)) }

// stores returns the store before the deploy and after it. Both are nil unless both versions have one.
func (s *stack) stores() (was, will *store) {
	if s.before == nil || s.after == nil || s.before.store == nil || s.after.store == nil {
		return nil, nil
	}
	return s.before.store, s.after.store
}

// storeIsIn reports whether the version has a store, and a text refers to that or to one of its parts.
func (v *version) storeIsIn(t text) bool {
	refersTo := func(id string) bool { return t.refersTo(v.of, id) }
	return v != nil && v.store != nil && (refersTo(v.store.id) || slices.ContainsFunc(v.store.parts, refersTo))
}

// titleOf returns the store's name for the resources that hold its data and its settings, a DNS record's name, or "".
func (s *stack) titleOf(c *change) string {
	if name := c.old.Get("Properties", "Name").String(); c.typeName == "AWS::Route53::RecordSet" && name != "" {
		return "the DNS record " + strings.TrimSuffix(name, ".")
	}
	for _, v := range s.versions() {
		if v.store.includes(c.id) && (c.id == v.store.id || slices.Contains(parameterGroupTypes, c.typeName)) {
			return v.store.String()
		}
	}
	return ""
}

// storeIn names the store to which a text refers, as a remark, since two of one kind have the same logical ids.
func (s *stack) storeIn(t text) string {
	for _, other := range s.stacks {
		if other != s && other.after.storeIsIn(t) {
			return " (" + other.after.store.String() + ")"
		}
	}
	return ""
}

// readers are running services, or single processes, as a command names them.
type readers struct {
	labels      []string
	environment string
}

func (r readers) String() string { return strings.Join(r.labels, ", ") }

// readersOf returns the services whose containers refer to any of some resources of the stack before the deploy.
// It leaves out those that the deploy deletes.
func (s *stack) readersOf(ids ...string) readers { return s.readersWith((*change).stays, ids) }

func (s *stack) readersWith(counts func(service *change) bool, ids []string) (r readers) {
	for _, other := range s.stacks {
		for _, c := range other.all(template.ServiceType) {
			t := other.before.taskOf(c.old)
			containers := t.properties.Get("ContainerDefinitions")
			service, _, ok := record.ParseName(t.ImageParameter)
			if ok && counts(c) && slices.ContainsFunc(ids, func(id string) bool { return s.mentions(containers, id) }) {
				r.labels, r.environment = append(r.labels, record.Label(service.Name, t.Process)), service.Environment.Name
			}
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(r.labels)))
	r.labels = slices.DeleteFunc(slices.Clone(all), func(label string) bool { // a service's name covers its processes
		service, _, isProcess := strings.Cut(label, "/")
		return isProcess && slices.Contains(all, service)
	})
	return r
}

// askForRestart adds to a finding that running tasks keep what they read from some secrets at their start.
// A key of the store changes its users' task definitions too. An override does not.
func (s *stack) askForRestart(f *Finding, kept string, secrets ...string) {
	r := s.readersWith(func(c *change) bool { return c.stays() && !slices.Contains(c.changed, "TaskDefinition") }, secrets)
	if len(r.labels) == 0 {
		return
	}
	f.Text += ". The running tasks of " + r.String() + " keep " + kept + ", so restart them right after the deploy"
	words := append([]string{"restart"}, r.labels...)
	if s.live != nil {
		f.Command = s.live.Holdfast(words...)
	} else {
		f.Command = term.Command(slices.Concat([]string{"holdfast"}, words, []string{"--env", r.environment})...)
	}
}

// noun says what kind of thing holds a store's data in this version.
func (v *version) noun() string { return storeNouns[v.Get("Resources", v.store.id, "Type").String()] }

func snapshotIn(properties *value) *value {
	return cmp.Or(properties.Get("DBSnapshotIdentifier"), properties.Get("SnapshotName"))
}

// origin says what the version's store holds when it is created.
func (v *version) origin() string {
	p := v.properties(v.Get("Resources", v.store.id))
	if snapshot := snapshotIn(p); snapshot != nil {
		return "starts from the snapshot " + snapshot.String() + ", and lacks whatever was written since"
	}
	for _, property := range slices.Concat(databaseSources, []string{"SnapshotArns"}) {
		if p.Get(property) != nil {
			return "starts from what its " + property + " names"
		}
	}
	return "starts empty"
}

// end says what a policy does to the version's store.
func (v *version) end(policy text) string {
	switch protection := protectiveness[policy.String()]; {
	case protection == protectiveness["Retain"]:
		return "stays in the account with its data"
	case protection == protectiveness["Snapshot"]:
		return "is deleted after a final snapshot"
	case v.noun() == "queue":
		return "is deleted with its messages and dead letters"
	}
	return "is deleted with its data"
}
