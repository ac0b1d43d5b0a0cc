package constructs

import (
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatch"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudwatchactions"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/synth/gobuild"
)

const (
	// passTimeout bounds one pass over one service. A pass that dies holds its service's queue a little longer.
	passTimeout = time.Minute
	// passesAtOnce leaves room in a new account, which may run only ten functions at a time.
	passesAtOnce = 5
	// seedTimeout allows for hundreds of services at Parameter Store's three writes a second.
	seedTimeout = 10 * time.Minute
)

// ControllerProps describe a [Controller].
type ControllerProps struct {
	// App and Environment place the parameters under /holdfast/APP/ENVIRONMENT. Required.
	App, Environment string
	// Cluster limits the controller to the services and tasks of one cluster. By
	// default it may read those of every cluster in the account and region.
	Cluster awsecs.ICluster
	// Promotion names the environment that images come from. By default there is none.
	Promotion *Promotion
	// UseStackRoles has each stack updated under its own role, with which the controller amounts to an administrator.
	// By default releases run under [Controller.UpdateRole].
	UseStackRoles bool
	// Previews are the slots, which [Controller.ManageCopy] fills. By default there are none.
	Previews Previews
}

// A Controller releases the services of one environment: it checks each image that
// is written to a service's desired-image parameter, updates the service's stack
// with it, and puts the last good image back if that fails.
type Controller struct {
	base.Construct

	Function awslambda.Function
	// UpdateRole is the role under which CloudFormation carries out a release. It cannot change IAM, a network or a
	// store. Grant it what your own resources need in a release, and pass those to [Controller.UseUpdateRoleFor].
	UpdateRole awsiam.Role
	// Releases gets a message whenever a release ends.
	Releases awssns.Topic
	// Alerts gets the alarms on the controller itself, and each run of a job that goes wrong.
	Alerts awssns.Topic

	environment record.Environment
	stack       awscdk.Stack
	role        awsiam.Role
	queue       awssqs.Queue
	jobsPolicy  awsiam.ManagedPolicy
	reader      awsiam.Role // for other accounts
	promotion   *record.Promotion
	cluster     awsecs.ICluster
	roster      awsssm.CfnParameter
	listed      record.Roster // what roster holds
	stackEvents []awsevents.Rule
	services    map[string]*DecoupledService
	oddStacks   []string        // as in record.EnvStacks
	granted     map[string]bool // resources that the role's policy already names

	named         namedRoles
	stackRoles    bool              // every stack is updated under its own role
	ownRoleStacks map[string]string // or only these, by service
	ownRolePolicy awsiam.CfnManagedPolicy
}

