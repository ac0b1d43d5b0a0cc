package copilot

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// A match is the store that could replace a resource.
type match struct {
	// kind is "" if there is no such store.
	kind, settings string
	// data says how the data gets there. Without a store, it ends the sentence that says so.
	data string
	// inVPC is set for a server, which has an address and a password, and not for a bucket or a queue.
	inVPC bool
}

const drain = "Send to the new queue, and let the old one drain."

// typeSuffix matches the end of a logical id that only repeats the resource's type.
var typeSuffix = regexp.MustCompile(`(DBCluster|DBInstance|ReplicationGroup|Bucket|Queue)$`)

// match returns the store for a resource, and whether the resource has data of its own.
func (s *addonStack) match(r *template.Value) (m match, holdsData bool) {
	properties := r.Get("Properties")
	switch typeOf(r) {
	case "AWS::RDS::DBCluster":
		return s.database(r, "A cluster's snapshot cannot be a store's snapshot; copy the data with %s, or AWS DMS."), true
	case "AWS::RDS::DBInstance":
		isPart := properties.Get("DBClusterIdentifier") != nil || properties.Get("SourceDBInstanceIdentifier") != nil
		return s.database(r, "For the data, name a snapshot of it under snapshot, or copy it with %s."), !isPart
	case "AWS::ElastiCache::ReplicationGroup", "AWS::ElastiCache::CacheCluster", "AWS::ElastiCache::ServerlessCache":
		if s.property(r, "Engine") == "memcached" {
			return match{data: ", since a cache's store is Valkey", inVPC: true}, true
		}
		return match{kind: "valkey", inVPC: true, data: "It has no cluster mode. " +
			"For the data of a node-based cache with one shard, name a snapshot of it under snapshot."}, true
	case "AWS::S3::Bucket":
		return match{kind: "bucket", data: "The store is private. Copy the objects with `aws s3 sync`."}, true
	case "AWS::SQS::Queue":
		takesDeadLetters := slices.ContainsFunc(s.all("Resources"), func(other *template.Value) bool {
			return template.RefersTo(other.Get("Properties", "RedrivePolicy"), r.Key)
		})
		return match{kind: "queue", data: drain, settings: queueSettings(s.property(r, "FifoQueue") == "true",
			s.property(r, "VisibilityTimeout")+"s", s.property(r, "RedrivePolicy", "maxReceiveCount"))}, !takesDeadLetters
	case "AWS::DynamoDB::Table", "AWS::DynamoDB::GlobalTable", "AWS::Kinesis::Stream", "AWS::Cognito::UserPool":
		return match{}, true
	case "AWS::DocDB::DBCluster", "AWS::Neptune::DBCluster", "AWS::MemoryDB::Cluster", "AWS::EFS::FileSystem",
		"AWS::OpenSearchService::Domain", "AWS::Elasticsearch::Domain":
		return match{inVPC: properties.Get("VPCOptions") != nil || !strings.HasSuffix(typeOf(r), "Domain")}, true
	}
	return match{}, false
}

func (s *addonStack) database(r *template.Value, data string) match {
	switch engine := s.property(r, "Engine"); {
	case strings.Contains(engine, "postgres"):
		return match{kind: "postgres", data: fmt.Sprintf(data, "pg_dump"), inVPC: true}
	case strings.Contains(engine, "mysql") || engine == "aurora":
		return match{kind: "mysql", data: fmt.Sprintf(data, "mysqldump"), inVPC: true}
	}
	return match{data: ", unless its engine is PostgreSQL or MySQL; then see docs/stores.md", inVPC: true}
}

// queueSettings returns the keys of a queue's store. It leaves out a value that is not written out.
func queueSettings(fifo bool, timeout, tries string) string {
	var keys []string
	if fifo {
		keys = append(keys, "fifo: true")
	}
	if d, _ := time.ParseDuration(timeout); d > 0 {
		keys = append(keys, "visibilityTimeout: "+timeout)
	}
	if n, _ := strconv.Atoi(tries); n > 0 {
		keys = append(keys, "tries: "+tries)
	}
	return strings.Join(keys, ", ")
}

// secretsOf returns the secrets that a resource reads, that are made from it, or that are attached to it.
func (s *addonStack) secretsOf(r *template.Value) map[*template.Value]bool {
	secrets := map[*template.Value]bool{}
	for _, other := range s.all("Resources") {
		switch typeOf(other) {
		case secretType:
			secrets[other] = secrets[other] || template.RefersTo(r, other.Key) || template.RefersTo(other, r.Key)
		case "AWS::SecretsManager::SecretTargetAttachment":
			if secret := s.target("Resources", other.Get("Properties", "SecretId")); secret != nil {
				secrets[secret] = secrets[secret] || template.RefersTo(other, r.Key)
			}
		}
	}
	return secrets
}

var (
	endpointPart = regexp.MustCompile(`^\$\{\w+\.(?:Primary|Redis)?End[pP]oint\.(Address|Port)}$`)
	endpointKeys = map[string]string{"Address": "host", "Port": "port"}
	wholeURL     = regexp.MustCompile(`^[\w+]+://`)
)

// use returns the value under uses that stands for an output of a resource, or "", and how its text would differ.
func (s *addonStack) use(store string, m match, r, output *template.Value) (use, difference string) {
	field := func(name string) string { return fmt.Sprintf("{store: %s, field: %s}", store, name) }
	text, generated := spell(output), (*template.Value)(nil)
	if secret := s.target("Resources", output); typeOf(secret) == secretType {
		text, generated = spell(secret.Get("Properties", "SecretString")), secret.Get("Properties", "GenerateSecretString")
	}
	switch part := endpointPart.FindStringSubmatch(text); {
	case !m.inVPC && (text == "${"+r.Key+"}" || text == "${"+r.Key+".QueueUrl}"):
		return store, ""
	case !m.inVPC:
	case part != nil:
		return field(endpointKeys[part[1]]), ""
	case generated.Get("SecretStringTemplate") != nil || strings.HasPrefix(strings.TrimSpace(text), "{"):
		return store, "is JSON today, and would be a URL; change the app to read that, or use one variable for each field"
	case generated != nil:
		return field("password"), ""
	case wholeURL.MatchString(text):
		return store, "would be the store's own URL, with its scheme, user and password"
	}
	return "", "is not among the values that a store gives; change the app to do without it"
}

// workerQueue says what becomes of the queue that Copilot makes for every worker.
func (s *service) workerQueue() {
	queue, place := s.Get("subscribe", "queue"), s.Get("type")
	if queue.Given() { // an environment may have settings of its own
		place = queue
	}
	fifo, _ := parseFlag(queue.Get("fifo").Peek())
	settings := queueSettings(fifo || queue.Get("fifo").Is(template.Map),
		queue.Get("timeout").Peek(), queue.Get("dead_letter", "tries").Peek())
	s.env.explain(draft.Note{
		Place: place.Place(), Kind: draft.Dropped, Subject: place.PathByName(),
		Text: "deleting " + s.name + " in Copilot deletes its queue and the messages, unless it is retained first",
	},
		"To keep it, retain EventsQueue and EventsKMSKey with Copilot's overrides. Set COPILOT_QUEUE_URI under env,",
		"and allow receiving and deleting its messages, and kms:Decrypt, under permissions.",
		"Or replace it with a store, which starts empty:",
		fmt.Sprintf("  stores: {%s: {queue: {%s}}}", s.keys.Key, settings),
		fmt.Sprintf("  uses: {COPILOT_QUEUE_URI: {store: %s, access: receive}}  # in %[1]s", s.keys.Key),
		"  "+drain,
	)
}
