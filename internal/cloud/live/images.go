package live

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// StackImages returns the images with which a stack's services and schedules may start tasks, now or
// after a rollback. Before the first release there is no task definition, so it returns the template's text.
func (r *Reader) StackImages(ctx context.Context, stack Stack) ([]string, error) {
	definitions, err := r.definitionsInUse(ctx, stack)
	if err != nil {
		return nil, err
	}
	images := []string{stack.Image}
	if len(definitions) == 0 {
		out, err := r.cfn.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &stack.ID})
		if err != nil {
			return nil, err
		}
		return append(images, aws.ToString(out.TemplateBody)), nil
	}
	for _, arn := range definitions {
		definition, err := r.TaskDefinition(ctx, arn)
		if err != nil {
			return nil, err
		}
		for _, c := range definition.ContainerDefinitions {
			image := aws.ToString(c.Image)
			if !strings.Contains(path.Base(image), ":") {
				image += ":latest"
			}
			images = append(images, image)
		}
	}
	return images, nil
}

func (r *Reader) definitionsInUse(ctx context.Context, stack Stack) ([]string, error) {
	resources, err := r.Resources(ctx, stack.ID)
	if err != nil {
		return nil, err
	}
	own := resources["AWS::ECS::TaskDefinition"]
	arns := slices.Clone(own)
	for _, arn := range own {
		if stack.Idle() {
			break
		}
		// Until an update has ended, the revision that it would roll back to stays active.
		// Another app's revisions may be in the family too. They can only spare an image, and one that the other app uses.
		pages := ecs.NewListTaskDefinitionsPaginator(r.ecs, &ecs.ListTaskDefinitionsInput{FamilyPrefix: new(FamilyOf(arn))})
		active, err := awsclient.All(ctx, pages, func(page *ecs.ListTaskDefinitionsOutput) []string { return page.TaskDefinitionArns })
		if err != nil {
			return nil, err
		}
		arns = append(arns, active...)
	}
	for _, arn := range resources["AWS::ECS::Service"] { // ECS may run, or go back to, a revision that is not the stack's
		out, err := r.ecs.DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: new(clusterOf(arn)), Services: []string{arn}})
		if err != nil {
			return nil, err
		}
		for _, service := range out.Services {
			for _, d := range service.Deployments {
				arns = append(arns, aws.ToString(d.TaskDefinition))
			}
		}
	}
	slices.Sort(arns)
	return slices.Compact(arns), nil
}

// RunningImages returns the images of all the tasks that a cluster runs or is starting, each as it is named and by its digest.
func (r *Reader) RunningImages(ctx context.Context, cluster string) (images []string, err error) {
	tasks, err := r.listTasks(ctx, &ecs.ListTasksInput{Cluster: &cluster}) // by default, those that are meant to run
	for _, task := range tasks {
		for _, c := range task.Containers {
			images = append(images, aws.ToString(c.Image), aws.ToString(c.ImageDigest))
		}
	}
	return images, err
}
