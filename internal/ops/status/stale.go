package status

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/awsname"
)

// staleAmong returns, by service, the processes with a task that started before a secret got its value.
// Each of its three reads is made only for those that the one before has left in doubt.
func (v Reader) staleAmong(ctx context.Context, secret string, readers []user) (map[*Service][]string, error) {
	// The tasks of a service whose stack is busy may be on their way out, and it cannot be restarted.
	readers = slices.DeleteFunc(slices.Clone(readers), func(u user) bool {
		return secret == "" || u.process.service.AllRunning == 0 || u.process.stack.Busy()
	})
	var changed time.Time
	for _, read := range []func(context.Context, string) (time.Time, error){v.lastChanged, v.lastWritten} {
		if len(readers) == 0 {
			return nil, nil
		}
		var err error
		if changed, err = read(ctx, secret); err != nil {
			return nil, err
		}
		readers = slices.DeleteFunc(readers, func(u user) bool {
			return !slices.ContainsFunc(u.process.service.Described.Deployments, func(d types.Deployment) bool {
				return aws.ToTime(d.CreatedAt).Before(changed) // no task is older than its deployment
			})
		})
	}
	tasks, err := awsclient.ReadEach(ctx, readers, func(ctx context.Context, u user) ([]types.Task, error) {
		return v.running(ctx, u.process)
	})
	stale := map[*Service][]string{}
	for i, u := range readers {
		if slices.ContainsFunc(tasks[i], func(t types.Task) bool { return t.StartedAt != nil && t.StartedAt.Before(changed) }) {
			stale[u.service] = append(stale[u.service], u.process.Name)
		}
	}
	return stale, err
}

// lastChanged returns when a secret changed in any way, if only in a tag. It is zero if the secret has been
// deleted, since no new task could then start.
func (v Reader) lastChanged(ctx context.Context, arn string) (time.Time, error) {
	out, err := secretsmanager.NewFromConfig(v.AWS).DescribeSecret(ctx, &secretsmanager.DescribeSecretInput{SecretId: &arn})
	switch {
	case awsclient.Is(err, "ResourceNotFoundException"), err == nil && out.DeletedDate != nil:
		return time.Time{}, nil
	case err != nil:
		return time.Time{}, err
	}
	return aws.ToTime(out.LastChangedDate), nil
}

// lastWritten returns when a secret got the value that it has.
func (v Reader) lastWritten(ctx context.Context, arn string) (time.Time, error) {
	in := &secretsmanager.ListSecretVersionIdsInput{SecretId: &arn}
	for pages := secretsmanager.NewListSecretVersionIdsPaginator(secretsmanager.NewFromConfig(v.AWS), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return time.Time{}, err
		}
		for _, version := range page.Versions {
			if slices.Contains(version.VersionStages, awsname.CurrentStage) {
				return aws.ToTime(version.CreatedDate), nil
			}
		}
	}
	return time.Time{}, nil
}
