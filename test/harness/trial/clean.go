package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/ecr"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Clean removes the app's stacks, and then what stacks leave behind. It goes on past
// a failure, and can be run again.
func (t *Trial) Clean(ctx context.Context) error {
	if !appName.MatchString(t.App) {
		return fmt.Errorf("%q is not the app of a trial, so nothing was removed; give the name that the trial printed, which starts with %s", t.App, appPrefix)
	}
	fmt.Fprintf(t.Out, "\nRemoving %s. Let this finish.\n", t.App)
	if err := errors.Join(t.removeStacks(ctx), t.removeRepositories(ctx), t.removeLogGroups(ctx), t.removeParameters(ctx)); err != nil {
		return fmt.Errorf("SOME OF THE TRIAL IS LEFT, AND MAY COST MONEY:\n%w\nTo try again, run: %s", err, t.cleanCommand())
	}
	fmt.Fprintln(t.Out, "Its stacks, repositories, log groups and parameters are gone.")
	return nil
}

func (t *Trial) removeEach(kind string, names []string, remove func(name string) error) (failures error) {
	for _, name := range names {
		fmt.Fprintf(t.Out, "   %s %s\n", kind, name)
		if err := remove(name); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s %s: %w", kind, name, err))
		}
	}
	return failures
}

// removeStacks takes the newest first, since a stack can only have needed older ones.
func (t *Trial) removeStacks(ctx context.Context) error {
	client := cloudformation.NewFromConfig(t.AWS)
	var stacks []types.StackSummary
	for pages := cloudformation.NewListStacksPaginator(client, &cloudformation.ListStacksInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		stacks = append(stacks, page.StackSummaries...)
	}
	slices.SortStableFunc(stacks, func(a, b types.StackSummary) int { return b.CreationTime.Compare(*a.CreationTime) })
	var ids []string
	for _, s := range stacks {
		if strings.HasPrefix(*s.StackName, t.App+"-") && s.StackStatus != types.StackStatusDeleteComplete {
			ids = append(ids, *s.StackId)
		}
	}
	return t.removeEach("stack", ids, func(id string) error { return t.removeStack(ctx, client, id) })
}

// removeStack deletes a stack in any state. A call may be refused because the controller
// has just started an update, so each look decides afresh.
func (t *Trial) removeStack(ctx context.Context, client *cloudformation.Client, id string) (last error) {
	const look, mostFailures = 4 * time.Second, 5
	for looks, failures := time.Duration(0), 0; looks < time.Hour/look && failures < mostFailures; looks++ {
		var stack types.Stack
		out, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &id})
		if err == nil {
			stack = out.Stacks[0]
		}
		switch status := stack.StackStatus; {
		case err != nil:
		case status == types.StackStatusDeleteComplete:
			return nil
		case status == types.StackStatusUpdateInProgress:
			_, err = client.CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: &id})
		case status == types.StackStatusDeleteInProgress, strings.HasSuffix(string(status), "ROLLBACK_IN_PROGRESS"), strings.HasSuffix(string(status), "CLEANUP_IN_PROGRESS"):
		default:
			if _, err = client.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &id}); err == nil && status == types.StackStatusDeleteFailed {
				err = errors.New(aws.ToString(stack.StackStatusReason))
			}
		}
		if err != nil {
			last = err
			failures++
		}
		t.Sleep(look)
	}
	return errors.Join(errors.New("it is still there"), last)
}

func (t *Trial) removeRepositories(ctx context.Context) error {
	client := ecr.NewFromConfig(t.AWS)
	var names []string
	for pages := ecr.NewDescribeRepositoriesPaginator(client, &ecr.DescribeRepositoriesInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, r := range page.Repositories {
			if strings.HasPrefix(*r.RepositoryName, t.App+"/") {
				names = append(names, *r.RepositoryName)
			}
		}
	}
	return t.removeEach("repository", names, func(name string) error {
		_, err := client.DeleteRepository(ctx, &ecr.DeleteRepositoryInput{RepositoryName: &name, Force: true})
		return err
	})
}

// removeLogGroups also takes those that Lambda makes by itself, for the CDK's custom resources.
func (t *Trial) removeLogGroups(ctx context.Context) error {
	client := cloudwatchlogs.NewFromConfig(t.AWS)
	names, err := logGroups(ctx, client, t.App+"-", "/aws/lambda/"+t.App+"-")
	return errors.Join(err, t.removeEach("log group", names, func(name string) error {
		_, err := client.DeleteLogGroup(ctx, &cloudwatchlogs.DeleteLogGroupInput{LogGroupName: &name})
		return err
	}))
}

func logGroups(ctx context.Context, client *cloudwatchlogs.Client, prefixes ...string) (names []string, err error) {
	for _, prefix := range prefixes {
		for pages := cloudwatchlogs.NewDescribeLogGroupsPaginator(client, &cloudwatchlogs.DescribeLogGroupsInput{LogGroupNamePrefix: &prefix}); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return names, err
			}
			for _, group := range page.LogGroups {
				names = append(names, *group.LogGroupName)
			}
		}
	}
	return names, nil
}

func (t *Trial) removeParameters(ctx context.Context) error {
	found, err := store.New(t.AWS).ListByReading(ctx, record.Root+t.App)
	client := ssm.NewFromConfig(t.AWS)
	return errors.Join(err, t.removeEach("parameter", found, func(name string) error {
		_, err := client.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: &name})
		return err
	}))
}
