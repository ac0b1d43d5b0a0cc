package secret

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/status"
)

// A Use is one container's need of a secret.
type Use struct {
	awsname.SecretSource
	Process, Container string
	// Variable is also the name of a log option. It is "" for a registry's credentials.
	Variable string
	// Deployed is false if only the config file has it so far.
	Deployed bool
	// Key is the KMS key that the config file gives, or "".
	Key string
}

// fromExport starts a value that the config file takes from an export, whose name follows.
const fromExport = "export:"

// Uses returns those in a service's task definitions, which exist before its first release, and those that
// its config adds. The config may be nil. It lets a secret be set before the deploy that needs it.
func (c *Client) Uses(ctx context.Context, r store.Records, configured *config.Service) ([]Use, error) {
	uses, _, err := c.deployed(ctx, r)
	if err != nil || configured == nil {
		return uses, err
	}
	for _, u := range configured.Resolved(c.here.Account, func(export string) string { return fromExport + export }).SecretUses() {
		if strings.HasPrefix(u.SSM+u.SecretsManager, fromExport) { // its own stack creates it
			continue
		}
		use := Use{sourceOf(u.Secret, c.here), u.Process, u.Container, u.Name, true, ""}
		i := slices.Index(uses, use)
		if i < 0 {
			use.Deployed, i = false, len(uses)
			uses = append(uses, use)
		}
		uses[i].Key = u.KMSKey
	}
	return uses, nil
}

// sourceOf returns what a config's secret stands for, for a task in a place.
func sourceOf(s config.Secret, in awsname.Place) awsname.SecretSource {
	valueFrom := s.SSM + s.SecretsManager
	if s.SSM == "" && !strings.HasPrefix(valueFrom, "arn:") {
		valueFrom = awsname.Secret{Store: awsname.SecretsManager, Place: in, Name: valueFrom}.ARN()
	}
	source := awsname.ParseSecret(valueFrom, in)
	source.Field = s.Field
	return source
}

// deployed also returns the service's stack, if it has one.
func (c *Client) deployed(ctx context.Context, r store.Records) (uses []Use, stack live.Stack, err error) {
	if r.Spec == nil {
		return nil, stack, nil
	}
	account := live.New(c.aws)
	stack, err = status.Stack(ctx, account, r)
	if err != nil {
		return nil, stack, err
	}
	for _, process := range r.Spec.ProcessNames() {
		arn := stack.Of(process).Outputs[record.OutputTaskDefinition]
		if arn == "" {
			continue
		}
		definition, err := account.TaskDefinition(ctx, arn)
		if err != nil {
			return nil, stack, err
		}
		for _, container := range definition.ContainerDefinitions {
			for _, s := range secretsOf(container) {
				uses = append(uses, Use{awsname.ParseSecret(aws.ToString(s.ValueFrom), c.here), process, aws.ToString(container.Name), aws.ToString(s.Name), true, ""})
			}
		}
	}
	return uses, stack, nil
}

func secretsOf(container types.ContainerDefinition) []types.Secret {
	all := slices.Clone(container.Secrets)
	if logging := container.LogConfiguration; logging != nil {
		all = append(all, logging.SecretOptions...)
	}
	if login := container.RepositoryCredentials; login != nil {
		all = append(all, types.Secret{ValueFrom: login.CredentialsParameter})
	}
	return all
}
