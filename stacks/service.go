package stacks

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsecr"
	base "github.com/aws/constructs-go/constructs/v10"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/constructs"
)

// A Service is one configured service and its stack.
type Service struct {
	Stack   awscdk.Stack
	Service *constructs.DecoupledService
}

func newService(e *Environment, name string) *Service {
	cfg, controller := e.Config.Services[name], e.Release.Controller
	stack := e.NewStack(e.id.Service(name).StackID(), "Holdfast: the service "+name)
	props := &constructs.DecoupledServiceProps{
		Cluster:             e.Cluster.Cluster,
		ImageParameter:      controller.ImageParameter(name),
		Repository:          e.repository(stack, "Repository", cfg.Image.Source),
		WaitForFirstRelease: true,
		Settings:            cfg.Settings,
		Secrets:             secrets(stack, "Secret", cfg.Secrets),
	}
	for i, former := range cfg.Image.Formerly {
		props.FormerRepositories = append(props.FormerRepositories, e.repository(stack, fmt.Sprint("FormerRepository", i), former))
	}
	if len(cfg.Routes) > 0 {
		props.Listener = e.expose(stack, cfg)
	}
	service := constructs.NewDecoupledService(stack, "Service", props)
	controller.Manage(service)
	return &Service{Stack: stack, Service: service}
}

func (e *Environment) repository(scope base.Construct, id string, source config.Source) constructs.Repository {
	if source.ECR == "" {
		repository := constructs.Repository{URI: source.Repository}
		if source.Credentials != "" {
			repository.Credentials = secret(scope, id+"Credentials", source.Credentials, nil)
		}
		return repository
	}
	stack, registry := awscdk.Stack_Of(scope), e.app.Registry
	arn := fmt.Sprintf("arn:%s:ecr:%s:%s:repository/%s", *stack.Partition(), registry.Region, cmp.Or(registry.Account, *stack.Account()), source.ECR)
	return constructs.Repository{ECR: awsecr.Repository_FromRepositoryAttributes(scope, &id, &awsecr.RepositoryAttributes{
		RepositoryArn: &arn, RepositoryName: &source.ECR,
	})}
}