// NewController adds a controller to a stack. Its services go in other stacks.
func NewController(scope base.Construct, id string, props *ControllerProps) *Controller {
	c := &Controller{services: map[string]*DecoupledService{}, granted: map[string]bool{}, ownRoleStacks: map[string]string{}}
	base.NewConstruct_Override(c, scope, &id)
	if props == nil {
		props = &ControllerProps{}
	}
	var m mistakes
	m.add("App", record.CheckName(props.App))
	m.add("Environment", record.CheckName(props.Environment))
	m.raise(c)
	c.environment = record.Environment{App: props.App, Name: props.Environment}
	c.stack, c.cluster, c.stackRoles = awscdk.Stack_Of(c), props.Cluster, props.UseStackRoles

	c.Releases = awssns.NewTopic(c, jsii.String("Releases"), &awssns.TopicProps{EnforceSSL: jsii.Bool(true)})
	c.Alerts = awssns.NewTopic(c, jsii.String("Alerts"), &awssns.TopicProps{EnforceSSL: jsii.Bool(true)})
	deadLetters := newQueue(c, "DeadLetters", &awssqs.QueueProps{RetentionPeriod: seconds(24 * time.Hour)})
	// A FIFO queue with the service as the group: one pass at a time per service, and services in parallel.
	queue := newQueue(c, "Queue", &awssqs.QueueProps{
		VisibilityTimeout: seconds(passTimeout + 10*time.Second),
		RetentionPeriod:   seconds(time.Hour), // a message is only a wake-up, and the sweep sends more
		DeadLetterQueue:   &awssqs.DeadLetterQueue{Queue: deadLetters, MaxReceiveCount: jsii.Number(3)},

		ContentBasedDeduplication: jsii.Bool(true), // Scheduler cannot give a tick an id
	})
	c.queue = queue

	// A FIFO queue cannot delay a single message, so a pass that knows when a wait ends goes by way of this one.
	timers := awssqs.NewQueue(c, jsii.String("Timers"), &awssqs.QueueProps{
		EnforceSSL: jsii.Bool(true), Encryption: awssqs.QueueEncryption_SQS_MANAGED,
		VisibilityTimeout: seconds(passTimeout + 10*time.Second),
		RetentionPeriod:   seconds(5 * time.Minute), // by then the sweep has made up for it
	})
	logs := newLogGroup(c, "Logs", 90)
	c.addUpdateRole()
	c.addRole(logs, queue, timers)
	c.setPromotion(props.Promotion)
	c.listed.Promotion = c.promotion
	c.setPreviews(props.Previews)
	c.Function = c.newFunction("Function", passTimeout, logs)
	c.allowLoop()
	c.Function.Node().AddDependency(c.UpdateRole) // and so on its policy
	c.Function.AddEnvironment(jsii.String(record.EnvUpdateRole), c.UpdateRole.RoleArn(), nil)
	if c.stackRoles {
		c.Function.AddEnvironment(jsii.String(record.EnvStackRoles), jsii.String("*"), nil)
	}
	c.Function.AddEnvironment(jsii.String(record.EnvQueue), queue.QueueUrl(), nil)
	c.Function.AddEnvironment(jsii.String(record.EnvTimers), timers.QueueUrl(), nil)
	c.Function.AddEnvironment(jsii.String(record.EnvTopic), c.Releases.TopicArn(), nil)
	c.Function.AddEnvironment(jsii.String(record.EnvAlerts), c.Alerts.TopicArn(), nil)
	c.Function.AddEventSourceMapping(jsii.String("Passes"), &awslambda.EventSourceMappingOptions{
		EventSourceArn: queue.QueueArn(),
		BatchSize:      jsii.Number(1), // in a batch, one slow service would hold up the others
		MaxConcurrency: jsii.Number(passesAtOnce),
	})
	c.Function.AddEventSourceMapping(jsii.String("Timers"), &awslambda.EventSourceMappingOptions{EventSourceArn: timers.QueueArn()})
	c.addRules()
	c.exportForTicks()
	c.listed.Version = gobuild.Version()
	c.addSeeder(logs)
	// The roster says what the controller knows, so in an upgrade it must not change before the function has.
	c.roster.AddResourceDependency(c.Function.Node().DefaultChild().(awslambda.CfnFunction), nil)
	c.addAlarms(deadLetters)
	return c
}

func newQueue(scope base.Construct, id string, props *awssqs.QueueProps) awssqs.Queue {
	props.Fifo, props.EnforceSSL, props.Encryption = jsii.Bool(true), jsii.Bool(true), awssqs.QueueEncryption_SQS_MANAGED
	return awssqs.NewQueue(scope, &id, props)
}

func (c *Controller) newFunction(id string, timeout time.Duration, logs awslogs.LogGroup) awslambda.Function {
	archive, err := gobuild.Controller()
	if err != nil {
		fail(c, "%w", err)
	}
	variables := map[string]string{record.EnvApp: c.environment.App, record.EnvEnvironment: c.environment.Name}
	if c.cluster != nil {
		variables[record.EnvCluster] = *c.cluster.ClusterArn()
	}
	return awslambda.NewFunction(c, &id, &awslambda.FunctionProps{
		Description:  jsii.String("Holdfast, for " + c.environment.Path()),
		Code:         awslambda.Code_FromAsset(&archive, nil),
		Handler:      jsii.String("bootstrap"),
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: awslambda.Architecture_ARM_64(),
		MemorySize:   jsii.Number(256),
		Timeout:      seconds(timeout),
		Role:         c.role,
		LogGroup:     logs,
		Environment:  stringMap(variables),
	})
}

