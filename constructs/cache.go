package constructs

import (
	"fmt"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awselasticache"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/workload"
)

// CacheProps describe a [Cache]. Only the Vpc is required.
type CacheProps struct {
	ServerProps
	// Cache is the size, replicas, eviction and the like.
	workload.Cache
}

// A Cache is an encrypted Valkey server in private subnets, which takes only TLS and has a generated password.
//
// It runs on nodes, with cluster mode off. A serverless cache is always clustered and evicts keys, which job queues cannot take.
type Cache struct {
	base.Construct
	Server
	// Group is the CloudFormation resource.
	Group awselasticache.CfnReplicationGroup

	settings workload.Cache
}

// NewCache adds a cache to a stack.
func NewCache(scope base.Construct, id string, props *CacheProps) *Cache {
	p := orZero(props)
	s := p.WithDefaults(p.Protected)
	c := &Cache{Server: newServer(workload.Valkey), settings: s}
	base.NewConstruct_Override(c, scope, &id)
	c.build(c, p.ServerProps, s.PasswordVersion, mistakesOf(s.Check(p.Protected)))

	description := jsii.String("A Holdfast store")
	subnets := awselasticache.NewCfnSubnetGroup(c, jsii.String("Subnets"), &awselasticache.CfnSubnetGroupProps{
		Description: description, SubnetIds: listOf(*p.Vpc.SelectSubnets(c.subnets).SubnetIds...),
	})
	subnets.ApplyRemovalPolicy(c.parts, nil)
	major, _, _ := strings.Cut(s.Version, ".")
	parameters := awselasticache.NewCfnParameterGroup(c, jsii.String("Parameters"), &awselasticache.CfnParameterGroupProps{
		Description: description, CacheParameterGroupFamily: jsii.String("valkey" + major),
		Properties: stringMap(merged(s.Parameters, map[string]string{"maxmemory-policy": string(s.Eviction)})),
	})
	parameters.ApplyRemovalPolicy(c.parts, nil)

	c.Group = awselasticache.NewCfnReplicationGroup(c, jsii.String("Resource"), &awselasticache.CfnReplicationGroupProps{
		ReplicationGroupDescription: awscdk.Stack_Of(c).StackName(),
		Engine:                      jsii.String("valkey"), EngineVersion: &s.Version, CacheParameterGroupName: parameters.Ref(),
		CacheNodeType: jsii.String("cache." + strings.TrimPrefix(s.NodeType, "cache.")), ClusterMode: jsii.String("disabled"),
		NumCacheClusters: jsii.Number(1 + *s.Replicas), AutomaticFailoverEnabled: s.Failover, MultiAzEnabled: s.Failover,

		CacheSubnetGroupName: subnets.Ref(), SecurityGroupIds: &[]*string{c.SecurityGroup.SecurityGroupId()},
		AtRestEncryptionEnabled: true, TransitEncryptionEnabled: true, AuthToken: c.password.UnsafeUnwrap(),
		SnapshotRetentionLimit: jsii.Number(s.BackupDays), SnapshotName: optionalString(s.Snapshot),
	})
	if strings.Contains(s.NodeType, "r6gd.") { // these come only with their disk in use
		c.Group.SetDataTieringEnabled(true)
	}
	c.Group.ApplyRemovalPolicy(removal(p.Protected, awscdk.RemovalPolicy_SNAPSHOT), nil)
	addOverride(c, schema.Cache, p.Overrides)
	c.login = loginOf(s.PasswordVersion, s.Snapshot)
	c.publish("rediss", "default", *c.Group.AttrPrimaryEndPointAddress(), "", "")
	return c
}

// AddAlarms adds an alarm on the memory of the fullest node, and sends it to a topic.
func (c *Cache) AddAlarms(topic awssns.ITopic) {
	name, threshold, description := "DatabaseMemoryUsagePercentage", 80, "The cache is over 80 % full. Once it is full, writes can fail."
	if strings.HasPrefix(string(c.settings.Eviction), "allkeys-") { // such a cache is meant to be full
		name, threshold, description = "SwapUsage", 300<<20, "A node of the cache is short of memory, and has swapped out over 300 MiB."
	}
	// The metrics are by node. After a failover and the removal of a replica, the nodes that are left can have any of the six numbers.
	nodes := map[string]awscloudwatch.IMetric{}
	for n := 1; n <= 6; n++ {
		nodes[fmt.Sprint("node", n)] = awscloudwatch.NewMetric(&awscloudwatch.MetricProps{
			Namespace: jsii.String("AWS/ElastiCache"), MetricName: &name,
			DimensionsMap: stringMap(map[string]string{"CacheClusterId": fmt.Sprintf("%s-%03d", *c.Group.Ref(), n)}),
		})
	}
	fullest := awscloudwatch.NewMathExpression(&awscloudwatch.MathExpressionProps{
		Expression: jsii.String("MAX([" + strings.Join(sortedKeys(nodes), ", ") + "])"), Label: &name, UsingMetrics: &nodes,
	})
	notify(topic, newAlarm(c, "HighMemory", description, fullest, threshold, 1))
}
