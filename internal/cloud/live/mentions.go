package live

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/record"
)

// generatedName matches the names that CloudFormation makes up for queues and buckets. A snapshot has room for no other values.
var generatedName = regexp.MustCompile(`^[\w-]+-[A-Za-z0-9]{12,13}(\.fifo)?$`)

// Mentions reads a task definition for the variables that may stand for a store.
func (r *Reader) Mentions(ctx context.Context, arn string) (record.Mentions, error) {
	definition, err := r.TaskDefinition(ctx, arn)
	if err != nil {
		return nil, err
	}
	return mentionsIn(definition.ContainerDefinitions, func(string) bool { return true }), nil
}

// mentionsIn covers the stores' secrets, and the plain variables whose values name something that counts.
func mentionsIn(containers []types.ContainerDefinition, counts func(name string) bool) record.Mentions {
	mentions := record.Mentions{}
	for _, container := range containers {
		for _, secret := range container.Secrets {
			if stack := awsname.ParseSecret(aws.ToString(secret.ValueFrom), awsname.Place{}).StoreStack(); stack != "" {
				mentions[stack] = append(mentions[stack], aws.ToString(secret.Name))
			}
		}
		for _, variable := range container.Environment {
			if name, inURL := namedBy(variable); counts(name) {
				key := mention(name, inURL)
				mentions[key] = append(mentions[key], aws.ToString(variable.Name))
			}
		}
	}
	return mentions
}

// namedBy returns a plain variable's value, or of a URL the last part.
func namedBy(variable types.KeyValuePair) (name string, inURL bool) {
	value := aws.ToString(variable.Value)
	if strings.Contains(value, "://") {
		return path.Base(value), true
	}
	return value, false
}

func mention(name string, inURL bool) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendln(nil, name, inURL)))
}

// plainMentions returns those of the name of a queue or a bucket, and of the URL of a queue.
func (s Store) plainMentions() []string {
	switch {
	case s.ID != "" && s.Kind == "queue":
		return []string{mention(s.ID, false), mention(s.ID, true)}
	case s.ID != "" && s.Kind == "bucket":
		return []string{mention(s.ID, false)}
	}
	return nil
}

// IsNamedBy reports whether a plain variable holds the name of a queue or a bucket, or the URL of a queue.
func (s Store) IsNamedBy(variable types.KeyValuePair) bool {
	return slices.Contains(s.plainMentions(), mention(namedBy(variable)))
}

// VariablesIn returns the names of those that stand for the store.
func (s Store) VariablesIn(mentions record.Mentions) (names []string) {
	for _, key := range append(s.plainMentions(), s.Stack.Name) {
		names = append(names, mentions[key]...)
	}
	return names
}

// EscapesSnapshots reports whether it is a queue or a bucket that someone has named, so that no snapshot mentions it.
func (s Store) EscapesSnapshots() bool {
	return s.plainMentions() != nil && !generatedName.MatchString(s.ID)
}
