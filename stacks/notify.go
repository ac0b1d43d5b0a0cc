package stacks

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awschatbot"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awseventstargets"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssns"
	base "github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
)

// notify sends the environment's releases and alarms to the people that its config names.
func (r *Release) notify(e *Environment) {
	if address := e.Config.Notify.Email; address != "" {
		for _, topic := range []awssns.Topic{r.Controller.Releases, r.Controller.Alerts} {
			awssns.NewSubscription(topic, jsii.String("Email"), &awssns.SubscriptionProps{
				Topic: topic, Protocol: awssns.SubscriptionProtocol_EMAIL, Endpoint: &address,
			})
		}
	}
	if slack := e.Config.Notify.Slack; slack != nil {
		scope := base.NewConstruct(r.Stack, jsii.String("Slack"))
		awschatbot.NewSlackChannelConfiguration(scope, jsii.String("Channel"), &awschatbot.SlackChannelConfigurationProps{
			SlackChannelConfigurationName: r.Stack.StackName(), SlackWorkspaceId: &slack.Workspace, SlackChannelId: &slack.Channel,
			NotificationTopics: &[]awssns.ITopic{newChatTopic(scope, e.id), r.Controller.Alerts},
			// The channel only listens. Left out, the guardrail would be AdministratorAccess.
			GuardrailPolicies: &[]awsiam.IManagedPolicy{awsiam.ManagedPolicy_FromAwsManagedPolicyName(jsii.String("AWSDenyAll"))},
		})
	}
}

// newChatTopic returns a topic with the summary of each of the controller's events. The chat integration
// reads alarms as they are, but drops any other message that is not in its format for custom notifications.
func newChatTopic(scope base.Construct, env record.Environment) awssns.Topic {
	topic := awssns.NewTopic(scope, jsii.String("Lines"), &awssns.TopicProps{EnforceSSL: jsii.Bool(true)})
	awsevents.NewRule(scope, jsii.String("OnEvent"), &awsevents.RuleProps{
		EventPattern: &awsevents.EventPattern{
			Source: jsii.Strings(record.EventSource), Detail: &map[string]any{"app": []string{env.App}, "environment": []string{env.Name}},
		},
		Targets: &[]awsevents.IRuleTarget{awseventstargets.NewSnsTopic(topic, &awseventstargets.SnsTopicProps{
			AuthorizeUsingRole: jsii.Bool(true),
			Message: awsevents.RuleTargetInput_FromObject(map[string]any{
				"version": "1.0", "source": "custom",
				"content": map[string]*string{"description": awsevents.EventField_FromPath(jsii.String("$.detail.summary"))},
			}),
		})},
	})
	return topic
}
