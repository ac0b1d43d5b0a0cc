package stacks

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/constructs"
	"github.com/holdfast/holdfast/internal/model/awsname"
)

// addRoles adds the roles of the pipelines and of operators. It comes last, since they name the services.
func (r *Release) addRoles(e *Environment) {
	var provider awsiam.CfnOIDCProvider
	if e.Config.CreateGitHubProvider {
		provider = constructs.NewGitHubProvider(r.Stack, "GitHub")
	}
	finish := func(id string, role awsiam.Role) awsiam.Role {
		if provider != nil {
			role.Node().AddDependency(provider)
		}
		// With the space, the output of the pipeline ci is not the role of ci-arn.
		awscdk.NewCfnOutput(r.Stack, jsii.String(id+" ARN"), &awscdk.CfnOutputProps{Value: role.RoleArn()}).OverrideLogicalId(&id)
		return role
	}

	r.Pipelines = map[string]awsiam.Role{}
	for _, name := range sortedKeys(e.Config.Pipelines) {
		pipeline, id := e.Config.Pipelines[name], "PipelineRole"+awsname.Pascal(name)
		r.Pipelines[name] = finish(id, constructs.NewPipelineRole(r.Stack, id, &constructs.PipelineRoleProps{
			Controller: r.Controller, AssumedBy: r.principal(pipeline.Trust), Services: pipeline.Services,
		}))
		if pipeline.ReadLogs {
			r.grantLogs(e, r.Pipelines[name], pipeline.Services)
		}
	}
	if trust := e.Config.Infrastructure.Review; trust != nil {
		r.Review = finish("ReviewRole", r.newReviewer(e, "ReviewRole", *trust, "Reads what cdk diff and holdfast plan compare against"))
	}
	if trust := e.Config.Infrastructure.Deploy; trust != nil {
		r.Deploy = finish("DeployRole", r.newReviewer(e, "DeployRole", *trust, "Deploys through the CDK's bootstrap roles"))
		r.Controller.GrantDeploy(r.Deploy)
		r.Controller.GrantFreeze(r.Deploy) // for scripts that bracket a plain cdk deploy
		r.grantLogs(e, r.Deploy, nil)
		// A deploy must renew its hold for as long as it runs.
		r.Deploy.Node().DefaultChild().(awsiam.CfnRole).SetMaxSessionDuration(jsii.Number((4 * time.Hour).Seconds()))
		r.Deploy.AddToPolicy(statement([]string{"sts:AssumeRole"}, r.bootstrapRoles(e)...))
	}
	if trust := e.Config.Infrastructure.Operator; trust != nil {
		r.Operator = finish("OperatorRole", r.newOperator(e, "OperatorRole", *trust))
	}
}

func (r *Release) principal(trust config.Trust) awsiam.IPrincipal {
	switch {
	case trust.GitHub != nil:
		return constructs.GitHub(*trust.GitHub).Principal(r.Stack)
	case trust.OIDC != nil:
		return constructs.OIDC(*trust.OIDC).Principal(r.Stack)
	}
	return awsiam.NewArnPrincipal(&trust.Principal)
}

// grantLogs lets a role read a failure's last lines, in the logs of the named services or else of all.
func (r *Release) grantLogs(e *Environment, role awsiam.Role, services []string) {
	var groups []string
	if len(services) == 0 {
		groups = append(groups, e.id.Service("*").StackName())
	}
	for _, name := range services {
		// CloudFormation names a group for its stack and its logical id, which keeps api apart from api-admin.
		groups = append(groups, e.id.Service(name).StackName()+"-ServiceLogs*")
	}
	for _, name := range sortedKeys(e.Config.Services) {
		existing := e.Config.Services[name].Logs.Group
		if existing != "" && !slices.Contains(groups, existing) && (len(services) == 0 || slices.Contains(services, name)) {
			groups = append(groups, existing)
		}
	}
	for _, group := range groups {
		role.AddToPolicy(statement([]string{"logs:FilterLogEvents"},
			fmt.Sprintf("arn:%s:logs:%s:%s:log-group:%s:*", *r.Stack.Partition(), e.Config.Region, *r.Stack.Account(), group)))
	}
}