// addSeeder gives each service's stack the parameters that it reads. A custom resource
// does it because an AWS::SSM::Parameter would write its first value again. When it is deleted, it waits
// for the tasks that have outlasted their services' stacks to stop, since the cluster's stack comes next.
func (c *Controller) addSeeder(logs awslogs.LogGroup) {
	seeder := c.newFunction("Seeder", seedTimeout, logs).FunctionArn()
	resource := awscdk.NewCustomResource(c, jsii.String("Seeds"), &awscdk.CustomResourceProps{
		ResourceType:   jsii.String(record.SeedsType),
		ServiceToken:   seeder,
		ServiceTimeout: seconds(seedTimeout + time.Minute),
		// CloudFormation calls it again only if a property changes, as Seeds does when there is one more to create.
		Properties: &map[string]any{
			"Stacks": awscdk.Lazy_Any(&seeds{c}, nil),
			"Seeds":  []string{string(record.AdmittedImage), string(record.GatesRecord)},
		},
	})
	resource.Node().AddDependency(c.jobsPolicy)
	c.keepFormerRoles(seeder)
	c.named.lookup.Node().AddDependency(resource) // and so the function comes after the parameters
	c.roster = awsssm.NewCfnParameter(c, jsii.String("Roster"), &awsssm.CfnParameterProps{
		Name:        jsii.String(c.environment.Roster()),
		Description: jsii.String("The services that are in the app. The release stack owns this parameter."),
		Type:        jsii.String("String"),
		Value:       jsii.String(c.listed.Encode()),
	})
}

func (c *Controller) addAlarms(deadLetters awssqs.Queue) {
	alarm := func(id, description string, metric awscloudwatch.Metric, threshold, periods int) {
		newAlarm(c, id, description, metric, threshold, periods).AddAlarmAction(awscloudwatchactions.NewSnsAction(c.Alerts))
	}
	alarm("Failing", "The release controller has had errors for 15 minutes. Its log names the service and the cause.", c.Function.MetricErrors(nil), 1, 3)
	alarm("GivingUp", "The release controller failed three times on one service. Its log names the service and the cause. Fix that, and then purge the dead-letter queue.",
		deadLetters.MetricApproximateNumberOfMessagesVisible(nil), 1, 1)
	const mostOfFiveMinutes = 4 * time.Minute
	alarm("Restless", "The release controller has run almost without a pause for an hour, and may be in a loop. Its log names the service.",
		c.Function.MetricDuration(&awscloudwatch.MetricOptions{Statistic: jsii.String("Sum")}), int(mostOfFiveMinutes.Milliseconds()), 12)
	// EnforceSSL replaces the topic's default policy, which is what would have let alarms in.
	publish := when(allow([]string{"sns:Publish"}, *c.Alerts.TopicArn()), "ArnLike", "aws:SourceArn", arn(c.stack, "cloudwatch", "alarm:*"))
	publish.AddServicePrincipal(jsii.String("cloudwatch.amazonaws.com"), nil)
	c.Alerts.AddToResourcePolicy(publish)
}

// seeds lists each managed service's stack once all are known. A property
// override would drop the services named prototype and constructor.
type seeds struct{ c *Controller }

func (s *seeds) Produce() any {
	if len(s.c.services) == 0 {
		return nil
	}
	stacks := map[string]string{}
	for name, service := range s.c.services {
		stacks[name] = *service.stack.StackName()
	}
	return stacks
}
