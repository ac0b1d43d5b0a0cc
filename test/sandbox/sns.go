package sandbox

import (
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/sns"
)

// A Notification is a message published to an SNS topic. No subscriber gets it.
type Notification struct {
	TopicARN, Subject, Message string
	Attributes                 map[string]string
}

// Notifications returns all that has been published, oldest first.
func (s *Sandbox) Notifications() []Notification {
	defer s.lock()()
	return slices.Clone(s.published)
}

var snsOperations = operations{
	"CreateTopic": handle(createTopic),
	"Publish":     handle(publish),
}

var topicProvider = provider{
	nameProperty: "TopicName",
	put: simple(func(r *region, res *resource, _ struct{}) error {
		res.identify(r.arn("sns", res.name), r.arn("sns", res.name))
		r.topics[res.arn] = true
		return nil
	}),
	remove: forget(func(r *region, res *resource) { delete(r.topics, res.arn) }),
}

var subjectForm = regexp.MustCompile(`^[^\x00-\x1f]{0,99}$`)

func (r *region) notify(n Notification) error {
	switch {
	case !r.topics[n.TopicARN]:
		return fail("NotFound", "Topic does not exist")
	case n.Message == "" || !subjectForm.MatchString(n.Subject):
		return fail("InvalidParameter", "Invalid parameter: Message must not be empty, and Subject is one line of under 100 characters")
	}
	r.published = append(r.published, n)
	return nil
}

func createTopic(r *request, in *sns.CreateTopicInput) (*sns.CreateTopicOutput, error) {
	arn := r.arn("sns", deref(in.Name))
	if err := r.authorize(nil, arn); err != nil {
		return nil, err
	}
	r.topics[arn] = true
	return &sns.CreateTopicOutput{TopicArn: &arn}, nil
}

func publish(r *request, in *sns.PublishInput) (*sns.PublishOutput, error) {
	n := Notification{TopicARN: deref(in.TopicArn), Subject: deref(in.Subject), Message: deref(in.Message), Attributes: map[string]string{}}
	if err := r.authorize(nil, n.TopicARN); err != nil {
		return nil, err
	}
	for name, attribute := range in.MessageAttributes {
		n.Attributes[name] = deref(attribute.StringValue)
	}
	return &sns.PublishOutput{MessageId: new(r.newUUID())}, r.regionOf(n.TopicARN).notify(n)
}
