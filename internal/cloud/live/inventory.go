package live

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// Contents is what a deployed stack is made of.
type Contents struct {
	Template    string
	PhysicalIDs map[string]string // by logical id
	Tags        map[string]string
	// Importers holds the stacks that use each of this one's exports.
	Importers map[string][]string
}

// Contents reads a stack that exists.
func (r *Reader) Contents(ctx context.Context, name string) (_ Contents, err error) {
	c := Contents{Tags: map[string]string{}, Importers: map[string][]string{}}
	if c.Template, err = r.Template(ctx, name); err != nil {
		return c, err
	}
	if c.PhysicalIDs, err = r.physicalIDs(ctx, name); err != nil {
		return c, err
	}

	described, err := r.cfn.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if err != nil || len(described.Stacks) == 0 {
		return c, err
	}
	for _, tag := range described.Stacks[0].Tags {
		c.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	for _, output := range described.Stacks[0].Outputs {
		if export := aws.ToString(output.ExportName); export != "" {
			if c.Importers[export], err = r.importers(ctx, export); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

// Template returns a stack's template. During an update, that is the new one.
func (r *Reader) Template(ctx context.Context, name string) (string, error) {
	out, err := r.cfn.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &name, TemplateStage: types.TemplateStageOriginal})
	if err != nil {
		return "", err
	}
	return aws.ToString(out.TemplateBody), nil
}

func (r *Reader) importers(ctx context.Context, export string) ([]string, error) {
	pages := cloudformation.NewListImportsPaginator(r.cfn, &cloudformation.ListImportsInput{ExportName: &export})
	stacks, err := awsclient.All(ctx, pages, func(page *cloudformation.ListImportsOutput) []string { return page.Imports })
	if awsclient.Says(err, "is not imported") {
		return nil, nil
	}
	return stacks, err
}

// ExportNames returns the names of all exports in the account and region.
func (r *Reader) ExportNames(ctx context.Context) (names []string, err error) {
	exports, err := awsclient.All(ctx, cloudformation.NewListExportsPaginator(r.cfn, &cloudformation.ListExportsInput{}),
		func(page *cloudformation.ListExportsOutput) []types.Export { return page.Exports })
	for _, export := range exports {
		names = append(names, aws.ToString(export.Name))
	}
	return names, err
}

// Export returns the value of a stack's export.
func (r *Reader) Export(ctx context.Context, name string) (string, error) {
	for pages := cloudformation.NewListExportsPaginator(r.cfn, &cloudformation.ListExportsInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", err
		}
		for _, export := range page.Exports {
			if aws.ToString(export.Name) == name {
				return aws.ToString(export.Value), nil
			}
		}
	}
	return "", fmt.Errorf("no stack exports %s; deploy that stack first", name)
}

// StackNames returns the names, with a prefix, of the stacks that exist and are not nested in another.
func (r *Reader) StackNames(ctx context.Context, prefix string) (names []string, err error) {
	stacks, err := r.listStacks(ctx)
	for _, stack := range stacks {
		if name := aws.ToString(stack.StackName); strings.HasPrefix(name, prefix) && stack.ParentId == nil {
			names = append(names, name)
		}
	}
	return names, err
}

// listStacks returns the region's stacks that exist. A summary has no parameters and no outputs.
func (r *Reader) listStacks(ctx context.Context) ([]types.StackSummary, error) {
	if r.ahead.listing != nil {
		return r.ahead.listing()
	}
	in := &cloudformation.ListStacksInput{}
	for _, status := range types.StackStatusDeleteComplete.Values() {
		if status != types.StackStatusDeleteComplete { // these are listed for 90 days, and can be thousands
			in.StackStatusFilter = append(in.StackStatusFilter, status)
		}
	}
	return awsclient.All(ctx, cloudformation.NewListStacksPaginator(r.cfn, in),
		func(page *cloudformation.ListStacksOutput) []types.StackSummary { return page.StackSummaries })
}
