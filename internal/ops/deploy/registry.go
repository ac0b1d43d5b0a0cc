package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/ecr"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/review/template"
)

const repositoryType = "AWS::ECR::Repository"

// checkRecorded fails if the work would create an environment that a registry in another account does not
// record, since prune could then delete the images that it runs. A registry in the same account is deployed first.
func (w Work) checkRecorded(ctx context.Context, cfg aws.Config, here *plan.Live) error {
	i := slices.IndexFunc(w.all, w.isRegistry)
	if i < 0 || !w.isNew || w.all[i].Account == here.Account {
		return nil
	}
	registry := w.all[i]
	place := record.Place{Environment: w.Environment.Name, Account: here.Account, Region: here.Region}
	name := repositoryListing(registry, place)
	if name == "" {
		return nil
	}
	caller, err := arn.Parse(here.Caller)
	if err != nil {
		return err
	}
	tags, err := tagsOf(ctx, cfg, image.ECR{Partition: caller.Partition, Account: registry.Account, Region: registry.Region, Name: name})
	where := place.Environment + " in " + place.Region
	finding := "the registry does not record " + where
	switch {
	case awsclient.Denied(err):
		finding = "the registry may not record " + where + " (ecr:ListTagsForResource on " + name + " was denied)"
	case err != nil && !awsclient.Is(err, "RepositoryNotFoundException"):
		return err
	case place.ListedIn(tags):
		return nil
	}
	return fmt.Errorf("%s, so holdfast prune could delete the images that it would run; "+
		"with credentials for the account %s, first run: npx cdk deploy %s", finding, registry.Account, registry.Path)
}

// withLeftRepositories adds the likely cure to a failure that has left the registry without its new repositories.
// The deploy imports none by itself: it might be another app's, whose images prune would then delete.
func (d *Deploy) withLeftRepositories(err error, wave []assembly.Stack) error {
	failure, hasFailed := errors.AsType[Failure](err)
	i := slices.IndexFunc(wave, d.isRegistry)
	if !hasFailed || d.stopped || i < 0 || slices.Contains(d.Deployed, wave[i].Name) {
		return err
	}
	isNew := func(r *template.Value) bool { return d.found[wave[i].Name].template.Get("Resources", r.Key) == nil }
	if !slices.ContainsFunc(wave[i].Resources(repositoryType), isNew) {
		return err
	}
	return Failed(errors.Join(failure.Unwrap(), errors.New("if a repository already exists, it may have outlived an earlier deploy; "+
		"to take it up again with its images, add: -- --import-existing-resources")))
}

func (w Work) isRegistry(stack assembly.Stack) bool {
	return stack.Name == w.Environment.App+"-registry"
}

// repositoryListing returns the name of a repository whose tags list a place once the stack is deployed, or "".
func repositoryListing(registry assembly.Stack, place record.Place) string {
	for _, repository := range registry.Resources(repositoryType) {
		tags := map[string]string{}
		for _, tag := range repository.Get("Properties", "Tags").All() {
			tags[tag.Get("Key").String()] = tag.Get("Value").String()
		}
		if place.ListedIn(tags) {
			return repository.Get("Properties", "RepositoryName").String()
		}
	}
	return ""
}

func tagsOf(ctx context.Context, cfg aws.Config, repository image.ECR) (map[string]string, error) {
	client := ecr.NewFromConfig(awsclient.Elsewhere(cfg, repository.Region, ""))
	out, err := client.ListTagsForResource(ctx, &ecr.ListTagsForResourceInput{ResourceArn: aws.String(repository.ARN())})
	if err != nil {
		return nil, err
	}
	tags := map[string]string{}
	for _, tag := range out.Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return tags, nil
}