// newReviewer returns a role that reads this environment's stacks and services. The
// CDK's lookup role would do too, but that one can read the account's data.
func (r *Release) newReviewer(e *Environment, id string, trust config.Trust, description string) awsiam.Role {
	role := awsiam.NewRole(r.Stack, &id, &awsiam.RoleProps{AssumedBy: r.principal(trust), Description: &description})
	r.grantStatus(e, role)
	r.grantDescribeSecrets(role)
	region := e.Config.Region
	for _, s := range []awsiam.PolicyStatement{
		statement([]string{"cloudformation:DescribeStacks", "cloudformation:GetTemplate", "cloudformation:ListStackResources"},
			r.arn("cloudformation", region, "stack/"+e.id.StackName("*")+"/*"), r.arn("cloudformation", "*", "stack/"+e.id.App+"-registry/*")),
		statement([]string{"ssm:GetParameter", "ssm:GetParameters"}, r.arn("ssm", "*", "parameter/cdk-bootstrap/*/version")),
		// A change may add a sidecar from any repository. One in another account must also allow this.
		statement([]string{"ecr:DescribeImages"}, "arn:"+*r.Stack.Partition()+":ecr:*:*:repository/*"),
		// AWS's public machine images: a new one changes the instances at the next deploy.
		statement([]string{"ssm:GetParameters"}, "arn:"+*r.Stack.Partition()+":ssm:"+region+":*:parameter/aws/service/ecs/optimized-ami/*"),
		statement([]string{"cloudformation:ListStacks", "cloudformation:ListExports", "cloudformation:ListImports"}, "*"), // IAM cannot narrow these
		// With ListStacks, a DescribeStacks call that names no stack might show every stack's parameters and outputs.
		// The reference for DescribeStacks rules that out in this way.
		awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{
			Effect: awsiam.Effect_DENY, Actions: jsii.Strings("cloudformation:DescribeStacks"),
			NotResources: jsii.Strings("arn:" + *r.Stack.Partition() + ":cloudformation:*:*:stack/*/*"),
		}),
	} {
		role.AddToPolicy(s)
	}
	return role
}

// grantStatus lets a role read the environment's records, and its services' stacks, ECS services and tasks.
func (r *Release) grantStatus(e *Environment, role awsiam.Role) {
	r.Controller.GrantRead(role)
	r.Controller.GrantOnServices(role, "ecs:DescribeServices")
	for _, s := range []awsiam.PolicyStatement{
		statement([]string{"cloudformation:DescribeStacks", "cloudformation:ListStackResources"},
			r.arn("cloudformation", e.Config.Region, "stack/"+e.id.Service("*").StackName()+"/*")),
		// ECS lists other apps' tasks too, and only its description says whose a task is.
		statement([]string{"ecs:DescribeTasks"}, r.arn("ecs", e.Config.Region, "task/"+*e.Cluster.Cluster.ClusterName()+"/*")),
		onCluster(e, statement([]string{"ecs:ListTasks"}, "*")),
		statement([]string{"ecs:DescribeTaskDefinition"}, "*"), // IAM cannot narrow it
	} {
		role.AddToPolicy(s)
	}
}

// arn returns the ARN of a resource in the environment's account.
func (r *Release) arn(service, region, resource string) string {
	return fmt.Sprintf("arn:%s:%s:%s:%s:%s", *r.Stack.Partition(), service, region, *r.Stack.Account(), resource)
}

// onCluster narrows a statement whose resources do not name the cluster.
func onCluster(e *Environment, s awsiam.PolicyStatement) awsiam.PolicyStatement {
	s.AddCondition(jsii.String("ArnEquals"), map[string]*string{"ecs:cluster": e.Cluster.Cluster.ClusterArn()})
	return s
}

// bootstrapRoles returns the roles that `cdk deploy` assumes for this environment, and for the registry if it is in the same account.
func (r *Release) bootstrapRoles(e *Environment) []string {
	regions := []string{e.Config.Region}
	if registry := e.app.Registry; registry.Region != "" && registry.Region != e.Config.Region && cmp.Or(e.Config.Account, registry.Account) == registry.Account {
		regions = append(regions, registry.Region)
	}
	var roles []string
	for _, region := range regions {
		for _, kind := range []string{"deploy", "file-publishing", "image-publishing", "lookup"} {
			roles = append(roles, fmt.Sprintf("arn:%s:iam::%s:role/cdk-%s-%s-role-%[2]s-%[5]s",
				*r.Stack.Partition(), *r.Stack.Account(), *r.Stack.Synthesizer().BootstrapQualifier(), kind, region))
		}
	}
	return roles
}

func statement(actions []string, resources ...string) awsiam.PolicyStatement {
	return awsiam.NewPolicyStatement(&awsiam.PolicyStatementProps{Actions: jsii.Strings(actions...), Resources: jsii.Strings(resources...)})
}
