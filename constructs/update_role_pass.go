package constructs

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/internal/model/updaterole"
)

// The update role passes the roles of a service's own stack by their path, and others by name.

// rolesPerPolicy leaves each ARN 145 of a managed policy's 6,144 characters.
const rolesPerPolicy = 40

// namedRoles are the roles from outside the services' stacks.
type namedRoles struct {
	arns   []string
	lookup awscdk.CfnResource
	former awsiam.CfnManagedPolicy
	newest awsiam.CfnManagedPolicy
}

// keepFormerRoles keeps a role passable that the config no longer names, while a deployed stack still does. The
// release stack is deployed first, and a service's may follow much later or fail. The seeder looks for such roles.
func (c *Controller) keepFormerRoles(seeder *string) {
	lookup := awscdk.NewCustomResource(c, jsii.String("FormerRoles"), &awscdk.CustomResourceProps{
		ResourceType: jsii.String(record.FormerRolesType), ServiceToken: seeder, ServiceTimeout: seconds(seedTimeout + time.Minute),
		// CloudFormation asks again only if a property changes.
		Properties: &map[string]any{"Stacks": awscdk.Lazy_Any(&seeds{c}, nil), "Roles": []string{}},
	})
	c.named.lookup = lookup.Node().DefaultChild().(awscdk.CfnResource)
	former := awscdk.Fn_Split(jsii.String("|"), lookup.GetAttString(jsii.String(record.FormerRoles)), nil)
	c.named.former = awsiam.NewCfnManagedPolicy(c, jsii.String("FormerRolesPolicy"), &awsiam.CfnManagedPolicyProps{
		Roles: &[]any{c.UpdateRole.RoleName(), c.role.RoleName()}, PolicyDocument: passPolicy(plainStrings(former)),
	})
	c.Function.Node().AddDependency(c.named.former)
}

func passPolicy(roles []string) awsiam.PolicyDocument {
	pass := when(allow([]string{"iam:PassRole"}, roles...), "StringEquals", "iam:PassedToService", tasksPrincipal, ecsPrincipal)
	return awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &[]awsiam.PolicyStatement{pass}})
}

func (c *Controller) allowByName(s *DecoupledService, role string) {
	n := &c.named
	s.main.managed.passed = append(s.main.managed.passed, role)
	if !c.once(fmt.Sprint("pass ", c.stack.Resolve(role))) { // two tokens may stand for one role
		return
	}
	full := len(n.arns) / rolesPerPolicy
	n.arns = append(n.arns, role)
	document := passPolicy(n.arns[full*rolesPerPolicy:])
	if len(n.arns)%rolesPerPolicy == 1 {
		n.newest = awsiam.NewCfnManagedPolicy(c, jsii.String(fmt.Sprint("NamedRolesPolicy", full+1)), &awsiam.CfnManagedPolicyProps{
			Roles: &[]any{c.UpdateRole.RoleName()}, PolicyDocument: document,
		})
		n.newest.AddResourceDependency(n.former, nil) // which gains a role before this loses it
		c.Function.Node().AddDependency(n.newest)
	}
	n.newest.SetPolicyDocument(document)
	n.lookup.AddPropertyOverride(jsii.String("Roles"), n.arns)
}

// allowUpdateToPass lets the update role pass the roles of one process.
func (c *Controller) allowUpdateToPass(s *DecoupledService) {
	if s.jobRole != nil {
		c.putOnPath(s.jobRole, updaterole.Job)
	}
	if found := s.Service.Node().TryFindChild(jsii.String("ShiftRole")); found != nil {
		c.putOnPath(found.(awsiam.Role), updaterole.Traffic)
	}
	// A ServiceRole of the stack's own stays off the paths: with another ARN, CloudFormation would replace the ECS service.
	for _, role := range []awsiam.IRole{s.TaskDefinition.TaskRole(), s.TaskDefinition.ObtainExecutionRole(), s.props.ServiceRole} {
		// A role from another of the app's stacks makes the release stack wait for that one, which UseStackRoles must not need.
		if role != nil && !s.owns(role) && (!c.stackRoles || !*awscdk.Resource_IsOwnedResource(role)) {
			c.allowByName(s, *role.RoleArn())
		}
	}
	overrides, _ := schema.Service.Conform(s.props.Overrides.Service) // checked with the settings
	for _, role := range updaterole.Roles(overrides) {
		if arn, ok := role.(string); ok && s.isFromOutside(arn) {
			c.allowByName(s, arn)
		}
	}
}

// putOnPath is for a role that comes after the controller's stack, which can therefore know it only by its path.
func (c *Controller) putOnPath(role awsiam.IRole, use updaterole.Use) {
	role.Node().DefaultChild().(awsiam.CfnRole).SetPath(jsii.String(use.Path(c.environment)))
}

// rolesFor returns the pattern of the ARNs of the roles on such a path.
func (c *Controller) rolesFor(use updaterole.Use) string {
	return iamARN(c.stack, "role"+use.Path(c.environment)+"*")
}

// owns reports whether the service's stack creates a role.
func (s *DecoupledService) owns(role awsiam.IRole) bool {
	return *awscdk.Resource_IsOwnedResource(role) && awscdk.Stack_Of(role) == s.stack
}

// isFromOutside reports whether another stack can use a text without waiting for the service's.
func (s *DecoupledService) isFromOutside(text string) bool {
	return !slices.ContainsFunc(*awscdk.Tokenization_ReverseString(&text).Tokens(), func(token awscdk.IResolvable) bool {
		reference, ok := token.(awscdk.Reference)
		return ok && awscdk.Stack_Of(reference.Target()) == s.stack && !*awscdk.Stack_IsStack(reference.Target())
	})
}

// mayPass reports whether a part of the service's template is a role that the update role has by name.
func (s *DecoupledService) mayPass(role any) bool {
	return slices.ContainsFunc(s.managed.passed, func(arn string) bool { return reflect.DeepEqual(s.stack.Resolve(arn), role) })
}
